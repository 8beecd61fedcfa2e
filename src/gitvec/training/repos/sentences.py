"""Fit what the sentence model adds to its encoder: a centre, and the axes that the metadata view keeps."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from gitvec.errors import GitvecError
from gitvec.model.encoder import Encoder
from gitvec.model.folder import Weights
from gitvec.repos.models import SENTENCES, word_model
from gitvec.repos.query import named_languages
from gitvec.repos.views.sentence_model import metadata_meaning
from gitvec.repos.views.vectors import VIEW_SIZE, VIEWS, normalised
from gitvec.repos.views.word_model import word_bags
from gitvec.training.repos.corpus import Project
from gitvec.training.repos.statistics import Floats, centres_of, principal_axes

VIEW_LENGTHS = (1, 0.3, 0.55)
"""How much metadata, structure and source count under equal weights."""
DESCRIPTION_SHARE = 0.3
"""A description counts for this much of a repository, since the model will read repositories."""


def fit_sentence_model(
    projects: Sequence[Project], encoder: Encoder, descriptions: Sequence[str]
) -> tuple[dict[str, Any], Weights]:
    contents = [project.whole for project in projects if project.whole.readme or project.whole.metadata.description]
    if not contents:
        raise GitvecError("none of the sources has a README or a description to learn from")
    words = word_model()
    meanings = [metadata_meaning(content, word_bags(content), encoder, words) for content in contents]
    if len(meanings[0]) < VIEW_SIZE:
        raise GitvecError(f"the encoder's vectors need at least {VIEW_SIZE} dimensions")
    kinds = [(np.array(meanings), [content.language for content in contents])]
    if descriptions:
        named = [next(iter(named_languages(text)[0]), None) for text in descriptions]
        kinds.append((np.array([*map(encoder.encode, descriptions)]), named))
    languages = sorted({language for _, own in kinds for language in own if language})
    centres = np.mean([_centres(rows, own, languages) for rows, own in kinds], axis=0)
    # Without the directions in which the languages' means differ, saying "a Python library" makes no two alike.
    directions = centres[1:] - centres[0]
    rest = np.eye(centres.shape[1]) - np.linalg.pinv(directions, rtol=1e-4) @ directions
    centred = np.vstack([rows - rows.mean(axis=0) for rows, _ in kinds]) @ rest
    shares = np.repeat([1, DESCRIPTION_SHARE], [len(contents), len(descriptions)])
    # Scaled so, a whole vector is as long as those of the other models, which the classifier's settings suit.
    lengths = normalised(np.array(VIEW_LENGTHS)) * len(VIEWS) ** 0.5
    weights = {
        "centre": centres[0],
        "axes": rest @ principal_axes(centred, shares)[0][:, :VIEW_SIZE],
        "lengths": lengths,
    }
    settings = {"method": SENTENCES, "encoder": asdict(encoder), "descriptions": len(descriptions)}
    return settings, {name: array.astype(np.float32) for name, array in weights.items()}


def _centres(rows: Floats, spoken: Sequence[str | None], languages: list[str]) -> Floats:
    groups = np.array([languages.index(language) + 1 if language else 0 for language in spoken])
    return centres_of(rows, np.ones(len(rows)), groups, len(languages))
