"""A few hashes of each file, by which the files that may hold a piece of code are found without aligning them.

The hashes are chosen by winnowing (Schleimer, Wilkerson and Aiken, 2003): of each few runs of tokens in a row, the one
with the lowest hash. Two files that share a long enough stretch therefore share a key.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gitvec.functions.copies.code import Hashes, distinct, grams, shapes, without_runs
from gitvec.runtime.jit import kernel

_EXACT_RUN, _EXACT_WINDOW = 7, 10
_SHAPE_RUN, _SHAPE_WINDOW = 20, 16
# A file must have this share of a piece's keys. Unrelated code shares its shape more often than its names.
_EXACT_SHARE, _SHAPE_SHARE = 0.25, 0.5
_TINY_FILE = 64
"""A file of so few tokens keeps all its runs, since one edit could otherwise take all of its keys."""
_FILTER_BITS = 20


def file_keys(tokens: Hashes) -> Hashes:
    exact, shaped = _runs(tokens)
    window = 1 if len(tokens) <= _TINY_FILE else _EXACT_WINDOW
    return distinct(without_runs(np.concatenate([_winnowed(exact, window), _winnowed(shaped, _SHAPE_WINDOW)])))


class Lookup:
    """Tells which files have enough keys of which pieces of code."""

    def __init__(self, pieces: Sequence[Hashes]) -> None:
        # Each piece makes two queries, one with its names and one with its shape.
        queries = [runs for piece in pieces for runs in _runs(piece)]
        rules = [(_EXACT_WINDOW, _EXACT_SHARE), (_SHAPE_WINDOW, _SHAPE_SHARE)] * len(pieces)
        needed = [
            share * len(distinct(_winnowed(runs, size))) for runs, (size, share) in zip(queries, rules, strict=True)
        ]
        self._needed = np.maximum(needed, 1)
        queries = [distinct(runs) for runs in queries]
        keys = np.concatenate([np.empty(0, np.uint32), *queries])
        order = np.argsort(keys)
        self._keys, self._queries = keys[order], np.repeat(np.arange(len(queries)), [*map(len, queries)])[order]
        self._filter = np.zeros(2**_FILTER_BITS, np.bool_)
        self._filter[keys % len(self._filter)] = True

    def search(self, keys: Hashes, ends: NDArray[np.integer] | None = None) -> list[tuple[int, int, float]]:
        """Return a file, a piece, and how many times the file has the keys that it needs, for each likely pair.

        `keys` are those of one file, or of several in a row, with `ends` saying where each file's end.
        """
        passed = _passing(keys, self._filter)
        rows, columns = equal_pairs(keys[passed], self._keys)
        if not len(rows):
            return []
        owners = np.zeros(len(rows), np.int64) if ends is None else np.searchsorted(ends, passed[rows], "right")
        pairs, counts = np.unique(owners * len(self._needed) + self._queries[columns], return_counts=True)
        owners, queries = np.divmod(pairs, len(self._needed))
        strengths = counts / self._needed[queries]
        likely = strengths >= 1
        return list(
            zip(owners[likely].tolist(), (queries[likely] // 2).tolist(), strengths[likely].tolist(), strict=True)
        )


def equal_pairs(values: Hashes, ordered: Hashes, most: int | None = None) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the positions in each array of all equal pairs, but for values that `ordered` has over `most` times."""
    starts = np.searchsorted(ordered, values)
    counts = np.searchsorted(ordered, values, "right") - starts
    if most:
        counts[counts > most] = 0
    rows = np.repeat(np.arange(len(values)), counts)
    return rows, np.arange(len(rows)) + (starts + counts - np.cumsum(counts))[rows]


def _runs(tokens: Hashes) -> tuple[Hashes, Hashes]:
    """A file of very few tokens is one run."""
    return grams(tokens, max(min(_EXACT_RUN, len(tokens)), 1)), grams(shapes(tokens), _SHAPE_RUN)


@kernel()
def _winnowed(hashes: Hashes, window: int) -> Hashes:
    """Return the lowest hash of each `window` in a row, or of all if they are fewer."""
    lowest = hashes[: max(len(hashes) - window + 1, 1)].copy()
    for offset in range(1, min(window, len(hashes))):
        shifted = hashes[offset:]
        for start in range(len(lowest)):
            lowest[start] = min(lowest[start], shifted[start])
    return lowest


@kernel()
def _passing(keys: Hashes, table: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Return the positions of the keys whose lowest bits are marked in a table, whose size is a power of two."""
    found, count = np.empty(len(keys), np.int64), 0
    for position in range(len(keys)):
        if table[keys[position] & (len(table) - 1)]:
            found[count] = position
            count += 1
    return found[:count]
