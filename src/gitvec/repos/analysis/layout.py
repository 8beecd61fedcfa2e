"""Lay vectors out on a plane, so that similar repositories lie together."""

import numpy as np
from numpy.typing import NDArray

from gitvec.indexes.vectors import Vectors
from gitvec.repos.analysis.numeric.tsne import tsne
from gitvec.repos.views.vectors import normalised

_LANDMARKS = 2000
_NEIGHBOURS = 4
_CHUNK = 8192
_SOFTNESS = 0.05


def layout(vectors: Vectors, seed: int) -> NDArray[np.float32]:
    """t-SNE of a sample, with the others placed among their nearest in it. Both coordinates run from 0 to 1."""
    random = np.random.default_rng(seed)
    sample = np.sort(random.permutation(len(vectors))[:_LANDMARKS])
    landmarks = vectors[sample]
    # A little noise separates equal points. t-SNE fails if all are equal.
    shaken = landmarks + random.normal(0, 1e-3, landmarks.shape).astype(np.float32)
    placed = tsne(normalised(shaken), perplexity=len(sample) ** 0.5 / 1.5)
    points = np.empty((len(vectors), 2), np.float32)
    for start in range(0, len(vectors) if len(sample) < len(vectors) else 0, _CHUNK):
        cosines = vectors[start : start + _CHUNK] @ landmarks.T
        nearest = np.argpartition(-cosines, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        pulls = np.exp(np.take_along_axis(cosines, nearest, axis=1) / _SOFTNESS)
        between = np.einsum("nk,nkd->nd", pulls / pulls.sum(axis=1, keepdims=True), placed[nearest])
        points[start : start + _CHUNK] = between + random.normal(0, np.ptp(placed) / 300, between.shape)
    points[sample] = placed
    return (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)  # type: ignore[no-any-return]
