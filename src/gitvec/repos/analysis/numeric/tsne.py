"""Exact t-SNE (van der Maaten and Hinton, 2008), which for a few thousand points is quicker than its approximations."""

import numpy as np

from gitvec.indexes.vectors import Vectors
from gitvec.repos.analysis.neighbours import neighbours
from gitvec.runtime.jit import kernel

_EXAGGERATION = 12
_PHASES = (250, _EXAGGERATION, 0.5), (350, 1, 0.8)
"""The steps of each phase, its factor on attraction, and its momentum."""


def tsne(vectors: Vectors, perplexity: float) -> Vectors:
    """Give each unit vector a point on the plane, starting from the two principal axes. Not all may be equal."""
    affinities, centred = _affinities(vectors, perplexity), vectors - vectors.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, :-3:-1].T
    axes *= np.sign(axes[[0, 1], np.abs(axes).argmax(axis=1)])[:, None]  # An axis's direction is arbitrary.
    points = axes @ centred.T
    points *= 1e-4 / points[0].std()
    rate = max(len(vectors) / _EXAGGERATION / 4, 50)
    for steps, attraction, momentum in _PHASES:
        velocity, gains = np.zeros_like(points), np.ones_like(points)
        for _ in range(steps):
            gradient = _gradient(points[0], points[1], affinities, attraction)
            gains = np.where(velocity * gradient < 0, gains + 0.2, gains * 0.8).clip(0.01)
            velocity = momentum * velocity - rate * gains * gradient
            points += velocity
    return points.T  # type: ignore[no-any-return]


def _affinities(vectors: Vectors, perplexity: float) -> Vectors:
    """Each vector shares out its affinity among its nearest others, so that about `perplexity` of them count."""
    rows, cosines = neighbours(vectors, int(3 * perplexity + 1))
    gaps, log_sharpness = cosines[:, :1] - cosines, np.zeros(len(vectors))
    for step in 16 / 2 ** np.arange(20):  # This is a bisection for each row.
        scaled = gaps * np.exp(log_sharpness)[:, None]
        totals = np.exp(-scaled).sum(axis=1)
        shares = np.exp(-scaled) / totals[:, None]
        entropies = np.log(totals) + (shares * scaled).sum(axis=1)
        log_sharpness += np.where(entropies > np.log(perplexity), step, -step)
    affinities = np.zeros((len(vectors), len(vectors)), np.float32)
    np.put_along_axis(affinities, rows, shares / (2 * len(vectors)), axis=1)
    return affinities + affinities.T


@kernel(fastmath=True, error_model="numpy", nogil=True)
def _gradient(xs: Vectors, ys: Vectors, affinities: Vectors, attraction: float) -> Vectors:
    """The gradient of the divergence (equation 5): affinity pulls two points together, and all push each other."""
    pulls, pushes = np.empty((2, len(xs)), np.float32), np.empty((2, len(xs)), np.float32)
    overall = 0.0
    for one in range(len(xs)):
        pull_x = pull_y = push_x = push_y = total = np.float32(0)
        for other in range(len(xs)):
            x, y = xs[one] - xs[other], ys[one] - ys[other]
            closeness = np.float32(1) / (np.float32(1) + x * x + y * y)
            pull, push = affinities[one, other] * closeness, closeness * closeness
            pull_x, pull_y = pull_x + pull * x, pull_y + pull * y
            push_x, push_y = push_x + push * x, push_y + push * y
            total += closeness
        pulls[0, one], pulls[1, one], pushes[0, one], pushes[1, one] = pull_x, pull_y, push_x, push_y
        overall += float(total) - 1  # A point's closeness to itself is 1.
    return np.float32(4 * attraction) * pulls - np.float32(4 / overall) * pushes
