"""Load a network by its name or folder."""

import os
from functools import lru_cache
from pathlib import Path

from gitvec.errors import GitvecError
from gitvec.model.base import Model
from gitvec.model.folder import Config, Weights, checking, locate, modified, read_model
from gitvec.model.patch2vec import ContextModel

DETECTOR, FUNCTIONS = "detector", "functions"
"""The shipped models that commands use unless told otherwise."""

ModelSource = str | os.PathLike[str] | Model


def load_model(model: ModelSource) -> Model:
    """Load a shipped model by name, or a model folder."""
    if isinstance(model, Model):
        return model
    folder = locate(model)
    return _load(folder, modified(folder))


def load_classifier(model: ModelSource) -> Model:
    loaded = load_model(model)
    if loaded.config.positive is None:
        raise GitvecError(
            f"this model predicts the words of {loaded.config.task} and scores no commits; "
            "embed with it, or train a classifier from it with --init"
        )
    return loaded


def load_context_model(model: ModelSource) -> ContextModel:
    if not isinstance(loaded := load_model(model), ContextModel):
        raise GitvecError("this model reads the hunks of commits, not functions; use 'functions' or 'patch2vec'")
    return loaded


def make_model(config: Config, weights: Weights, folder: Path | None = None) -> Model:
    if not config.architecture.reads_hunks:
        return ContextModel(config, weights, folder)
    from gitvec.model.hunks.network import HunkModel  # Commands about repositories need not pay for its imports.

    return HunkModel(config, weights, folder)


@lru_cache(maxsize=3)
def _load(folder: Path, _modified: object) -> Model:
    with checking(folder):
        model = make_model(*read_model(folder), folder)
        model.check()
    return model
