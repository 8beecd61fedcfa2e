"""Rank a repository's commits by how well they fit an advisory or a description."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace

import numpy as np

from gitvec.advisories.files import Record
from gitvec.advisories.flaws import Flaw, flaw_from_text
from gitvec.advisories.lookup import read_flaws
from gitvec.advisories.matching import KnownCommits
from gitvec.commits.find.candidates import Candidate, Named, Search
from gitvec.commits.find.changes import Changes
from gitvec.commits.find.features import SHORT_LIST, detector_features
from gitvec.commits.find.history import NONE, History, read_history
from gitvec.commits.find.ranker import Ranker, load_ranker
from gitvec.commits.find.reasons import reasons
from gitvec.commits.find.records import Backport, FindRecord
from gitvec.commits.find.releases import Marks, Releases
from gitvec.commits.find.terms import tokens
from gitvec.commits.records import Assessment, ScanRecord
from gitvec.commits.scores.scoring import assessments, load_scorer
from gitvec.commits.scores.second_stage import Background, complete
from gitvec.commits.stream import Selection
from gitvec.errors import GitvecError
from gitvec.git.repository import ALL_REFS, Repository, Source, location, open_repository
from gitvec.model.base import Model
from gitvec.model.loading import DETECTOR, ModelSource
from gitvec.runtime.workers import Progress, keeping_workers
from gitvec.storage.paths import StrPath

TOP = 10
DETECTED = 10
"""The detector's opinion counts for this many changes. The hits need a score anyway, so by default it costs nothing."""

_DIGITS = 4


