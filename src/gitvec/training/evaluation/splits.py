"""Divide examples into those to learn from and those to test on."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from gitvec.errors import GitvecError
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Indices

SPLITS = ("project", "random", "time")


def make_folds(corpus: Corpus, indices: Indices, split: str, folds: int, seed: int) -> list[tuple[Indices, Indices]]:
    """By time, each fold learns from all that came before it. Hard negatives are never tested on."""
    if split not in SPLITS:
        raise GitvecError(f"unknown split {split!r}; choose {', '.join(SPLITS)}")
    labels, projects = corpus.labels[indices], corpus.projects[indices]
    if folds < 2 or np.bincount(labels).max() <= folds:
        raise GitvecError(
            f"{len(indices)} distinct examples cannot make {folds} folds; use at least 2, or add examples"
        )
    if split == "project" and len(np.unique(projects)) < 2:
        raise GitvecError(f"{corpus.dataset.path} has one project, so it cannot be split by project; use --split time")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        if split == "time":
            spans = np.array_split(np.argsort(corpus.times[indices], kind="stable"), folds + 1)
            pairs = [(np.concatenate(spans[:fold]), spans[fold]) for fold in range(1, folds + 1)]
        elif split == "random":
            pairs = list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels))
        else:
            pairs = list(StratifiedGroupKFold(min(folds, len(np.unique(projects)))).split(labels, labels, projects))
    found = [(np.sort(indices[train]), np.sort(indices[test][~corpus.hard[indices[test]]])) for train, test in pairs]
    if any(len(np.unique(corpus.labels[train])) < 2 for train, _ in found):
        raise GitvecError(f"split by {split}, a fold has only one class to learn from; add examples of the rarer one")
    return [(train, test) for train, test in found if len(test)]
