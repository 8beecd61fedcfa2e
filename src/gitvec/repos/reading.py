"""Embed many sources on all cores. A source that cannot be read does not stop the others."""

import hashlib
import os
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from gitvec.errors import GitvecError, Reason, SkipError
from gitvec.git.process import redact
from gitvec.git.remote import cloned
from gitvec.git.repository import Source, commit_at, is_url, spellings
from gitvec.git.tree import open_snapshot
from gitvec.indexes.store import Entry, Origin
from gitvec.repos.models import RepoModel
from gitvec.repos.views.content import READING_VERSION
from gitvec.runtime.workers import Progress, is_distributed, map_batches
from gitvec.sources.github import GitHub
from gitvec.sources.listing import Listed
from gitvec.sources.metadata import Metadata

Status = Literal["added", "refreshed", "unchanged", "skipped", "failed"]

# GitHub is asked about this many sources at a time before they are embedded, so that a long run stores as it goes.
_ROUND = 1000
_FAILURES = (Reason.MISSING, Reason.UNREADABLE)


@dataclass(frozen=True)
class Reading:
    status: Status
    entry: Entry | None = None
    reason: str | None = None
    """Why there is no entry, or what the entry lacks."""


@dataclass(frozen=True)
class _Job:
    source: str
    origin: Origin
    """Its `version` is that of the stored entry, or empty for a new source."""
    warning: str | None


def read_repositories(
    sources: Sequence[tuple[Listed, Origin | None]],
    model: RepoModel,
    *,
    jobs: int | None,
    cache: bool,
    progress: Progress | None,
) -> Generator[Reading, None, None]:
    """Yield a reading for each source, in order. A source comes with the origin of its stored entry, if any."""
    if sources and not is_distributed():
        model.warm_up()
    with closing(GitHub()) as github:
        for start in range(0, len(sources), _ROUND):
            readings = map_batches(
                partial(_work, model, cache),
                [_job(*source, github) for source in sources[start : start + _ROUND]],
                crashed=lambda _: Reading("failed", reason=Reason.CRASH),
                batch_size=2,
                jobs=jobs,
            )
            for done, reading in enumerate(readings, start + 1):
                if progress:
                    progress(done, len(sources))
                yield reading


def _job(listed: Listed, known: Origin | None, github: GitHub) -> _Job:
    if not known or known.source not in spellings(listed.location):
        known = Origin(version=known.version if known else "")
    # What a list once said of a repository holds until another list says something else.
    said = listed.metadata
    metadata = Metadata(
        said.title or known.listed.title,
        said.description or known.listed.description,
        said.topics or known.listed.topics,
    )
    answer, warning = known.github, None
    try:
        answer = github.ask(listed.location, known.github)
    except GitvecError as error:
        warning = f"without current metadata from GitHub: {error}"
    source = os.fspath(listed.source) if is_url(listed.source) else os.path.abspath(listed.source)
    return _Job(source, Origin(listed.location, listed.revision, known.version, metadata, answer), warning)


def _work(model: RepoModel, cache: bool, batch: Sequence[_Job]) -> list[Reading]:
    return [_read(model, cache, job) for job in batch]


def _read(model: RepoModel, cache: bool, job: _Job) -> Reading:
    origin = job.origin
    stated = origin.listed.over(origin.github.metadata) if origin.github else origin.listed

    def version_of(content: str | None) -> str:
        return hashlib.sha256(ascii((content, stated, origin.source, READING_VERSION)).encode()).hexdigest()[:32]

    source: Source = job.source
    try:
        if not is_url(job.source) and not os.path.isdir(job.source):
            cause = "is a file" if os.path.exists(job.source) else "does not exist"
            raise GitvecError(f"{job.source} {cause}; give a folder, a git repository or a URL")
        if cache and is_url(source):
            source = cloned(job.source)
        # Most of a refresh is repositories that have not moved, and one call to git can tell.
        if origin.version and not is_url(source) and origin.version == version_of(commit_at(source, origin.revision)):
            return Reading("unchanged", reason=job.warning)
        with open_snapshot(source, bool, revision=origin.revision, committed=True, cache=cache) as snapshot:
            if (version := version_of(snapshot.version())) == origin.version:
                return Reading("unchanged", reason=job.warning)
            entry = model.entry(snapshot, stated, replace(origin, version=version))
        return Reading("refreshed" if origin.version else "added", entry, job.warning)
    except SkipError as skip:
        return Reading("failed" if skip.reason in _FAILURES else "skipped", reason=skip.reason)
    except (GitvecError, OSError) as error:
        return Reading("failed", reason=redact(str(error).replace(os.fspath(source), job.source)))
