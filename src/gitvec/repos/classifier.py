"""A classifier of repository vectors, which can be stored without pickle."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError
from gitvec.model.folder import CONFIG, checking, read_folder, write_folder
from gitvec.repos.views import DIMENSIONS, Vectors

Floats = NDArray[np.floating]
Labels = NDArray[np.intp]

METHODS = ("logistic", "naive-bayes")
_TASK = "repository labels"
_INVERSE_PENALTY = 10
_PRIOR_MEMBERS = 50
_UNSEEN = -30.0


@dataclass(frozen=True)
class Classifier:
    method: str
    classes: Sequence[str]
    model: str
    digest: str
    """That of the model whose vectors it reads."""
    coefficients: Floats
    """Each class's logit is linear in a vector's squares, its values and 1."""
    names: Sequence[str]
    """The labelled examples, with their `labels` and `vectors`."""
    labels: Labels
    vectors: Vectors

    def probabilities(self, vectors: Vectors) -> Floats:
        from scipy.special import softmax

        return softmax(logits(self.coefficients, vectors), axis=1)  # type: ignore[no-any-return]

    def save(self, folder: Path) -> None:
        if folder.exists() and any(folder.iterdir()):
            if not (folder / CONFIG).exists():
                raise GitvecError(f"{folder} is not empty; save the classifier in a new folder")
            read_folder(folder, [_TASK])  # Only a classifier may be replaced.
        settings = {name: getattr(self, name) for name in ("method", "classes", "model", "digest", "names")}
        arrays = {name: getattr(self, name) for name in ("coefficients", "labels", "vectors")}
        facts = f"{len(self.classes)} classes, learned from {len(self.names):,} repositories"
        card = f"# gitvec classifier\n\n{facts}. Use it with `gitvec classify --classifier`.\n"
        write_folder(folder, {"task": _TASK, **settings}, arrays, card)

    @classmethod
    def load(cls, folder: Path) -> "Classifier":
        if not folder.is_dir():
            raise GitvecError(f"no classifier {folder}; give the folder that 'gitvec classify --save' wrote")
        settings, arrays = read_folder(folder, [_TASK])
        with checking(folder):
            del settings["task"], settings["checksum"]
            settings.update(arrays)
            return cls(**settings)


def logits(coefficients: Floats, vectors: Vectors) -> Floats:
    squares, values, bias = np.split(coefficients, [DIMENSIONS, 2 * DIMENSIONS])
    return vectors**2 @ squares + vectors @ values + bias


def fit(method: str, vectors: Vectors, labels: Labels, classes: int) -> Floats:
    """Return the coefficients for classes that are equally common, so that a rare one is learned as well."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB

    seen = np.unique(labels)
    coefficients = np.zeros((2 * DIMENSIONS + 1, classes))
    coefficients[-1] = np.where(np.isin(np.arange(classes), seen), 0, _UNSEEN)
    if len(seen) < 2 or not np.ptp(vectors, axis=0).any():
        return coefficients
    if method == "logistic":
        model = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", max_iter=1000).fit(vectors, labels)
        coefficients[DIMENSIONS:, seen[-len(model.coef_) :]] = np.vstack([model.coef_.T, model.intercept_])
    else:
        # Without a floor, the variance of a class of two or three would be next to nothing.
        model = GaussianNB(var_smoothing=1e-2).fit(vectors.astype(np.float64), labels)
        means, variances = model.theta_.T, model.var_.T
        bias = -(means**2 / variances + np.log(variances)).sum(axis=0) / 2
        coefficients[:, seen] = np.vstack([-0.5 / variances, means / variances, bias])
    return coefficients


def calibration(held_out: Floats, labels: Labels) -> tuple[float, Floats]:
    """Return the factor and the offsets that turn held-out logits into the likeliest probabilities.

    A few labels say little: they neither show how common a class is, nor, without an error, mean certainty (Platt).
    """
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    counts = np.bincount(labels)
    priors, doubt = counts + _PRIOR_MEMBERS, 1 / (counts[labels] + 2)
    targets = np.repeat(doubt[:, None] / (len(counts) - 1), len(counts), axis=1)
    targets[np.arange(len(labels)), labels] = 1 - doubt
    targets *= (priors / counts)[labels, None]

    def loss(log_factor: float) -> float:
        return float(-(targets * log_softmax(np.exp(log_factor) * held_out + np.log(priors), axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-12, 3), method="bounded").x)), np.log(priors)
