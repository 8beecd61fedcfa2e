"""A repository's vector as three views, and the cosine over the views that two repositories share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError

VIEWS = ("metadata", "structure", "source")
VIEW_SIZE = 128
DIMENSIONS = len(VIEWS) * VIEW_SIZE
EQUAL = (1.0, 1.0, 1.0)

Vectors = NDArray[np.float32]
"""The views end to end. Each has unit length, or is all zeros if the repository lacks it."""


def unit(vectors: NDArray[np.floating]) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)  # type: ignore[no-any-return]


def by_view(vectors: Vectors) -> Vectors:
    return vectors.reshape(*vectors.shape[:-1], len(VIEWS), VIEW_SIZE)


def present(vectors: Vectors) -> NDArray[np.bool_]:
    views = by_view(vectors)
    return np.einsum("...d,...d->...", views, views) > 0  # type: ignore[no-any-return]


def checked_weights(weights: Sequence[float]) -> Vectors:
    values = np.array(weights, np.float64)
    if values.shape != (len(VIEWS),) or not np.isfinite(values).all() or values.min() < 0 or not values.any():
        raise GitvecError("give three weights, for metadata, structure and source: none negative, and not all zero")
    return (values / values.max()).astype(np.float32)  # type: ignore[no-any-return]


def weighted(vectors: Vectors, weights: Vectors) -> Vectors:
    """Repo2Vec's equation 1."""
    return vectors * np.repeat(weights, VIEW_SIZE)


def similarities(vectors: Vectors, has: NDArray[np.bool_], query: Vectors, weights: Vectors) -> Vectors:
    """The cosine of the weighted vectors, leaving out each view that either side lacks. -inf if that leaves none."""
    shares = weights**2 * present(query)
    totals = has @ shares
    found = np.full(len(vectors), -np.inf, np.float32)
    return np.divide(vectors @ weighted(query, shares), totals, out=found, where=totals > 0)  # type: ignore[no-any-return]
