"""The default repository model: a sentence encoder reads the metadata, and the word model the structure and source."""

import re

import numpy as np

from gitvec.indexes.vectors import Vectors
from gitvec.model.encoder import Encoder
from gitvec.model.folder import Weights
from gitvec.model.kernels import Floats
from gitvec.repos.views.content import Content
from gitvec.repos.views.vectors import VIEW_SIZE, VIEWS, by_view, normalised, present
from gitvec.repos.views.word_model import VIEW_FIELDS, Bags, WordModel
from gitvec.sources.sentences import first_sentence, opening

_OPENING_CHARACTERS = 1000
_TERMS = 30
_HEADING_WEIGHT, _TERMS_WEIGHT = 0.5, 0.8


def metadata_meaning(content: Content, bags: Bags, encoder: Encoder, words: WordModel) -> Floats:
    """Encode three texts: the README's opening, the heading, and the most telling words of all the metadata."""
    metadata = content.metadata
    topics = ", ".join(metadata.topics)
    heading = _joined(metadata.title, metadata.description or first_sentence(content.readme), topics)
    text = _joined(metadata.description, topics, opening(content.readme, _OPENING_CHARACTERS))
    if metadata.title:  # A README repeats its project's name, whose spelling says little of the purpose.
        text = re.sub(rf"(?i)(?<!\w){re.escape(metadata.title)}(?!\w)", "it", text)
    terms = " ".join(words.terms({field: bags[field] for field in VIEW_FIELDS[0]})[:_TERMS])
    parts = (_HEADING_WEIGHT, heading), (_TERMS_WEIGHT, terms), (1, text)
    return normalised(np.sum([weight * bool(part) * encoder.encode(part) for weight, part in parts], axis=0))


class SentenceModel:
    budget = WordModel.budget

    def __init__(self, weights: Weights, encoder: Encoder, words: WordModel) -> None:
        self.encoder, self._words = encoder, words
        self._centre, self._axes, self._lengths = weights["centre"], weights["axes"], weights["lengths"]
        if (self._axes.shape, len(self._lengths)) != ((len(self._centre), VIEW_SIZE), len(VIEWS)):
            raise ValueError("the weights have the wrong size")

    def embed(self, content: Content, bags: Bags) -> Vectors:
        vector = self._words.embed(content, bags)
        has_metadata = present(vector)[0]
        return self._whole(vector, metadata_meaning(content, bags, self.encoder, self._words) if has_metadata else None)

    def embed_text(self, text: str) -> Vectors:
        return self._whole(self._words.embed_text(text), self.encoder.encode(text))

    def _whole(self, by_words: Vectors, meaning: Floats | None) -> Vectors:
        views = by_view(by_words)
        if meaning is not None:
            views[0] = normalised((meaning - self._centre) @ self._axes)
        return (views * self._lengths[:, None]).ravel()


def _joined(*texts: str) -> str:
    return ". ".join(filter(None, texts))
