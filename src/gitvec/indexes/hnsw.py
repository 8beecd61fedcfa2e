"""Approximate search for large indexes: usearch's HNSW graphs, in files that can always be built again.

There is a graph for each set of views that repositories have. Within one, the cosine ranks as the similarity does.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitvec.indexes.store import Ids, Index
from gitvec.repos.views.vectors import DIMENSIONS, Vectors, present

EXACT_UP_TO = 200_000
BEAM = 512

_UNCOVERED = 2000
"""This many new entries are searched exactly, before the graphs are written again."""
# With less, a search now and then never finds the tight group of projects that its query belongs to.
_LINKS, _BUILDING_BEAM = 32, 400


@dataclass(frozen=True)
class Graphs:
    parts: dict[str, Any]
    covered: int
    """The highest id that they know."""

    def nearest(self, query: Vectors, count: int) -> list[int]:
        """Return the best `count` ids for a query with every view. They may have been removed from the index since."""
        rounded, found = as_bytes(query), list[tuple[float, int]]()
        for views, part in self.parts.items():
            matches = part.search(rounded, count, threads=1)
            # The query's other views shorten the cosine, and do not count in the similarity.
            scores = (1 - matches.distances) / views.count("1") ** 0.5
            found += zip(scores.tolist(), matches.keys.tolist(), strict=True)
        return [key for _, key in sorted(found, reverse=True)[:count]]


def open_graphs(store: Index, *, view: bool = True) -> Graphs | None:
    """With `view`, the files are mapped and not read."""
    if not (folders := _folders(store)):
        return None
    from usearch.index import Index as Graph

    try:
        parts: dict[str, Any] = {
            path.stem: Graph.restore(path, view=view, enable_key_lookups=not view) for path in folders[-1].iterdir()
        }
    except (OSError, RuntimeError, ValueError):  # damaged, or just replaced
        return None
    if not parts or any(part is None for part in parts.values()):
        return None
    for part in parts.values():
        part.expansion_search = BEAM
    return Graphs(parts, _covered(folders[-1]))


def update_graph(store: Index) -> None:
    """Build or extend the graphs if the index is large and has outgrown them."""
    if len(store) <= EXACT_UP_TO:
        for folder in _folders(store):
            shutil.rmtree(folder, ignore_errors=True)
        return
    from filelock import FileLock

    with FileLock(store.folder / "graph.lock"):
        if current := open_graphs(store):
            if store.ask("SELECT count(*) FROM repositories WHERE id > ?", current.covered)[0][0] <= _UNCOVERED:
                return
            current = open_graphs(store, view=False)
        graphs = _extended(store, current or Graphs({}, 0))
        partial = store.folder / "graph.partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        for name, part in graphs.parts.items():
            part.save(partial / f"{name}.usearch")
        for folder in store.folder.glob("graph-*"):
            shutil.rmtree(folder)
        partial.rename(store.folder / f"graph-{store.identity}-{graphs.covered}")


def _extended(store: Index, graphs: Graphs) -> Graphs:
    from usearch.index import Index as Graph

    parts, covered = graphs.parts, graphs.covered
    live = np.array([row[0] for row in store.ask("SELECT id FROM repositories WHERE id <= ?", covered)], np.uint64)
    for part in parts.values():
        if len(gone := np.setdiff1d(np.asarray(part.keys), live)):
            part.remove(gone)
    ids: Ids
    for ids, vectors in store.vectors("id > ?", graphs.covered):
        kinds = present(vectors) @ np.array([4, 2, 1])
        for kind in np.unique(kinds).tolist():
            if (name := f"{kind:03b}") not in parts:
                parts[name] = Graph(
                    ndim=DIMENSIONS, metric="cos", dtype="i8", connectivity=_LINKS, expansion_add=_BUILDING_BEAM
                )
            parts[name].add(ids[kinds == kind], as_bytes(vectors[kinds == kind]))
        covered = int(ids[-1])
    return Graphs(parts, covered)


def as_bytes(vectors: Vectors) -> NDArray[np.int8]:
    """Use the whole range of a byte. usearch's own rounding of a unit vector leaves a dozen levels."""
    return np.asarray(np.rint(vectors * (127 / np.abs(vectors).max(axis=-1, keepdims=True))), np.int8)


def _folders(store: Index) -> list[Path]:
    return sorted(store.folder.glob(f"graph-{store.identity}-*"), key=_covered)


def _covered(folder: Path) -> int:
    return int(folder.name.rpartition("-")[2])
