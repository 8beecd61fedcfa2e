"""Spell terminals and path contexts as code2vec does."""

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.forest import START, STOP, Forest
from gitvec.syntax.miner import LEFT, PATH, RIGHT
from gitvec.syntax.text.regions import Bytes, stands_at
from gitvec.syntax.tokens import as_array

Table = NDArray[np.uint8]
"""A row for each node of a forest. That of a terminal holds its token, and in its last byte the token's length."""

_TOKEN_LENGTH, _ROW = 50, 64
_PATH_LENGTH = len("-2147483648")
_SHORT_COPY = 16
_INTEGER, _CHARACTER, _BLANK, _OWN_NAME = map(as_array, (b"Integer", b"Character", b"BLANK", b"METHOD_NAME"))
_SPACE, _COMMA, _MINUS, _BACKSLASH, _A, _N, _Z = b" ,-\\anz"
_LOWER = as_array(bytes(range(256)).lower())
_IS_KEPT = np.array([ord("!") <= byte <= ord("~") and byte not in b"\"'," for byte in range(256)])
_POWERS = np.array([10**digits for digits in range(1, 10)], np.uint64)
_PAIRS = as_array(b"".join(b"%02d" % number for number in range(100)))


def clean_token(text: bytes) -> bytes:
    """Reduce a terminal as code2vec does: to lower-case letters if it has any."""
    table = np.empty((1, _ROW), np.uint8)
    _clean(as_array(text), table[0])
    return token_at(table, 0)


def token_table(text: bytes, forest: Forest) -> Table:
    table = np.empty((len(forest.nodes), _ROW), np.uint8)
    _fill_table(as_array(text), forest.nodes, forest.tokens, forest.leaves(), table)
    return table


def token_at(table: Table, row: int) -> bytes:
    return table[row, : table[row, -1]].tobytes()


@kernel()
def spell_contexts(contexts: NDArray[np.uint32], table: Table) -> Bytes:
    """Return " token,path,token" for each context, the path as Java's signed hash."""
    room = _SHORT_COPY
    for row in range(len(contexts)):
        room += table[contexts[row, LEFT], _ROW - 1] + table[contexts[row, RIGHT], _ROW - 1] + _PATH_LENGTH + 3
    out = np.empty(room, np.uint8)
    return out[: _spell(contexts, table, out)]


@kernel(borrows=True)
def _fill_table(
    text: Bytes, nodes: NDArray[np.int32], hashes: NDArray[np.uint64], leaves: NDArray[np.intp], table: Table
) -> None:
    for leaf in leaves:
        if hashes[leaf]:
            _clean(text[nodes[leaf, START] : nodes[leaf, STOP]], table[leaf])
        else:  # The function's own name has been hidden.
            _write_word(_OWN_NAME, table[leaf])


@kernel(borrows=True)
def _clean(text: Bytes, row: Bytes) -> None:
    # Unboxed, these two types are the start of their names.
    if len(text) == len(_INTEGER) and stands_at(text, 0, _INTEGER):
        text = text[: len("int")]
    elif len(text) == len(_CHARACTER) and stands_at(text, 0, _CHARACTER):
        text = text[: len("char")]
    for only_letters in (True, False):
        size = position = 0
        while position < len(text) and size < _TOKEN_LENGTH:
            row[size] = byte = _LOWER[text[position]]
            position += 1
            if byte == _BACKSLASH and position < len(text) and _LOWER[text[position]] == _N:
                position += 1
            else:
                size += _A <= byte <= _Z if only_letters else _IS_KEPT[byte]
        if size:
            row[-1] = size
            return
    _write_word(_BLANK, row)


@helper(borrows=True)
def _write_word(word: Bytes, row: Bytes) -> None:
    for position, byte in enumerate(word):
        row[position] = byte
    row[-1] = len(word)


@helper(borrows=True)
def _spell(contexts: NDArray[np.uint32], table: Table, out: Bytes) -> int:
    """Write the contexts, and return their size."""
    # Unsigned positions spare Numba its check for negative ones.
    at, one, two, hundred = np.uint64(0), np.uint64(1), np.uint64(2), np.uint64(100)
    for row in range(len(contexts)):
        out[at] = _SPACE
        at = _copy_token(table, np.uint64(contexts[row, LEFT]), out, at + one)
        signed = np.int64(np.int32(contexts[row, PATH]))
        path, comma = np.uint64(abs(signed)), at
        start = comma + one + np.uint64(signed < 0)
        at = start + one
        for power in _POWERS:
            at += np.uint64(path >= power)
        # Digits are written in pairs from the right. A leading zero falls on the comma or the sign, which come last.
        place = at
        while place > start:
            place -= two
            out[place], out[place + one] = _PAIRS[path % hundred * two], _PAIRS[path % hundred * two + one]
            path //= hundred
        out[start - one] = _MINUS
        out[comma] = out[at] = _COMMA
        at = _copy_token(table, np.uint64(contexts[row, RIGHT]), out, at + one)
    return int(np.int64(at))


@kernel(inline="always")
def _copy_token(table: Table, token: np.uint64, out: Bytes, at: np.uint64) -> np.uint64:
    # A copy of fixed size is quickest; what it spills is overwritten by the next text.
    length = np.uint64(table[token, _ROW - 1])
    for position in range(np.uint64(_SHORT_COPY)):
        out[at + position] = table[token, position]
    for position in range(np.uint64(_SHORT_COPY), length):
        out[at + position] = table[token, position]
    return at + length
