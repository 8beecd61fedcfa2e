"""Ward's agglomerative clustering, on points that may each stand for many."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gitvec.indexes.vectors import Vectors
from gitvec.repos.analysis.numeric.kmeans import cells, sums

EXACT_UP_TO = 8000
_SUMMARY_POINTS = 2000


@dataclass(frozen=True)
class Hierarchy:
    leaf_of: NDArray[np.intp]
    """The leaf of each vector. A leaf is one vector, or in a large collection one k-means cell."""
    merges: NDArray[np.intp]
    """The two leaves whose clusters each step joins, cheapest first. The first then stands for both."""
    costs: NDArray[np.float64]
    """What each merge adds to the sum of squared errors."""

    @property
    def leaves(self) -> int:
        return len(self.merges) + 1

    def cut(self, clusters: int) -> NDArray[np.intp]:
        """Give each vector the leaf that stands for its cluster."""
        stands_for = np.arange(self.leaves)
        for kept, absorbed in self.merges[: self.leaves - clusters][::-1].tolist():
            stands_for[absorbed] = stands_for[kept]
        return stands_for[self.leaf_of]


def hierarchy(vectors: Vectors, seed: int) -> Hierarchy:
    """All pairwise distances of a large collection would not fit in memory, so k-means summarises it first."""
    if len(vectors) <= EXACT_UP_TO:
        return Hierarchy(np.arange(len(vectors)), *ward(vectors, np.ones(len(vectors))))
    used, leaf_of, sizes = np.unique(cells(vectors, _SUMMARY_POINTS, seed), return_inverse=True, return_counts=True)
    means = sums(vectors, leaf_of, len(used))
    means /= sizes[:, None]
    return Hierarchy(leaf_of, *ward(means, sizes.astype(np.float64)))


def ward(points: Vectors, sizes: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Use the nearest-neighbour chain with Lance and Williams' update, because SciPy's Ward cannot weight points."""
    sizes = sizes.copy()
    costs = points.astype(np.float64) @ points.T
    squares = costs.diagonal().copy()
    for point, row in enumerate(costs):
        row[:] = np.maximum(squares + squares[point] - 2 * row, 0) * sizes * sizes[point] / (sizes + sizes[point])
    np.fill_diagonal(costs, np.inf)
    merges: list[tuple[float, int, int]] = []
    chain, formed_at = [0], np.zeros(len(points))
    while len(merges) < len(points) - 1:
        last = chain[-1]
        closest = int(costs[last].argmin())
        if len(chain) < 2 or costs[last, closest] < costs[last, chain[-2]]:
            chain.append(closest)
            continue
        kept, absorbed = sorted([chain.pop(), chain.pop()])
        cost = costs[kept, absorbed]
        # Rounding must not sort a merge before those that formed its two sides.
        formed_at[kept] = max(cost, formed_at[kept], formed_at[absorbed])
        merges.append((formed_at[kept], kept, absorbed))
        joined = (sizes + sizes[kept]) * costs[kept] + (sizes + sizes[absorbed]) * costs[absorbed] - sizes * cost
        costs[kept] = costs[:, kept] = joined / (sizes + sizes[kept] + sizes[absorbed])
        costs[:, absorbed] = np.inf
        sizes[kept] += sizes[absorbed]
        chain = chain or [kept]
    ordered = np.array(sorted(merges, key=lambda merge: merge[0])).reshape(-1, 3)
    return ordered[:, 1:].astype(np.intp), ordered[:, 0]
