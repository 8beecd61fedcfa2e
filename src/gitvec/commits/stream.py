"""Run a function over the differences of many commits, on all cores."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TypeVar

from gitvec.commits.difference import Difference, difference
from gitvec.errors import Reason
from gitvec.git.changes import Commit, FileChange
from gitvec.git.history import read_commits, read_header
from gitvec.git.objects import ObjectReader, ObjectStore, worker_reader
from gitvec.git.worker_store import worker_store
from gitvec.runtime.workers import Progress, is_distributed, map_batches, watched
from gitvec.syntax.files import is_wanted
from gitvec.syntax.miner import Extraction

Result = TypeVar("Result")

_BATCH = 100


@dataclass(frozen=True)
class Selection:
    """Commits to read: ids in a store, or whole commits from a patch."""

    commits: Sequence[str] | Sequence[Commit]
    store: ObjectStore | None = None
    paths: Sequence[str] = ()
    merges: frozenset[str] = frozenset()
    """The merges that stand for their own changes. Any other is compared with its first parent."""


def map_differences(
    selection: Selection,
    settings: Extraction,
    finish: Callable[[Difference], Result],
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Generator[Result, None, None]:
    """Yield `finish` of each commit's difference, in order. `finish` runs in the workers."""
    if selection.commits and not is_distributed():
        finish(load_kernels())
    items: Sequence[str | Commit] = selection.commits
    return map_batches(
        partial(_work, replace(selection, commits=()), settings, finish),
        items,
        crashed=lambda item: finish(Difference(_header(selection.store, item), skipped=Reason.CRASH)),
        batch_size=_BATCH,
        jobs=jobs,
        progress=progress,
    )


@cache
def load_kernels() -> Difference:
    """Load or compile the kernels by diffing a tiny commit, so that workers inherit them."""
    files = [FileChange(path, b"int a;", b"int b = c;") for path in ("a.java", "a.scala")]
    return difference(Commit("", files=files), None, Extraction())


def _work(
    selection: Selection,
    settings: Extraction,
    finish: Callable[[Difference], Result],
    items: Sequence[str | Commit],
) -> list[Result]:
    store = selection.store and worker_store(selection.store)
    reader = worker_reader(store) if store else None
    if store and reader:
        ids = [item for item in items if isinstance(item, str)]
        commits = read_commits(store, reader, ids, is_wanted, selection.paths, selection.merges)
    else:
        commits = [item for item in items if isinstance(item, Commit)]
    return [finish(difference(commit, reader, settings)) for commit in watched(commits)]


def _header(store: ObjectStore | None, item: str | Commit) -> Commit:
    if isinstance(item, Commit):
        return item
    assert store
    reader = ObjectReader(store)
    try:
        return read_header(store, reader, item)[0]
    finally:
        reader.close()
