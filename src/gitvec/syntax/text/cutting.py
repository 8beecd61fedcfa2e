"""Align two versions of a file, and cut their differences into hunks."""

import zlib
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.hash_table import hash_table, slot_of
from gitvec.runtime.jit import helper, kernel
from gitvec.syntax import align
from gitvec.syntax.text.hunks import (
    ADDED,
    COLUMNS,
    ECHOED,
    FIRST,
    FLAGS,
    HEADER_KIND,
    HEADER_ROWS,
    KEPT,
    KIND_BIT,
    MOVED,
    REMOVED,
    STRING_BIT,
    Tokens,
)
from gitvec.syntax.text.lexer import KIND, LINE, REGION, START, STOP, WORD, Lexed, Marked
from gitvec.syntax.text.regions import Bytes
from gitvec.syntax.tokens import as_array, feature, mix, subtoken_hashes

_Version = tuple[Bytes, NDArray[np.int32], NDArray[np.uint64], NDArray[np.int64], NDArray[np.uint64]]
"""The text, the lexer's tokens and hashes, and what `_line_hashes` makes of them."""

Summaries = NDArray[np.int64]
"""A row for each hunk. The columns `KEPT`, `ADDED` and `REMOVED` count its rows on each side, and `changed_sides` says
which those are. `DEPTH` counts the earlier hunks of the same unbroken addition or removal. `EDIT` is a hash of what it
adds and removes, and `HAS_TOKENS` says whether its tokens were kept."""
DEPTH, EDIT, HAS_TOKENS = 3, 4, 5

# Columns of the table that says where each row comes from.
_SIDE, _INDEX, _DEPTH = range(3)
_BEFORE, _AFTER, _JOIN, _LONGEST = 14, 18, 24, 112
MARGIN = _JOIN
"""No hunk holds a kept token that lies further than this from a changed one."""
_HEADER = -1
_LEAST_KEPT = 0.4
_ALIGNED_TOKENS = 20_000
_MOST_SUBTOKENS = 12
_WHOLE_FILE, _ANY_DEPTH = 99, 2**31


@dataclass(slots=True)
class FileHunks:
    old: Marked
    new: Marked
    tokens: Tokens
    lines: NDArray[np.int32]
    """Each token's line, from 0: in the old version if it was removed, and else in the new one."""
    summaries: Summaries
    openers: NDArray[np.int32]
    """The line and the first byte of each token that opens a line of the new version, and of its last token."""


def file_hunks(old: Lexed, new: Lexed, kind: str, most: int, deepest: int = _ANY_DEPTH) -> FileHunks:
    """Return up to `most` hunks, and none if the tokens are the same. `kind` is the file's type.

    A hunk whose depth is over `deepest` gets a summary, but no tokens.
    """
    old_starts, old_lines, new_starts, new_lines = _lines(old.tokens, old.hashes, new.tokens, new.hashes)
    changed_lines, edits = align.hunks(old_lines.tolist(), new_lines.tolist()), []
    old_token, new_token = old_starts.item, new_starts.item
    for start, stop, new_start, new_stop in changed_lines:
        block = old_token(start), old_token(stop), new_token(new_start), new_token(new_stop)
        edits += _within(old.hashes, new.hashes, block)
    found = _hunks(
        (as_array(old.text), old.tokens, old.hashes, old_starts, old_lines),
        (as_array(new.text), new.tokens, new.hashes, new_starts, new_lines),
        np.fromiter(chain(*changed_lines, *edits), np.int64).reshape(-1, 4),
        len(changed_lines),
        zlib.crc32(kind.encode(errors="replace")),
        most,
        deepest,
    )
    return FileHunks(old.without_tokens(), new.without_tokens(), *found)


def _within(old: NDArray[np.uint64], new: NDArray[np.uint64], block: align.Hunk) -> list[align.Hunk]:
    """Narrow changed lines down to their changed tokens, unless the two sides have little in common."""
    start, stop, new_start, new_stop = block
    shorter = min(stop - start, new_stop - new_start)
    if not 0 < shorter <= _ALIGNED_TOKENS:
        return [block]
    found = align.hunks(old[start:stop].tolist(), new[new_start:new_stop].tolist())
    if stop - start - sum(last - first for first, last, _, _ in found) < _LEAST_KEPT * shorter:
        return [block]
    return [(start + a, start + b, new_start + c, new_start + d) for a, b, c, d in found]


@kernel()
def _lines(
    old: NDArray[np.int32], old_hashes: NDArray[np.uint64], new: NDArray[np.int32], new_hashes: NDArray[np.uint64]
) -> tuple[NDArray[np.int64], NDArray[np.uint64], NDArray[np.int64], NDArray[np.uint64]]:
    old_starts, old_lines = _line_hashes(old, old_hashes)
    new_starts, new_lines = _line_hashes(new, new_hashes)
    return old_starts, old_lines, new_starts, new_lines


