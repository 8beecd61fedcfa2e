"""Fit the linear model of runs of tokens, one commit at a time."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from gitvec.model.folder import Weights
from gitvec.model.hunks.grams import SLOT_BITS, STEP, feature_value, gram_slots, weighted_sum
from gitvec.model.kernels import Floats
from gitvec.runtime.jit import kernel
from gitvec.syntax.text.hunks import without_paths
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Indices
from gitvec.training.network.loader import batches

_RATE, _FIRST_SQUARE = 0.25, 0.01
_EPOCHS, _MANY_EXAMPLES = 2, 200_000
_BATCH = 1024
_SMALL_PROJECT, _LARGEST_OFFSET = 20, 1.5


def fit_grams(
    corpus: Corpus, indices: Indices, beliefs: Floats, init: Weights, seed: int, *, blend: bool = False
) -> Weights:
    """`beliefs` has each example's probability of being positive. `init` may hold weights to start from.

    With `blend` the result lies halfway between those and the fitted ones, and keeps what both know.
    """
    weights, is_large = np.zeros(2**SLOT_BITS, np.float32), len(indices) >= _MANY_EXAMPLES
    # A large pre-training set gets one pass from zero, however many runs the network has had on it.
    if "grams.weight" in init and (corpus.classes or not is_large):
        weights += init["grams.weight"] * np.float32(STEP)
    first, squares = weights.copy(), np.full(len(weights), _FIRST_SQUARE, np.float32)
    bias, offsets = base_rates(corpus.projects[indices], beliefs[indices], corpus.weights[indices])
    random, importance = np.random.default_rng(seed), corpus.weights / corpus.repeats
    for _ in range(1 if is_large else _EPOCHS):
        for chosen, examples in batches(corpus.dataset, corpus.visits(indices), _BATCH, random):
            for index, example in zip(chosen.tolist(), examples, strict=True):
                slots = gram_slots(example.hunks if corpus.classes else without_paths(example.hunks))
                start = bias + offsets[corpus.projects[index]]
                _step(weights, squares, slots, start, beliefs[index], importance[index])
    if blend and first.any():
        weights = (weights + first) / 2
    steps = np.rint(weights / STEP).clip(-127, 127).astype(np.int8)
    return {"grams.weight": steps, "grams.bias": np.array([bias], np.float32)}


def base_rates(projects: NDArray[np.int32], beliefs: Floats, weights: Floats) -> tuple[float, NDArray[np.float64]]:
    """Return the log-odds of a positive example, and how much higher they are in each project.

    A model that is told these has no reason to learn the names by which it could recognise a project.
    """
    rate = float(np.clip(np.average(beliefs, weights=weights), 1e-3, 1 - 1e-3))
    positives = np.bincount(projects, beliefs * weights) + _SMALL_PROJECT * rate
    own = positives / (np.bincount(projects, weights) + _SMALL_PROJECT)
    return float(logit(rate)), (logit(own) - logit(rate)).clip(-_LARGEST_OFFSET, _LARGEST_OFFSET)


@kernel()
def _step(
    weights: Floats, squares: Floats, slots: NDArray[np.int32], bias: float, belief: float, importance: float
) -> None:
    """One step of Adagrad, in which rare features move further than common ones."""
    error = 1 / (1 + np.exp(-bias - weighted_sum(weights, slots))) - belief
    gradient = error * importance * feature_value(slots)
    for slot in slots:
        squares[slot] += gradient * gradient
        weights[slot] -= _RATE * gradient / np.sqrt(squares[slot])
