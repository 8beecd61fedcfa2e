"""Cut any text into words and symbols without a grammar, leaving out its comments."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.text.regions import COMMENT, IS_WORD, STRING, Bytes, regions_of
from gitvec.syntax.tokens import as_array, mix

_Cut = tuple[NDArray[np.int32], NDArray[np.uint64]]
"""`Lexed.tokens` and `Lexed.hashes`."""

# The kinds of token.
SYMBOL, WORD, NUMBER = range(3)
# Columns of `Lexed.tokens`. Lines count from 0.
START, STOP, LINE, KIND, REGION = range(5)

_IS_PAIR = np.zeros((256, 256), np.bool_)
for _first, _second in b"== != <= >= += -= *= /= |= &= := && || -> => :: << >> ++ -- ..".split():
    _IS_PAIR[_first, _second] = True
_NEWLINE, _SPACE, _QUOTE, _DOUBLE_QUOTE, _EQUALS, _ZERO, _NINE = b"\n '\"=09"
_ONE, _HASH_FACTOR = np.uint64(1), np.uint64(1_000_003)
_CHUNK = 128


@dataclass(slots=True)
class Marked:
    """A text whose strings and comments have been found."""

    text: bytes
    regions: Bytes
    """The region of each byte."""
    span: slice
    """The bytes that were cut into tokens."""

    def comments(self) -> bytes:
        """Return the comments, with a line feed between any two that code keeps apart."""
        return _comment_text(as_array(self.text), self.regions, self.span.start, self.span.stop).tobytes()


@dataclass(slots=True)
class Lexed(Marked):
    tokens: NDArray[np.int32]
    hashes: NDArray[np.uint64]
    """Each token's text, hashed."""

    def without_tokens(self) -> Marked:
        """The tokens take several times the memory of the text."""
        return Marked(self.text, self.regions, self.span)


def lex(text: bytes, kind: str, *, exact: bool = False) -> Lexed:
    """`kind` is a `regions.file_type`. With `exact`, comments, white space and the kind of quotes count too."""
    regions = regions_of(text, "" if exact else kind)
    return Lexed(text, regions, slice(0, len(text)), *_tokens(as_array(text), regions, 0, len(text), exact))


def lex_change(before: bytes, after: bytes, kind: str, margin: int, *, exact: bool = False) -> tuple[Lexed, Lexed]:
    """Lex two versions from at least `margin` tokens before their first difference to as many after their last."""
    kind = "" if exact else kind
    old, new = regions_of(before, kind), regions_of(after, kind)
    head, tail, old_tokens, new_tokens = _changed_tokens(as_array(before), old, as_array(after), new, margin, exact)
    return (
        Lexed(before, old, slice(head, len(before) - tail), *old_tokens),
        Lexed(after, new, slice(head, len(after) - tail), *new_tokens),
    )


@kernel()
def _changed_tokens(
    old: Bytes, old_regions: Bytes, new: Bytes, new_regions: Bytes, margin: int, exact: bool
) -> tuple[int, int, _Cut, _Cut]:
    """Return how many bytes are left out at each end, and the tokens of each version between them."""
    head, tail = _shared_ends(old, old_regions, new, new_regions, margin)
    old_tokens = _tokens(old, old_regions, head, len(old) - tail, exact)
    return head, tail, old_tokens, _tokens(new, new_regions, head, len(new) - tail, exact)


@kernel()
def _tokens(text: Bytes, regions: Bytes, start: int, stop: int, exact: bool) -> _Cut:
    tokens, hashes = np.empty((stop - start, 5), np.int32), np.empty(stop - start, np.uint64)
    count = _cut_tokens(text[:stop], regions, start, exact, tokens, hashes)
    return tokens[:count].copy(), hashes[:count].copy()


@kernel()
def _comment_text(text: Bytes, regions: Bytes, start: int, stop: int) -> Bytes:
    out, size = np.empty(stop - start, np.uint8), 0
    for position in range(start, stop):
        if regions[np.uint64(position)] == COMMENT:
            if size and regions[position - 1] != COMMENT:
                out[size] = _NEWLINE
                size += 1
            out[np.uint64(size)] = text[np.uint64(position)]
            size += 1
    return out[:size]


