"""Train the ranker of `gitvec find`, and measure it on projects that neither it nor the detector learned from.

Usage: find.py FIXES.csv REPOS PYPA NVD WORK [history] [changes] [detector] [validation] [test]

PYPA is a checkout of PyPA's advisory database, and NVD a folder of NVD's JSON 1.1 feeds. The first three steps each
train one network and write it to the shipped ranker. The last two print the figures of docs/find.md.

The detector has learned the fixes of the training projects, so its scores there are too good. Its weights are
therefore fitted on its validation projects alone.
"""

import json
import sys
from collections import Counter
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from find_data import chosen_cases
from find_fitting import Example, fit
from shared import remembered, table

import gitvec
from gitvec.advisories.flaws import flaw_from_record, flaw_from_text
from gitvec.advisories.matching import KnownCommits
from gitvec.advisories.osv import KnownFix
from gitvec.commits.find.candidates import Candidate
from gitvec.commits.find.features import detector_features, rows_of
from gitvec.commits.find.find import DETECTED, open_finder
from gitvec.commits.find.history import read_history
from gitvec.commits.find.query import RARE_SHARE, Kind
from gitvec.commits.find.ranker import FORMAT, SHIPPED, load_ranker
from gitvec.commits.find.terms import stems, tokens
from gitvec.git.repository import location, open_repository

LIKELY, RANDOM = 130, 70
"""How many commits of each kind stand for a whole history in training."""
FOREIGN_EVERY = 5
"""One in this many advisories is also sought in another project, where nothing should fit.

It is sought there again "disguised", with versions that the project has."""
LEAST_PROJECTS = 3


@contextmanager
def finder_of(path):
    load_ranker.cache_clear()
    with open_repository(path) as repository:
        history = read_history(repository, location(path, root=True), cache=True, jobs=1, progress=None)
        with open_finder(repository, history, gitvec.load_model("detector"), cache=True, jobs=1) as finder:
            yield finder


def questions(projects, repos, *, foreign=False):
    """Yield each advisory as a record and as text alone, with the commits that are listed as its fixes.

    A listed merge stands for the few commits that it brought in. An advisory is left out if no branch has its fix.
    """
    count, others = 0, [cases[0] for cases in projects.values()]
    for number, (repo, cases) in enumerate(projects.items()):
        with finder_of(repos / repo) as finder:
            for case in cases:
                known = KnownCommits([KnownFix("", repo, commit) for commit in case["fixes"]], finder.repository)
                fixes = [
                    it for it in finder.history.positions(known.present).tolist() if not finder.history.is_merge[it]
                ]
                if not fixes:
                    continue
                record = flaw_from_record(case["record"])
                about = {"repo": repo, "id": record.id, "source": case["source"]}
                yield finder, record, fixes, about | {"form": "record"}
                yield finder, flaw_from_text(record.text), fixes, about | {"form": "text"}
                if foreign and (count := count + 1) % FOREIGN_EVERY == 0:
                    other = flaw_from_record(others[(number + 1 + count % (len(others) - 1)) % len(others)]["record"])
                    other = other if count % 2 else flaw_from_text(other.text)
                    yield finder, other, [], about | {"form": "foreign"}
                    disguised = replace(other, fixed=record.fixed, affected=record.affected)
                    if record.fixed:
                        yield finder, disguised, [], about | {"form": "disguised"}


def usual_words(projects):
    """A project's own words, such as its name, are not the usual wording of advisories."""
    texts = [
        (repo, {word for token in tokens(flaw_from_record(case["record"]).text) for word in stems(token)})
        for repo, cases in projects.items()
        for case in cases
    ]
    uses = Counter(word for _, words in texts for word in words)
    users = Counter(word for _, word in {(repo, word) for repo, words in texts for word in words})
    shares = {
        word: round(count / len(texts), 4) for word, count in sorted(uses.items()) if users[word] >= LEAST_PROJECTS
    }
    return {word: share for word, share in shares.items() if share > RARE_SHARE}


def copies_of(search, fixes):
    return [it for candidate in search.with_copies([Candidate([fix], 0) for fix in fixes]) for it in candidate.commits]


def history_example(finder, flaw, fixes, _about):
    search = finder.search(flaw)
    features, right = search.features, copies_of(search, fixes)
    guess = 3 * features["anywhere: against the best"] + features["in a fixed release"] + features["any id"]
    guess += features["after an affected release"] + features["30 days before the advisory"]
    ranked = np.argsort(-guess, kind="stable")
    ranked = ranked[~finder.history.is_merge[ranked] & ~np.isin(ranked, right)]
    drawn = np.random.default_rng(0).permutation(ranked[LIKELY:])[:RANDOM]
    rows = np.concatenate([right, ranked[:LIKELY], drawn]).astype(int)
    # Each drawn commit stands for many.
    offsets = np.isin(rows, drawn) * np.log(max(len(ranked) - LIKELY, 1) / max(len(drawn), 1))
    return Example(rows_of(features, rows), np.isin(rows, right), offsets)


def changes_example(finder, flaw, fixes, _about):
    search = finder.search(flaw)
    commits, features, head_starts = search.short_list(~finder.history.is_merge)
    return Example(features, np.isin(commits, copies_of(search, fixes)), head_starts)


