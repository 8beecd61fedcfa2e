"""A vector for each repository."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gitvec.errors import GitvecError
from gitvec.git.repository import Source
from gitvec.model.embeddings import Embeddings
from gitvec.repos.listing import Listed, as_listed, possible_names
from gitvec.repos.store import Entry, IndexSource, opened
from gitvec.repos.views import DIMENSIONS, unit
from gitvec.workers import Progress


def embed_repos(
    sources: Sequence[Source | Listed] = (),
    *,
    index: IndexSource | None = None,
    model: Source | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Embeddings:
    """Embed the sources, or export all that an index holds. Each vector has unit length."""
    from gitvec.repos.models import DEFAULT, load_repo_model, model_of
    from gitvec.repos.reading import read_repositories

    listed = as_listed(sources)
    if bool(listed) == (index is not None):
        raise GitvecError("give either sources to embed or an index to export")
    skipped: dict[str, str] = {}

    def entries() -> Iterator[Entry]:
        if index is not None:
            with opened(index) as store:
                if model:
                    model_of(store, model)
                yield from store
            return
        pairs = [(source, None) for source in listed]
        readings = read_repositories(
            pairs, load_repo_model(model or DEFAULT), jobs=jobs, cache=cache, progress=progress
        )
        for names, reading in zip(possible_names(listed), readings, strict=True):
            if reading.entry:
                yield replace(reading.entry, name=names[0])
            else:
                skipped[names[0]] = reading.reason or ""

    rows = (((entry.name, entry.description, entry.language), unit(entry.vector)) for entry in entries())
    return Embeddings.collect(("name", "description", "language"), DIMENSIONS, rows, skipped)