def find(
    repo: Source | None = None,
    revisions: str | None = None,
    *,
    advisory: StrPath | Record | None = None,
    text: str | None = None,
    advisories: StrPath | None = None,
    top: int = TOP,
    model: ModelSource = DETECTOR,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> list[FindRecord]:
    """Return the `top` changes that may fix a flaw, the best match first. Without `revisions`, all branches count.

    `advisory` is an OSV record, a file or folder of them, or an id, which is sought in `advisories` or else at OSV.
    `advisories` alone stands for all its records. The hits of several advisories follow each other.
    """
    if top < 1:
        raise GitvecError(f"the number of hits must be at least 1, not {top}")
    flaws, loaded = _flaws(advisory, text, advisories, cache), load_scorer(model)
    source = "." if repo is None else repo
    records: list[FindRecord] = []
    with open_repository(source, cache=cache) as repository:
        chosen = _chosen(repository, revisions)
        history = read_history(repository, location(source, root=True), cache=cache, jobs=jobs, progress=progress)
        if not (eligible := _eligible(history, chosen)).any():
            return []
        with open_finder(repository, history, loaded, cache=cache, jobs=jobs) as finder:
            for done, flaw in enumerate(flaws, 1):
                records += finder.hits(finder.search(flaw), eligible, top)
                if progress and len(flaws) > 1:
                    progress(done, len(flaws))
    return records if len(flaws) == 1 else [replace(it, request_id=f"{it.commit}:{it.advisory}") for it in records]


@dataclass(frozen=True)
class Finder:
    """What the searches in one repository share."""

    repository: Repository
    history: History
    releases: Releases
    changes: Changes
    ranker: Ranker
    model: Model
    assess: Callable[[Selection], list[Assessment]]

    def search(self, flaw: Flaw) -> Search:
        return Search(flaw, self._named(flaw), self.history, self.releases, self.changes, self.ranker)

    def scored(self, candidates: Sequence[Candidate]) -> list[ScanRecord]:
        """The detector is not shown the history, which would take longer to read than the whole search."""
        selection = Selection([self.history.id(it.commits[0]) for it in candidates], self.repository.store)
        return [completed.record for completed in complete(self.assess(selection), self.model, Background())]

    def hits(self, search: Search, eligible: Marks, top: int) -> list[FindRecord]:
        candidates = search.candidates(eligible, max(SHORT_LIST, 2 * top))
        records = self.scored(candidates[: max(top, DETECTED)])
        opinions = self.ranker.detector(detector_features(search.query.flaw, records[:DETECTED]))
        # The changes that the detector has not seen stay behind those that it has.
        log_odds = np.array([candidate.log_odds for candidate in candidates])
        log_odds += np.pad(opinions, (0, len(candidates) - len(opinions)), "minimum")
        matches = np.exp(log_odds - np.logaddexp.reduce([0, *log_odds]))
        order = np.argsort(-log_odds, kind="stable")[:top].tolist()
        shown = search.with_copies([candidates[row] for row in order])
        releases = self.releases.first_releases([candidate.commits for candidate in shown])
        return [
            self._record(search, candidate.commits, records[row], float(matches[row]), released)
            for row, candidate, released in zip(order, shown, releases, strict=True)
        ]

    def _record(
        self, search: Search, commits: Sequence[int], record: ScanRecord, match: float, releases: tuple[str, ...]
    ) -> FindRecord:
        history, flaw, merge = self.history, search.query.flaw, self.history.merges[commits[0]]
        record = replace(record, first_tag=self.releases.first_tag(commits))
        if set(search.named.fixes).intersection(commits):
            record = replace(record, announced="advisory")
        return FindRecord(
            **{field.name: getattr(record, field.name) for field in fields(record)},
            advisory=flaw.id,
            match=round(match, _DIGITS),
            reasons=tuple(reasons(search, commits, record)),
            backports=tuple(Backport(history.id(copy), self.releases.first_tag([copy])) for copy in commits[1:]),
            releases=releases,
            merge=None if merge == NONE else history.id(merge),
            description=flaw.text,
            request_id=record.commit,
        )

    def _named(self, flaw: Flaw) -> Named:
        """A tagged commit that an advisory names is more often its release than its fix."""
        if not flaw.commits:
            return Named()
        sure = [fix for fix in flaw.commits if not fix.may_be_release]
        fixes, every = (
            set(self.history.positions(KnownCommits(listed, self.repository).present).tolist())
            for listed in (sure, flaw.commits)
        )
        fixes.difference_update(self.history.tag_commits.tolist())
        return Named(sorted(fixes), sorted(every - fixes))


@contextmanager
def open_finder(
    repository: Repository, history: History, model: Model, *, cache: bool, jobs: int | None
) -> Iterator[Finder]:
    with Changes(repository.store, cache) as changes, keeping_workers() as workers:

        def assess(selection: Selection) -> list[Assessment]:
            return workers.run(lambda: list(assessments(selection, model, cache=cache, jobs=jobs, progress=None)))

        yield Finder(repository, history, Releases(history), changes, load_ranker(), model, assess)


def _flaws(advisory: StrPath | Record | None, text: str | None, database: StrPath | None, cache: bool) -> list[Flaw]:
    if text is not None:
        if advisory is not None or database is not None:
            raise GitvecError("give either an advisory or a text, not both")
        if not tokens(text):
            raise GitvecError("the text has no words; describe the flaw, or paste its advisory")
        return [flaw_from_text(text)]
    if (given := database if advisory is None else advisory) is None or given == "":
        raise GitvecError("say which flaw's fix to find: give --advisory FILE|ID, or --text WORDS")
    return read_flaws(given, None if advisory is None else database, cache=cache)


def _chosen(repository: Repository, revisions: str | None) -> list[str] | None:
    """Return the commits of a range, or None for all."""
    if not revisions or revisions == ALL_REFS:
        return None
    return [entry.id for entry in repository.log(["--no-merges"], repository.tips(revisions))]


def _eligible(history: History, chosen: Sequence[str] | None) -> Marks:
    if chosen is None:
        return ~history.is_merge
    eligible = np.zeros(len(history), bool)
    eligible[history.positions(chosen)] = True
    if eligible.sum() < len(chosen):
        raise GitvecError("the range has commits that are on no branch or tag; make a branch at its end")
    return eligible
