"""Cut a file down to what a parser needs of it: the statements around one line, or the code of its functions."""

import re

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import kernel
from gitvec.syntax.text.lexer import CODE, COMMENT, Bytes, regions_of, stands_at
from gitvec.syntax.tokens import as_array

_NEWLINE, _SPACE, _SEMICOLON, _AT, _BACKSLASH, _OPEN, _CLOSE = b"\n ;@\\{}"
_NESTING = np.zeros(256, np.int64)
_NESTING[list(b"([{")], _NESTING[list(b")]}")] = 1, -1
_MAY_BEGIN = np.zeros(256, np.bool_)
_MAY_BEGIN[list(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_@$")] = True
_CONTINUATIONS = tuple(as_array(word) for word in b"else elif except catch finally while".split())
_IMPORTS = re.compile(rb"(?:\s*+(?:package|import)\s[\w\s.*]*+;)*+")
_DEEPEST = 100
# Columns of the stack of open blocks: where in the excerpt a block starts and where its first statement ends, how many
# other brackets are open in it, and its indentation.
_START, _FIRST_END, _BRACKETS, _INDENT = range(4)


def excerpt_around(text: bytes, kind: str, row: int, *, indented: bool) -> tuple[bytes, int] | None:
    """Return the excerpt and the line's row in it, counting from 0, or None if its blocks are in doubt.

    Blocks stand in braces, or else are `indented`. Each block around the line keeps the statements next to it. It also
    keeps its first statement, which may be a label or a declaration without which the others would not parse.
    """
    if indented and b"\n\t" in text and b"\n " in text:  # How deep a line lies then depends on the width of a tab.
        return None
    source, blocks, out = as_array(text), np.zeros((_DEEPEST, 4), np.int64), np.empty(len(text), np.uint8)
    size, line_start = _prune(source, regions_of(text, kind), *_line_bounds(source, row), indented, blocks, out)
    if line_start < 0:
        return None
    excerpt = out[:size].tobytes()
    return excerpt, excerpt.count(b"\n", 0, line_start)


def bare_code(text: bytes, kind: str) -> bytes:
    """Return a file without its comments and its opening imports. Every line keeps its number."""
    code = _uncommented(as_array(text), regions_of(text, kind)).tobytes()
    start = _IMPORTS.match(code).end()  # type: ignore[union-attr]
    return b"\n" * code.count(b"\n", 0, start) + code[start:]


@kernel()
def _uncommented(text: Bytes, regions: Bytes) -> Bytes:
    """Each comment leaves a space and its line feeds."""
    out, size, was_code = np.empty(len(text), np.uint8), np.uint64(0), True
    for position in range(len(text)):
        byte, is_code = text[position], regions[position] != COMMENT
        out[size] = byte if is_code or byte == _NEWLINE else _SPACE
        size += np.uint64(is_code | was_code | (byte == _NEWLINE))
        was_code = is_code
    return out[:size]


@kernel()
def _line_bounds(text: Bytes, row: int) -> tuple[int, int]:
    start = 0
    for position, byte in enumerate(text):
        if byte == _NEWLINE:
            if not row:
                return start, position + 1
            start, row = position + 1, row - 1
    return len(text), len(text)


@kernel(borrows=True)
def _prune(
    text: Bytes, regions: Bytes, start: int, stop: int, indented: bool, blocks: NDArray[np.int64], out: Bytes
) -> tuple[int, int]:
    """Write the excerpt around the bytes from `start` to `stop`. Return its size and where they begin in it, or -1.

    All is copied, and a statement or block is taken back at its end unless it touches those bytes.
    """
    size = depth = position = line_begin = floor = 0  # Nothing before `floor` may be taken back.
    # `previous` is the last byte of code, and `opener` the first of the current statement.
    found, previous, opener, opens_line = -1, _SPACE, _SPACE, True
    while position < len(text):
        byte, region, end = text[position], regions[position], position + 1
        while region != CODE and end < len(text) and regions[end] == region:
            end += 1
        is_wanted = position < stop and end > start
        if region != COMMENT and byte > _SPACE:
            indent = size - line_begin
            begins = previous != _BACKSLASH if indented else previous in (_SEMICOLON, _CLOSE) and _MAY_BEGIN[byte]
            if opens_line and begins and not blocks[depth, _BRACKETS]:
                while indented and indent < blocks[depth, _INDENT]:
                    depth -= 1
                if indented and indent > blocks[depth, _INDENT]:
                    if (depth := depth + 1) == _DEEPEST:
                        return size, -1
                    blocks[depth, _FIRST_END], blocks[depth, _BRACKETS], blocks[depth, _INDENT] = 0, 0, indent
                # A statement ends here, unless it is a decorator or this line goes on with it.
                elif size and not (indented and opener == _AT) and not _continues(text, position):
                    if blocks[depth, _FIRST_END] > floor:
                        size = blocks[depth, _FIRST_END]
                    else:
                        blocks[depth, _FIRST_END] = size
                opener = byte
            if region == CODE and byte == _OPEN and not indented:
                if (depth := depth + 1) == _DEEPEST:
                    return size, -1
                blocks[depth, _START], blocks[depth, _FIRST_END], blocks[depth, _BRACKETS] = size + 1, 0, 0
            elif region == CODE and byte == _CLOSE and not indented:
                if not depth or blocks[depth, _BRACKETS]:
                    return size, -1
                size = blocks[depth, _START] if blocks[depth, _START] > floor and not is_wanted else size
                depth -= 1
            elif region == CODE:
                blocks[depth, _BRACKETS] += _NESTING[byte]
            previous, opens_line = text[end - 1], False
        if region == COMMENT and not is_wanted:
            out[size] = _NEWLINE if text[end - 1] == _NEWLINE else _SPACE
            size += 1
        else:
            if position <= start < end:
                found = size + start - position
            for inside in range(position, end):
                out[size] = text[inside]
                size += 1
        if text[end - 1] == _NEWLINE:
            opens_line, line_begin = True, size
        floor, position = size if is_wanted else floor, end
    return size, -1 if blocks[depth, _BRACKETS] or (depth and not indented) else found


@kernel(borrows=True)
def _continues(text: Bytes, position: int) -> bool:
    """Whether a line goes on with the statement before it, as `else` does."""
    found = False
    for word in _CONTINUATIONS:
        found |= stands_at(text, position, word)
    return found
