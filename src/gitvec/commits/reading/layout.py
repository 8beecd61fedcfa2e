"""Choose which of a commit's hunks the network reads, and put those likeliest to matter first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.hash_table import hash_table, slot_of
from gitvec.runtime.jit import kernel
from gitvec.syntax.text.cutting import DEPTH, EDIT, HAS_TOKENS, FileHunks, Summaries
from gitvec.syntax.text.hunks import ADDED, COLUMNS, KEPT, REMOVED, SIDE, Tokens, changed_sides

_MOST_WITH_MINOR = 24
"""Minor hunks, the repeats of an edit and the rest of a long addition, only fill a commit up to this many."""
_OPENING_HUNKS = 2
# A hunk's rank is the sum of these and its depth.
_IN_TEST, _MINOR = 2**32, 2**33


class Layout(NamedTuple):
    tokens: Tokens
    lines: NDArray[np.int32]
    files: list[int]
    """The file of each hunk that `tokens` holds."""
    first_lines: list[int]
    """The line of the new version at which each of them first changes something."""
    cut_short: list[int]
    """The file of each hunk that is not minor, and yet found no room."""
    repeats: int
    """How many of all the hunks add and remove the same tokens as an earlier one."""
    counts: list[list[int]]
    """The number of tokens on each side, outside tests and in them."""


def deepest_chosen(files_ahead: int) -> int:
    """Return the greatest depth of a hunk that can be chosen, if so many files' first hunks come before it."""
    return max(_MOST_WITH_MINOR - files_ahead, _OPENING_HUNKS) - 1


def lay_out(files: Sequence[FileHunks], tests: Sequence[bool], most: int) -> Layout:
    """`tests` says of each file whether it is a test."""
    parts = zip(*((file.tokens, file.lines, file.summaries) for file in files), strict=True)
    tokens, lines, summaries = map(np.concatenate, parts)
    file_of = np.array([number for number, file in enumerate(files) for _ in range(len(file.summaries))])
    ranks, major, repeats, counts = _survey(summaries, np.array(tests)[file_of])
    order = ranks.argsort(kind="stable")
    chosen = min(most, max(major, _MOST_WITH_MINOR))
    tokens, lines, first_lines = _gather(tokens, lines, summaries, order[:chosen])
    ordered = file_of[order].tolist()
    return Layout(
        tokens, lines, ordered[:chosen], first_lines.tolist(), ordered[chosen:major], repeats, counts.tolist()
    )


@kernel()
def _survey(summaries: Summaries, in_test: NDArray[np.bool_]) -> tuple[NDArray[np.int64], int, int, NDArray[np.int64]]:
    """Return each hunk's rank, the number of those that are not minor, `Layout.repeats` and `Layout.counts`."""
    ranks, edits = np.empty(len(summaries), np.int64), np.empty(len(summaries), np.uint64)
    seen, major, repeats, counts = hash_table(len(summaries)), 0, 0, np.zeros((2, SIDE), np.int64)
    for hunk in range(len(summaries)):
        for side in range(SIDE):
            counts[int(in_test[hunk]), side] += summaries[hunk, side]
        edits[hunk], depth = summaries[hunk, EDIT], summaries[hunk, DEPTH]
        slot = slot_of(seen, edits, edits[hunk])
        is_repeat, seen[slot] = seen[slot] >= 0, hunk
        ranks[hunk] = _MINOR * (is_repeat or depth >= _OPENING_HUNKS) + _IN_TEST * in_test[hunk] + depth
        major += ranks[hunk] < _MINOR
        repeats += is_repeat
    return ranks, major, repeats, counts


@kernel()
def _gather(
    tokens: Tokens, lines: NDArray[np.int32], summaries: Summaries, chosen: NDArray[np.intp]
) -> tuple[Tokens, NDArray[np.int32], NDArray[np.int32]]:
    """Return the tokens and lines of the chosen hunks, and `Layout.first_lines`."""
    sides, bounds, size = changed_sides(tokens), np.zeros(len(summaries) + 1, np.int64), 0
    for hunk in range(len(summaries)):
        rows = summaries[hunk, KEPT] + summaries[hunk, ADDED] + summaries[hunk, REMOVED]
        bounds[hunk + 1] = bounds[hunk] + rows * summaries[hunk, HAS_TOKENS]
    for hunk in chosen:
        size += bounds[hunk + 1] - bounds[hunk]
    kept, kept_lines = np.empty((size, COLUMNS), np.uint32), np.empty(size, np.int32)
    first_lines, size = np.full(len(chosen), -1, np.int32), 0
    for place, hunk in enumerate(chosen):
        for row in range(bounds[hunk], bounds[hunk + 1]):
            for column in range(COLUMNS):
                kept[size, column] = tokens[row, column]
            kept_lines[size] = lines[row]
            size += 1
            if first_lines[place] < 0 and sides[row] != KEPT:
                # A removed token's line is one of the old version, so the line after the token before it stands in.
                first_lines[place] = lines[row - 1] + 1 if sides[row] == REMOVED else lines[row]
    return kept, kept_lines, first_lines
