"""Each vector's nearest others, for the work that looks at a whole index."""

import numpy as np
from numpy.typing import NDArray

from gitvec.indexes.vectors import Vectors
from gitvec.repos.shared_keywords import SharedKeywords
from gitvec.repos.views.vectors import normalised

_CELLS = 2**23
_PULLING = 3


def neighbours(vectors: Vectors, count: int, shared: SharedKeywords | None = None) -> tuple[NDArray[np.intp], Vectors]:
    """Return the rows of each unit vector's nearest others, best first, and their cosines, which `shared` may raise."""
    count = min(count, len(vectors) - 1)
    rows, cosines = np.empty((len(vectors), count), np.intp), np.empty((len(vectors), count), np.float32)
    step = _CELLS // len(vectors) + 1
    for start in range(0, len(vectors), step):
        block = vectors[start : start + step] @ vectors.T
        block = shared.raised(block, start) if shared else block
        own = np.arange(len(block))
        block[own, start + own] = -np.inf
        for place in range(count):  # A few passes are much quicker than a partition.
            best = block.argmax(axis=1)
            rows[start + own, place], cosines[start + own, place] = best, block[own, best]
            block[own, best] = -np.inf
    return rows, cosines


def smoothed(vectors: Vectors, shared: SharedKeywords | None = None) -> Vectors:
    """Pull each vector towards its nearest few, which takes away much of what is peculiar to one repository."""
    rows, cosines = neighbours(vectors, _PULLING, shared)
    return normalised(vectors + np.einsum("nk,nkd->nd", cosines.clip(0), vectors[rows]))
