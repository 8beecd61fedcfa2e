"""Find the entries of an index that are most like a vector."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gitvec.indexes import hnsw
from gitvec.indexes.store import Entry, Ids, Index
from gitvec.indexes.vectors import Vectors, similarities, views_present

Block = tuple[Ids, Vectors, NDArray[np.bool_]]
"""Some ids, their vectors, and the views that each has."""

_SPARE_CANDIDATES = 6
_MOST_CANDIDATES = 5000
_PREFERRED_CANDIDATES = 300


class Preference(Protocol):
    """What counts in a search besides the vectors."""

    def adjusted(self, ids: Ids, scores: Vectors, has: NDArray[np.bool_]) -> Vectors:
        """Return the scores to rank by. The ids are in no particular order, and `has` tells each one's views."""

    def favourites(self, count: int) -> list[int]:
        """Return the ids that gain most, which a search of the graphs might not come across."""


@dataclass
class _Loaded:
    state: tuple[int, int]
    views: int
    graphs: hnsw.Graphs | None
    blocks: list[Block] | None = None
    """The vectors that the graphs lack, once a second search has shown that they are worth keeping."""
    searched: bool = False


_loaded: WeakKeyDictionary[Index, _Loaded] = WeakKeyDictionary()


def nearest(
    store: Index,
    query: Vectors,
    weights: Vectors,
    count: int,
    language: str | None = None,
    *,
    excused: Vectors | float = 0,
    preference: Preference | None = None,
) -> list[tuple[Entry, float]]:
    """Return the best `count` entries with their scores, in no particular order. There is a weight for each view."""
    state, views = store.state(), len(weights)
    loaded = _loaded.get(store)
    if not loaded or (loaded.state, loaded.views) != (state, views):
        loaded = _loaded[store] = _Loaded(state, views, hnsw.open_graphs(store))
    blocks: Iterable[Block]
    if language and (loaded.graphs or not loaded.searched):
        blocks = _blocks(store.vectors(language=language), views)
    elif loaded.graphs and not (weights * views_present(query, views) == 1).all():
        # The graphs link what is alike in all views equally, so with other weights they would miss too much.
        blocks = _blocks(store.vectors(), views)
    else:
        candidates = _candidates(store, loaded.graphs, query, count, preference) if loaded.graphs else ()
        blocks = chain(_blocks(candidates, views), _uncovered(store, loaded))
    loaded.searched = True
    scored = [(ids, similarities(vectors, has, query, weights, excused), has) for ids, vectors, has in blocks]
    if not scored:
        return []
    ids, scores, has = (np.concatenate(column) for column in zip(*scored, strict=True))
    if preference:
        scores = preference.adjusted(ids, scores, has)
    if language:
        scores[~np.isin(ids, store.ids(language=language))] = -np.inf
    best = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    score_of = {int(ids[row]): float(scores[row]) for row in best if np.isfinite(scores[row])}
    return [(entry, score_of[number]) for number, entry in store.with_ids([*score_of]).items()]


def _uncovered(store: Index, loaded: _Loaded) -> Iterable[Block]:
    if loaded.blocks is None:
        blocks = _blocks(store.vectors(after=loaded.graphs.covered if loaded.graphs else 0), loaded.views)
        if not loaded.searched:
            return blocks
        loaded.blocks = list(blocks)
    return loaded.blocks


def _candidates(
    store: Index, graphs: hnsw.Graphs, query: Vectors, count: int, preference: Preference | None
) -> Iterable[tuple[Ids, Vectors]]:
    favourites = []
    if preference:
        count += _PREFERRED_CANDIDATES
        favourites = [number for number in preference.favourites(count) if number <= graphs.covered]
    asked = count + _SPARE_CANDIDATES  # The graphs' vectors are rounded, so their order is not quite right.
    while asked <= _MOST_CANDIDATES:
        keys = [*{*graphs.nearest(query, asked), *favourites}]
        chunks = list(store.vectors(among=keys))
        removed = len(keys) - sum(len(ids) for ids, _ in chunks)
        if asked - removed >= count:
            return chunks
        asked *= 4
    return store.vectors(up_to=graphs.covered)


def _blocks(chunks: Iterable[tuple[Ids, Vectors]], views: int) -> Iterable[Block]:
    return ((ids, vectors, views_present(vectors, views)) for ids, vectors in chunks)
