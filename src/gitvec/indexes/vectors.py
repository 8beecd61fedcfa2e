"""Vectors that are made of views, and the cosine over the views that two vectors share.

The views of a vector lie end to end and are equally wide. Each has unit length, or is all zeros if it is missing.
A plain vector of unit length is one view.
"""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


def split_views(vectors: Vectors, views: int) -> Vectors:
    return vectors.reshape(*vectors.shape[:-1], views, vectors.shape[-1] // views)


def views_present(vectors: Vectors, views: int) -> NDArray[np.bool_]:
    parts = split_views(vectors, views)
    return np.einsum("...d,...d->...", parts, parts) > 0  # type: ignore[no-any-return]


def weighted(vectors: Vectors, weights: Vectors) -> Vectors:
    """Scale each view by its weight: Repo2Vec's equation 1."""
    return vectors * np.repeat(weights, vectors.shape[-1] // len(weights))


def similarities(vectors: Vectors, has: NDArray[np.bool_], query: Vectors, weights: Vectors) -> Vectors:
    """The cosine of the weighted vectors, leaving out each view that either side lacks. -inf if that leaves none.

    `has` is `views_present` of `vectors`, which a caller can keep between queries.
    """
    shares = weights**2 * views_present(query, len(weights))
    totals = has @ shares
    found = np.full(len(vectors), -np.inf, np.float32)
    return np.divide(vectors @ weighted(query, shares), totals, out=found, where=totals > 0)  # type: ignore[no-any-return]
