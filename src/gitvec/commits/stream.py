"""Run a function over many commits, on all cores."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from gitvec.errors import Reason
from gitvec.git.changes import Commit, FileChange
from gitvec.git.history import read_commits, read_header
from gitvec.git.objects import ObjectReader, ObjectStore, worker_reader
from gitvec.git.worker_store import worker_store
from gitvec.runtime.workers import Progress, map_batches, starts_workers, watched
from gitvec.syntax.files import is_wanted

Result = TypeVar("Result")
BatchWork = Callable[[Iterable[Commit], ObjectReader | None], Iterable[Result]]

TRIAL = Commit("", files=[FileChange(path, b"int a;", b"int b = c;") for path in ("a.java", "a.scala")])
"""Working on this tiny commit loads or compiles the kernels, which the workers then inherit."""

_BATCH = 100


@dataclass(frozen=True)
class Selection:
    """Commits to read: ids in a store, or whole commits from a patch."""

    commits: Sequence[str] | Sequence[Commit]
    store: ObjectStore | None = None
    paths: Sequence[str] = ()
    merges: frozenset[str] = frozenset()
    """The merges that stand for their own changes. Any other is compared with its first parent."""

    @property
    def ids(self) -> list[str]:
        """The commits that are in the store."""
        return [commit for commit in self.commits if isinstance(commit, str)]


def map_commits(
    selection: Selection,
    work: Callable[[Commit, ObjectReader | None], Result],
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Generator[Result, None, None]:
    """Yield the result of `work` for each commit, in order. It runs in the workers, with a reader of their blobs."""
    return map_commit_batches(selection, partial(_each, work), jobs=jobs, progress=progress)


def map_commit_batches(
    selection: Selection, work: BatchWork[Result], *, jobs: int | None = None, progress: Progress | None = None
) -> Generator[Result, None, None]:
    """As `map_commits`, for work that is quicker with several commits at hand."""
    if selection.commits and starts_workers():
        list(work([TRIAL], None))
    items: Sequence[str | Commit] = selection.commits
    return map_batches(
        partial(_work, replace(selection, commits=()), work),
        items,
        crashed=lambda item: next(iter(work([replace(_header(selection.store, item), problem=Reason.CRASH)], None))),
        batch_size=_BATCH,
        jobs=jobs,
        progress=progress,
    )


def _each(
    work: Callable[[Commit, ObjectReader | None], Result], commits: Iterable[Commit], reader: ObjectReader | None
) -> list[Result]:
    return [work(commit, reader) for commit in commits]


def _work(selection: Selection, work: BatchWork[Result], items: Sequence[str | Commit]) -> list[Result]:
    store = selection.store and worker_store(selection.store)
    reader = worker_reader(store) if store else None
    if store and reader:
        ids = [item for item in items if isinstance(item, str)]
        commits = read_commits(store, reader, ids, is_wanted, selection.paths, selection.merges)
    else:
        commits = [item for item in items if isinstance(item, Commit)]
    return list(work(watched(commits), reader))


def _header(store: ObjectStore | None, item: str | Commit) -> Commit:
    if isinstance(item, Commit):
        return item
    assert store
    reader = ObjectReader(store)
    try:
        return read_header(store, reader, item)[0]
    finally:
        reader.close()
