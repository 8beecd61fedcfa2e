"""Bring the functions of an index up to date with its repositories."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from gitvec.errors import GitvecError, Reason
from gitvec.git.process import redact
from gitvec.git.repository import Source, is_url
from gitvec.git.tree import open_snapshot
from gitvec.indexes.function_store import FunctionStore, Segment
from gitvec.indexes.store import Index
from gitvec.repos.copies.reading import is_kept, load_kernels, read_segments
from gitvec.runtime.workers import Progress, is_distributed, map_batches


@dataclass(frozen=True)
class _Job:
    source: str
    revision: str | None
    known: str | None
    """The version of the content whose functions are stored."""


@dataclass(frozen=True)
class _Reading:
    content: str = ""
    segments: list[Segment] | None = None
    """None if the content is the known one, or could not be read."""
    unread: dict[str, Reason] = field(default_factory=dict)
    error: str | None = None


def keep_functions(
    index: Index,
    sources: Mapping[str, Source],
    kept: bool | None,
    *,
    jobs: int | None,
    cache: bool,
    progress: Progress | None,
) -> dict[str, str]:
    """Read the functions of these names from their sources, unless they are current. Return a warning for each failure.

    `kept` turns this on or off for the index, from now on.
    """
    with closing(FunctionStore(index)) as store:
        if kept is not None:
            store.keep(kept)
        store.drop_removed()
        entries = filter(None, map(index.named, sources)) if store.kept else ()
        if not (stale := [entry for entry in entries if not store.current(entry.origin)]):
            return {}
        if not is_distributed():
            load_kernels()
        work = [
            _Job(_address(sources[it.name]), it.origin.revision, (tree := store.tree(it.origin)) and tree.content)
            for it in stale
        ]
        readings = map_batches(
            partial(_work, cache), work, crashed=_crashed, batch_size=1, jobs=jobs, progress=progress
        )
        warnings = {}
        with closing(readings):
            for entry, reading in zip(stale, readings, strict=True):
                if reading.error:
                    warnings[entry.name] = f"without its functions: {reading.error}"
                elif reading.segments is None:
                    store.confirm(entry.origin)
                else:
                    store.add(entry.origin, reading.content, reading.segments, reading.unread)
        return warnings


def _address(source: Source) -> str:
    return os.fspath(source) if is_url(source) else os.path.abspath(source)


def _crashed(_: _Job) -> _Reading:
    return _Reading(error=Reason.CRASH)


def _work(cache: bool, batch: Sequence[_Job]) -> list[_Reading]:
    return [_read(cache, job) for job in batch]


def _read(cache: bool, job: _Job) -> _Reading:
    try:
        with open_snapshot(job.source, is_kept, revision=job.revision, committed=True, cache=cache) as snapshot:
            if (content := snapshot.version()) == job.known:
                return _Reading(content)
            unread: dict[str, Reason] = {}
            return _Reading(content, list(read_segments(snapshot, unread)), unread)
    except (GitvecError, OSError) as error:
        return _Reading(error=redact(str(error)))
