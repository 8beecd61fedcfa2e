"""Fit a classifier's coefficients, and calibrate them.

In 384 dimensions the mean of a small class is mostly the noise of its few members, so a new member lies far from it
and would nearly always be given to a larger class. Both methods therefore add to each class's bias the amount by
which its new members are expected to score lower than the labelled ones.
"""

import warnings
from typing import TYPE_CHECKING

import numpy as np

from gitvec.repos.analysis.classifier import Features, Floats, Labels
from gitvec.repos.views.vectors import DIMENSIONS, VIEW_SIZE, VIEWS, by_view

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_INVERSE_PENALTY = 10
_TERM_WEIGHT = 0.35
_PRIOR_MEMBERS = 50
_UNSEEN = -30.0


def fit(method: str, features: Features, labels: Labels, classes: int) -> Floats:
    """Fit as if all classes were equally common, so that a rare one is learned as well as the others."""
    seen, labels = np.unique(labels, return_inverse=True)
    coefficients = np.zeros((2 * DIMENSIONS + 1 + features.terms.shape[1], classes))
    coefficients[2 * DIMENSIONS] = _UNSEEN
    coefficients[:, seen] = 0
    if len(seen) > 1 and np.ptp(features.vectors, axis=0).any():
        found = _logistic(features, labels) if method == "logistic" else _naive_bayes(features.vectors, labels)
        coefficients[: len(found), seen] = found
    return coefficients


def _logistic(features: Features, labels: Labels) -> Floats:
    from scipy.sparse import hstack
    from sklearn.linear_model import LogisticRegression

    # Each view's squared length tells the model whether the view is missing. Zeros alone look like an average view.
    dense = np.hstack([by_view(features.vectors**2).sum(axis=2), features.vectors])
    terms = _TERM_WEIGHT * features.terms
    spreads = np.hstack([_moments(part, labels)[1] for part in (dense, terms)]).sum(axis=1)
    rows = hstack([_as_sparse(dense), terms], format="csr") if terms.nnz else dense
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # Many small classes are no mistake here.
        model = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", max_iter=1000).fit(rows, labels)
    counts = np.bincount(labels)
    found = np.zeros((rows.shape[1] + 1, len(counts)))
    found[:, -len(model.coef_) :] = np.vstack([model.intercept_, model.coef_.T])
    bias, views, values, of_terms = np.split(found, [1, 1 + len(VIEWS), 1 + len(VIEWS) + DIMENSIONS])
    bias += _optimism(model.predict_proba(rows), labels, spreads) / 2
    return np.vstack([np.repeat(views, VIEW_SIZE, axis=0), values, bias, _TERM_WEIGHT * of_terms])


def _as_sparse(dense: Floats) -> "csr_array":
    """SciPy's own conversion looks for zeros, which takes longer than the fit."""
    from scipy.sparse import csr_array

    rows, columns = (np.arange(size, dtype=np.int32) for size in (len(dense) + 1, dense.shape[1]))
    return csr_array((dense.ravel(), np.tile(columns, len(dense)), rows * len(columns)))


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


def _moments(rows: "Floats | csr_array", labels: Labels) -> tuple[Floats, Floats]:
    """Each class's means and variances. A small class takes most of its variances from the others."""
    counts = np.bincount(labels)[:, None]
    members = (np.arange(len(counts))[:, None] == labels).astype(rows.dtype)
    means, squares = members @ rows / counts, members @ rows**2
    scatter = np.maximum(squares - counts * means**2, 0)
    # The variance between the classes stands in where no class has two members.
    pooled = (scatter.sum(axis=0) + means.var(axis=0, ddof=1)) / (len(labels) - len(counts) + 1)
    return means, (scatter + _PRIOR_MEMBERS * pooled) / (counts - 1 + _PRIOR_MEMBERS)


def calibration(held_out: Floats, labels: Labels) -> tuple[float, Floats]:
    """Return the factor and the offsets that turn held-out logits into the likeliest probabilities.

    A few labels cannot show how common a class is, so the priors are pulled towards equal shares. A few right
    answers do not justify certainty, so the targets are softened as in Platt scaling.
    """
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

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

    return float(np.exp(minimize_scalar(loss, bounds=(-12, 3), method="bounded").x)), np.log(priors)
