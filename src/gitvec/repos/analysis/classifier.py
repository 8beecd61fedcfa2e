"""A classifier of repositories, which can be stored without pickle."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError
from gitvec.indexes.vectors import Vectors, weighted
from gitvec.model.folder import CARD, CONFIG, WEIGHTS, checking, read_folder, write_folder
from gitvec.repos.analysis.numeric.sparse import Floats, Marks
from gitvec.repos.views.vectors import DIMENSIONS, normalised, present

Labels = NDArray[np.intp]

METHODS = ("logistic", "naive-bayes")
_TASK = "repository labels"
_EXAMPLES = 3
_PROBES, _COPY, _REJECTED_SHARE = 300, 0.95, 0.1


def log_softmax(logits: Floats, axis: int) -> Floats:
    shifted = logits - logits.max(axis=axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=axis, keepdims=True))  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Features:
    vectors: Vectors
    terms: Marks
    """Which of a classifier's terms each repository has among its strongest."""

    @classmethod
    def of(cls, vectors: Vectors, strongest: Sequence[str], terms: Sequence[str], weight: float = 1) -> "Features":
        column_of = {term: column for column, term in enumerate(terms)}
        found = [[column_of[term] for term in own.split() if term in column_of] for own in strongest]
        return cls(vectors, Marks.of(found, len(terms)) * weight)

    def __getitem__(self, rows: NDArray[np.bool_]) -> "Features":
        return Features(self.vectors[rows], self.terms[rows])

    def logits(self, coefficients: Floats) -> Floats:
        squares, values, bias, terms = np.split(coefficients, [DIMENSIONS, 2 * DIMENSIONS, 2 * DIMENSIONS + 1])
        return self.vectors**2 @ squares + self.vectors @ values + bias + self.terms @ terms


@dataclass(frozen=True)
class Classifier:
    method: str
    classes: Sequence[str]
    model: str
    digest: str
    """The checksum of the model whose vectors it reads."""
    coefficients: Floats
    """Each class's logit is linear in a vector's squares, its values, 1, and the presence of each of `terms`."""
    names: Sequence[str]
    """The labelled examples, with their `labels` and `vectors`."""
    labels: Labels
    vectors: Vectors
    terms: Sequence[str] = ()
    weights: Sequence[float] = ()
    """The weights of the views. Earlier classifiers did not record them."""

    def probabilities(self, vectors: Vectors, strongest: Sequence[str]) -> Floats:
        return np.exp(log_softmax(Features.of(vectors, strongest, self.terms).logits(self.coefficients), axis=1))

    def examples(self, vectors: Vectors, labels: Labels) -> list[tuple[str, ...]]:
        """For each vector, the nearest labelled examples that have its label."""
        found: dict[int, tuple[str, ...]] = {}
        for label in np.unique(labels):
            rows, members = np.flatnonzero(labels == label), np.flatnonzero(self.labels == label)
            closeness, nearest = vectors[rows] @ self.vectors[members].T, []
            for _ in range(min(_EXAMPLES, len(members))):  # A few passes are much quicker than a partition.
                best = closeness.argmax(axis=1)
                closeness[np.arange(len(rows)), best] = -np.inf
                nearest.append([self.names[member] for member in members[best].tolist()])
            found.update(zip(rows.tolist(), zip(*nearest, strict=True), strict=True))
        return [found[row] for row in range(len(vectors))]

    def closeness(self, vectors: Vectors) -> Vectors:
        """The cosine of each vector with each labelled example, under the weights that the classifier learned with."""
        return normalised(weighted(vectors, self._view_weights)) @ self._examples.T

    def least_closeness(self) -> float:
        """Nearly every labelled example is at least this close to another. A repository that is not, is of no class."""
        cosines = self._examples[:: len(self._examples) // _PROBES + 1] @ self._examples.T
        cosines[cosines > _COPY] = -1  # An example's copies say nothing of how far a new member may lie.
        nearest = cosines.max(axis=1)
        return float(np.quantile(np.where(nearest > -1, nearest, _COPY), _REJECTED_SHARE, method="lower"))

    @cached_property
    def _view_weights(self) -> Vectors:
        return np.array(self.weights or present(self.vectors).any(axis=0), np.float32)

    @cached_property
    def _examples(self) -> Vectors:
        """`vectors` holds each view times its weight squared, and these hold it times its weight."""
        return normalised(weighted(self.vectors, np.reciprocal(self._view_weights.clip(1e-6))))

    def save(self, folder: Path) -> None:
        if taken := [name for name in (CONFIG, WEIGHTS, CARD) if (folder / name).exists()]:
            if CONFIG not in taken:
                raise GitvecError(f"{folder} already has a {taken[0]}; save the classifier in a new folder")
            read_folder(folder, [_TASK])  # Only a classifier may be replaced.
        settings = {
            name: getattr(self, name) for name in ("method", "classes", "model", "digest", "names", "terms", "weights")
        }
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
