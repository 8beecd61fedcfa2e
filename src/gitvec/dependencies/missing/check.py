"""Choose an upstream's fixes, and check each against each target."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from gitvec.commits.records import ScanRecord
from gitvec.commits.selection import select_commits
from gitvec.commits.stream import map_commits
from gitvec.dependencies.missing.fixes import read_fix
from gitvec.dependencies.missing.history import History
from gitvec.dependencies.missing.records import MissingRecord
from gitvec.dependencies.missing.releases import check_releases
from gitvec.dependencies.missing.search import Search
from gitvec.dependencies.missing.trees import Outcome, search_files, verdicts
from gitvec.dependencies.records import MIN_SCORE
from gitvec.errors import GitvecError, Reason
from gitvec.git.process import redact
from gitvec.git.query import CommitQuery, names_one_commit
from gitvec.git.repository import Source
from gitvec.git.tree import Snapshot, open_snapshot
from gitvec.model.loading import DETECTOR, ModelSource
from gitvec.runtime.workers import Progress
from gitvec.storage.paths import StrPath

if TYPE_CHECKING:
    from gitvec.indexes.store import Index, IndexSource

_ARCHIVES = (".zip", ".whl", ".jar", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".gem", ".crate", ".nupkg")


def missing(
    upstream: Source | None,
    revisions: str | None = None,
    *,
    targets: Sequence[Source] = (),
    revision: str | None = None,
    index: "IndexSource | None" = None,
    tags: bool = False,
    commits: Sequence[str] | None = None,
    patch: StrPath | bytes | None = None,
    since: str | datetime | None = None,
    max_count: int | None = None,
    paths: Sequence[str] = (),
    min_score: float = MIN_SCORE,
    top: int | None = None,
    advisories: StrPath | None = None,
    model: ModelSource = DETECTOR,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> list[MissingRecord]:
    """Return a record for each fix and target: fix by fix, the likeliest first, and the targets in their order.

    The targets are `targets` (each read at `revision`, if given), the repositories of `index`, or upstream's `tags`.
    The fixes are `commits`, those of `patch`, and the `top` commits of the range that score at least `min_score`.
    """
    if isinstance(targets, str | os.PathLike):
        raise GitvecError("targets must be a list, not one path")
    if [bool(targets), index is not None, tags].count(True) != 1:
        raise GitvecError("say where to look, with one of --in TARGET, --index DIR and --tags")
    if revision and not targets:
        raise GitvecError("--revision is the commit at which the targets of --in are read; leave it out")
    if upstream is None and (patch is None or tags):
        raise GitvecError("name the upstream repository that has the fixes")
    if top is not None and top < 1:
        raise GitvecError(f"the number of fixes must be at least 1, not {top}")
    query = CommitQuery(
        revisions=revisions, commits=commits, patch=patch, since=since, max_count=max_count, paths=paths
    )
    with ExitStack() as stack:
        # A mistyped target is refused before a long scan.
        snapshots = {redact(os.fspath(target)): _opened(stack, target, revision, cache) for target in targets}
        indexed = None if index is None else _opened_index(stack, index)
        likely: dict[str, ScanRecord] = {}
        if patch is None and (not names_one_commit(revisions) if revisions else commits is None):
            from gitvec.commits.scan import scan  # Named fixes need no model.

            scanned = scan(
                upstream, revisions, since=since, max_count=max_count, paths=paths, advisories=advisories,
                model=model, jobs=jobs, cache=cache, progress=progress,
            )  # fmt: skip
            chosen = [record for record in scanned if _may_be_fix(record, min_score)]
            likely = {record.commit: record for record in chosen[:top]}
            query = CommitQuery(commits=[*(commits or ()), *likely], paths=paths)
        repository, selection = stack.enter_context(select_commits(upstream, query, cache=cache))
        for named in repository.resolve(commits) if repository and commits else ():
            likely.pop(named or "", None)
        selection = replace(selection, merges=frozenset(commit for commit, it in likely.items() if it.own_changes))
        search = Search(list(map_commits(selection, read_fix, jobs=jobs)))
        if not search.fixes:
            return []
        history = stack.enter_context(closing(History(repository))) if repository else None
        if indexed is not None:
            from gitvec.dependencies.missing.indexed import check_index

            rows = check_index(indexed, search, history, progress)
        elif tags and repository:
            rows = check_releases(repository, search, history, jobs, progress)
        else:
            rows = [
                verdicts(search, name, _searched(search, snapshot, jobs, progress), history)
                for name, snapshot in snapshots.items()
            ]
    return [_with_score(record, likely.get(record.commit)) for column in zip(*rows, strict=True) for record in column]


def _may_be_fix(record: ScanRecord, min_score: float) -> bool:
    """A commit that an incomplete clone hides has no score, and is reported as unclear."""
    is_hidden = record.skipped in (Reason.SHALLOW, Reason.MISSING)
    return is_hidden or bool(record.advisories) or (record.score is not None and record.score >= min_score)


def _opened(stack: ExitStack, target: Source, revision: str | None, cache: bool) -> Snapshot:
    snapshot = stack.enter_context(open_snapshot(target, bool, revision=revision, cache=cache))
    if not snapshot.files:
        raise GitvecError(f"{snapshot.name} has no files, so nothing would be checked; give a folder with code")
    if os.path.isfile(target) and os.fspath(target).lower().endswith(_ARCHIVES):
        raise GitvecError(f"{snapshot.name} is an archive; unpack it and give the folder")
    return snapshot


def _opened_index(stack: ExitStack, index: "IndexSource") -> "Index":
    from gitvec.indexes.function_store import searching
    from gitvec.indexes.store import Index

    opened = index if isinstance(index, Index) else stack.enter_context(Index(index))
    if not len(opened):
        raise GitvecError(f"the index {opened.folder} is empty, so nothing would be checked; add repositories to it")
    with searching(opened):
        return opened


def _searched(
    search: Search, snapshot: Snapshot, jobs: int | None, progress: Progress | None
) -> Iterator[tuple[str, Outcome]]:
    files = [file for file in snapshot.files if search.wants(file.path)]
    return zip((file.path for file in files), search_files(search, files, snapshot.store, jobs, progress), strict=True)


def _with_score(record: MissingRecord, scanned: ScanRecord | None) -> MissingRecord:
    return replace(record, score=scanned.score, advisories=scanned.advisories or ()) if scanned else record
