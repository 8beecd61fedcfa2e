"""Hash a terminal's text, whole and as subtokens. No character of a name or literal is lost."""

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.grammar import MACRO, QUOTED, SPACELESS

SUBTOKENS = 5
FEATURES = 1 + SUBTOKENS
"""A terminal's features are its whole text and its first subtokens. Zero means none."""
HIDDEN_NAME = (1,) + (0,) * SUBTOKENS
"""The features that stand for a function's own name."""

_OFFSET, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_GOLDEN, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_SEPARATOR, _LOWER, _UPPER, _DIGIT = range(4)
_CLASSES = np.zeros(256, np.uint8)
_CLASSES[ord("a") : ord("z") + 1] = _CLASSES[128:] = _LOWER
_CLASSES[ord("A") : ord("Z") + 1] = _UPPER
_CLASSES[ord("0") : ord("9") + 1] = _DIGIT
_SPACE, _BACKSLASH, _NEWLINE, _DOUBLE_QUOTE, _QUOTE = b" \\\n\"'"


@helper()
def mix(first: np.uint64, second: np.uint64) -> np.uint64:
    """Combine two hashes; their order matters."""
    value = (first * _PRIME + second + _OFFSET) * _GOLDEN
    return (value ^ (value >> _SHIFT)) * _GOLDEN


@helper(borrows=True)
def whole_hash(text: NDArray[np.uint8], start: int, stop: int, reading: int) -> np.uint64:
    """Hash a terminal, ignoring only what formatting can change."""
    value = _OFFSET
    delimiter = -1
    if reading == QUOTED and stop - start > 1 and (text[stop - 1] == _DOUBLE_QUOTE or text[stop - 1] == _QUOTE):
        stop -= 1
        delimiter = text[stop]
    in_string = False
    for position in range(start, stop):
        byte = text[position]
        if byte == delimiter:
            delimiter = -1
            continue
        if reading == MACRO:
            in_string ^= byte == _DOUBLE_QUOTE
            if byte == _BACKSLASH and text[position + 1] == _NEWLINE:
                continue
        if byte > _SPACE or not (reading == SPACELESS or (reading == MACRO and not in_string)):
            value = (value ^ np.uint64(byte)) * _PRIME
    return value


@kernel(borrows=True)
def subtoken_hashes(text: NDArray[np.uint8], start: int, stop: int, out: NDArray[np.uint32]) -> int:
    """Write the hashes of lower-cased subtokens until `out` is full; return how many there are.

    `parseHTTPHeader2` gives parse, http, header and 2.
    """
    count, previous, value = 0, _SEPARATOR, _OFFSET
    for position in range(start, stop + 1):
        kind = _CLASSES[text[position]] if position < stop else _SEPARATOR
        continues = kind == previous or (previous == _UPPER and kind == _LOWER)
        if kind == _UPPER and position + 1 < stop and _CLASSES[text[position + 1]] == _LOWER:
            continues = False
        if previous != _SEPARATOR and not continues:
            out[count] = feature(value)
            count += 1
            value = _OFFSET
            if count == len(out):
                break
        if kind != _SEPARATOR:
            value = (value ^ np.uint64(text[position] + (32 if kind == _UPPER else 0))) * _PRIME
        previous = kind
    return count


@kernel()
def feature(value: np.uint64) -> np.uint32:
    """Reduce a hash to the 32 bits that models look up, never zero."""
    return np.uint32((value * _GOLDEN) >> _SHIFT) or np.uint32(1)


@kernel(borrows=True)
def hash_terminal(text: NDArray[np.uint8], start: int, stop: int, reading: int, out: NDArray[np.uint32]) -> np.uint64:
    """Write a terminal's features, and return its full hash."""
    value = whole_hash(text, start, stop, reading)
    out[0] = feature(mix(value, np.uint64(0)))
    subtoken_hashes(text, start, stop, out[1:])
    return value


def as_array(text: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(text, np.uint8)


def subtokens(text: bytes, limit: int) -> NDArray[np.uint32]:
    """Return the hashes of the first `limit` subtokens of any text."""
    out = np.empty(min(limit, len(text) + 1), np.uint32)
    return out[: subtoken_hashes(as_array(text), 0, len(text), out)]
