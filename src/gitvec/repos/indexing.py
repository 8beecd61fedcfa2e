"""Add repositories to an index, and bring those in it up to date."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gitvec.git.repository import Source
from gitvec.repos.graph import update_graph
from gitvec.repos.listing import Listed, as_listed, possible_names
from gitvec.repos.models import DEFAULT, load_repo_model, model_of
from gitvec.repos.reading import Status, read_repositories
from gitvec.repos.store import Entry, Index, exists
from gitvec.workers import Progress


@dataclass(frozen=True)
class IndexRecord:
    name: str
    source: str
    status: Status
    reason: str | None = None
    """Why it was skipped or failed, or else a warning."""


def index(
    sources: Sequence[Source | Listed],
    index: Source,
    *,
    refresh: bool = False,
    model: Source | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> list[IndexRecord]:
    """Add or refresh each source, and with `refresh` all that the index has. Each is stored as soon as it is read."""
    listed = as_listed(sources)
    first = None if exists(index) or not listed else load_repo_model(model or DEFAULT)
    with Index(index, create=(first.name, first.digest) if first else None) as store:
        loaded = model_of(store, model)
        wanted = [
            (source, names, _stored(store, source))
            for source, names in zip(listed, possible_names(listed), strict=True)
        ]
        if refresh:
            given = {entry.name for _, _, entry in wanted if entry}
            others = [entry for entry in store if entry.origin.source and entry.name not in given]
            wanted += [(Listed(entry.origin.source, revision=entry.origin.revision), [], entry) for entry in others]
        readings = read_repositories(
            [(source, entry.origin if entry else None) for source, _, entry in wanted],
            loaded,
            jobs=jobs,
            cache=cache,
            progress=progress,
        )
        records = []
        for (source, names, stored), reading in zip(wanted, readings, strict=True):
            # Another writer may take a name at any time, so it is chosen under the lock.
            with store.transaction(write=bool(reading.entry)):
                name = stored.name if stored else source.name or _free_name(store, source, names)
                if reading.entry:
                    store.add([replace(reading.entry, name=name)])
            records.append(IndexRecord(name, source.location, reading.status, reading.reason))
        update_graph(store)
    return records


def _stored(store: Index, source: Listed) -> Entry | None:
    if source.name:
        return next(iter(store.select("name = ?", source.name)), None)
    return next(
        (entry for entry in store.from_source(source.location) if entry.origin.revision == source.revision), None
    )


def _free_name(store: Index, source: Listed, names: list[str]) -> str:
    if entry := _stored(store, source):
        return entry.name
    numbered = (f"{names[-1]}#{number}" for number in range(2, 10**6))
    return next(name for group in (names, numbered) for name in group if not store.select("name = ?", name))
