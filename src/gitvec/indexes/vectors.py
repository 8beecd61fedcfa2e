"""Vectors that are made of views, and the similarity of two.

The views of a vector lie end to end and are equally wide. A missing view is all zeros. Otherwise a view has the
same length in every vector of a model, which says how much it counts. A plain vector of unit length is one view.
"""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


def split_views(vectors: Vectors, views: int) -> Vectors:
    return vectors.reshape(*vectors.shape[:-1], views, vectors.shape[-1] // views)


def views_present(vectors: Vectors, views: int) -> NDArray[np.bool_]:
    return view_shares(vectors, np.ones(views, np.float32)) > 0


def weighted(vectors: Vectors, weights: Vectors) -> Vectors:
    """Scale each view by its weight: Repo2Vec's equation 1."""
    return vectors * np.repeat(weights, vectors.shape[-1] // len(weights))


def view_shares(vectors: Vectors, weights: Vectors) -> Vectors:
    """The squared length of each weighted view."""
    parts = split_views(vectors, len(weights))
    return np.einsum("...d,...d->...", parts, parts) * weights**2  # type: ignore[no-any-return]


def similarities(
    vectors: Vectors, has: NDArray[np.bool_], query: Vectors, weights: Vectors, excused: Vectors | float = 0
) -> Vectors:
    """The weighted mean of the views' cosines, over the query's views. -inf for a vector that has none of them.

    A view that a vector lacks counts as a cosine of 0, except for the part of its weight that is `excused`.
    `has` is `views_present` of `vectors`, which a caller can keep between queries.
    """
    shares = view_shares(query, weights)
    totals = has @ (shares * excused) + (shares * (1 - excused)).sum()
    found = np.full(len(vectors), -np.inf, np.float32)
    return np.divide(vectors @ weighted(query, weights**2), totals, out=found, where=has @ shares > 0)  # type: ignore[no-any-return]
