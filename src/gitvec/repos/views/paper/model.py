"""Repo2Vec as its paper has it: meta2vec, struct2vec and source2vec."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from gitvec.indexes.vectors import Vectors
from gitvec.model.folder import Weights
from gitvec.model.kernels import Floats
from gitvec.repos.views.content import Budget, Content
from gitvec.repos.views.lexicon import Lexicon
from gitvec.repos.views.paper import skipgram
from gitvec.repos.views.paper.node2vec import node_vectors
from gitvec.repos.views.vectors import VIEW_SIZE, normalised
from gitvec.repos.views.word_model import Bags
from gitvec.repos.views.words import text_words

_INFERENCE_EPOCHS = 100
_MODE_STEP = 0.05


def _mode(vectors: Floats) -> Any:
    """Real numbers hardly ever repeat, so they are rounded first. Of equally common values, the lowest wins."""
    ordered, rows = np.sort(np.round(vectors / _MODE_STEP), axis=0), np.arange(len(vectors))[:, None]
    run_starts = np.maximum.accumulate(np.where(ordered != np.roll(ordered, 1, axis=0), rows, 0))
    return ordered[(rows - run_starts).argmax(axis=0), np.arange(ordered.shape[1])] * _MODE_STEP


AGGREGATIONS: dict[str, Callable[[Floats], Any]] = {
    "mode": _mode,
    **{name: partial(getattr(np, name), axis=0) for name in ("mean", "max", "min", "sum", "std")},
}


class PaperModel:
    budget = Budget(files=None, parsed_bytes=None)

    def __init__(self, weights: Weights, aggregation: str) -> None:
        self._lexicon, self._counts = Lexicon(weights), weights["counts"]
        self._aggregate = AGGREGATIONS[aggregation]

    def embed(self, content: Content, bags: Bags) -> Vectors:
        return self.combine(self.meta2vec(metadata_document(content)), node_vectors(content.paths), content.functions)

    def embed_text(self, text: str) -> Vectors:
        return np.concatenate([normalised(self.meta2vec(text)), np.zeros(2 * VIEW_SIZE, np.float32)])

    def combine(self, metadata: Floats, nodes: Floats, functions: list[Floats]) -> Vectors:
        """Nodes become the structure; functions become files, and files the source."""
        files = np.array([*map(self._aggregate, functions)])
        source = self._aggregate(files) if functions else np.zeros(VIEW_SIZE)
        return normalised(np.array([metadata, self._aggregate(nodes), source])).ravel()

    def meta2vec(self, document: str) -> Floats:
        """Infer a PV-DBOW vector. Stop words are not in the lexicon."""
        words = self._lexicon.known(text_words(document)).astype(np.int32)
        if not len(words):
            return np.zeros(VIEW_SIZE, np.float32)
        random = np.random.default_rng(0)
        vector, pairs = skipgram.initial_vectors(1, random), (np.zeros_like(words), random.permutation(words))
        skipgram.fit(vector, self._outputs, pairs, self._counts, random, epochs=_INFERENCE_EPOCHS, frozen=True)
        return vector[0]  # type: ignore[no-any-return]

    @cached_property
    def _outputs(self) -> Floats:
        return self._lexicon.vectors(slice(None))


def metadata_document(content: Content) -> str:
    metadata = content.metadata
    return "\n\n".join([metadata.title, metadata.description, " ".join(metadata.topics), content.readme])
