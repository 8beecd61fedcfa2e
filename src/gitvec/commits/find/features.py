"""The numbers from which the ranker tells whether a commit fixes a flaw.

`history_features` covers every commit, `change_features` a short list, and `detector_features` its first few.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitvec.advisories.flaws import Flaw
from gitvec.commits.find.changes import PLACES, Change
from gitvec.commits.find.history import FIELDS, FILE_KINDS, NONE, History, Integers
from gitvec.commits.find.query import Floats, Kind, Query
from gitvec.commits.find.releases import Marks, Spans
from gitvec.commits.find.terms import phrases
from gitvec.commits.records import ScanRecord

Features = dict[str, NDArray[Any]]

SHORT_LIST = 30
"""The changes of this many commits are read."""
DAY = 86_400
_DAYS_BEFORE, _DAYS_AFTER = (3, 30, 200, 1000), (3, 60)
_LOWEST_SCORE = 0.002
# The ranker has seen few shorter histories, so it is told of none.
_SHORT_HISTORY = 100
_FILE_NAME = re.compile(r"\w\.[a-z]{1,4}$")
_MESSAGE_SIGNS = {
    "closes an issue": re.compile(r"(?i)(fix|close|resolve)\w{0,3}:? (issue |bug )?#?\d"),
    "names an issue": re.compile(r"#\d|[A-Z]-\d|issues/"),
    "gives credit": re.compile(r"(?i)report(ed|ing)|thanks|found by|discover|credit"),
    "names a fuzzer": re.compile(r"(?i)fuzz|asan|sanitizer|afl|valgrind"),
    "follows up": re.compile(r"(?i)follow.?up|regress|previous|again|more |anoth|better|also"),
    "names a flaw": re.compile(r"(?i)overflow|xss|inject|csrf|travers|out.of.bound|null|after.free|leak|escap|sanit"),
    "tidies": re.compile(r"(?i)^.{0,30}(refactor|renam|clean|style|warning|comment|format|tidy|unused|test)"),
}


def history_features(query: Query, history: History, spans: Spans) -> Features:
    found = _word_features(query, history) | _release_features(history, spans)
    found |= _time_features(query, history, spans) | _shape_features(history)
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


def _release_features(history: History, named: Spans) -> Features:
    count, found, (fixed, affected) = len(history), Features(), named
    for name, spans in (("in a fixed release", fixed), ("after an affected release", affected)):
        shares = [span.commits / max(span.commits.sum(), 1) for span in spans]
        share = np.max([np.zeros(count), *shares], axis=0)
        found |= {name: share > 0, f"{name}: share": share**0.25, f"{name}: known": np.full(count, bool(spans))}
        found[f"{name}: a copy"] = np.bincount(history.picks, share, count)[history.picks] > 0
    found["before the fixed releases"] = np.all([span.behind for span in fixed] or [np.zeros(count, bool)], axis=0)
    found["in an affected release"] = np.any([np.zeros(count), *(span.behind for span in affected)], axis=0)
    found["in the last affected release"] = affected[0].behind if affected else np.zeros(count)
    found["after the last affected release"] = affected[0].commits if affected else np.zeros(count)
    return found


def _time_features(query: Query, history: History, named: Spans) -> Features:
    count, found, (fixed, affected) = len(history), Features(), named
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
        "merged with others": np.log(np.bincount(history.merges + 1)[history.merges + 1]) * (history.merges != NONE),
        "tagged": history.releases == np.arange(len(history)),
        "on the default branch": history.on_default_branch,
        "commits": np.full(len(history), np.log(max(len(history), _SHORT_HISTORY)) / 5),
    }


def change_features(query: Query, commits: Integers, changes: Sequence[Change], first: Floats) -> Features:
    """`first` is what the history's features gave these commits."""
    has = {
        place: _marked(query, [query.find(change.terms[number]) for change in changes])
        for number, place in enumerate(PLACES)
    }
    has["change"] = np.any([*has.values()], axis=0)
    for name, place in {"told": "anywhere", "message": "message", "paths": "paths"}.items():
        has[name] = _marked(query, [query.terms_in(place, commit) for commit in commits])
    has["code only"] = (has["lines"] | has["functions"] | has["context"]) & ~has["told"]
    has["all"] = has["change"] | has["told"]
    found = _term_features(query, has, changes) | _name_features(query, has) | _message_features(query, changes)
    added, removed = np.array([(change.added, change.removed) for change in changes]).T
    return found | {
        "lines added": np.log1p(added) / 3,
        "lines removed": np.log1p(removed) / 3,
        "lines gained": (added - removed) / (added + removed + 1),
        "no lines": added + removed == 0,
        "behind the first": np.log1p(first.max() - first),
    }


