"""Scan the histories of many repositories."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any

from gitvec.commits.records import RepoScan
from gitvec.commits.scan import scan
from gitvec.commits.scores.scoring import load_kernels, load_scorer
from gitvec.errors import GitvecError
from gitvec.git.process import redact
from gitvec.git.repository import Source, is_url
from gitvec.model.loading import DETECTOR
from gitvec.runtime.workers import Progress, is_distributed, side_by_side
from gitvec.sources.listing import Listed, as_listed, possible_names

# On a cluster several repositories are scanned at once, because workers would idle while one is cloned.
_AT_ONCE = 8


def scan_many(
    sources: Sequence[Source | Listed],
    revisions: str | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Iterator[RepoScan]:
    """Yield each source's scan, in order. A source's `revision` is its range, and `options` are those of `scan`."""
    listed = as_listed(sources)
    options["model"] = load_scorer(options.get("model", DETECTOR))
    named = [(source, names[0]) for source, names in zip(listed, possible_names(listed), strict=True)]
    work = partial(_scan_one, revisions, options)
    if not is_distributed():
        load_kernels(options["model"])
        # Without the cache, a second attempt would clone a repository again.
        is_cached = options.get("cache", True)
        yield from side_by_side(
            work,
            named,
            may_repeat=lambda pair: is_cached or not is_url(pair[0].source),
            jobs=options.get("jobs"),
            progress=progress,
        )
        return
    threads, context = ThreadPoolExecutor(_AT_ONCE), copy_context()
    try:
        for done, scanned in enumerate(threads.map(lambda pair: context.copy().run(work, pair), named), 1):
            if progress:
                progress(done, len(listed))
            yield scanned
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _scan_one(revisions: str | None, options: dict[str, Any], named: tuple[Listed, str]) -> RepoScan:
    source, name = named
    try:
        return RepoScan(name, source.source, scan(source.source, source.revision or revisions, **options))
    except GitvecError as error:
        return RepoScan(name, source.source, [], redact(str(error)))
