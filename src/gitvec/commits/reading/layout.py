"""Choose which of a commit's hunks the network reads, and put those likeliest to matter first."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.hash_table import hash_table, slot_of
from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.text.hunks import COLUMNS, KEPT, REMOVED, SIDE, Tokens, changed_sides, starts

_MOST_WITH_MINOR = 24
"""Minor hunks, the repeats of an edit and the rest of a long addition, only fill a commit up to this many."""
_OPENING_HUNKS = 2
# A hunk's rank is the sum of these and its depth.
_IN_TEST, _MINOR = 2**32, 2**33


class Layout(NamedTuple):
    tokens: Tokens
    lines: NDArray[np.int32]
    chosen: list[int]
    """The hunks that `tokens` holds, by their numbers among all."""
    first_lines: list[int]
    """The line of the new version at which each of them first changes something."""
    left_out: list[int]
    """The hunks that are not minor, and yet found no room."""
    repeats: int
    """How many of all the hunks add and remove the same tokens as an earlier one."""
    counts: list[list[int]]
    """The number of tokens on each side, outside tests and in them."""


def lay_out(
    tokens: Tokens, lines: NDArray[np.int32], depths: NDArray[np.int32], in_test: NDArray[np.bool_], most: int
) -> Layout:
    """The arrays are those of each file's `FileHunks`, joined. `in_test` has an entry for each hunk."""
    ranks, repeats, counts = _survey(tokens, depths, in_test)
    order, major = ranks.argsort(kind="stable"), int(np.count_nonzero(ranks < _MINOR))
    chosen = order[: min(most, max(major, _MOST_WITH_MINOR))]
    tokens, lines, first_lines = _gather(tokens, lines, chosen)
    left_out = order[len(chosen) : major]
    return Layout(tokens, lines, chosen.tolist(), first_lines.tolist(), left_out.tolist(), repeats, counts.tolist())


@kernel()
def _survey(
    tokens: Tokens, depths: NDArray[np.int32], in_test: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], int, NDArray[np.int64]]:
    """Return each hunk's rank, `Layout.repeats` and `Layout.counts`."""
    sides, firsts = changed_sides(tokens), starts(tokens)
    ranks, changes = np.empty(len(firsts), np.int64), np.zeros(len(firsts), np.uint64)
    seen, repeats, counts = hash_table(len(firsts)), 0, np.zeros((2, SIDE), np.int64)
    for hunk in range(len(firsts)):
        for row in range(firsts[hunk], _end(firsts, hunk, len(tokens))):
            side = np.uint64(sides[row])
            changes[hunk] += tokens[row, 0] * side * side * side
            counts[int(in_test[hunk]), side] += 1
        slot = slot_of(seen, changes, changes[hunk])
        is_repeat, seen[slot] = seen[slot] >= 0, hunk
        repeats += is_repeat
        ranks[hunk] = _MINOR * (is_repeat or depths[hunk] >= _OPENING_HUNKS) + _IN_TEST * in_test[hunk] + depths[hunk]
    return ranks, repeats, counts


@kernel()
def _gather(
    tokens: Tokens, lines: NDArray[np.int32], chosen: NDArray[np.intp]
) -> tuple[Tokens, NDArray[np.int32], NDArray[np.int32]]:
    """Return the tokens and lines of the chosen hunks, and `Layout.first_lines`."""
    sides, firsts, size = changed_sides(tokens), starts(tokens), 0
    for hunk in chosen:
        size += _end(firsts, hunk, len(tokens)) - firsts[hunk]
    kept, kept_lines = np.empty((size, COLUMNS), np.uint32), np.empty(size, np.int32)
    first_lines, size = np.full(len(chosen), -1, np.int32), 0
    for place, hunk in enumerate(chosen):
        for row in range(firsts[hunk], _end(firsts, hunk, len(tokens))):
            for column in range(COLUMNS):
                kept[size, column] = tokens[row, column]
            kept_lines[size] = lines[row]
            size += 1
            if first_lines[place] < 0 and sides[row] != KEPT:
                # A removed token's line is one of the old version, so the line after the token before it stands in.
                first_lines[place] = lines[row - 1] + 1 if sides[row] == REMOVED else lines[row]
    return kept, kept_lines, first_lines


@helper(borrows=True)
def _end(firsts: NDArray[np.intp], hunk: int, rows: int) -> int:
    return int(firsts[hunk + 1]) if hunk + 1 < len(firsts) else rows
