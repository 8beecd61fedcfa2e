"""Train a model from a data set, and store it as a folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gitvec.errors import GitvecError
from gitvec.model.base import Model
from gitvec.model.folder import CONFIG, WEIGHTS, write_model
from gitvec.model.loading import ModelSource, load_model
from gitvec.model.settings import Architecture
from gitvec.runtime.workers import Progress
from gitvec.storage.paths import StrPath
from gitvec.training.card import model_card
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Dataset
from gitvec.training.evaluation.measuring import measure
from gitvec.training.network.fitting import choose_device
from gitvec.training.network.recipe import (
    Part,
    Recipe,
    check_extraction,
    choose_architecture,
    choose_schedule,
    fit_model,
)

CHECKPOINT = "checkpoint.safetensors"

_MOST_PRETEXT_VALIDATION = 20_000


def train(
    dataset: StrPath,
    output: StrPath,
    *,
    init: ModelSource | None = None,
    validation: StrPath | None = None,
    teacher: StrPath | None = None,
    exclude: StrPath | None = None,
    architecture: str | Architecture | None = None,
    positive: str | None = None,
    prevalence: float | None = None,
    code_only: bool = False,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    device: str = "auto",
    credit: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Model:
    """Train until the validation examples stop improving. An interrupted run resumes when repeated.

    Without `validation`, about 15% of the data set is held out, by project if it has enough.
    `teacher` is a labelled data set from whose messages the commits of a messages data set get soft labels.
    `exclude` is a data set whose projects are left out, so that it can serve as a test.
    With `code_only` nothing is learned from messages or from the history, and `score` is `code_score`.
    """
    folder = Path(output)
    _check_output(folder, overwrite)
    if prevalence is not None and not 0 < prevalence < 1:
        raise GitvecError(f"the prevalence is a share between 0 and 1, not {prevalence}")
    corpus, indices = _examples(dataset, positive, exclude)
    kind = corpus.dataset.kind
    if code_only and kind == "messages":
        raise GitvecError(f"{dataset} is a data set of messages; leave out --code-only, or train on labelled commits")
    if validation is None:
        held_corpus = corpus
        indices, held = corpus.hold_out(indices, seed)
    else:
        held_corpus = Corpus.read(Dataset(validation), corpus.positive, corpus.classes)
        if held_corpus.dataset.kind != kind:
            raise GitvecError(f"{validation} holds {held_corpus.dataset.kind}, but {dataset} holds {kind}")
        check_extraction(corpus.dataset, str(dataset), held_corpus.dataset, same_cap=True)
        held = held_corpus.distinct()
        held = held if corpus.classes else held[:: 1 + len(held) // _MOST_PRETEXT_VALIDATION]
    held = held[~held_corpus.hard[held]]
    initial = None if init is None else load_model(init)
    given = {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate, "seed": seed}
    network = choose_architecture(architecture, initial, kind)
    schedule = choose_schedule(corpus.dataset, len(indices), network, initial, **given)
    teacher_examples = None if teacher is None else _examples(teacher, None, exclude)
    recipe = Recipe(network, schedule, choose_device(device), initial, teacher_examples, prevalence, code_only)
    model = fit_model((corpus, indices), (held_corpus, held), recipe, folder / CHECKPOINT, progress)
    facts = _validation_facts(model, (held_corpus, held)) | {"credit": credit}
    config = replace(model.config, training=model.config.training | facts)
    write_model(folder, config, model.weights, model_card(config, model.reads_messages))
    (folder / CHECKPOINT).unlink()
    return load_model(folder)


def _validation_facts(model: Model, validation: Part) -> dict[str, Any]:
    """Return the metrics for the card. A figure that would mislead is replaced by the reason why."""
    results = measure(model, validation) if len(validation[1]) else []
    shown = [one for one in results if not one.caveat and (one.method != "score" or model.reads_messages)]
    return {
        "metrics": {one.method: one.mean for one in shown},
        "class_metrics": {one.method: {label: part.mean for label, part in one.classes.items()} for one in shown},
        "withheld": {one.method: one.caveat for one in results if one.caveat},
    }


def _examples(dataset: StrPath, positive: str | None, exclude: StrPath | None) -> Part:
    corpus = Corpus.read(Dataset(dataset), positive)
    indices = corpus.outside(() if exclude is None else Dataset(exclude).projects, corpus.distinct())
    if len(np.unique(corpus.labels[indices])) < (2 if corpus.classes else 1):
        raise GitvecError(f"without repeated changes and excluded projects, {dataset} has too little left to learn")
    return corpus, indices


def _check_output(folder: Path, overwrite: bool) -> None:
    if not folder.exists() or (folder / CHECKPOINT).exists():
        return
    if (folder / CONFIG).exists() and (folder / WEIGHTS).exists():
        if not overwrite:
            raise GitvecError(f"{folder} already holds a model; choose another folder, or pass --overwrite")
    elif not folder.is_dir() or any(not entry.name.endswith(".partial") for entry in folder.iterdir()):
        raise GitvecError(f"{folder} exists and is not a model; choose a new or empty folder")
