"""The repository model that needs no download: each view is a whitened mean of weighted word vectors.

The words of all three views, and of all languages, share one table. The structure view adds the layout of the tree,
and the source view the functions' code2vec vectors.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from gitvec.indexes.vectors import Vectors
from gitvec.model.folder import Weights
from gitvec.model.kernels import Floats
from gitvec.repos.views.content import Budget, Content
from gitvec.repos.views.lexicon import Lexicon
from gitvec.repos.views.vectors import VIEW_SIZE, by_view, normalised
from gitvec.repos.views.words import text_words

FIELDS = ("heading", "readme", "paths", "identifiers", "imports")
VIEW_FIELDS = (("heading", "readme"), ("paths",), ("identifiers", "imports"))
BLOCKS = ("metadata", "structure", "source", "shape", "functions")
"""The blocks of features, under their names in a model's weights.

"shape" is the layout of the tree and joins the structure view. "functions" joins the source view.
"""

Bags = dict[str, Mapping[str, float]]

_MINOR_WEIGHT = 0.25
_README_HALF = 30
_PATHS = 5000
_DEPTHS = 8
_TERMS = 80
_PAPERWORK = re.compile(r"(?i)(read_?me|licen[cs]e|copying|\.git)[^/]*")
_BOILERPLATE = frozenset("com org java javax src main www https github gitignore readme license".split())


class WordMeans:
    """Turns content into features, before they are whitened."""

    def __init__(self, weights: Weights) -> None:
        self.lexicon = Lexicon(weights)
        self._rarity = dict(zip(FIELDS, weights["rarity"].astype(np.float32), strict=True))

    def features(self, content: Content, bags: Bags) -> list[Floats]:
        """One array for each of BLOCKS, all zeros where there is nothing to go on."""
        return [*self.view_means(bags), _tree_layout(content.paths), _function_mean(content)]

    def view_means(self, bags: Bags) -> list[Floats]:
        return [
            normalised(np.sum([self._mean(field, bags[field]) for field in fields], axis=0)) for fields in VIEW_FIELDS
        ]

    def terms(self, bags: Bags) -> tuple[str, ...]:
        """The words that say most, those in several fields first."""
        scores = defaultdict[str, float](float)
        for field, bag in bags.items():
            for word, value in self.strongest(field, bag):
                scores[word] += value
        return tuple(
            sorted(
                (word for word in scores if len(word) > 2 and word not in _BOILERPLATE), key=lambda word: -scores[word]
            )[:_TERMS]
        )

    def strongest(self, field: str, bag: Mapping[str, float]) -> list[tuple[str, float]]:
        """A field's words of the highest tf-idf, with their values."""
        words, rarity = sorted(bag), self._rarity[field]
        known = np.array([self.lexicon.rows.get(word, -1) for word in words], np.intp)
        values = np.log1p([bag[word] for word in words]) * np.where(known < 0, rarity.max(), rarity[known])
        values /= max(float(np.linalg.norm(values)), 1e-9)
        return [(words[place], values[place]) for place in np.argsort(-values, kind="stable")[: 4 * _TERMS].tolist()]

    def _mean(self, field: str, bag: Mapping[str, float]) -> Floats:
        counts = defaultdict[int, float](float)
        for word, count in bag.items():
            for row in self.lexicon.pieces(word):
                counts[row] += count
        rows = np.array(sorted(counts), np.intp)  # A set's order differs between processes, and would round otherwise.
        values = np.log1p([counts[row] for row in rows.tolist()], dtype=np.float32) * self._rarity[field][rows]
        return normalised(values) @ self.lexicon.vectors(rows)


class WordModel(WordMeans):
    budget = Budget(files=600, parsed_bytes=60_000)

    def __init__(self, weights: Weights, languages: Sequence[str]) -> None:
        super().__init__(weights)
        self._whitening = [(weights[f"{block}.centres"], weights[f"{block}.axes"]) for block in BLOCKS]
        self._centre_of = {language: row for row, language in enumerate(languages, 1)}

    def embed(self, content: Content, bags: Bags) -> Vectors:
        vector = self._views(self.features(content, bags), content.language)
        if all(map(_PAPERWORK.fullmatch, content.paths)):  # Trees of only a README and a licence would all match.
            by_view(vector)[1] = 0
        return vector

    def embed_text(self, text: str) -> Vectors:
        """Embed a query's words in all three views, since they may name a purpose, a folder or an identifier."""
        means = self.view_means({field: Counter(text_words(text)) for field in FIELDS})
        return self._views([*means, *(np.zeros(len(axes), np.float32) for _, axes in self._whitening[3:])], None)

    def _views(self, features: Sequence[Floats], language: str | None) -> Vectors:
        # Subtracting the language's own mean keeps repositories from matching just because they share a language.
        row = self._centre_of.get(language or "", 0)
        metadata, structure, source, layout, functions = (
            normalised((feature - centres[row]) @ axes) * feature.any()
            for feature, (centres, axes) in zip(features, self._whitening, strict=True)
        )
        parts = np.concatenate([metadata, structure, _MINOR_WEIGHT * layout, source, _MINOR_WEIGHT * functions])
        return normalised(parts.reshape(-1, VIEW_SIZE)).ravel()


def word_bags(content: Content) -> Bags:
    metadata = content.metadata
    readme, paths = defaultdict[str, float](float), Counter[str]()
    for position, word in enumerate(text_words(content.readme)):  # A README says first what the project is.
        readme[word] += _README_HALF / (_README_HALF + position)
    for path in content.paths[:: len(content.paths) // _PATHS + 1]:
        paths.update(set(text_words(path)))
    said = " ".join([metadata.description, *metadata.topics])
    # A title without a README, description or topics is too little for a metadata view.
    heading = Counter(text_words(f"{metadata.title} {said}") if readme or said.strip() else ())
    return dict(zip(FIELDS, (heading, readme, paths, content.words, content.imports), strict=True))


def _tree_layout(paths: Sequence[str]) -> Floats:
    """The tree without its names: how its files spread over the depths, and how many it has in how many folders."""
    depths = np.bincount([min(path.count("/"), _DEPTHS - 1) for path in paths], minlength=_DEPTHS)
    sizes = len(paths), len({path.rpartition("/")[0] for path in paths})
    return np.array([*np.sqrt(depths / max(len(paths), 1)), *(math.log1p(size) / 4 for size in sizes)], np.float32)


def _function_mean(content: Content) -> Floats:
    files = [functions.mean(axis=0) for functions in content.functions]
    return np.mean(files, axis=0) if files else np.zeros(VIEW_SIZE, np.float32)
