"""Approximate search for large indexes: usearch's HNSW graphs, in files that can always be built again.

There is a graph for each set of views that entries have. Within a graph, the cosine ranks as the similarity does.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitvec.indexes.store import Index
from gitvec.indexes.vectors import Vectors, views_present

EXACT_UP_TO = 200_000
BEAM = 512

_UNCOVERED = 2000
"""This many new entries are searched exactly, before the graphs are written again."""
# With smaller values, a search sometimes misses the whole group of close entries that its query belongs to.
_LINKS, _BUILDING_BEAM = 32, 400


@dataclass(frozen=True)
class Graphs:
    parts: dict[str, Any]
    """Each graph is named by the views that its entries have: "101" lacks the second of three."""
    covered: int
    """The highest id that they know."""

    def nearest(self, query: Vectors, count: int) -> list[int]:
        """Return each graph's best `count` ids. They may have been removed from the index since."""
        rounded = as_bytes(query)
        return [key for part in self.parts.values() for key in part.search(rounded, count, threads=1).keys.tolist()]


def open_graphs(store: Index, *, mapped: bool = True) -> Graphs | None:
    """Mapped files open at once, but only graphs that were read into memory can be changed."""
    if not (folders := _folders(store)):
        return None
    from usearch.index import Index as Graph

    try:
        parts: dict[str, Any] = {
            path.stem: Graph.restore(path, view=mapped, enable_key_lookups=not mapped) for path in folders[-1].iterdir()
        }
    except (OSError, RuntimeError, ValueError):  # The files are damaged, or another run has just replaced them.
        return None
    if not parts or any(part is None for part in parts.values()):
        return None
    for part in parts.values():
        part.expansion_search = BEAM
    return Graphs(parts, _covered(folders[-1]))


def update_graph(store: Index, views: int) -> None:
    """Build or extend the graphs if the index is large and has outgrown them. `views` is the number in a vector."""
    if len(store) <= EXACT_UP_TO:
        for folder in _folders(store):
            shutil.rmtree(folder, ignore_errors=True)
        return
    from filelock import FileLock

    with FileLock(store.folder / "graph.lock"):
        if current := open_graphs(store):
            if len(store.ids(after=current.covered)) <= _UNCOVERED:
                return
            current = open_graphs(store, mapped=False)
        graphs = _extended(store, current or Graphs({}, 0), views)
        partial = store.folder / "graph.partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        for name, part in graphs.parts.items():
            part.save(partial / f"{name}.usearch")
        for folder in store.folder.glob("graph-*"):
            shutil.rmtree(folder)
        partial.rename(store.folder / f"graph-{store.identity}-{graphs.covered}")


def _extended(store: Index, graphs: Graphs, views: int) -> Graphs:
    from usearch.index import Index as Graph

    parts, covered = graphs.parts, graphs.covered
    live = store.ids(up_to=covered).astype(np.uint64)
    for part in parts.values():
        if len(gone := np.setdiff1d(np.asarray(part.keys), live)):
            part.remove(gone)
    for ids, vectors in store.vectors(after=graphs.covered):
        kinds = views_present(vectors, views) @ 2 ** np.arange(views)[::-1]
        for kind in np.unique(kinds).tolist():
            if (name := f"{kind:0{views}b}") not in parts:
                parts[name] = Graph(
                    ndim=vectors.shape[1], metric="cos", dtype="i8", connectivity=_LINKS, expansion_add=_BUILDING_BEAM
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
