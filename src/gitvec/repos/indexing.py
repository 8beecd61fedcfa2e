"""Add repositories to an index, and bring those in it up to date."""

import dataclasses
from collections.abc import Container, Sequence
from contextlib import closing
from dataclasses import dataclass

from gitvec.git.repository import Source, spellings
from gitvec.indexes.hnsw import update_graph
from gitvec.indexes.store import Entry, Index, Origin, exists
from gitvec.repos.copies.keeping import keep_functions
from gitvec.repos.models import DEFAULT, load_repo_model, model_of
from gitvec.repos.reading import Reading, Status, read_repositories
from gitvec.repos.views.vectors import VIEWS
from gitvec.runtime.workers import Progress
from gitvec.sources.listing import Listed, as_listed, possible_names
from gitvec.storage.paths import StrPath

_STORED = ("added", "refreshed", "unchanged")

Claimed = Container[str | None]
"""The names that the user has given to sources of this run."""


@dataclass(frozen=True)
class IndexRecord:
    name: str
    source: str
    status: Status
    reason: str | None = None
    """Why it was skipped or failed, or else a warning."""


@dataclass(frozen=True, slots=True)
class _Wanted:
    source: Listed
    names: list[str]
    """The names that it may get, best first."""
    origin: Origin | None = None
    """What the index knows of it, if the index has it."""
    refusal: str | None = None


def index(
    sources: Sequence[Source | Listed],
    index: StrPath,
    *,
    refresh: bool = False,
    replace: bool = False,
    functions: bool | None = None,
    model: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> list[IndexRecord]:
    """Add or refresh each source, and with `refresh` all that the index has. Each is stored as soon as it is read.

    A source fails if it is listed under a name that another source has in the index, unless `replace` is set.
    `functions` says whether the index keeps its repositories' functions from now on. A new index does.
    """
    listed = as_listed(sources)
    asked = load_repo_model(model or DEFAULT) if listed and (model or not exists(index)) else None
    if asked and not exists(index):
        asked.prepare()  # Without its encoder, a model must not leave an index behind that is tied to it.
    with Index(index, create=(asked.name, asked.digest) if asked else None) as store:
        if asked and model:
            store.adopt(asked.name, asked.digest)
        loaded, claimed = model_of(store, model), {source.name for source in listed}
        wanted = [
            _plan(store, source, names, claimed, replace)
            for source, names in zip(listed, possible_names(listed), strict=True)
        ]
        if refresh:
            wanted += _others(store, {item.names[0] for item in wanted if item.origin})
        accepted = [(item.source, item.origin) for item in wanted if not item.refusal]
        records = []
        with closing(read_repositories(accepted, loaded, jobs=jobs, cache=cache, progress=progress)) as readings:
            for item in wanted:
                reading = Reading("failed", reason=item.refusal) if item.refusal else next(readings)
                records.append(_save(store, item, reading, claimed, replace))
        update_graph(store, len(VIEWS))
        read = {it.name: item.source.source for it, item in zip(records, wanted, strict=True) if it.status in _STORED}
        warnings = keep_functions(store, read, functions, jobs=jobs, cache=cache, progress=progress)
    return [dataclasses.replace(record, reason=record.reason or warnings.get(record.name)) for record in records]


def _plan(store: Index, source: Listed, names: list[str], claimed: Claimed, replace: bool) -> _Wanted:
    if not replace and (refusal := _name_conflict(store, source)):
        return _Wanted(source, names, refusal=refusal)
    if entry := _stored(store, source, claimed):
        return _Wanted(source, [entry.name], entry.origin)
    return _Wanted(source, [name for name in names if name not in claimed] or names)


def _others(store: Index, given: Container[str]) -> list[_Wanted]:
    return [
        _Wanted(Listed(entry.origin.source, revision=entry.origin.revision), [entry.name], entry.origin)
        for entry in store
        if entry.origin.source and entry.name not in given
    ]


def _save(store: Index, item: _Wanted, reading: Reading, claimed: Claimed, replace: bool) -> IndexRecord:
    source = item.source
    # Another writer may take a name at any time, so it is chosen and checked under the lock.
    with store.transaction(write=bool(reading.entry)):
        name = item.names[0] if item.origin else source.name or _free_name(store, source, item.names, claimed)
        if reading.entry and not replace and (refusal := _name_conflict(store, source)):
            return IndexRecord(name, source.location, "failed", refusal)
        if reading.entry:
            store.add([dataclasses.replace(reading.entry, name=name)])
    return IndexRecord(name, source.location, reading.status, reading.reason)


def _name_conflict(store: Index, source: Listed) -> str | None:
    holder = store.named(source.name) if source.name else None
    if not holder or holder.origin.source in spellings(source.location):
        return None
    return (
        f"the name {holder.name!r} belongs to {holder.origin.source or 'another entry'} in the index; "
        "choose another name, or give --replace"
    )


def _stored(store: Index, source: Listed, claimed: Claimed) -> Entry | None:
    if source.name:
        return store.named(source.name)
    same = (entry for entry in store.from_source(source.location) if entry.origin.revision == source.revision)
    return next((entry for entry in same if entry.name not in claimed), None)


def _free_name(store: Index, source: Listed, names: list[str], claimed: Claimed) -> str:
    if entry := _stored(store, source, claimed):
        return entry.name
    numbered = (f"{names[-1]}#{number}" for number in range(2, 10**6))
    return next(name for group in (names, numbered) for name in group if not store.named(name))
