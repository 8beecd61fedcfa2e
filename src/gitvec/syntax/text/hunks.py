"""A file's change as hunks of tokens: what the hunk network reads.

A hunk is a short run of the file in which kept, removed and added tokens stand in their order, as
in a word diff. It needs no grammar, so code, templates and configuration are all read this way.
"""

import os
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import kernel
from gitvec.syntax.text.lexer import lex
from gitvec.syntax.tokens import feature, subtokens

Tokens = NDArray[np.uint32]
"""Hunks laid end to end, with a row for each token: the hashes of its text and of three subtokens, then its flags."""

FLAGS, COLUMNS = 4, 5

# The lowest two bits of a token's flags are its side.
KEPT, ADDED, REMOVED, SIDE = range(4)
KIND_BIT, KINDS, HEADER_KIND, STRING_BIT = 4, 4, 3, 16
ECHOED = 32
"""A changed word that the hunk's kept code has too, or the reverse: a guard and the use that it guards."""
MOVED = 64
"""The token's line was also removed or added elsewhere in the file."""
FLAG_VALUES = 128
FIRST = 128
"""Marks the first row of a hunk."""

HEADER_ROWS = 3
"""A hunk opens with its file's type and the sizes of the removal and the addition that it is part of.
In place of subtokens, these rows hold words of the file's path."""

_TEST_WORDS = b"test tests testing spec specs unit unittest fixtures testdata testsuite case it"


@kernel()
def starts(tokens: Tokens) -> NDArray[np.intp]:
    """Return the first row of each hunk."""
    rows, count = np.empty(len(tokens), np.intp), 0
    for row in range(len(tokens)):
        rows[count] = row
        count += tokens[row, FLAGS] >= FIRST
    return rows[:count]


@kernel()
def changed_sides(tokens: Tokens) -> NDArray[np.uint32]:
    """Return each row's side, counting header rows as kept."""
    sides = np.empty(len(tokens), np.uint32)
    for row in range(len(tokens)):
        flags = tokens[row, FLAGS]
        sides[row] = KEPT if flags // KIND_BIT % KINDS == HEADER_KIND else flags & SIDE
    return sides


@cache
def word_hashes(words: bytes) -> NDArray[np.uint32]:
    """Return what the first column holds for each of some words."""
    return np.array([feature(value) for value in lex(words, "").hashes], np.uint32)


@kernel()
def owners(tokens: Tokens) -> NDArray[np.intp]:
    """Return the hunk of each row."""
    hunks, hunk = np.empty(len(tokens), np.intp), -1
    for row in range(len(tokens)):
        hunks[row] = hunk = hunk + (tokens[row, FLAGS] >= FIRST)
    return hunks


def add_path_words(tokens: Tokens, path: str) -> None:
    """Write words of a file's name and folders into the header of each of its hunks."""
    folders, _, name = path.rpartition("/")
    _write_headers(tokens, _telling_words(name.rpartition(".")[0] or name), _telling_words(folders))


def without_paths(tokens: Tokens) -> Tokens:
    """Return the hunks without the words of their files' paths."""
    bare = tokens.copy()
    bare[tokens[:, FLAGS] // KIND_BIT % KINDS == HEADER_KIND, 1:FLAGS] = 0
    return bare


@kernel()
def _write_headers(tokens: Tokens, name: NDArray[np.uint32], folders: NDArray[np.uint32]) -> None:
    for row in starts(tokens):
        for column in range(1, FLAGS):
            tokens[row, column] = name[column - 1]
            tokens[row + 1, column] = tokens[row + 2, column] = folders[column - 1]


@lru_cache(maxsize=8192)
def _telling_words(part: str) -> NDArray[np.uint32]:
    """Return the first and the last two words of a file's name, or of its folders.

    Words such as "test" are left out, so that a file's content decides whether it is one.
    """
    text, test_words = os.fsencode(part), _test_words()
    words = [word for word in subtokens(text, len(text)).tolist() if word not in test_words]
    return np.array([*words[:1], *words[1:][-2:], 0, 0, 0][:3], np.uint32)


@cache
def _test_words() -> frozenset[int]:
    return frozenset(subtokens(_TEST_WORDS, len(_TEST_WORDS)).tolist())


def reverted(tokens: Tokens) -> Tokens:
    """Return the hunks of the opposite change."""
    sides = tokens[:, FLAGS] & SIDE
    is_changed = sides != KEPT
    flipped = tokens.copy()
    flipped[is_changed, FLAGS] ^= SIDE
    # Within each run of changed tokens, the removed ones must come first again.
    opens_run = ~is_changed
    opens_run[starts(tokens) + HEADER_ROWS] = True
    return flipped[np.lexsort((sides, np.cumsum(opens_run)))]
