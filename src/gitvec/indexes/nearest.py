"""Find the entries of an index that are most like a vector."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gitvec.indexes import hnsw
from gitvec.indexes.store import Entry, Ids, Index
from gitvec.repos.views.vectors import Vectors, present, similarities

Block = tuple[Ids, Vectors, NDArray[np.bool_]]

_SPARE_CANDIDATES = 6
_MOST_CANDIDATES = 5000
_AMONG = "id IN (SELECT value FROM json_each(?))"
_IN_LANGUAGE = "id IN (SELECT id FROM repositories WHERE language = ? COLLATE NOCASE)"


@dataclass
class _Loaded:
    state: tuple[int, int]
    graphs: hnsw.Graphs | None
    blocks: list[Block] | None = None
    """The vectors that the graphs lack, once a second search has shown that they are worth keeping."""
    searched: bool = False


_loaded: WeakKeyDictionary[Index, _Loaded] = WeakKeyDictionary()


def nearest(store: Index, query: Vectors, weights: Vectors, count: int, language: str | None) -> list[Entry]:
    state = store.state()
    if store not in _loaded or _loaded[store].state != state:
        _loaded[store] = _Loaded(state, hnsw.open_graphs(store))
    loaded = _loaded[store]
    blocks: Iterable[Block]
    if language and (loaded.graphs or not loaded.searched):
        blocks = _read(store, _IN_LANGUAGE, language)
    elif loaded.graphs and not (weights * present(query) == 1).all():
        blocks = _read(store, "1")  # The graphs link what is alike in all three views, and would miss too much.
    else:
        candidates = _candidates(store, loaded.graphs, query, count) if loaded.graphs else ()
        blocks = chain(candidates, _uncovered(store, loaded))
    loaded.searched = True
    scored = [(ids, similarities(vectors, has, query, weights)) for ids, vectors, has in blocks]
    if not scored:
        return []
    ids, scores = (np.concatenate(column) for column in zip(*scored, strict=True))
    if language:
        allowed = store.ask("SELECT id FROM repositories WHERE language = ? COLLATE NOCASE", language)
        scores[~np.isin(ids, [row[0] for row in allowed])] = -np.inf
    best = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return store.select(_AMONG, json.dumps(ids[best[np.isfinite(scores[best])]].tolist()))


def _uncovered(store: Index, loaded: _Loaded) -> Iterable[Block]:
    if loaded.blocks is None:
        blocks = _read(store, "id > ?", loaded.graphs.covered if loaded.graphs else 0)
        if not loaded.searched:
            return blocks
        loaded.blocks = list(blocks)
    return loaded.blocks


def _candidates(store: Index, graphs: hnsw.Graphs, query: Vectors, count: int) -> Iterable[Block]:
    asked = count + _SPARE_CANDIDATES  # The graphs' vectors are rounded, so their order is not quite right.
    while asked <= _MOST_CANDIDATES:
        keys = graphs.nearest(query, asked)
        blocks = list(_read(store, _AMONG, json.dumps(keys)))
        removed = len(keys) - sum(len(ids) for ids, _, _ in blocks)
        if asked - removed >= count:
            return blocks
        asked *= 4
    return _read(store, "id <= ?", graphs.covered)


def _read(store: Index, condition: str, *parameters: object) -> Iterable[Block]:
    return ((ids, vectors, present(vectors)) for ids, vectors in store.vectors(condition, *parameters))
