"""Measure a model's or a baseline's guesses against the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from gitvec.model.base import Model
from gitvec.model.hunks.network import HunkModel
from gitvec.model.patch2vec import ContextModel
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Indices
from gitvec.training.evaluation.baselines import Guess
from gitvec.training.evaluation.leaks import message_leak
from gitvec.training.metrics import Floats, Metrics, class_metrics, one_class_metrics, summarise, word_metrics
from gitvec.training.network.recipe import Part
from gitvec.training.network.second_stage import second_stage_inputs


@dataclass(frozen=True)
class Run:
    """One method on one fold."""

    metrics: Metrics
    indices: Indices
    """The examples tested, as positions in the data set."""
    scores: Floats = field(default_factory=lambda: np.empty(0))
    predicted: NDArray[np.integer] = field(default_factory=lambda: np.empty(0, int))
    """Positions in the sorted labels."""


@dataclass(frozen=True)
class Result:
    method: str
    mean: Metrics
    deviation: Metrics
    runs: tuple[Run, ...]
    classes: Mapping[str, "Result"] = field(default_factory=dict)
    """The precision, recall and F1 of each class that was tested. Its runs hold that class's examples."""
    caveat: str | None = None
    """Why the figures are probably better than those to expect in use."""


def measure(model: Model, part: Part) -> list[Result]:
    """Return a result for each of a model's outputs."""
    corpus, indices = part
    if model.config.positive is None:
        return [_summary("words", [Run(word_metrics(model, corpus.dataset.examples(indices)), indices)])]
    code, joint = (result_of(name, corpus, [(guess, indices)]) for name, guess in model_guesses(model, part).items())
    if model.reads_messages:
        joint = replace(joint, caveat=message_leak(corpus, code.mean.get("roc_auc", 0), joint.mean.get("roc_auc", 0)))
    return [code, joint]


def result_of(method: str, corpus: Corpus, folds: Sequence[tuple[Guess, Indices]]) -> Result:
    positive, runs = corpus.classes.index(corpus.positive or ""), []
    by_class: dict[str, list[Run]] = {label: [] for label in corpus.classes}
    for guess, indices in folds:
        truth = corpus.labels[indices]
        metrics = class_metrics(truth, guess.predicted, guess.scores, len(corpus.classes), positive)
        runs.append(Run(metrics, indices, guess.scores, guess.predicted))
        for place in np.unique(truth).tolist():
            own = truth == place
            metrics = one_class_metrics(own, guess.predicted == place)
            by_class[corpus.classes[place]].append(Run(metrics, indices[own], guess.scores[own], guess.predicted[own]))
    classes = {label: _summary(method, class_runs) for label, class_runs in by_class.items() if class_runs}
    return replace(_summary(method, runs), classes=classes)


def model_guesses(model: Model, part: Part) -> dict[str, Guess]:
    """Return what a classifier makes of the examples, by its `code_score` and by its `score`."""
    corpus, indices = part
    rows, examples = corpus.rows(indices), corpus.dataset.examples(indices)
    if isinstance(model, HunkModel):
        logits = [model.predict(example.hunks, row.sizes).logits for example, row in zip(examples, rows, strict=True)]
        codes, calibration = list(map(model.log_odds, logits)), model.config.calibration
        scores = code_scores = list(map(calibration.code_score, codes))
        if model.surroundings:
            scores = model.scores(codes, second_stage_inputs(model.surroundings, rows))
    else:
        assert isinstance(model, ContextModel)
        logits, scores, code_scores = [], [], []
        for example, row in zip(examples, rows, strict=True):
            prediction = model.predict(example.bag)
            for column, value in zip((scores, code_scores), model.scores(prediction, row.message), strict=True):
                column.append(value)
            logits.append(prediction.logits)
    return {
        name: Guess(np.array(values), np.array([*map(corpus.classes.index, map(model.label, logits, values))]))
        for name, values in (("code_score", code_scores), ("score", scores))
    }


def _summary(method: str, runs: Sequence[Run]) -> Result:
    return Result(method, *summarise([run.metrics for run in runs]), tuple(runs))
