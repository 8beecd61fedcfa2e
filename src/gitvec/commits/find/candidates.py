"""Narrow a history down to the few changes that may fix a flaw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gitvec.advisories.flaws import Flaw
from gitvec.commits.backports import connected, group_backports
from gitvec.commits.find.changes import Change, Changes
from gitvec.commits.find.features import SHORT_LIST, Features, change_features, history_features, rows_of
from gitvec.commits.find.history import History, Integers
from gitvec.commits.find.query import Floats, Kind, Query
from gitvec.commits.find.ranker import Ranker
from gitvec.commits.find.releases import Marks, Releases
from gitvec.commits.find.terms import as_hashes

_MOST_COPIES = 12
_CARRIED_OVER = 0.5
# The ranker learns from advisories without links, so what a link is worth is set by rule, in log-odds.
_NAMED_FIX, _NAMED_RELEASE, _NAMED_ISSUE = 20.0, 2.0, 4.0
# Too few of its fixes name their advisory for it to learn how telling that is.
_NAMED_ID = 2.0
# A first commit has the flaw's words because it brings in the flawed code.
_FIRST_COMMIT = -3.0


@dataclass(frozen=True)
class Candidate:
    """One change, which several commits may make."""

    commits: Sequence[int]
    """The first stands for them all."""
    log_odds: float


@dataclass(frozen=True)
class Named:
    """The commits that an advisory gives as its fixes."""

    fixes: Sequence[int] = ()
    releases: Sequence[int] = ()
    """Those that may only mark the release with the fix."""


class ShortList(NamedTuple):
    commits: Integers
    features: Features
    head_starts: Floats
    """The part of the first step's log-odds that is added to the second's."""


class Search:
    """The search for one flaw's fix in a history."""

    def __init__(
        self, flaw: Flaw, named: Named, history: History, releases: Releases, changes: Changes, ranker: Ranker
    ) -> None:
        self.named, self.history, self.changes, self._ranker = named, history, changes, ranker
        self.query = Query(flaw, history, ranker.usual_words)
        self.spans = releases.spans(flaw.fixed, flaw.affected, named.releases)
        self.features = history_features(self.query, history, self.spans)
        # A small number also occurs by chance, and so counts for less.
        (issues,) = self.query.sums("said", self.query.kinds[Kind.ISSUE] * self.query.rarity**2)
        self._bonus = _NAMED_ISSUE * np.minimum(issues, 1)
        self._bonus += _NAMED_ID * (self.features["id"] & self.features["has code"])
        self._bonus += _FIRST_COMMIT * (history.parent_counts == 0)
        self._bonus[list(named.releases)] = _NAMED_RELEASE
        self._bonus[list(named.fixes)] = _NAMED_FIX

    def short_list(self, eligible: Marks, size: int = SHORT_LIST) -> ShortList:
        """Return the commits whose messages, paths and dates fit best, with the features of their changes too."""
        first = self._ranker.history(self.features)
        rows = np.flatnonzero(eligible)
        commits = rows[np.argsort(-(first + self._bonus)[rows], kind="stable")[:size]]
        found = change_features(self.query, commits, self.read(commits.tolist()), first[commits])
        return ShortList(commits, rows_of(self.features, commits) | found, _CARRIED_OVER * first[commits])

    def candidates(self, eligible: Marks, size: int = SHORT_LIST) -> list[Candidate]:
        """Rank the short list, taking a change and its copies as one."""
        commits, features, head_starts = self.short_list(eligible, size)
        log_odds = self._ranker.changes(features) + head_starts + self._bonus[commits]
        by_commit = dict(sorted(zip(commits.tolist(), log_odds.tolist(), strict=True), key=lambda pair: -pair[1]))
        found = [
            Candidate(self._original_first(group), float(np.logaddexp.reduce([by_commit[it] for it in group])))
            for group in self._groups(list(by_commit))
        ]
        return sorted(found, key=lambda candidate: -candidate.log_odds)

    def with_copies(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Add to each candidate its copies from the rest of the history."""
        taken, found = {commit for candidate in candidates for commit in candidate.commits}, []
        likely = [self.history.likely_copies(candidate.commits[0])[:_MOST_COPIES] for candidate in candidates]
        self.read([*{commit for commits in likely for commit in commits}])  # One call of git then serves them all.
        for candidate, commits in zip(candidates, likely, strict=True):
            others = [commit for commit in commits if commit not in taken]
            copies = set(self._groups([*candidate.commits, *others])[0]).intersection(others) if others else set()
            taken |= copies
            found.append(replace(candidate, commits=[*candidate.commits, *sorted(copies)]))
        return found

    def read(self, commits: Sequence[int]) -> list[Change]:
        return self.changes.read([self.history.id(commit) for commit in commits])

    def _groups(self, commits: Sequence[int]) -> list[list[int]]:
        """Group the commits that make the same change, and keep their order."""
        history, sketches = self.history, [as_hashes(change.sketch) for change in self.read(commits)]
        pairs = list(enumerate(group_backports(sketches)))
        pairs += [
            (row, other)
            for row, other in combinations(range(len(commits)), 2)
            if history.are_copies(commits[row], commits[other])
        ]
        groups = connected((str(row), str(other)) for row, other in pairs)
        rows = sorted({tuple(sorted(map(int, group))) for group in groups.values()})
        return [[commits[row] for row in group] for group in rows]

    def _original_first(self, commits: Sequence[int]) -> list[int]:
        return sorted(commits, key=lambda it: (it not in self.named.fixes, not self.history.on_default_branch[it]))
