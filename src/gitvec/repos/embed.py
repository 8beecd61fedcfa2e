"""A vector for each repository."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gitvec.errors import GitvecError
from gitvec.git.repository import Source
from gitvec.indexes.store import Entry, IndexSource, opened
from gitvec.model.embeddings import Embeddings
from gitvec.repos.views.vectors import DIMENSIONS, normalised
from gitvec.runtime.workers import Progress
from gitvec.sources.listing import Listed, as_listed, possible_names
from gitvec.storage.paths import StrPath


def embed_repos(
    sources: Sequence[Source | Listed] = (),
    *,
    index: IndexSource | None = None,
    model: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Embeddings:
    """Embed the sources, or export all that an index holds. Each vector has unit length."""
    skipped: dict[str, str] = {}
    found = entries(sources, index, model, skipped, jobs=jobs, cache=cache, progress=progress)
    rows = (((one.name, one.description, one.language, one.origin.commit), normalised(one.vector)) for one in found)
    return Embeddings.collect(("name", "description", "language", "commit"), DIMENSIONS, rows, skipped)


def entries(
    sources: Sequence[Source | Listed],
    index: IndexSource | None,
    model: StrPath | None,
    skipped: dict[str, str],
    *,
    jobs: int | None,
    cache: bool,
    progress: Progress | None,
) -> Iterator[Entry]:
    """`skipped` receives the reason for each source that has no entry."""
    from gitvec.repos.models import DEFAULT, load_repo_model, model_of
    from gitvec.repos.reading import read_repositories

    listed = as_listed(sources)
    if bool(listed) == (index is not None):
        raise GitvecError("give either sources to embed or an index to export")
    if index is not None:
        with opened(index, DIMENSIONS) as store:
            if model:
                model_of(store, model)
            yield from store
        return
    pairs = [(source, None) for source in listed]
    readings = read_repositories(pairs, load_repo_model(model or DEFAULT), jobs=jobs, cache=cache, progress=progress)
    for names, reading in zip(possible_names(listed), readings, strict=True):
        if reading.entry:
            yield replace(reading.entry, name=names[0])
        else:
            skipped[names[0]] = reading.reason or ""