@helper(borrows=True)
def _shared_ends(old: Bytes, old_regions: Bytes, new: Bytes, new_regions: Bytes, margin: int) -> tuple[int, int]:
    """Count the bytes of the whole lines that two versions share at each end, less `margin` tokens."""
    shorter, head, tail = min(len(old), len(new)), 0, 0
    while head + _CHUNK <= shorter and _chunks_match(old, old_regions, head, new, new_regions, head):
        head += _CHUNK
    while head < shorter and old[head] == new[head] and old_regions[head] == new_regions[head]:
        head += 1
    while tail + _CHUNK <= shorter - head and _chunks_match(
        old, old_regions, len(old) - tail - _CHUNK, new, new_regions, len(new) - tail - _CHUNK
    ):
        tail += _CHUNK
    while tail < shorter - head and old[-1 - tail] == new[-1 - tail] and old_regions[~tail] == new_regions[~tail]:
        tail += 1
    # Words and symbols that follow a space are fewer than tokens, so counting them leaves enough.
    passed = 0
    while head and (passed < margin or new[head - 1] != _NEWLINE):
        head -= 1
        passed += new[head] > _SPACE and new[head - 1] <= _SPACE and new_regions[head] != COMMENT
    # The loop looks at the byte before the tail, so there must be one.
    passed, tail = 0, min(tail, max(len(new) - 1, 0))
    while tail and (passed < margin or new[-1 - tail] != _NEWLINE):
        passed += new[-tail] > _SPACE and new[-1 - tail] <= _SPACE and new_regions[-tail] != COMMENT
        tail -= 1
    return head, tail


@helper(borrows=True)
def _chunks_match(old: Bytes, old_regions: Bytes, start: int, new: Bytes, new_regions: Bytes, new_start: int) -> bool:
    """A loop of fixed length without an exit compares many bytes at a step."""
    differences = np.uint8(0)
    for offset in range(_CHUNK):
        first, second = np.uint64(start + offset), np.uint64(new_start + offset)
        differences |= np.uint8((old[first] ^ new[second]) | (old_regions[first] ^ new_regions[second]))
    return not differences


@helper(borrows=True)
def _cut_tokens(
    text: Bytes, regions: Bytes, start: int, exact: bool, tokens: NDArray[np.int32], hashes: NDArray[np.uint64]
) -> int:
    """Write a row for each token outside comments from `start` on, and return how many there are."""
    size, position, line, count = np.uint64(len(text)), np.uint64(start), 0, np.uint64(0)
    for earlier in range(position):
        line += text[earlier] == _NEWLINE
    while position < size:
        first, byte, kind = position, text[position], SYMBOL
        position += _ONE
        if regions[first] == COMMENT or (byte <= _SPACE and not exact):
            line += byte == _NEWLINE
            continue
        # Formatters exchange the two kinds of quotes.
        value = np.uint64(_DOUBLE_QUOTE if byte == _QUOTE and regions[first] == STRING else byte)
        if IS_WORD[byte]:
            kind = NUMBER if _ZERO <= byte <= _NINE else WORD
            while position < size and IS_WORD[text[position]]:
                value, position = value * _HASH_FACTOR + text[position], position + _ONE
        elif position < size and _IS_PAIR[byte, text[position]]:
            value, position = value * _HASH_FACTOR + text[position], position + _ONE
            if position < size and text[position - _ONE] == text[position] == _EQUALS:
                value, position = value * _HASH_FACTOR + text[position], position + _ONE
        hashes[count] = mix(value, np.uint64(0))
        tokens[count, START], tokens[count, STOP], tokens[count, LINE] = first, position, line
        tokens[count, KIND], tokens[count, REGION] = kind, regions[first]
        count += _ONE
        line += byte == _NEWLINE
    return int(np.int64(count))
