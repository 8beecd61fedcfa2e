"""The measures that training and evaluation report. All run from 0 to 1."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from gitvec.model.base import Model
from gitvec.model.hunks.network import HunkModel
from gitvec.model.patch2vec import ContextModel
from gitvec.model.words import word_hash
from gitvec.training.datasets.format import Example

Metrics = dict[str, float]
Floats = NDArray[np.floating]

_WORD_ODDS = 0.3
_MOST_WORDS = 6


def ranking_metrics(truth: NDArray[np.bool_], scores: Floats) -> Metrics:
    """How well scores put the positives first. Empty unless both classes occur."""
    if truth.all() or not truth.any():
        return {}
    false_rates, true_rates, _ = metrics.roc_curve(truth, scores, drop_intermediate=False)
    return {
        "pr_auc": float(metrics.average_precision_score(truth, scores)),
        "roc_auc": float(metrics.auc(false_rates, true_rates)),
        **{f"recall_at_{rate}": float(true_rates[false_rates <= rate / 100].max()) for rate in (1, 5)},
    }


def class_metrics(
    truth: NDArray[np.integer], predicted: NDArray[np.integer], scores: Floats, classes: int, positive: int
) -> Metrics:
    """With two classes, precision, recall and F1 are those of the positive one. With more they are means over all."""
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, predicted, labels=[positive] if classes == 2 else None, average="macro", zero_division=0
    )
    found = {"precision": precision, "recall": recall, "f1": f1, "accuracy": np.mean(truth == predicted)}
    return {name: float(value) for name, value in found.items()} | ranking_metrics(truth == positive, scores)


def one_class_metrics(truth: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> Metrics:
    """Precision, recall and F1 of one class against all the others."""
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, predicted, average="binary", zero_division=0
    )
    return {"precision": float(precision), "recall": float(recall), "f1": float(f1)}


def word_metrics(model: Model, examples: Iterable[Example]) -> Metrics:
    """Subtoken precision, recall and F1 as in code2vec. A word that the model lacks counts as missed."""
    hashes = np.array([word_hash(word) for word in model.config.outputs if word.isalpha()])
    correct = guessed = wanted = 0
    for example in examples:
        logits = logits_of(model, example)[: len(hashes)]
        likely = np.flatnonzero(logits >= logits.max() + np.log(_WORD_ODDS))
        guess = set(hashes[likely[np.argsort(-logits[likely])[:_MOST_WORDS]]].tolist())
        correct += len(guess.intersection(example.words.tolist()))
        guessed, wanted = guessed + len(guess), wanted + len(example.words)
    return {"precision": correct / guessed, "recall": correct / wanted, "f1": 2 * correct / (guessed + wanted)}


def logits_of(model: Model, example: Example) -> Floats:
    if isinstance(model, HunkModel):
        return model.predict(example.hunks).logits
    assert isinstance(model, ContextModel)
    return model.predict(example.bag).logits


def summarise(runs: Sequence[Metrics]) -> tuple[Metrics, Metrics]:
    """Return each measure's mean and standard deviation over the runs that have it."""
    values = {name: [run[name] for run in runs if name in run] for run in runs for name in run}
    means = {name: float(np.mean(series)) for name, series in values.items()}
    return means, {name: float(np.std(series)) for name, series in values.items()}
