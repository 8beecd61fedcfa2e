"""A repository's vector as three views."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError
from gitvec.indexes.vectors import Vectors, split_views, views_present

VIEWS = ("metadata", "structure", "source")
VIEW_SIZE = 128
DIMENSIONS = len(VIEWS) * VIEW_SIZE
EQUAL = (1.0, 1.0, 1.0)


def normalised(vectors: NDArray[np.floating]) -> Vectors:
    """Scale each vector to length 1. A vector of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)  # type: ignore[no-any-return]


def by_view(vectors: Vectors) -> Vectors:
    return split_views(vectors, len(VIEWS))


def present(vectors: Vectors) -> NDArray[np.bool_]:
    return views_present(vectors, len(VIEWS))


def checked_weights(weights: Sequence[float]) -> Vectors:
    values = np.array(weights, np.float64)
    if values.shape != (len(VIEWS),) or not np.isfinite(values).all() or values.min() < 0 or not values.any():
        raise GitvecError("give three weights, for metadata, structure and source: none negative, and not all zero")
    return (values / values.max()).astype(np.float32)  # type: ignore[no-any-return]
