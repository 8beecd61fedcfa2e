"""The numbers from which the ranker tells whether a commit fixes a flaw.

`history_features` covers every commit, `change_features` a short list, and `detector_features` its first few.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitvec.advisories.flaws import Flaw
from gitvec.commits.find.changes import PLACES, Change
from gitvec.commits.find.history import FIELDS, FILE_KINDS, NONE, History, Integers
from gitvec.commits.find.query import Floats, Kind, Query
from gitvec.commits.find.releases import Span
from gitvec.commits.find.terms import phrases
from gitvec.commits.records import ScanRecord

Features = dict[str, NDArray[Any]]

DAY = 86_400
_DAYS_BEFORE, _DAYS_AFTER = (3, 30, 200, 1000), (3, 60)
_LOWEST_SCORE = 0.002


def history_features(query: Query, history: History, fixed: Sequence[Span], affected: Sequence[Span]) -> Features:
    found = _word_features(query, history) | _time_features(query, history, fixed, affected) | _shape_features(history)
    # The best match of a release, or of a season, stands out even if older commits match better.
    for name in ("in a fixed release", "after an affected release", "200 days before the advisory"):
        near = found[name] * (found[name] > 0.2)
        found[f"words, {name}"] = _relative(found["anywhere: words"] * near)
    return found


def _word_features(query: Query, history: History) -> Features:
    kinds, weights, found = query.kinds, query.weights, Features()
    lengths = dict(zip(FIELDS, history.term_counts.T, strict=True))
    lengths |= {"message": lengths["subject"] + lengths["body"], "anywhere": history.term_counts.sum(axis=1)}
    for place in ("subject", "message", "merge", "files", "folders", "anywhere"):
        words, sharp, named = query.sums(place, weights, weights**2, weights * kinds[Kind.NAME])
        found |= {f"{place}: words": np.log1p(words), f"{place}: names": np.log1p(named)}
        found[f"{place}: against the best"] = _relative(sharp)
        if place in lengths:
            found[f"{place}: for its length"] = _relative(words / np.sqrt(lengths[place] + 3))
    counted = Kind.ID, Kind.ISSUE, Kind.ALARM, Kind.FIX, Kind.CVE
    ids, issues, alarms, fixes, cves, hints = query.sums("said", *kinds[list(counted)], query.rarity * kinds[Kind.HINT])
    own_ids, chores = query.sums("subject", kinds[Kind.ID], kinds[Kind.CHORE])
    own, other = query.sums("said", *(query.rarity * kinds[[Kind.OWN_WEAKNESS, Kind.OTHER_WEAKNESS]]))
    return found | {
        "names the weakness": own,
        "names another weakness": np.minimum(other, 1),
        "id": ids > 0,
        "id in the subject": own_ids > 0,
        "id elsewhere": np.full(len(history), ids.any()),
        "another id": (cves > 0) & (ids == 0) & bool(query.flaw.names),
        "any id": cves > 0,
        "issue": issues > 0,
        "security words": np.log1p(alarms),
        "fix words": np.log1p(fixes),
        "chore words": np.log1p(chores),
        "weakness words": np.log1p(hints),
        "common words": np.log1p(query.sums("said", query.rarity * kinds[Kind.WORD])[0]),
    }


def _time_features(query: Query, history: History, fixed: Sequence[Span], affected: Sequence[Span]) -> Features:
    count, found = len(history), Features()
    for name, spans in (("in a fixed release", fixed), ("after an affected release", affected)):
        shares = [span.commits / max(span.commits.sum(), 1) for span in spans]
        share = np.max([np.zeros(count), *shares], axis=0)
        found |= {name: share > 0, f"{name}: share": share**0.25, f"{name}: known": np.full(count, bool(spans))}
        found[f"{name}: a copy"] = np.bincount(history.picks, share, count)[history.picks] > 0
    found["before the fixed releases"] = np.all([span.behind for span in fixed] or [np.zeros(count, bool)], axis=0)
    found["in an affected release"] = np.any([np.zeros(count), *(span.behind for span in affected)], axis=0)
    found["in the last affected release"] = affected[0].behind if affected else np.zeros(count)
    found["after the last affected release"] = affected[0].commits if affected else np.zeros(count)
    # Without a tag, the oldest commit that names a fixed version stands for its release.
    naming = query.sums("subject", query.kinds[Kind.VERSION])[0] > 0
    released = [span.time for span in fixed] or np.sort(history.times[naming])[:1].tolist()
    moments = {
        "a fixed release": released,
        "an affected release": [span.time for span in affected[:1]],
        "the advisory": [query.flaw.time] if query.flaw.time else [],
    }
    for name, times in moments.items():
        before, after = np.full((2, count), np.inf, np.float32)
        for time in times:
            days = ((time - history.times) / DAY).astype(np.float32)
            before, after = (
                np.where(days >= 0, np.minimum(before, days), before),
                np.where(days < 0, np.minimum(after, -days), after),
            )
        spans_after = _DAYS_BEFORE[:3] if name == "an affected release" else _DAYS_AFTER
        found |= {f"{days} days before {name}": 1 / (1 + before / days) for days in _DAYS_BEFORE}
        found |= {f"{days} days after {name}": 1 / (1 + after / days) for days in spans_after}
    # An advisory may be published years after its id was given out, which is closer to the fix.
    years = [int(year) for name in query.flaw.names for year in re.findall(r"(?i)^CVE-(\d{4})-", name)]
    years_off = abs(1970 + history.times / (365.25 * DAY) - min(years) - 0.5) if years else np.full(count, np.inf)
    found["in the year of the id"] = 1 / (1 + years_off**2)
    return found | {"names the version": naming, "dated": np.full(count, bool(query.flaw.time))}


def _shape_features(history: History) -> Features:
    *kinds, files = history.file_counts.T
    return {f"has {kind}": counts > 0 for kind, counts in zip(FILE_KINDS, kinds, strict=True)} | {
        "files": np.log1p(files) / 2,
        "code files": np.log1p(kinds[0]) / 2,
        "message length": np.log1p(history.term_counts[:, :2].sum(axis=1)) / 3,
        "copies": np.log(np.bincount(history.picks)[history.picks].clip(max=5)),
        "merged": history.merges != NONE,
        "tagged": history.releases == np.arange(len(history)),
        "on the default branch": history.on_default_branch,
        "commits": np.full(len(history), np.log1p(len(history)) / 5),
    }


def change_features(query: Query, commits: Integers, changes: Sequence[Change], first: Floats) -> Features:
    """`first` is what the history's features gave these commits."""
    has = np.zeros((len(PLACES), len(changes), len(query.hashes)), bool)
    for row, change in enumerate(changes):
        for place, terms in enumerate(change.terms):
            has[place, row, query.find(terms)] = True
    in_code = has[: PLACES.index("tests")].any(axis=0)
    told = np.zeros_like(in_code)
    for row, commit in enumerate(commits):
        told[row, query.terms_in("anywhere", commit)] = True
    # A term that most of the short list has cannot tell its commits apart.
    scarcity = 1 - np.log1p((has.any(axis=0) | told).sum(axis=0)) / np.log(len(changes) + 10)
    weights, found = query.weights * scarcity, Features()
    places = dict(zip(PLACES, has, strict=True)) | {"told": told, "code only": in_code & ~told}
    for name, present in (places | {"all": has.any(axis=0) | told}).items():
        words = present @ weights
        found |= {f"{name}: words": np.log1p(words), f"{name}: against the best": _relative(words)}
        found[f"{name}: names"] = np.log1p(present @ (2 * weights * query.kinds[Kind.NAME]))
    lengths = np.array([len(change.terms[0]) for change in changes])
    shared = [query.phrases & phrases(change.message) for change in changes]
    uses = {phrase: sum(phrase in others for others in shared) for phrase in set().union(*shared)}
    phrase_sums = np.array([sum(1 / uses[phrase] for phrase in sorted(own)) for own in shared], float)
    added, removed = np.array([(change.added, change.removed) for change in changes]).T
    return found | {
        "lines: for their length": _relative(has[0] @ weights / np.sqrt(lengths + 20)),
        "lines: weakness words": np.log1p(has[0] @ (query.kinds[Kind.HINT] * scarcity)),
        "change: security words": np.log1p(has.any(axis=0) @ (query.kinds[Kind.ALARM] * scarcity)),
        "change: id": has.any(axis=0) @ query.kinds[Kind.ID],
        "change: issue": has.any(axis=0) @ query.kinds[Kind.ISSUE],
        "change: any id": has.any(axis=0) @ query.kinds[Kind.CVE],
        "change: the version": has[0] @ query.kinds[Kind.VERSION],
        "phrases": np.log1p(phrase_sums),
        "phrases against the best": _relative(phrase_sums),
        "lines added": np.log1p(added) / 3,
        "lines removed": np.log1p(removed) / 3,
        "behind the first": np.log1p(first.max() - first),
    }


def detector_features(flaw: Flaw, records: Sequence[ScanRecord]) -> Features:
    """The scores are calibrated probabilities, so their meaning outlasts a change of detector."""
    scores = np.array([(record.score or 0, record.code_score or 0) for record in records]).clip(_LOWEST_SCORE, 0.9)
    score, code_score = np.log(scores / _LOWEST_SCORE).T
    return {"score": score, "code score": code_score, "same weakness": np.array([agrees(flaw, it) for it in records])}


def agrees(flaw: Flaw, record: ScanRecord) -> bool:
    return any(record.weakness == weakness.name for weakness in flaw.weaknesses)


def rows_of(features: Mapping[str, NDArray[Any]], rows: Integers) -> Features:
    return {name: values[rows] for name, values in features.items()}


def _relative(values: Floats) -> Floats:
    return values / (values.max(initial=0) or 1)