@helper()
def _line_hashes(tokens: NDArray[np.int32], hashes: NDArray[np.uint64]) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    """Return the first token of each line that has any, then the number of tokens; and each such line's hash."""
    firsts, lines = np.empty(len(tokens) + 1, np.int64), np.empty(len(tokens), np.uint64)
    count, line, value = 0, -1, np.uint64(0)
    for row in range(len(tokens)):
        opens_line, line = tokens[row, LINE] != line, tokens[row, LINE]
        firsts[count] = row
        count += opens_line
        lines[count - 1] = value = mix(np.uint64(0) if opens_line else value, hashes[row])
    firsts[count] = len(tokens)
    return firsts[: count + 1], lines[:count]


@kernel()
def _hunks(
    old: _Version, new: _Version, stretches: NDArray[np.int64], line_stretches: int, kind: int, most: int, deepest: int
) -> tuple[Tokens, NDArray[np.int32], Summaries, NDArray[np.int32]]:
    """Return the arrays of `FileHunks`. `stretches` has the stretches of lines that differ, then those of tokens."""
    changed_lines, edits = stretches[:line_stretches], stretches[line_stretches:]
    places = np.empty((min(most * (_LONGEST + 2 * _JOIN), _most_rows(edits)), 3), np.int32)
    places = places[: _cut(edits, len(old[1]), len(new[1]), most, places)]
    summaries, rows = _summarise(places, old[2], new[2], deepest)
    places = places[:rows]
    tokens, lines = np.zeros((len(places), COLUMNS), np.uint32), np.zeros(len(places), np.int32)
    words = np.empty(_MOST_SUBTOKENS, np.uint32)
    old_moved, new_moved = _moved(old[3], old[4], new[3], new[4], changed_lines)
    for side, version, moved in ((REMOVED, old, old_moved), (ADDED, new, new_moved)):
        _describe(places, side, version[0], version[1], version[2], moved, words, tokens, lines)
    _finish(places, kind, tokens)
    return tokens, lines, summaries, _openers(new[1], new[3])


