"""Fit a classifier's coefficients, and calibrate them.

In 384 dimensions the mean of a small class is mostly the noise of its few members, so a new member lies far from it
and would nearly always be given to a larger class. Both methods therefore add to each class's bias the amount by
which its new members are expected to score lower than the labelled ones.
"""

from collections.abc import Sequence

import numpy as np

from gitvec.indexes.vectors import view_shares
from gitvec.repos.analysis.classifier import Features, Labels, log_softmax
from gitvec.repos.analysis.numeric.minimum import golden_section, lbfgs
from gitvec.repos.analysis.numeric.sparse import Floats, Marks
from gitvec.repos.views.vectors import DIMENSIONS, VIEW_SIZE, VIEWS

_INVERSE_PENALTY = 10
_TERM_WEIGHT = 0.35
_PRIOR_MEMBERS = 50
_UNSEEN = -30.0
_CHUNK = 4096


def fit(method: str, features: Features, labels: Labels, classes: int) -> Floats:
    """Fit as if all classes were equally common, so that a rare one is learned as well as the others."""
    seen, labels = np.unique(labels, return_inverse=True)
    coefficients = np.zeros((2 * DIMENSIONS + 1 + features.terms.shape[1], classes))
    coefficients[2 * DIMENSIONS] = _UNSEEN
    coefficients[:, seen] = 0
    if len(seen) > 1 and _vary(features.vectors):
        found = _logistic(features, labels) if method == "logistic" else _naive_bayes(features.vectors, labels)
        coefficients[: len(found), seen] = found
    return coefficients


def _vary(vectors: Floats) -> bool:
    return any((vectors[start : start + _CHUNK] != vectors[0]).any() for start in range(0, len(vectors), _CHUNK))


def _logistic(features: Features, labels: Labels) -> Floats:
    # Each view's squared length tells the model whether the view is missing. Zeros alone look like an average view.
    lengths = view_shares(features.vectors, np.ones(len(VIEWS), np.float32))
    blocks = lengths, features.vectors, features.terms * _TERM_WEIGHT
    spreads = np.hstack([_moments(block, labels)[1] for block in blocks]).sum(axis=1)
    (bias, views, values, of_terms), chances = regression(blocks, labels)
    bias += _optimism(chances, labels, spreads) / 2
    return np.vstack([np.repeat(views, VIEW_SIZE, axis=0), values, bias, _TERM_WEIGHT * of_terms])


def regression(blocks: Sequence[Floats | Marks], labels: Labels) -> tuple[list[Floats], Floats]:
    """Fit balanced logistic regression. Return the bias and each block's coefficients, and the rows' probabilities.

    The objective is scikit-learn's. The blocks stay apart, since one sparse matrix would take several times the memory.
    """
    counts, rows = np.bincount(labels), np.arange(len(labels))
    shares = (1 / len(counts) / counts)[labels].astype(np.float32)
    fixed = int(len(counts) == 2)  # Of two classes, the first keeps coefficients of zero.
    ends = np.cumsum([1, *(block.shape[1] for block in blocks)])
    penalty = 1 / (_INVERSE_PENALTY * len(labels))

    def parts(flat: Floats) -> list[Floats]:
        return np.split(flat.reshape(ends[-1], -1), ends[:-1])

    def log_chances(flat: Floats) -> Floats:
        bias, *coefficients = parts(flat.astype(np.float32))
        logits = np.zeros((len(counts), len(labels)), np.float32)  # With a row for each class, sums are far quicker.
        logits[fixed:] = sum((block @ own for block, own in zip(blocks, coefficients, strict=True)), bias).T
        return log_softmax(logits, axis=0)

    def loss(flat: Floats) -> tuple[float, Floats]:
        logs = log_chances(flat)
        errors = np.exp(logs)
        errors[labels, rows] -= 1
        errors = errors[fixed:] * shares
        penalised = flat * (np.arange(len(flat)) >= len(errors))
        gradient = np.vstack([errors.sum(axis=1), *((errors @ block).T for block in blocks)]).ravel()
        value = penalty * (penalised @ penalised) / 2 - (shares * logs[labels, rows]).sum(dtype=np.float64)
        return float(value), gradient + penalty * penalised

    found = lbfgs(loss, np.zeros(ends[-1] * (len(counts) - fixed)))
    return [np.pad(part, [(0, 0), (fixed, 0)]) for part in parts(found)], np.exp(log_chances(found)).T


def _optimism(chances: Floats, labels: Labels, spreads: Floats) -> Floats:
    """Estimate how much higher a class's members score because they were trained on, by one Newton step."""
    counts = np.bincount(labels)
    weights, own = len(labels) / len(counts) / counts, chances[np.arange(len(labels)), labels]
    curvatures = 1 / _INVERSE_PENALTY + (weights * spreads)[labels] @ (chances * (1 - chances)) / DIMENSIONS
    return weights * np.bincount(labels, 1 - own) / counts * spreads / curvatures


def _naive_bayes(vectors: Floats, labels: Labels) -> Floats:
    means, variances = (moment.T for moment in _moments(vectors.astype(np.float64), labels))
    variances += 1e-2 * variances.max()
    bias = (
        np.count_nonzero(np.ptp(vectors, axis=0)) / np.bincount(labels)
        - (means**2 / variances + np.log(variances)).sum(axis=0)
    ) / 2
    return np.vstack([-0.5 / variances, means / variances, bias])


def _moments(rows: Floats | Marks, labels: Labels) -> tuple[Floats, Floats]:
    """Each class's means and variances. A small class takes most of its variances from the others."""
    counts = np.bincount(labels)[:, None]
    members = (np.arange(len(counts))[:, None] == labels).astype(np.float32 if isinstance(rows, Marks) else rows.dtype)
    means, squares = members @ rows / counts, np.zeros((len(counts), rows.shape[1]))
    for start in range(0, len(labels), _CHUNK):  # The squares of all the rows would double the memory.
        squares += members[:, start : start + _CHUNK] @ rows[start : start + _CHUNK] ** 2
    scatter = np.maximum(squares - counts * means**2, 0)
    # The variance between the classes stands in where no class has two members.
    pooled = (scatter.sum(axis=0) + means.var(axis=0, ddof=1)) / (len(labels) - len(counts) + 1)
    return means, (scatter + _PRIOR_MEMBERS * pooled) / (counts - 1 + _PRIOR_MEMBERS)


def calibration(held_out: Floats, labels: Labels) -> tuple[float, Floats]:
    """Return the factor and the offsets that turn held-out logits into the likeliest probabilities.

    A few labels cannot show how common a class is, so the priors are pulled towards equal shares. A few right
    answers do not justify certainty, so the targets are softened as in Platt scaling.
    """
    counts = np.bincount(labels)
    # One factor serves all classes, so each class beyond Platt's two is more evidence for it.
    priors, doubt = counts + _PRIOR_MEMBERS, 1 / (counts[labels] * len(counts) / 2 + 2)
    targets = np.repeat(doubt[:, None] / (len(counts) - 1), len(counts), axis=1)
    targets[np.arange(len(labels)), labels] = 1 - doubt
    targets *= (priors / counts)[labels, None]

    def loss(log_factor: float) -> float:
        likelihood = (targets * log_softmax(np.exp(log_factor) * held_out + np.log(priors), axis=1)).sum()
        # The penalty keeps a few lucky folds from making the probabilities more extreme.
        return float(max(log_factor, 0) ** 2 - likelihood)

    return float(np.exp(golden_section(loss, -12, 3))), np.log(priors)
