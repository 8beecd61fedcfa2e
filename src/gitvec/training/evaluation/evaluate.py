"""Cross-validate the networks and the baselines on a data set, or test a trained model on it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from gitvec.errors import GitvecError
from gitvec.model.base import Model
from gitvec.model.loading import ModelSource, load_model
from gitvec.model.settings import Architecture
from gitvec.runtime.workers import Progress
from gitvec.storage.paths import StrPath
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Dataset, Indices
from gitvec.training.evaluation.baselines import BASELINES, Guess
from gitvec.training.evaluation.measuring import Result, measure, model_guesses, result_of
from gitvec.training.evaluation.splits import make_folds
from gitvec.training.network.fitting import choose_device
from gitvec.training.network.recipe import (
    Recipe,
    check_extraction,
    check_reading,
    choose_architecture,
    choose_schedule,
    fit_model,
)

PATCH2VEC, HUNKS = NETWORKS = "patch2vec", "hunks"
_DEFAULT_BASELINES = ("strong", "bow-svm")
_UNKNOWN_VALIDATION = (
    "This model does not record the projects that it was validated on. If they are among those tested, "
    "the figures are too good; train it again, or test on other projects."
)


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
    include_seen: bool = False,
    epochs: int | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress | None = None,
) -> list[Result]:
    """Without `model`, train and test each method on each fold; with one, test it on the projects it never saw.

    `train_on` replaces the folds with another data set to learn from. `repeats` trains that many
    seeds on the first fold alone. `collapse` keeps one of each group of backports.
    Projects that `model` or `init` was trained or validated on are not tested, unless `include_seen`.
    """
    opened = Dataset(dataset)
    if model is not None:
        if methods or train_on or init or repeats or architecture or epochs:
            raise GitvecError("a trained model is tested as it is; leave out the methods and the training options")
        return _test(load_model(model), opened, collapse, include_seen)
    if opened.kind != "commits":
        raise GitvecError(f"{dataset} holds {opened.kind}; train on it, then evaluate another with --model")
    initial = None if init is None else load_model(init)
    learned = opened if train_on is None else Dataset(train_on)
    if learned.kind != "commits":
        raise GitvecError(f"{train_on} holds {learned.kind}; train on it, and give the model as --init")
    chosen = _choose_methods(methods, architecture, initial, [opened, learned])
    corpus = Corpus.read(opened, positive)
    indices = corpus.distinct() if collapse else np.arange(len(opened))
    # A model of function names has seen code, but nothing that tells which commits are fixes.
    seen = initial.config.seen_projects if initial and initial.config.task != "methods" and not include_seen else set()
    if train_on is None:
        source, pairs = corpus, make_folds(corpus, indices, split, folds, seed)
    else:
        source = Corpus.read(learned, corpus.positive, corpus.classes)
        check_extraction(learned, str(train_on), opened, same_cap=True)
        pairs = [(source.distinct(), indices)]
        seen |= set(source.project_names)
    testable = _unseen(corpus, indices, seen)
    pairs = [(train, kept) for train, test in pairs if len(kept := np.intersect1d(test, testable))]
    if not pairs:
        raise GitvecError(
            f"split by {split}, only projects that the initial model saw would be tested; split otherwise"
        )
    pairs = pairs[:1] * repeats if repeats else pairs
    guesses: dict[str, list[tuple[Guess, Indices]]] = {method: [] for method in chosen}
    for done, (method, (fold, (train, test))) in enumerate(product(chosen, enumerate(pairs))):
        if progress:
            progress(done, len(chosen) * len(pairs))
        if network := chosen[method]:
            learn, held = source.hold_out(train, seed, by_project=split == "project")
            schedule = choose_schedule(opened, len(learn), network, initial, epochs=epochs, seed=seed + fold)
            recipe = Recipe(network, schedule, choose_device(device), initial, code_only=True)
            fitted = fit_model((source, learn), (source, held[~source.hard[held]]), recipe)
            guess = model_guesses(fitted, (corpus, test))["code_score"]
        else:
            guess = BASELINES[method]((source, train), (corpus, test), seed + fold)
        guesses[method].append((guess, test))
    return [result_of(method, corpus, made) for method, made in guesses.items()]


def _choose_methods(
    methods: Sequence[str] | None,
    architecture: str | Architecture | None,
    init: Model | None,
    datasets: Sequence[Dataset],
) -> dict[str, Architecture | None]:
    """Return each method with its architecture, or None for a baseline. Refuse those that the data does not suit."""
    lacking = [dataset.path for dataset in datasets if not dataset.has_contexts]
    asked = choose_architecture(architecture, init, "commits") if architecture or init else None
    own = HUNKS if (asked.reads_hunks if asked else lacking) else PATCH2VEC
    methods = methods or [own, *(() if lacking else _DEFAULT_BASELINES)]
    if unknown := set(methods) - {*NETWORKS, *BASELINES}:
        raise GitvecError(f"unknown method {min(unknown)!r}; choose from {', '.join([*NETWORKS, *BASELINES])}")
    chosen: dict[str, Architecture | None] = {}
    for method in methods:
        if lacking and method != HUNKS:
            raise GitvecError(
                f"the method {method!r} needs a data set with path contexts, and {lacking[0]} has none; "
                "build it again without --no-contexts, or use --method hunks"
            )
        if method in BASELINES:
            chosen[method] = None
            continue
        if method != own and asked and (init or own not in methods):
            cause = "the initial model" if init else "the chosen architecture"
            raise GitvecError(f"{cause} is a network for --method {own}, not for --method {method}; change either")
        default = choose_architecture("hunks" if method == HUNKS else "default", None, "commits")
        chosen[method] = network = asked if asked and method == own else default
        for dataset in datasets:
            check_reading(network, dataset)
    return chosen


def _test(model: Model, dataset: Dataset, collapse: bool, include_seen: bool) -> list[Result]:
    config = model.config
    if config.task != dataset.kind:
        raise GitvecError(f"the model learned from {config.task}, but {dataset.path} holds {dataset.kind}")
    check_extraction(config, "the model", dataset, same_cap=True)
    corpus = Corpus.read(dataset, config.positive, config.outputs if config.positive is not None else [])
    indices = corpus.distinct() if collapse else np.arange(len(dataset))
    results = measure(model, (corpus, _unseen(corpus, indices, () if include_seen else config.seen_projects)))
    if config.validation_projects is None and config.training.get("validation_examples") and not include_seen:
        return [replace(result, caveat=result.caveat or _UNKNOWN_VALIDATION) for result in results]
    return results


def _unseen(corpus: Corpus, indices: Indices, seen: Collection[str]) -> Indices:
    indices = corpus.outside(seen, indices[~corpus.hard[indices]])
    if not len(indices):
        raise GitvecError(
            f"every project in {corpus.dataset.path} was seen in training or validation, so a test would prove "
            "nothing; use a data set of other projects, or cross-validate this one without a model that saw it"
        )
    return indices
