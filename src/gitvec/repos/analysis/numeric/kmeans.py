"""Mini-batch k-means (Sculley, 2010).

It draws the same random numbers as scikit-learn's, which release 0.1.0 used, so that an index keeps its clusters.
"""

import numpy as np
from numpy.typing import NDArray

from gitvec.indexes.vectors import Vectors

_BATCH, _EPOCHS, _PATIENCE = 8192, 4, 10
_STARVED = 0.01
"""A centre moves to a random vector if it has won less than this share of what the best one has."""
_CHUNK = 1024


def cells(vectors: Vectors, count: int, seed: int) -> NDArray[np.intp]:
    """Give each vector the number of its nearest centre. Some of the `count` numbers may go unused."""
    random, size = np.random.RandomState(seed), min(_BATCH, len(vectors))
    centres = vectors[_first_rows(len(vectors), min(3 * size, len(vectors)), count, random)]
    won, chances = np.zeros(count, np.float32), _even(len(vectors))
    errors: list[float] = []
    unchecked, smoothing = 0, min(2 * size / (len(vectors) + 1), 1)
    for step in range(_EPOCHS * len(vectors) // size):
        batch = vectors[random.choice(len(vectors), size, p=chances)]
        winners, unchecked = _nearest(batch, centres), unchecked + size
        offsets = batch - centres[winners]
        is_due = unchecked >= 10 * count or not won.all()
        won += np.bincount(winners, minlength=count)
        centres += sums(offsets, winners, count) / won.clip(1)[:, None]
        if is_due:
            unchecked, starved = 0, won < _STARVED * won.max()
            if starved.any():
                centres[starved] = batch[random.choice(size, starved.sum(), replace=False)]
                won[starved] = won[~starved].min()
        if step:
            error = float(np.einsum("nd,nd->n", offsets, offsets).sum())
            errors.append((1 - smoothing) * errors[-1] + smoothing * error if errors else error)
            if len(errors) - np.argmin(errors) > _PATIENCE:
                break
    return _nearest(vectors, centres)


def sums(vectors: Vectors, cell_of: NDArray[np.intp], count: int) -> Vectors:
    totals = np.zeros((count, vectors.shape[1]), np.float32)
    for cell, vector in zip(cell_of.tolist(), vectors, strict=True):  # This is quicker than `np.add.at`.
        totals[cell] += vector
    return totals


def _first_rows(rows: int, pool: int, count: int, random: np.random.RandomState) -> NDArray[np.intp]:
    random.randint(0, rows, pool)  # scikit-learn draws these to compare several starts.
    among = random.randint(0, rows, pool) if pool < rows else np.arange(rows)
    return among[random.choice(pool, count, replace=False, p=_even(pool))]


def _even(count: int) -> Vectors:
    return np.full(count, 1 / count, np.float32)


def _nearest(vectors: Vectors, centres: Vectors) -> NDArray[np.intp]:
    halves, found = np.einsum("nd,nd->n", centres, centres) / 2, []
    for start in range(0, len(vectors), _CHUNK):
        closeness = vectors[start : start + _CHUNK] @ centres.T
        closeness -= halves
        found.append(closeness.argmax(axis=1))
    return np.concatenate(found)
