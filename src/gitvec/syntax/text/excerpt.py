"""Cut a file down to what a parser needs of it: the statements around one line, or the code of its functions."""

import re

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.text.regions import CODE, COMMENT, NESTING, Bytes, regions_of, stands_at
from gitvec.syntax.tokens import as_array

_NEWLINE, _TAB, _SPACE, _SEMICOLON, _AT, _BACKSLASH, _OPEN, _CLOSE = b"\n\t ;@\\{}"
_IS_BRACE = np.isin(np.arange(256), [_OPEN, _CLOSE])
_MAY_BEGIN = np.zeros(256, np.bool_)
_MAY_BEGIN[list(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_@$")] = True
_CONTINUATIONS = tuple(as_array(word) for word in b"else elif except catch finally while".split())
_IMPORTS = re.compile(rb"(?:\s*+(?:package|import)\s[\w\s.*]*+;)*+")
_DEEPEST = 100
_CHUNK = np.uint64(64)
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
    """Return a file without its comments, its indentation and its opening imports. Every line keeps its number."""
    code = _uncommented(as_array(text), regions_of(text, kind)).tobytes()
    start = _IMPORTS.match(code).end()  # type: ignore[union-attr]
    return b"\n" * code.count(b"\n", 0, start) + code[start:]


@kernel()
def _uncommented(text: Bytes, regions: Bytes) -> Bytes:
    """Outside strings, each run of comments and spaces leaves its line feeds and at most one space."""
    out, size, was_gap = np.empty(len(text), np.uint8), np.uint64(0), False
    for position in range(len(text)):
        byte, region = text[position], regions[position]
        is_gap = (region == COMMENT) | ((region == CODE) & ((byte == _SPACE) | (byte == _TAB) | (byte == _NEWLINE)))
        out[size] = _SPACE if is_gap & (byte != _NEWLINE) else byte
        size += np.uint64((byte == _NEWLINE) | (not (is_gap & was_gap)))
        was_gap = is_gap
    return out[:size]


@kernel()
def _line_bounds(text: Bytes, row: int) -> tuple[int, int]:
    start = np.uint64(0)
    while start + _CHUNK <= len(text):
        lines = 0
        for offset in range(_CHUNK):  # A loop of fixed length without an exit reads many bytes at a step.
            lines += text[start + offset] == _NEWLINE
        if lines >= row:
            break
        start, row = start + _CHUNK, row - lines
    line_start = 0
    for position in range(np.int64(start), len(text)):
        if text[position] == _NEWLINE:
            if not row:
                return line_start, position + 1
            line_start, row = position + 1, row - 1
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
        if region != CODE:
            end = _region_end(regions, position)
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
                blocks[depth, _BRACKETS] += NESTING[byte]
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
        if byte == _OPEN and region == CODE and not indented and not is_wanted:
            # Most of a file lies in blocks that would only be taken back.
            position = _block_end(text[: start if position <= start else len(text)], regions, position)
    return size, -1 if blocks[depth, _BRACKETS] or (depth and not indented) else found


@helper(borrows=True)
def _region_end(regions: Bytes, start: int) -> int:
    for position in range(np.uint64(start), np.uint64(len(regions))):
        if regions[position] != regions[start]:
            return int(np.int64(position))
    return len(regions)


@helper(borrows=True)
def _block_end(text: Bytes, regions: Bytes, start: int) -> int:
    """Return the position of the brace that closes the block in which `start` lies, or `start` if there is none."""
    depth = 1
    for position in range(np.uint64(start), np.uint64(len(text))):
        byte = text[position]
        if _IS_BRACE[byte] and regions[position] == CODE:
            depth += 1 if byte == _OPEN else -1
            if not depth:
                return int(np.int64(position))
    return start


@helper(borrows=True)
def _continues(text: Bytes, position: int) -> bool:
    """Whether a line goes on with the statement before it, as `else` does."""
    found = False
    for word in _CONTINUATIONS:
        found |= stands_at(text, position, word)
    return found
