"""Choose the number of clusters at which to cut a hierarchy."""

import numpy as np
from numpy.typing import NDArray

from gitvec.indexes.vectors import Vectors
from gitvec.repos.analysis.numeric.kmeans import sums
from gitvec.repos.analysis.ward import Hierarchy

COUNT_METHODS = ("silhouette", "elbow")

_SAMPLE = 2000
_NEARLY_BEST = 0.98
_ROUNDING = 1e-4


def by_elbow(errors: NDArray[np.float64]) -> int:
    """Given the error with 1, 2, ... clusters, return the number at which it lies farthest below its chord."""
    return int((np.linspace(errors[0], errors[-1], len(errors)) - errors).argmax()) + 1


def by_silhouette(tree: Hierarchy, vectors: Vectors, most: int, seed: int) -> int:
    """Return the fewest clusters whose silhouette is nearly the best, or 1 if no cut separates anything."""
    found = silhouettes(tree, vectors, most, seed)
    best = found.max(initial=0)
    return int((found >= _NEARLY_BEST * best).argmax()) + 2 if best > 0 else 1


def silhouettes(tree: Hierarchy, vectors: Vectors, most: int, seed: int) -> NDArray[np.float64]:
    """The mean silhouette of some of the unit vectors, with 2 to `most` clusters.

    It says by what share a vector's mean cosine distance to its own cluster is below that to the next nearest one.
    The cosines with a cluster's members add up to the product with their sum, so no pair need be compared.
    """
    leaves, labels, sizes = np.unique(tree.cut(most), return_inverse=True, return_counts=True)
    sample = np.random.default_rng(seed).permutation(len(vectors))[:_SAMPLE]
    totals, own = vectors[sample] @ sums(vectors, labels, most).T, labels[sample]
    found = []
    for merge in tree.merges[tree.leaves - most :]:
        found.append(_silhouette(totals, sizes, own))
        kept, absorbed = np.searchsorted(leaves, merge)
        totals[:, kept] += totals[:, absorbed]
        sizes[kept], sizes[absorbed] = sizes[kept] + sizes[absorbed], 0
        own[own == absorbed] = kept
    return np.array(found[::-1])


def _silhouette(totals: NDArray[np.floating], sizes: NDArray[np.intp], own: NDArray[np.intp]) -> float:
    """`totals` has each vector's sum of cosines with each cluster, and `own` its cluster. One that is alone gets 0."""
    rows = np.arange(len(own))
    inside = 1 - (totals[rows, own] - 1) / np.maximum(sizes[own] - 1, 1)
    distances = np.where(sizes > 0, 1 - totals / np.maximum(sizes, 1), np.inf)
    distances[rows, own] = np.inf
    outside = distances.min(axis=1)
    larger = np.maximum(inside, outside)
    counts = (sizes[own] > 1) & (larger > _ROUNDING)
    return float(((outside - inside)[counts] / larger[counts]).sum() / len(own))
