"""Fit the message model, and turn log-odds into probabilities."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from gitvec.model.folder import Calibration
from gitvec.model.message import BIAS_SLOT, MESSAGE_SLOTS, message_features
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Indices
from gitvec.training.metrics import Floats

ENOUGH_EXAMPLES = 20
"""With fewer validation examples of either class, a calibration would be noise."""

_MOST_MESSAGES = 100_000
_FLOOR_QUANTILE = 0.5
_PLAIN_WORDS = 0.1


def fit_messages(corpus: Corpus, indices: Indices) -> NDArray[np.float32]:
    """Return weights whose sum over a message's features is the log-odds of the positive class."""
    # Hard negatives are chosen by their messages, and would teach that "fix" means harmless.
    indices = indices[~corpus.hard[indices]]
    indices = indices[:: 1 + len(indices) // _MOST_MESSAGES]
    matrix, slots = message_matrix(corpus, indices)
    weights = np.zeros(MESSAGE_SLOTS, np.float32)
    if len(np.unique(truth := corpus.is_positive[indices])) == 2:
        fitted = LogisticRegression(C=4, solver="liblinear", random_state=0).fit(matrix, truth)
        weights[slots] = fitted.coef_[0]
        weights[BIAS_SLOT] += fitted.intercept_[0]
    return weights


def message_matrix(corpus: Corpus, indices: Indices) -> tuple[csr_matrix, Indices]:
    """Return the features of the examples' messages, and the slot that each column stands for."""
    slots, values = zip(*map(message_features, corpus.messages(indices)), strict=True)
    bounds = np.cumsum([0, *map(len, slots)])
    matrix = csr_matrix((np.concatenate(values), np.concatenate(slots), bounds), (len(indices), MESSAGE_SLOTS))
    kept = widely_used(matrix, corpus.projects[indices])
    return matrix[:, kept], kept


def widely_used(matrix: csr_matrix, projects: NDArray[np.int32]) -> Indices:
    """Return the columns that several projects use. Any other would only teach a model to recognise a project."""
    owners, width = np.repeat(projects, np.diff(matrix.indptr)).astype(np.int64), matrix.shape[1]
    users = np.bincount(np.unique(owners * width + matrix.indices) % width, minlength=width)
    return np.flatnonzero(users >= min(3, 1 + len(np.unique(projects)) // 10))


def calibrate(
    truth: NDArray[np.bool_], code: Floats, messages: Floats, prevalence: float | None, words: Floats | None = None
) -> Calibration:
    """Fit on held-out examples. `prevalence` is the share of positives to expect in use, if it differs."""
    shift = _logit(prevalence) - _logit(float(truth.mean())) if prevalence else 0.0
    (slope,), intercept = _fit([code], truth)
    slope = max(slope, 0.05)  # On a small sample the fit may come out as zero or negative.
    floor = float(np.quantile(messages[~truth], _FLOOR_QUANTILE))
    (code_weight, message_weight), joint = _fit([code, np.maximum(messages - floor, 0)], truth)
    fitted = Calibration(slope, intercept + shift, max(code_weight, 0.05), max(message_weight, 0), floor, joint + shift)
    if words is None:
        return fitted
    (words_slope,), words_intercept = _fit([words], truth)
    # Words that tell nothing would only lift every score to the share of fixes.
    if words_slope <= 0:
        return fitted
    return replace(fitted, words_slope=words_slope, words_intercept=words_intercept + shift, plain_words=_PLAIN_WORDS)


def fit_penalties(truth: NDArray[np.bool_], code: Floats, traits: Floats) -> list[float]:
    """Return how much of `code` each column of `traits` is worth. A trait that speaks for a positive counts nothing."""
    (slope, *weights), _ = _fit([code, *traits.T], truth)
    return [max(-weight, 0) / max(slope, 1) for weight in weights]


def _fit(columns: Sequence[Floats], truth: NDArray[np.bool_]) -> tuple[list[float], float]:
    fitted = LogisticRegression().fit(np.column_stack(columns), truth)
    return fitted.coef_[0].tolist(), float(fitted.intercept_[0])


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))
