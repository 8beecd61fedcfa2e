"""Scan the histories of many repositories."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from gitvec.commits.records import RepoScan
from gitvec.commits.scan import scan
from gitvec.errors import GitvecError
from gitvec.git.process import redact
from gitvec.git.repository import Source
from gitvec.model.loading import DETECTOR, load_classifier
from gitvec.runtime.workers import Progress, is_distributed, keeping_workers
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
    options["model"] = load_classifier(options.get("model", DETECTOR))

    def one(source: Listed, names: list[str]) -> RepoScan:
        try:
            return RepoScan(
                names[0],
                source.source,
                context.copy().run(scan, source.source, source.revision or revisions, **options),
            )
        except GitvecError as error:
            return RepoScan(names[0], source.source, [], redact(str(error)))

    with ExitStack() as stack:
        context, mapped = stack.enter_context(keeping_workers()), map
        if is_distributed():
            threads = ThreadPoolExecutor(_AT_ONCE)
            stack.callback(threads.shutdown, wait=False, cancel_futures=True)
            mapped = threads.map  # type: ignore[assignment]
        for done, scanned in enumerate(mapped(one, listed, possible_names(listed)), 1):
            if progress:
                progress(done, len(listed))
            yield scanned
