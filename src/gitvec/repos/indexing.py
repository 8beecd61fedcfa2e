"""Add repositories to an index, and bring those in it up to date."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gitvec.git.repository import Source
from gitvec.indexes.hnsw import update_graph
from gitvec.indexes.store import Index, Origin, exists
from gitvec.repos.models import DEFAULT, load_repo_model, model_of
from gitvec.repos.reading import Status, read_repositories
from gitvec.runtime.workers import Progress
from gitvec.sources.listing import Listed, as_listed, possible_names
from gitvec.storage.paths import StrPath


@dataclass(frozen=True)
class IndexRecord:
    name: str
    source: str
    status: Status
    reason: str | None = None
    """Why it was skipped or failed, or else a warning."""


def index(
    sources: Sequence[Source | Listed],
    index: StrPath,
    *,
    refresh: bool = False,
    model: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> list[IndexRecord]:
    """Add or refresh each source, and with `refresh` all that the index has. Each is stored as soon as it is read."""
    listed = as_listed(sources)
    asked = load_repo_model(model or DEFAULT) if listed and (model or not exists(index)) else None
    with Index(index, create=(asked.name, asked.digest) if asked else None) as store:
        if asked and model:
            store.adopt(asked.name, asked.digest)
        loaded, claimed = model_of(store, model), {source.name for source in listed}
        wanted = [
            (source, [name for name in names if name not in claimed] or names, _stored(store, source, claimed))
            for source, names in zip(listed, possible_names(listed), strict=True)
        ]
        if refresh:
            given = {entry.name for _, _, entry in wanted if entry}
            origins = ((entry.name, entry.origin) for entry in store if entry.origin.source and entry.name not in given)
            wanted += [
                (Listed(origin.source, revision=origin.revision), [], _Stored(name, origin)) for name, origin in origins
            ]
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
                name = stored.name if stored else source.name or _free_name(store, source, names, claimed)
                if reading.entry:
                    store.add([replace(reading.entry, name=name)])
            records.append(IndexRecord(name, source.location, reading.status, reading.reason))
        update_graph(store)
    return records


class _Stored(NamedTuple):
    """As little of an entry as a refresh needs, since it holds a whole index's."""

    name: str
    origin: Origin


def _stored(store: Index, source: Listed, claimed: Container[str | None]) -> _Stored | None:
    """`claimed` has the names that this run gives to other sources."""
    if source.name:
        found = store.select("name = ?", source.name)
    else:
        found = store.from_source(source.location)
        found = [entry for entry in found if entry.origin.revision == source.revision and entry.name not in claimed]
    return _Stored(found[0].name, found[0].origin) if found else None


def _free_name(store: Index, source: Listed, names: list[str], claimed: Container[str | None]) -> str:
    if entry := _stored(store, source, claimed):
        return entry.name
    numbered = (f"{names[-1]}#{number}" for number in range(2, 10**6))
    return next(name for group in (names, numbered) for name in group if not store.select("name = ?", name))
