"""Raise the similarity of repositories that have the same keywords.

A vector blurs rare words such as "sparql" or "jwt", and those say most about what a repository is for.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from gitvec.indexes.store import Index
from gitvec.indexes.vectors import Vectors, view_shares
from gitvec.repos.views.vectors import normalised
from gitvec.repos.views.words import singular

_RANK_WEIGHTS = normalised(1 / (10 + np.arange(50)))
_POWER = 2
_FIRST_FORMAT = 4


def keyword_strength(store: Index | None, vectors: Vectors, weights: Vectors) -> float:
    """Return how much keywords count, from 0 to 1. They come from all the views, so the smallest weight decides.

    They count only with a sentence encoder. Its models are the ones whose views do not all have length 1.
    """
    shares = view_shares(vectors, np.ones_like(weights))
    has_encoder = not np.allclose(shares[shares > 0], 1, atol=0.01)
    return float(weights.min()) if has_encoder and (store is None or store.format >= _FIRST_FORMAT) else 0


class SharedKeywords:
    """The keywords of some repositories, in a form that compares one with all the others quickly."""

    def __init__(self, keywords: Iterable[Sequence[str]], strength: float) -> None:
        self._power = _POWER * strength
        spellings, stems = (defaultdict[str, int](count().__next__) for _ in range(2))
        rows = [np.array([spellings[word] for word in own[: len(_RANK_WEIGHTS)]], np.int32) for own in keywords]
        lengths = np.array([*map(len, rows)])
        self._words = np.array([stems[singular(word)] for word in spellings], np.int32)[np.concatenate(rows)]
        self._starts = np.append(0, np.cumsum(lengths))
        owners = np.repeat(np.arange(len(rows)), lengths)
        # A short list counts for less. Otherwise a folder with one line of README would share all that it has.
        fullness = lengths[owners] / len(_RANK_WEIGHTS)
        self._values = _RANK_WEIGHTS[np.arange(len(owners)) - self._starts[owners]] * fullness
        by_word = np.argsort(self._words, kind="stable")
        self._word_starts = np.append(0, np.cumsum(np.bincount(self._words)))
        self._owners_by_word, self._values_by_word = owners[by_word], self._values[by_word]

    def raised(self, cosines: Vectors, first_row: int = 0, first_column: int = 0) -> Vectors:
        """Return the similarities for a block of the cosines of all with all.

        The overlap of two repositories' keywords closes a part of the gap between their cosine and 1.
        """
        overlaps = np.empty_like(cosines)
        for row in range(len(cosines)):
            overlaps[row] = self._overlaps(first_row + row)[first_column:]
        return cosines + (1 - cosines) * (1 - (1 - overlaps.clip(max=1)) ** self._power)  # type: ignore[no-any-return]

    def _overlaps(self, row: int) -> Vectors:
        own = slice(*self._starts[row : row + 2])
        starts, stops = self._word_starts[self._words[own]], self._word_starts[self._words[own] + 1]
        sizes = stops - starts
        # These are the ranges from each start to its stop, laid end to end.
        places = np.arange(sizes.sum()) + np.repeat(stops - np.cumsum(sizes), sizes)
        products = np.repeat(self._values[own], sizes) * self._values_by_word[places]
        return np.bincount(self._owners_by_word[places], products, len(self._starts) - 1).astype(np.float32)
