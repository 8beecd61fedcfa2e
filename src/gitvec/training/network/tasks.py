"""What a network learns to predict: classes, or the words of a message or a function's name."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from gitvec.errors import GitvecError
from gitvec.model.words import message_words, word_hash
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Example, Indices
from gitvec.training.datasets.labels import FIX_NAMES

FIX_OUTPUT = "<fix>"
"""The output of a messages model that learns the soft labels which a teacher gave its commits."""

_WORDS = {"messages": 2048, "methods": 4096}
_MANY_EXAMPLES, _FEWEST_VISITS, _MOST_VISITS = 200_000, 0.2, 3
_COUNTED_ROWS = 200_000
_STOP_WORDS = frozenset("the to a an of in for and on is it that this with be as by from at are we was so or".split())


class Task(ABC):
    outputs: list[str]
    positives: NDArray[np.float32] | None
    """For every example, the probability of the positive class or of the teacher's label, if the task has either."""

    @abstractmethod
    def loss(self, logits: Tensor, indices: Indices, examples: Sequence[Example]) -> Tensor: ...

    @abstractmethod
    def beliefs(self, indices: Indices) -> NDArray[np.float32]:
        """The probability that each example fixes a vulnerability, or 0 where the task is not about that."""

    @abstractmethod
    def importance(self, indices: Indices) -> NDArray[np.float32]:
        """How much it counts in the loss that each example is a fix, or is none."""

    def visits(self, indices: Indices, seed: int) -> Indices:
        """The examples of one epoch, in which an example may come more than once."""
        return indices

    def weaknesses(self, indices: Indices) -> NDArray[np.int32]:
        """The place of each example's weakness among those to learn, or -1."""
        return np.full(len(indices), -1, np.int32)


class Classes(Task):
    def __init__(self, corpus: Corpus) -> None:
        self.outputs, self.positives, self._corpus = corpus.classes, corpus.beliefs, corpus
        self._positive = corpus.classes.index(corpus.positive or "")
        self._is_about_fixes = self.outputs[self._positive].lower() in FIX_NAMES

    def loss(self, logits: Tensor, indices: Indices, examples: Sequence[Example]) -> Tensor:
        labels, beliefs = self._corpus.labels[indices], self._corpus.beliefs[indices]
        # What the positive class does not get goes to the example's own class, or else to all the others equally.
        targets = np.eye(len(self.outputs), dtype=np.float32)[labels]
        targets[labels == self._positive] = 1 / (len(self.outputs) - 1)
        targets *= 1 - beliefs[:, None]
        targets[:, self._positive] = beliefs
        weighted = torch.from_numpy(targets * self.importance(indices)[:, None]).to(logits.device)
        return functional.cross_entropy(logits, weighted)

    def beliefs(self, indices: Indices) -> NDArray[np.float32]:
        return self._corpus.beliefs[indices] * np.float32(self._is_about_fixes)

    def importance(self, indices: Indices) -> NDArray[np.float32]:
        return self._corpus.weights[indices] / self._corpus.repeats[indices]

    def visits(self, indices: Indices, seed: int) -> Indices:
        return self._corpus.visits(indices)

    def weaknesses(self, indices: Indices) -> NDArray[np.int32]:
        return self._corpus.weaknesses[indices]


class Words(Task):
    """Predict each example's words, all as equally likely. Soft labels are learned by one more output."""

    def __init__(self, words: Sequence[str], soft_labels: NDArray[np.float32] | None = None, weight: float = 0) -> None:
        """`weight` is how much the soft labels count beside the words."""
        self.words = [word for word in words if word != FIX_OUTPUT]
        self.outputs = self.words + [FIX_OUTPUT] * (soft_labels is not None)
        self._places = {word_hash(word): place for place, word in enumerate(self.words)}
        self.positives, self._weight = soft_labels, weight

    def targets(self, examples: Sequence[Example]) -> NDArray[np.float32]:
        targets = np.zeros((len(examples), len(self.words)), np.float32)
        for row, example in enumerate(examples):
            targets[row, [self._places[word] for word in example.words.tolist() if word in self._places]] = 1
        return targets

    def loss(self, logits: Tensor, indices: Indices, examples: Sequence[Example]) -> Tensor:
        targets = torch.from_numpy(self.targets(examples)).to(logits.device)
        loss = functional.cross_entropy(logits[:, : len(self.words)], targets / targets.sum(1, True).clamp(min=1))
        if self.positives is not None:
            soft_labels = torch.from_numpy(self.positives[indices]).to(logits.device)
            loss = loss + self._weight * functional.binary_cross_entropy_with_logits(logits[:, -1], soft_labels)
        return loss

    def beliefs(self, indices: Indices) -> NDArray[np.float32]:
        return np.zeros(len(indices), np.float32) if self.positives is None else self.positives[indices]

    def importance(self, indices: Indices) -> NDArray[np.float32]:
        return np.full(len(indices), self._weight, np.float32)

    def visits(self, indices: Indices, seed: int) -> Indices:
        """In a large set, the likely fixes come several times and most other commits not at all."""
        if self.positives is None or len(indices) < _MANY_EXAMPLES:
            return indices
        expected = np.maximum(_MOST_VISITS * self.positives[indices], _FEWEST_VISITS)
        return np.repeat(indices, (expected + np.random.default_rng(seed).random(len(indices))).astype(int))


def common_words(corpus: Corpus) -> list[str]:
    """Return the words that the most projects use."""
    dataset = corpus.dataset
    uses, users, last_user = Counter[str](), Counter[str](), dict[str, str]()
    for row in islice(dataset.rows(), 0, None, 1 + len(dataset) // _COUNTED_ROWS):
        words = set(row.label.split() if dataset.kind == "methods" else set(message_words(row.message)) - _STOP_WORDS)
        uses.update(words)
        users.update(word for word in words if last_user.get(word) != row.project)
        last_user |= dict.fromkeys(words, row.project)
    if len(uses) < 2:
        raise GitvecError(f"{dataset.path} has fewer than two different words to predict; add more repositories")
    return sorted(uses, key=lambda word: (-users[word] * np.log1p(uses[word]), word))[: _WORDS[dataset.kind]]