@helper()
def _summarise(
    places: NDArray[np.int32], old_hashes: NDArray[np.uint64], new_hashes: NDArray[np.uint64], deepest: int
) -> tuple[Summaries, int]:
    """Sum up each hunk, and drop from `places` those that lie too deep. Also return how many rows are left."""
    hunks = 0
    for row in range(len(places)):
        hunks += places[row, _INDEX] < 0
    summaries, hunk, rows = np.zeros((hunks // HEADER_ROWS, HAS_TOKENS + 1), np.int64), -1, 0
    for row in range(len(places)):
        side, index = places[row, _SIDE], places[row, _INDEX]
        if index < 0 and side == KEPT:
            hunk, depth = hunk + 1, places[row, _DEPTH]
            summaries[hunk, DEPTH], summaries[hunk, HAS_TOKENS] = depth, depth <= deepest
        if index < 0 or side == KEPT:
            summaries[hunk, KEPT] += 1
        else:
            summaries[hunk, side] += 1
            # The factor keeps an edit and its reverse apart.
            summaries[hunk, EDIT] += feature(new_hashes[index]) if side == ADDED else 8 * feature(old_hashes[index])
        places[rows, _SIDE], places[rows, _INDEX] = side, index
        rows += summaries[hunk, HAS_TOKENS]
    return summaries, rows


@helper()
def _openers(tokens: NDArray[np.int32], firsts: NDArray[np.int64]) -> NDArray[np.int32]:
    openers = np.zeros((len(firsts), 2), np.int32)
    for line in range(len(firsts) if len(tokens) else 0):
        row = min(firsts[line], len(tokens) - 1)
        openers[line, 0], openers[line, 1] = tokens[row, LINE], tokens[row, START]
    return openers


@helper(borrows=True)
def _most_rows(edits: NDArray[np.int64]) -> int:
    changed = 0
    for edit in range(len(edits)):
        changed += edits[edit, 1] - edits[edit, 0] + edits[edit, 3] - edits[edit, 2]
    return changed + (len(edits) + changed // _LONGEST * 2) * (_BEFORE + _AFTER + _JOIN + 2 * HEADER_ROWS)


@helper()
def _moved(
    old_starts: NDArray[np.int64],
    old_lines: NDArray[np.uint64],
    new_starts: NDArray[np.int64],
    new_lines: NDArray[np.uint64],
    changed_lines: NDArray[np.int64],
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Mark in each version the tokens of the lines that only moved. Of equal removed lines, the last one did."""
    old, new = np.zeros(old_starts[-1], np.bool_), np.zeros(new_starts[-1], np.bool_)
    removed = hash_table(len(old_lines))
    for stretch in range(len(changed_lines)):
        for line in range(changed_lines[stretch, 0], changed_lines[stretch, 1]):
            removed[slot_of(removed, old_lines, old_lines[line])] = line
    for stretch in range(len(changed_lines)):
        for line in range(changed_lines[stretch, 2], changed_lines[stretch, 3]):
            origin = removed[slot_of(removed, old_lines, new_lines[line])]
            if origin >= 0:
                old[old_starts[origin] : old_starts[origin + 1]] = True
                new[new_starts[line] : new_starts[line + 1]] = True
    return old, new


@helper(borrows=True)
def _cut(edits: NDArray[np.int64], old_size: int, new_size: int, most: int, places: NDArray[np.int32]) -> int:
    """Lay out the edits with the kept tokens around them, in hunks of bounded length. Return the number of rows.

    A header row holds, in place of a token's index, -1 minus the size that it stands for.
    """
    count = first = hunks = kept_from = int(np.int64(0))  # Numba would compile each helper once more for a literal.
    for edit in range(len(edits)):
        start, stop, new_start, new_stop = edits[edit, 0], edits[edit, 1], edits[edit, 2], edits[edit, 3]
        sizes = _size(stop - start, old_size, new_size), _size(new_stop - new_start, new_size, old_size)
        gap, depth = new_start - kept_from, 0
        if not hunks or gap > _JOIN or count - first + gap + _AFTER > _LONGEST:
            count = _append(places, count, KEPT, kept_from, kept_from + (min(gap, _AFTER) if hunks else 0))
            if hunks == most:
                return count
            first, count, hunks = count, _open(places, count, sizes, 0), hunks + 1
            kept_from = max(kept_from, new_start - _BEFORE)
        for row in range(2):
            places[first + 1 + row, _INDEX] = min(places[first + 1 + row, _INDEX], _HEADER - sizes[row])
        count = _append(places, count, KEPT, kept_from, new_start)
        for side, low, high in ((REMOVED, start, stop), (ADDED, new_start, new_stop)):
            for index in range(low, high):
                if count - first >= _LONGEST:
                    if hunks == most:
                        return count
                    depth += 1
                    first, count, hunks = count, _open(places, count, sizes, depth), hunks + 1
                count = _append(places, count, side, index, index + 1)
        kept_from = new_stop
    return _append(places, count, KEPT, kept_from, min(kept_from + _AFTER, new_size)) if hunks else 0


@helper()
def _size(changed: int, own: int, other: int) -> int:
    """Round a number of tokens to its power of two. A new or deleted file has a size of its own."""
    return _WHOLE_FILE if own and not other else int(np.log2(2 * changed + 1))


@helper(borrows=True)
def _open(places: NDArray[np.int32], count: int, sizes: tuple[int, int], depth: int) -> int:
    places[count, _SIDE], places[count, _INDEX], places[count, _DEPTH] = KEPT, _HEADER, depth
    places[count + 1, _SIDE], places[count + 1, _INDEX] = REMOVED, _HEADER - sizes[0]
    places[count + 2, _SIDE], places[count + 2, _INDEX] = ADDED, _HEADER - sizes[1]
    return count + HEADER_ROWS


@helper(borrows=True)
def _append(places: NDArray[np.int32], count: int, side: int, start: int, stop: int) -> int:
    for index in range(start, stop):
        places[count, _SIDE], places[count, _INDEX] = side, index
        count += 1
    return count


@helper(borrows=True)
def _describe(
    places: NDArray[np.int32],
    side: int,
    text: Bytes,
    lexed: NDArray[np.int32],
    hashes: NDArray[np.uint64],
    moved: NDArray[np.bool_],
    subtokens: NDArray[np.uint32],
    tokens: Tokens,
    lines: NDArray[np.int32],
) -> None:
    """Fill in the rows that come from one version. Kept tokens come from the new one. `subtokens` is scratch space."""
    for row in range(len(places)):
        own, index = places[row, _SIDE], places[row, _INDEX]
        if index < 0 or (own == REMOVED) != (side == REMOVED):
            continue
        token = lexed[index]
        tokens[row, 0], lines[row] = feature(hashes[index]), token[LINE]
        if token[KIND] == WORD:
            found = subtoken_hashes(text, int(token[START]), int(token[STOP]), subtokens)
            for column in range(min(found, FLAGS - 1)):  # Of a long name, the first two words and the last.
                tokens[row, 1 + column] = subtokens[found - 1 if column == FLAGS - 2 else column]
        flags = own + token[KIND] * KIND_BIT + token[REGION] * STRING_BIT
        tokens[row, FLAGS] = flags + (MOVED if own != KEPT and moved[index] else 0)


@helper(borrows=True)
def _finish(places: NDArray[np.int32], kind: int, tokens: Tokens) -> None:
    """Fill in the header rows, and mark the echoed words."""
    first = 0
    for row in range(len(places)):
        side, index = places[row, _SIDE], places[row, _INDEX]
        if index < 0:
            first = row if side == KEPT else first
            tokens[row, 0] = kind if side == KEPT else feature(np.uint64(-index))
            tokens[row, FLAGS] = side + HEADER_KIND * KIND_BIT + (FIRST if side == KEPT else 0)
        elif tokens[row, 1]:
            for other in range(first + HEADER_ROWS, row):
                if tokens[other, 0] == tokens[row, 0] and (places[other, _SIDE] == KEPT) != (side == KEPT):
                    tokens[row, FLAGS] |= ECHOED
                    tokens[other, FLAGS] |= ECHOED