def detector_example(finder, flaw, fixes, _about):
    search = finder.search(flaw)
    candidates = search.candidates(~finder.history.is_merge)[:DETECTED]
    right = set(copies_of(search, fixes))
    is_right = np.array([not right.isdisjoint(candidate.commits) for candidate in candidates])
    offsets = np.array([candidate.log_odds for candidate in candidates])
    return Example(detector_features(flaw, finder.scored(candidates)), is_right, offsets)


def save(**parts):
    stored = (json.loads(SHIPPED.read_text()) if SHIPPED.exists() else {}) | parts | {"format": FORMAT}
    lines = (f"{json.dumps(name)}: {json.dumps(part, separators=(',', ':'))}" for name, part in sorted(stored.items()))
    SHIPPED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


@lru_cache(maxsize=1)
def tf_idf_lengths(history):
    _, terms, counts = np.unique(history.terms, return_inverse=True, return_counts=True)
    owners = np.repeat(np.arange(len(history)), history.term_counts.sum(axis=1))
    return np.sqrt(np.bincount(owners, np.log(len(history) / counts[terms]) ** 2, len(history))) + 1e-9


def baseline_ranks(search, fixes):
    """Rank by the tf-idf cosine of messages and paths, and then with the commits of the fixed releases first."""
    history, query = search.history, search.query
    told = query.kinds[[Kind.WORD, Kind.NAME, Kind.ID, Kind.ISSUE]].any(axis=0)
    cosines = query.sums("anywhere", query.rarity**2 * told)[0] / tf_idf_lengths(history)
    preferred = cosines + (cosines.max() + 1) * search.features["in a fixed release"]
    right = copies_of(search, fixes)
    return [int((scores[~history.is_merge] > scores[right].max()).sum()) + 1 for scores in (cosines, preferred)]


def first_place(places):
    return next((place for place, is_right in enumerate(places, 1) if is_right), 99)


def outcome(finder, flaw, fixes, about):
    eligible, ids = ~finder.history.is_merge, {finder.history.id(fix) for fix in fixes}
    search = finder.search(flaw)
    hits = finder.hits(search, eligible, 5)
    found = about | {"match": hits[0].match, "fits": hits[0].fits}
    if not fixes:
        return found
    right = set(copies_of(search, fixes))
    unaided = search.candidates(eligible)
    words, versions = baseline_ranks(search, fixes)
    return found | {
        "gitvec find": first_place(
            not ids.isdisjoint([it.commit, *(copy.commit for copy in it.backports)]) for it in hits
        ),
        "counting only the listed commit": first_place(hit.commit in ids for hit in hits),
        "without the detector": first_place(not right.isdisjoint(candidate.commits) for candidate in unaided),
        "tf-idf of messages and paths": words,
        "tf-idf, the fixed releases first": versions,
    }


def report(outcomes):
    def share(rows, test):
        return f"{np.mean([test(row) for row in rows]):.1%}"

    def cells(rows, method):
        forms = ([row for row in rows if row["form"] == form] for form in ("record", "text"))
        return [share(part, lambda row, top=top: row[method] <= top) for part in forms for top in (1, 5)]

    own = [row for row in outcomes if row["form"] in ("record", "text")]
    methods = [name for name, value in own[0].items() if type(value) is int]
    rows = [[method, *cells(own, method)] for method in methods]
    for source in ("PyPA", "NVD"):
        part = [row for row in own if row["source"] == source]
        rows.append([f"{source}'s {len(part) // 2}", *cells(part, "gitvec find")])
    print(f"{len(own) // 2} advisories of {len({row['repo'] for row in own})} projects")
    print(table(["", "Record: first", "top five", "Text: first", "top five"], rows))
    for low, high in ((0, 0.3), (0.3, 0.6), (0.6, 0.9), (0.9, 1.1)):
        part = [row for row in own if low <= row["match"] < high]
        print(f"match from {low}: {len(part)} first hits, {share(part, lambda row: row['gitvec find'] == 1)} right")
    for form in ("foreign", "disguised"):
        part = [row for row in outcomes if row["form"] == form]
        print(f"Nothing fits well for {sum(not row['fits'] for row in part)} of {len(part)} {form} advisories")


def main(fixes, repos, pypa, nvd, work, steps):
    sides = remembered(work / "cases", chosen_cases, fixes, repos, pypa, nvd)

    def each(task, side, foreign=True):
        return [task(*question) for question in questions(sides[side], repos, foreign=foreign)]

    if "history" in steps:
        save(usual_words=usual_words(sides["train"]))
        save(history=asdict(fit(each(history_example, "train", foreign=False), hidden=12, networks=1)))
    if "changes" in steps:
        save(changes=asdict(fit(each(changes_example, "train"), hidden=8, networks=4)))
    if "detector" in steps:
        save(detector=asdict(fit(each(detector_example, "validation"), hidden=0, networks=1)))
    for side in ("validation", "test"):
        if side in steps:
            outcomes = each(outcome, side)
            (work / f"{side}.json").write_text(json.dumps(outcomes))
            report(outcomes)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:6]), sys.argv[6:] or ["history", "changes", "detector", "test"])
