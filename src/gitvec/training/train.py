"""Train a model from a data set, and store it as a folder."""

from dataclasses import replace
from pathlib import Path

from gitvec.errors import GitvecError
from gitvec.git.repository import Source
from gitvec.model.folder import CONFIG, WEIGHTS, write_model
from gitvec.model.forward import Model, ModelSource, load_model
from gitvec.model.settings import Architecture
from gitvec.training.card import model_card
from gitvec.training.corpus import Corpus
from gitvec.training.dataset import Dataset
from gitvec.training.evaluate import measure
from gitvec.training.fitting import choose_device
from gitvec.training.recipe import Recipe, check_extraction, choose_architecture, choose_schedule, fit_model
from gitvec.workers import Progress

CHECKPOINT = "checkpoint.safetensors"

_MOST_PRETEXT_VALIDATION = 20_000


def train(
    dataset: Source,
    output: Source,
    *,
    init: ModelSource | None = None,
    validation: Source | None = None,
    teacher: Source | None = None,
    architecture: str | Architecture | None = None,
    positive: str | None = None,
    prevalence: float | None = None,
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
    `teacher` is a labelled data set whose message classifier adds soft labels to a messages data set.
    """
    folder = Path(output)
    _check_output(folder, overwrite)
    if prevalence is not None and not 0 < prevalence < 1:
        raise GitvecError(f"the prevalence is a share between 0 and 1, not {prevalence}")
    corpus = Corpus.read(Dataset(dataset), positive)
    kind, indices = corpus.dataset.kind, corpus.distinct()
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
    recipe = Recipe(
        choose_architecture(architecture, initial, kind),
        choose_schedule(kind, len(indices), initial is not None, **given),
        choose_device(device),
        initial,
        None if teacher is None else Corpus.read(Dataset(teacher)),
        prevalence,
    )
    model = fit_model((corpus, indices), (held_corpus, held), recipe, folder / CHECKPOINT, progress)
    metrics = measure(model, (held_corpus, held)) if len(held) else {}
    config = replace(model.config, training=model.config.training | {"metrics": metrics, "credit": credit})
    write_model(folder, config, model.weights, model_card(config))
    (folder / CHECKPOINT).unlink()
    return load_model(folder)


def _check_output(folder: Path, overwrite: bool) -> None:
    if not folder.exists() or (folder / CHECKPOINT).exists():
        return
    if (folder / CONFIG).exists() and (folder / WEIGHTS).exists():
        if not overwrite:
            raise GitvecError(f"{folder} already holds a model; choose another folder, or pass --overwrite")
    elif not folder.is_dir() or any(not entry.name.endswith(".partial") for entry in folder.iterdir()):
        raise GitvecError(f"{folder} exists and is not a model; choose a new or empty folder")
