"""From examples to a finished model: vocabulary, task, network, message model and calibration."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from gitvec.errors import GitvecError
from gitvec.model.base import Model
from gitvec.model.folder import Config, Weights
from gitvec.model.hunks.network import HunkModel
from gitvec.model.hunks.surroundings import Surroundings, loudest_words
from gitvec.model.hunks.traits import commit_traits
from gitvec.model.loading import make_model
from gitvec.model.message import message_logit
from gitvec.model.settings import ARCHITECTURES, Architecture
from gitvec.model.vocabulary import Vocabulary
from gitvec.runtime.workers import Progress
from gitvec.syntax.bag import FEATURE_VERSION
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Dataset, Indices
from gitvec.training.metrics import logits_of, ranking_metrics
from gitvec.training.network.calibration import ENOUGH_EXAMPLES, calibrate, fit_messages, fit_penalties
from gitvec.training.network.context_learner import ContextLearner
from gitvec.training.network.fitting import Learner, Schedule
from gitvec.training.network.grams import fit_grams
from gitvec.training.network.hunk_learner import HunkLearner
from gitvec.training.network.loader import count_vocabularies
from gitvec.training.network.second_stage import fit_second_stage, second_stage_inputs, teacher_log_odds
from gitvec.training.network.tasks import FIX_OUTPUT, Classes, Task, Words, common_words
from gitvec.training.network.weakness_words import fit_weakness_words

Part = tuple[Corpus, Indices]
"""Some examples of a data set."""

_HABIT_SHARE = 0.5
_FIXED_BY_WEIGHTS = ("dimensions", "heads", "subtokens", "flags")


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    schedule: Schedule
    device: torch.device
    init: Model | None = None
    teacher: Part | None = None
    """The labelled commits from which the commits of a messages data set get their soft labels."""
    prevalence: float | None = None
    code_only: bool = False
    """Whether to leave out the message model or the second stage, so that `score` is `code_score`."""


def choose_architecture(chosen: str | Architecture | None, init: Model | None, kind: str) -> Architecture:
    """Without a choice it is that of the initial model, or else the default one."""
    if isinstance(chosen, str) and chosen not in ARCHITECTURES:
        raise GitvecError(f"unknown architecture {chosen!r}; choose {', '.join(ARCHITECTURES)}")
    inherited = init.config.architecture if init else None
    chosen = chosen or (inherited.name if inherited else "default")
    architecture = chosen if isinstance(chosen, Architecture) else ARCHITECTURES[chosen]
    if inherited:
        if inherited.name != architecture.name:
            raise GitvecError(
                f"the initial model has the architecture {inherited.name!r}, not {architecture.name!r}; "
                f"leave out --architecture, or start from a model trained with --architecture {architecture.name}"
            )
        fixed = {name: getattr(inherited, name) for name in _FIXED_BY_WEIGHTS}
        for name, value in fixed.items():
            if getattr(architecture, name) not in (value, getattr(ARCHITECTURES[architecture.name], name)):
                raise GitvecError(f"the initial model has {name}={value}, which training from it cannot change")
        architecture = replace(architecture, **fixed)
    # A linear term for each of thousands of words would dwarf the network, and a function has no sizes of a change.
    return replace(
        architecture, linear=architecture.linear and kind == "commits", shape=architecture.shape and kind != "methods"
    )


def choose_schedule(
    dataset: Dataset, examples: int, architecture: Architecture, init: Model | None, **given: float | None
) -> Schedule:
    """Small data sets get more epochs and smaller batches. `given` overrides what is not None."""
    epochs = int(np.clip(round(1500 / examples**0.6), 2, 40))
    if dataset.kind != "commits":
        batch_size = int(np.clip(examples // 200, 8, 128))
        schedule = Schedule(epochs, batch_size, table_rate=0.015, dropout=0.1, token_dropout=0.03, contexts=100)
        if architecture.reads_hunks:
            schedule = replace(
                schedule, learning_rate=0.003, token_dropout=0.15, hunks=6, reverts=0.5, teacher_weight=20
            )
    else:
        schedule = Schedule(epochs, int(np.clip(examples // 16, 4, 32)))
        # A model that knows the task already would forget it at the usual rates.
        if init and (FIX_OUTPUT in init.config.outputs or architecture.reads_hunks):
            schedule = replace(schedule, learning_rate=0.0005, table_rate=0.001, linear_rate=0.001)
            schedule = replace(schedule, table_rate=0.004) if architecture.reads_hunks else schedule
        if architecture.name == "paper":  # The paper's network sees every context.
            schedule = replace(schedule, contexts=dataset.extraction.max_contexts, token_dropout=0)
    overrides: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    return replace(schedule, **overrides)


def check_reading(architecture: Architecture, dataset: Dataset) -> None:
    """Refuse a data set that lacks what the network reads."""
    if architecture.reads_hunks and not dataset.has_hunks:
        remedy = "build it again, or use" if dataset.kind != "methods" else "use"
        raise GitvecError(f"{dataset.path} has no hunks for the hunk network to read; {remedy} the model 'patch2vec'")
    if not architecture.reads_hunks and not dataset.has_contexts:
        raise GitvecError(
            f"{dataset.path} was built without path contexts; use --architecture hunks or --init detector"
        )


def check_extraction(model: Config | Dataset, name: str, dataset: Dataset, *, same_cap: bool) -> None:
    """Refuse a data set whose contexts were mined differently. Their number may differ unless `same_cap`."""
    if isinstance(model, Config):
        check_reading(model.architecture, dataset)
        if model.architecture.reads_hunks:
            return
    elif not (model.has_contexts and dataset.has_contexts):
        return
    theirs = dataset.extraction if same_cap else replace(dataset.extraction, max_contexts=model.extraction.max_contexts)
    if theirs != model.extraction:
        raise GitvecError(
            f"{name} was made with {model.extraction}, but {dataset.path} with {dataset.extraction}; "
            "build the data set again with the same settings"
        )
    if not model.features == dataset.features == FEATURE_VERSION:
        raise GitvecError(f"{dataset.path} was built by a newer gitvec; upgrade to use it")


def fit_model(
    train: Part, validation: Part, recipe: Recipe, checkpoint: Path | None = None, progress: Progress | None = None
) -> Model:
    corpus, indices = train
    dataset, init = corpus.dataset, recipe.init
    if init:
        check_extraction(init.config, "the initial model", dataset, same_cap=False)
    for part in (train, validation):
        check_reading(recipe.architecture, part[0].dataset)
    known = init.weights if init else {}
    inherited = [Vocabulary(known[name]) for name in ("token_slots", "path_slots") if name in known]
    vocabularies = count_vocabularies(dataset, indices, corpus.projects, recipe.architecture, inherited)
    trimmed = corpus.with_common_weaknesses(indices)
    task = _task(trimmed, recipe.teacher, recipe.schedule)
    learner = (HunkLearner if recipe.architecture.reads_hunks else ContextLearner)(
        recipe.architecture, vocabularies, task.outputs, recipe.schedule, recipe.device, init, corpus.positive
    )
    sources = dataset.digest, validation[0].dataset.digest, recipe.teacher and recipe.teacher[0].dataset.digest
    run = repr((sources, len(indices), recipe.architecture, recipe.schedule, init and init.digest, corpus.positive))
    losses = learner.fit(
        dataset,
        indices,
        task,
        (lambda: _validation_loss(learner, task, corpus, validation)) if len(validation[1]) else None,
        (checkpoint, run) if checkpoint else None,
        progress,
    )
    projects = {*corpus.projects_of(indices), *(init.config.projects if init else ())}
    projects.update(recipe.teacher[0].projects_of(recipe.teacher[1]) if recipe.teacher else ())
    training = {
        "examples": len(indices),
        "classes": dict(zip(corpus.classes, np.bincount(corpus.labels[indices]).tolist(), strict=False)),
        "validation_examples": len(validation[1]),
        "schedule": asdict(recipe.schedule),
        "epochs_run": len(losses),
        "best_epoch": int(np.argmin(losses)) + 1,
        "pretraining": init and {"task": init.config.task, "examples": init.config.training.get("examples")},
        "prevalence": recipe.prevalence,
    }
    config = Config(dataset.kind, task.outputs, dataset.extraction, recipe.architecture, corpus.positive)
    # The weakness head always starts anew, so it knows only the weaknesses of these examples.
    weaknesses = trimmed.weakness_names if recipe.architecture.reads_hunks else []
    validated = set(validation[0].projects_of(validation[1]))
    validated.update((init.config.validation_projects or ()) if init else ())
    config = replace(
        config,
        projects=sorted(projects),
        training=training,
        weaknesses=weaknesses,
        validation_projects=sorted(validated),
    )
    weights = learner.weights()
    if recipe.architecture.reads_hunks and (targets := task.positives) is not None:
        is_about_fixes = bool(corpus.classes and task.beliefs(indices).any())
        weights |= fit_grams(corpus, indices, targets, known, recipe.schedule.seed, blend=is_about_fixes)
    if weaknesses and not recipe.code_only:
        weights |= fit_weakness_words(trimmed, indices)
    model = make_model(config, weights)
    return _calibrated(model, train, validation, recipe) if corpus.classes else model


def _task(corpus: Corpus, teacher: Part | None, schedule: Schedule) -> Task:
    if teacher and (corpus.dataset.kind != "messages" or not teacher[0].classes):
        raise GitvecError("a teacher is a labelled data set, and it teaches only a data set of messages")
    if corpus.classes:
        return Classes(corpus)
    if not teacher:
        return Words(common_words(corpus))
    logits = teacher_log_odds(*teacher, corpus.dataset.rows()).astype(np.float32)
    # Some projects write all their messages more alarmingly than others, so part of that difference is taken out.
    habits = np.bincount(corpus.projects, logits) / np.bincount(corpus.projects).clip(1)
    logits += _HABIT_SHARE * (logits.mean() - habits[corpus.projects])
    return Words(common_words(corpus), expit(logits), schedule.teacher_weight)


def _validation_loss(learner: Learner, task: Task, train: Corpus, validation: Part) -> float:
    corpus, indices = validation
    if corpus is not train:  # The task must look up the labels of this other data set.
        task = Classes(corpus) if corpus.classes else Words(task.outputs)
    if len(corpus.classes) != 2:
        return learner.loss(corpus.dataset, indices, task)
    # With two classes only the ranking matters, because calibration later corrects the probabilities.
    logits = torch.cat([logits for _, _, logits in learner.predict(corpus.dataset, indices)]).cpu().numpy()
    truth, margins = corpus.labels[indices] == 1, logits[:, 1] - logits[:, 0]
    if not np.isfinite(margins).all():
        return float("nan")
    cross_entropy = float(np.logaddexp(0, np.where(truth, -margins, margins)).mean())
    return 1 - ranking_metrics(truth, margins).get("roc_auc", 1) + cross_entropy / 1000


def _calibrated(model: Model, train: Part, validation: Part, recipe: Recipe) -> Model:
    corpus, indices = validation
    truth = corpus.is_positive[indices]
    if min(truth.sum(), (~truth).sum()) < ENOUGH_EXAMPLES:
        if recipe.prevalence:
            raise GitvecError(f"a prevalence needs at least {ENOUGH_EXAMPLES} validation examples of each class")
        return model
    code = np.array([model.log_odds(logits_of(model, example)) for example in corpus.dataset.examples(indices)])
    added: Weights
    words, penalties = None, []
    if isinstance(model, HunkModel):
        rows, examples = corpus.rows(indices), corpus.dataset.examples(indices)
        traits = np.array([commit_traits(one.hunks, row.sizes) for one, row in zip(examples, rows, strict=True)])
        penalties = fit_penalties(truth, code, traits)
        code -= traits @ penalties
    if recipe.code_only:
        added, around = {}, np.zeros(len(code))
    elif isinstance(model, HunkModel):
        added = fit_second_stage(*train)
        inputs = second_stage_inputs(surroundings := Surroundings(added), rows)
        around, words = surroundings.log_odds(inputs), loudest_words(inputs)
    else:
        added = {"message": fit_messages(*train).astype(np.float16)}
        around = np.array([message_logit(added["message"], message) for message in corpus.messages(indices)])
    calibration = replace(calibrate(truth, code, around, recipe.prevalence, words), penalties=penalties)
    return make_model(replace(model.config, calibration=calibration), model.weights | added)
