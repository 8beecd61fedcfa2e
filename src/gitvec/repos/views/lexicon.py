"""A model's words, each with a vector that is stored in eight bits a number."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from gitvec.model.folder import Weights
from gitvec.model.kernels import Floats

_SHORTEST_PIECE = 3


class Lexicon:
    def __init__(self, weights: Weights) -> None:
        words: list[str] = weights["words"].tobytes().decode().split()
        self.rows = {word: row for row, word in enumerate(words)}
        self._table, self._scales = weights["table"], weights["scales"]
        if not len(words) == len(self._table) == len(self._scales):
            raise ValueError("the table does not match the words")

    @staticmethod
    def pack(words: Sequence[str], vectors: NDArray[np.floating]) -> Weights:
        scales = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
        return {
            "words": np.frombuffer("\n".join(words).encode(), np.uint8),
            "table": np.round(vectors / scales[:, None]).astype(np.int8),
            "scales": scales.astype(np.float32),
        }

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and bool(self.pieces(word))

    def vectors(self, rows: NDArray[np.intp] | slice) -> Floats:
        return self._table[rows] * self._scales[rows, None]

    def known(self, words: Iterable[str]) -> NDArray[np.intp]:
        return np.array([self.rows[word] for word in words if word in self.rows], np.intp)

    def pieces(self, word: str) -> tuple[int, ...]:
        """Return a word's row, or those of the two words that it joins, as `keylogger` does."""
        if word in self.rows:
            return (self.rows[word],)
        cuts = range(_SHORTEST_PIECE, len(word) - _SHORTEST_PIECE + 1)
        splits = [(self.rows[word[:cut]], self.rows[word[cut:]]) for cut in cuts if self._has(word[:cut], word[cut:])]
        return min(splits, key=max, default=())  # The rows run from common to rare.

    def _has(self, first: str, second: str) -> bool:
        return first in self.rows and second in self.rows
