"""Cross-validate patch2vec and the baselines on a data set, or test a trained model on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError
from gitvec.model.base import Model
from gitvec.model.hunk_network import HunkModel
from gitvec.model.loading import ModelSource, load_model
from gitvec.model.patch2vec import ContextModel
from gitvec.model.settings import Architecture
from gitvec.runtime.workers import Progress
from gitvec.storage.paths import StrPath
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Dataset, Indices
from gitvec.training.evaluation.baselines import BASELINES, Guess
from gitvec.training.evaluation.splits import make_folds
from gitvec.training.metrics import Floats, Metrics, class_metrics, summarise, word_metrics
from gitvec.training.network.fitting import choose_device
from gitvec.training.network.recipe import (
    Part,
    Recipe,
    check_extraction,
    choose_architecture,
    choose_schedule,
    fit_model,
)
from gitvec.training.network.second_stage import second_stage_log_odds

NETWORK = "patch2vec"
DEFAULT_METHODS = (NETWORK, "strong", "bow-svm")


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


def evaluate(
    dataset: StrPath,
    *,
    model: ModelSource | None = None,
    methods: Sequence[str] | None = None,
    split: str = "project",
    folds: int = 5,
    collapse: bool = True,
    train_on: StrPath | None = None,
    repeats: int | None = None,
    init: ModelSource | None = None,
    architecture: str | Architecture | None = None,
    positive: str | None = None,
    epochs: int | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress | None = None,
) -> list[Result]:
    """Without `model`, train and test each method on each fold; with one, test it on the projects it never saw.

    `train_on` replaces the folds with another data set to learn from. `repeats` trains that many
    seeds on the first fold alone. `collapse` keeps one of each group of backports.
    """
    opened = Dataset(dataset)
    if model is not None:
        if methods or train_on or init or repeats:
            raise GitvecError("a trained model is tested as it is; leave out the methods and the training options")
        return _test(load_model(model), opened, collapse)
    if opened.kind != "commits":
        raise GitvecError(f"{dataset} holds {opened.kind}; train on it, then evaluate another with --model")
    methods = methods or DEFAULT_METHODS
    if unknown := set(methods) - {NETWORK, *BASELINES}:
        raise GitvecError(f"unknown method {min(unknown)!r}; choose from {', '.join([NETWORK, *BASELINES])}")
    corpus = Corpus.read(opened, positive)
    indices = corpus.distinct() if collapse else np.arange(len(opened))
    if train_on is None:
        pairs = [((corpus, train), (corpus, test)) for train, test in make_folds(corpus, indices, split, folds, seed)]
    else:
        other = Corpus.read(Dataset(train_on), corpus.positive, corpus.classes)
        check_extraction(other.dataset, str(train_on), opened, same_cap=True)
        pairs = [((other, other.distinct()), (corpus, _unseen(corpus, indices, other.project_names)))]
    pairs = pairs[:1] * repeats if repeats else pairs
    initial = None if init is None else load_model(init)
    network = choose_architecture(architecture, initial, "commits")
    runs: dict[str, list[Run]] = {}
    for done, (method, (fold, (train, test))) in enumerate(product(methods, enumerate(pairs))):
        if progress:
            progress(done, len(methods) * len(pairs))
        if method == NETWORK:
            learn, held = train[0].hold_out(train[1], seed, by_project=split == "project")
            schedule = choose_schedule(opened, len(learn), network, initial, epochs=epochs, seed=seed + fold)
            recipe = Recipe(network, schedule, choose_device(device), initial)
            guesses = _guesses(fit_model((train[0], learn), (train[0], held[~train[0].hard[held]]), recipe), test)
            runs.setdefault(method, []).append(_run(guesses["code_score"], test))
        else:
            runs.setdefault(method, []).append(_run(BASELINES[method](train, test, seed + fold), test))
    return [_result(method, method_runs) for method, method_runs in runs.items()]


def measure(model: Model, part: Part) -> dict[str, Metrics]:
    """Return the metrics of each of a model's outputs."""
    return {name: run.metrics for name, run in _runs(model, part)}


def _test(model: Model, dataset: Dataset, collapse: bool) -> list[Result]:
    config = model.config
    if config.task != dataset.kind:
        raise GitvecError(f"the model learned from {config.task}, but {dataset.path} holds {dataset.kind}")
    check_extraction(config, "the model", dataset, same_cap=True)
    corpus = Corpus.read(dataset, config.positive, config.outputs if config.positive is not None else [])
    indices = _unseen(corpus, corpus.distinct() if collapse else np.arange(len(dataset)), config.projects)
    return [_result(name, [run]) for name, run in _runs(model, (corpus, indices))]


def _unseen(corpus: Corpus, indices: Indices, seen: Sequence[str]) -> Indices:
    indices = corpus.outside(seen, indices[~corpus.hard[indices]])
    if not len(indices):
        raise GitvecError(
            f"every project in {corpus.dataset.path} was seen in training, so a test would prove nothing; "
            "use a data set of other projects, or cross-validate this one without a trained model"
        )
    return indices


def _runs(model: Model, part: Part) -> Iterator[tuple[str, Run]]:
    if model.config.positive is None:
        yield "words", Run(word_metrics(model, part[0].dataset.examples(part[1])), part[1])
    else:
        yield from ((name, _run(guess, part)) for name, guess in _guesses(model, part).items())


def _guesses(model: Model, part: Part) -> dict[str, Guess]:
    corpus, indices = part
    rows, examples = corpus.rows(indices), corpus.dataset.examples(indices)
    if isinstance(model, HunkModel):
        logits = [model.predict(example.hunks).logits for example in examples]
        codes, calibration = list(map(model.log_odds, logits)), model.config.calibration
        scores = code_scores = list(map(calibration.code_score, codes))
        if model.surroundings:
            scores = list(map(calibration.score, codes, second_stage_log_odds(model.surroundings, rows)))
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


def _run(guess: Guess, part: Part) -> Run:
    corpus, indices = part
    positive = corpus.classes.index(corpus.positive or "")
    metrics = class_metrics(corpus.labels[indices], guess.predicted, guess.scores, len(corpus.classes), positive)
    return Run(metrics, indices, guess.scores, guess.predicted)


def _result(method: str, runs: Sequence[Run]) -> Result:
    return Result(method, *summarise([run.metrics for run in runs]), tuple(runs))
