"""Mark what each token means for the outline of a file: which are names, keywords or brackets, and how they nest."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.text.lexer import KIND, LINE, REGION, START, STOP, WORD, Lexed, lex
from gitvec.syntax.text.regions import CODE, Bytes
from gitvec.syntax.tokens import as_array

Numbers = NDArray[np.int32]

# A symbol of one character is its own mark. These are the others, and the words come last.
OTHER, FAT_ARROW, THIN_ARROW, TWO_ANGLES, NAME, DEFINER, CONTROL, TYPE, SPECIFIER, RESCUE, END = range(128, 139)
SEMICOLON = ord(";")
MARGIN = 4
"""So many semicolons stand before and after a file's marks, so that a look at a token's neighbours needs no check."""
INSIDE_LINE = 2**30

_WORDS = {
    CONTROL: "if else for foreach while do switch case catch try return new await yield with using lock fixed "
    "synchronized sizeof typeof extends when",
    TYPE: "class struct union enum interface namespace",
    SPECIFIER: "noexcept throw decltype requires __attribute__",
    RESCUE: "rescue ensure",
    END: "end",
}
_OPENERS, _CLOSERS = tuple(b"([{"), tuple(b")]}")
_NEWLINE, _HASH, _BACKSLASH, _EQUALS, _DASH, _GREATER = b"\n#\\=->"
_IF, _ELSE, _ENDIF = (first * 256 + second for first, second in (b"if", b"el", b"en"))
"""The first two letters of the directives that open, divide and close a condition."""


class Outline(NamedTuple):
    marks: Bytes
    rows: Numbers
    """The row of each mark in `Lexed.tokens`."""
    partners: Numbers
    """For a bracket, the place of the other one. Any other mark, and a bracket without a partner, has its own place."""
    indents: Numbers
    """The column of a mark that begins a line, and `INSIDE_LINE` for the others."""


def outline(lexed: Lexed, definer: str, has_directives: bool) -> Outline:
    """`definer` is the word that introduces a function. The lines of a preprocessor get no marks."""
    return Outline(*_outline(as_array(lexed.text), lexed.tokens, lexed.hashes, *_words(definer), has_directives))


@cache
def _words(definer: str) -> tuple[NDArray[np.uint64], Bytes]:
    """Return the hashes of the keywords in order, and their marks."""
    marks = {word: mark for mark, words in (_WORDS | {DEFINER: definer}).items() for word in words.split()}
    hashes = lex(" ".join(marks).encode(), "").hashes
    order = np.argsort(hashes)
    return hashes[order], np.array([*marks.values()], np.uint8)[order]


@kernel()
def _outline(
    text: Bytes,
    tokens: Numbers,
    hashes: NDArray[np.uint64],
    words: NDArray[np.uint64],
    word_marks: Bytes,
    has_directives: bool,
) -> tuple[Bytes, Numbers, Numbers, Numbers]:
    size = len(tokens) + 2 * MARGIN
    marks, rows, indents = np.empty(size, np.uint8), np.zeros(size, np.int32), np.zeros(size, np.int32)
    partners, brackets, conditions = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    for place in range(size):
        marks[place], partners[place] = SEMICOLON, place
    place, depth, nesting, in_directive = MARGIN, 0, 0, False
    for row in range(len(tokens)):
        start, length = tokens[row, START], tokens[row, STOP] - tokens[row, START]
        mark, is_code, indent = int(text[start]), tokens[row, REGION] == CODE, INSIDE_LINE
        if row == 0 or (tokens[row, LINE] > tokens[row - 1, LINE] and text[tokens[row - 1, START]] != _BACKSLASH):
            in_directive, indent = has_directives and is_code and mark == _HASH, 0 if is_code else INSIDE_LINE
            while indent < start and text[start - indent - 1] != _NEWLINE:
                indent += 1
            if in_directive and row + 1 < len(tokens) and tokens[row + 1, START] + 1 < len(text):
                directive = text[tokens[row + 1, START]] * 256 + text[tokens[row + 1, START] + 1]
                if directive == _IF:
                    conditions[nesting] = depth
                    nesting += 1
                elif directive == _ELSE and nesting:  # Each branch may open the same block.
                    depth = min(depth, conditions[nesting - 1])
                elif directive == _ENDIF and nesting:
                    nesting -= 1
        if in_directive:
            continue
        if not is_code:
            mark = OTHER
        elif tokens[row, KIND] == WORD:
            found = _place(words, hashes[row])
            mark = word_marks[found] if words[found] == hashes[row] else NAME
        elif length == 2 and text[start + 1] == _GREATER:
            mark = FAT_ARROW if mark == _EQUALS else THIN_ARROW if mark == _DASH else TWO_ANGLES
        elif length > 1:
            mark = OTHER
        elif mark in _OPENERS:
            brackets[depth] = place
            depth += 1
        elif mark in _CLOSERS and depth:
            depth -= 1
            partners[place], partners[brackets[depth]] = brackets[depth], place
        marks[place], rows[place], indents[place] = mark, row, indent
        place += 1
    return marks[: place + MARGIN], rows, partners, indents


@helper()
def _place(ordered: NDArray[np.uint64], value: np.uint64) -> int:
    """Return where `value` is, if it is there. Loading a kernel that calls `np.searchsorted` would import SciPy."""
    low, high = 0, len(ordered) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low