def _marked(query: Query, terms: Sequence[Integers]) -> Marks:
    """Return a row for each commit and a column for each of the query's terms."""
    marks = np.zeros((len(terms), len(query.hashes)), bool)
    for row, own in enumerate(terms):
        marks[row, own] = True
    return marks


def _term_features(query: Query, has: Mapping[str, Marks], changes: Sequence[Change]) -> Features:
    # A term that most of the short list has cannot tell its commits apart.
    scarcity = 1 - np.log1p(has["all"].sum(axis=0)) / np.log(max(len(changes), SHORT_LIST) + 10)
    weights, found = query.weights * scarcity, Features()
    for name in (*PLACES, "told", "code only", "all"):
        present = has[name]
        words = present @ weights
        found |= {f"{name}: words": np.log1p(words), f"{name}: against the best": _relative(words)}
        found[f"{name}: names"] = np.log1p(present @ (2 * weights * query.kinds[Kind.NAME]))
    lengths = np.array([len(change.terms[PLACES.index("lines")]) for change in changes])
    # Words that the project never uses suggest that the flaw is another project's.
    unknown = (query.is_specific & query.is_unused & ~has["all"].any(axis=0)).sum() / (query.is_specific.sum() + 3)
    return found | {
        "lines: for their length": _relative(has["lines"] @ weights / np.sqrt(lengths + 20)),
        "lines: weakness words": np.log1p(has["lines"] @ (query.kinds[Kind.HINT] * scarcity)),
        "lines: the version": has["lines"] @ query.kinds[Kind.VERSION],
        "change: security words": np.log1p(has["change"] @ (query.kinds[Kind.ALARM] * scarcity)),
        "change: id": has["change"] @ query.kinds[Kind.ID],
        "change: issue": has["change"] @ query.kinds[Kind.ISSUE],
        "change: any id": has["change"] @ query.kinds[Kind.CVE],
        "unknown words": np.full(len(changes), 4 * unknown),
    }


def _name_features(query: Query, has: Mapping[str, Marks]) -> Features:
    """Tell how many of the flaw's files and identifiers each commit has, of those that any on the short list has."""
    is_file = np.array([bool(_FILE_NAME.search(spelling)) for spelling in query.spellings])
    files, identifiers = query.kinds[Kind.NAME] & is_file, query.kinds[Kind.NAME] & ~is_file
    found = Features()
    for name, present in {
        "named files": has["paths"] & files,
        "named functions": has["functions"] & identifiers,
        "names in the code": (has["functions"] | has["lines"]) & identifiers,
        "names in the message": has["message"] & identifiers,
    }.items():
        counts, possible = present.sum(axis=1), present.any(axis=0).sum()
        found |= {f"{name}: share": counts / max(possible, 1), f"{name}: none": (counts == 0) & (possible > 0)}
    return found


def _message_features(query: Query, changes: Sequence[Change]) -> Features:
    messages = [change.message for change in changes]
    shared = [query.phrases & phrases(message) for message in messages]
    uses = Counter(phrase for own in shared for phrase in own)
    sums = np.array([sum(1 / uses[phrase] for phrase in sorted(own)) for own in shared], float)
    found = {name: np.array([bool(sign.search(it)) for it in messages]) for name, sign in _MESSAGE_SIGNS.items()}
    return found | {"phrases": np.log1p(sums), "phrases against the best": _relative(sums)}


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
