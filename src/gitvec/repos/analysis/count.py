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
_COPY = 0.8
"""A near-duplicate that is less similar than this has a purpose of its own, as projects from one template do."""
_ALONE_WITH_COPIES = 0.2
"""The silhouette of one project's copies: more than unrelated projects get together, and less than related ones do."""


def by_elbow(errors: NDArray[np.float64]) -> int:
    """Given the error with 1, 2, ... clusters, return the number at which it lies farthest below its chord."""
    return int((np.linspace(errors[0], errors[-1], len(errors)) - errors).argmax()) + 1


def by_silhouette(tree: Hierarchy, vectors: Vectors, groups: NDArray[np.intp], most: int, seed: int) -> int:
    """Return the fewest clusters whose silhouette is nearly the best, or 1 if no cut separates anything."""
    found = silhouettes(tree, vectors, groups, most, seed)
    best = found.max(initial=0)
    return int((found >= _NEARLY_BEST * best).argmax()) + 2 if best > 0 else 1


def silhouettes(
    tree: Hierarchy, vectors: Vectors, groups: NDArray[np.intp], most: int, seed: int
) -> NDArray[np.float64]:
    """The mean silhouette of some of the unit vectors, with 2 to `most` clusters.

    It says by what share a vector's mean cosine distance to its own cluster is below that to the next nearest one.
    The cosines with a cluster's members add up to the product with their sum, so no pair need be compared.

    `groups` gives each vector the first of its near-duplicates. A project and its copies count once. Otherwise they
    would be a perfect cluster, and the best cut would set apart every project that has a fork.
    """
    leaves, labels = np.unique(tree.cut(most), return_inverse=True)
    members = np.bincount(_originals(vectors, groups), minlength=len(vectors))
    firsts = np.flatnonzero(members)
    sample = np.random.default_rng(seed).permutation(firsts)[:_SAMPLE]
    sizes, own = np.bincount(labels[firsts], minlength=most), labels[sample]
    # The copies go into an extra sum that is dropped, since a selection of the vectors would double the memory.
    totals = vectors[sample] @ sums(vectors, np.where(members, labels, most), most + 1)[:most].T
    if_alone = _ALONE_WITH_COPIES * (members[sample] > 1)
    found = []
    for merge in tree.merges[tree.leaves - most :]:
        found.append(np.where(sizes[own] > 1, _silhouettes(totals, sizes, own), if_alone).mean())
        kept, absorbed = np.searchsorted(leaves, merge)
        totals[:, kept] += totals[:, absorbed]
        sizes[kept], sizes[absorbed] = sizes[kept] + sizes[absorbed], 0
        own[own == absorbed] = kept
    return np.array(found[::-1])


def _originals(vectors: Vectors, groups: NDArray[np.intp]) -> NDArray[np.intp]:
    """Give each vector the one that stands for it. Among nothing but one project's copies, each stands for itself."""
    rows = np.arange(len(vectors))
    originals = rows.copy()
    for row in np.flatnonzero(groups != rows).tolist():
        if vectors[row] @ vectors[groups[row]] >= _COPY:
            originals[row] = groups[row]
    return originals if originals.any() else rows


def _silhouettes(totals: NDArray[np.floating], sizes: NDArray[np.intp], own: NDArray[np.intp]) -> NDArray[np.float64]:
    """`totals` has each vector's sum of cosines with each cluster, and `own` its cluster."""
    rows = np.arange(len(own))
    inside = 1 - (totals[rows, own] - 1) / np.maximum(sizes[own] - 1, 1)
    distances = np.where(sizes > 0, 1 - totals / np.maximum(sizes, 1), np.inf)
    distances[rows, own] = np.inf
    outside = distances.min(axis=1)
    larger = np.maximum(inside, outside)
    is_defined = (larger > _ROUNDING) & np.isfinite(outside)  # The other clusters may hold nothing but copies.
    silhouettes = np.zeros(len(own))
    np.divide(outside - inside, larger, out=silhouettes, where=is_defined)
    return silhouettes
