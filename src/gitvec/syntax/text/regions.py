"""Find the strings and comments of any text without a grammar.

A table says how each kind of file writes them. Where it knows nothing of a file, nothing counts as a comment, so no
change can be hidden in one.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.tokens import as_array

Bytes = NDArray[np.uint8]

# The region that a byte lies in.
CODE, STRING, COMMENT = range(3)

NESTING = np.zeros(256, np.int64)
"""How much each byte deepens the brackets."""
NESTING[list(b"([{")], NESTING[list(b")]}")] = 1, -1

# The traits of which a style is made.
_SLASHES = 1  # // and /* */
_HASHES = 2  # a # at the start of a line or after a space
_DASHES = 4  # -- up to the end of the line
_MARKUP = 8  # <!-- -->
_QUOTES = 16  # strings in double or single quotes, which end with their line at the latest
_CHARACTERS = 32  # a single quote starts a character, a lifetime or nothing
_TRIPLES = 64  # strings in three quotes
_DOCSTRINGS = 128  # such a string is a comment when it stands as a statement
_BACKTICKS = 256
_LONG_STRINGS = 512  # any string may span lines
_REGEXES = 1024  # /.../ where a value is expected
_HEREDOCS = 2048
_EMBEDDED = 4096  # code stands between <? and ?>
_TIGHT_HASHES = 8192  # any # starts a comment
_BLOCKS = 16384  # /* */ alone

_C_LIKE = _SLASHES | _QUOTES | _CHARACTERS
_SCRIPT = _HASHES | _QUOTES
_STYLES = {
    suffix: style
    for style, suffixes in (
        (_C_LIKE, "c cc cpp cxx c++ h hh hpp hxx h++ inl ipp tcc m mm proto sol zig xs"),
        (_C_LIKE | _TRIPLES, "java kt kts cs scala swift"),
        (_C_LIKE | _BACKTICKS, "go"),
        (_C_LIKE | _LONG_STRINGS, "rs"),
        (_SLASHES | _QUOTES | _TRIPLES, "groovy gradle dart"),
        (_SLASHES | _QUOTES | _BACKTICKS | _REGEXES, "js jsx mjs cjs ts tsx mts cts json5 jsonc"),
        (_SCRIPT | _TIGHT_HASHES | _TRIPLES | _DOCSTRINGS, "py pyi pyw pyx pxd"),
        (_SCRIPT | _REGEXES | _HEREDOCS | _TIGHT_HASHES, "rb rake ru gemspec gemfile"),
        (_SCRIPT | _REGEXES | _HEREDOCS, "pl pm"),
        (_SCRIPT | _SLASHES | _LONG_STRINGS | _HEREDOCS | _EMBEDDED | _TIGHT_HASHES, "php phtml php3 php4 php5 ctp"),
        (_SCRIPT | _HEREDOCS, "sh bash zsh dockerfile"),
        (_SCRIPT, "yml yaml toml conf cmake ex exs r ps1 tf makefile mk"),
        (_DASHES | _QUOTES | _BLOCKS, "sql"),
        (_DASHES | _QUOTES, "lua"),
        (_QUOTES | _BLOCKS, "css scss less"),
        (_QUOTES, "json"),
        (_MARKUP, "xml xsd xsl html htm xhtml vue svelte csproj props targets config"),
    )
    for suffix in suffixes.split()
}

IS_WORD = np.zeros(256, np.bool_)
IS_WORD[list(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] = IS_WORD[128:] = True
_BEFORE_VALUE = np.zeros(256, np.bool_)
_BEFORE_VALUE[list(b"(,=:[!&|?{;~")] = True
# The bytes at which each trait may open a string or a comment, or leave the code.
_OPENERS = {
    _SLASHES | _BLOCKS | _REGEXES: b"/", _HASHES: b"#", _DASHES: b"-", _MARKUP | _HEREDOCS: b"<", _EMBEDDED: b"?",
    _QUOTES: b"'\"", _BACKTICKS: b"`",
}  # fmt: skip
# A template engine or a browser may still act on what a markup comment holds.
_IS_ACTIVE = np.zeros(256, np.bool_)
_IS_ACTIVE[list(b"{%?[")] = True
_NEWLINE, _SPACE, _SLASH, _STAR, _HASH, _DASH, _BACKSLASH, _QUOTE, _DOUBLE_QUOTE, _BACKTICK = b"\n /*#-\\'\"`"
_LESS, _GREATER, _QUESTION, _EQUALS, _TILDE, _COLON, _OPEN, _CLOSE, _A, _Z = b"<>?=~:[]AZ"
_BLOCK_END, _LINE_END, _CODE_START, _CODE_END = map(as_array, (b"*/", b"\n", b"<?", b"?>"))
_MARKUP_START, _MARKUP_END = as_array(b"<!--"), as_array(b"-->")
_LONGEST_OPENER = 16
"""The most marks before a here-document's name. Without a limit, a long run of them would take quadratic time."""
_SLOTS, _SLOTS_FOR_LARGE, _LARGE_BYTES = 127, 11, 2**17
_recent: list[tuple[int, bytes, Bytes]] = [(0, b"", np.zeros(0, np.uint8))] * _SLOTS
"""The style, text and regions of files that were lexed lately. Large files share a few slots, to save memory."""


def file_type(path: str) -> str:
    """Return a file's ending in lower case, or its name if it has no ending."""
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def regions_of(text: bytes, kind: str) -> Bytes:
    """Return the region of each byte. `kind` is a `file_type`.

    One commit's old version of a file is often the new version of the commit that is read next, so some are remembered.
    """
    style = _STYLES.get(kind, 0)
    # Hashing a text would take half as long as marking it, so its length finds its place.
    place = len(text) % (_SLOTS if len(text) < _LARGE_BYTES else _SLOTS_FOR_LARGE)
    known_style, known, regions = _recent[place]
    if style != known_style or text != known:
        regions = np.zeros(len(text), np.uint8)
        _mark_regions(as_array(text), style, _may_open(style), regions)
        _recent[place] = style, text, regions
    return regions


@cache
def _may_open(style: int) -> NDArray[np.bool_]:
    return np.isin(np.arange(256), [byte for traits, some in _OPENERS.items() if style & traits for byte in some])


@kernel(borrows=True)
def _mark_regions(text: Bytes, style: int, may_open: NDArray[np.bool_], regions: Bytes) -> None:
    """Mark the bytes of strings and comments."""
    # Numba would compile each helper once more for a plain literal.
    size, position, previous = len(text), int(np.int64(0)), int(np.int64(_COLON))
    if style & _EMBEDDED:
        position = _after(text, position, _CODE_START)
    while position < size:
        last = opener = _next_opener(text, position, may_open)
        if opener == size:
            break
        while last > position and text[last - 1] <= _SPACE:
            last -= 1
        previous, position, byte = text[last - 1] if last > position else previous, opener, text[opener]
        region, stop = COMMENT, _comment_end(text, position, style)
        if stop == position:
            region, stop = STRING, _string_end(text, position, style, previous)
            is_triple = stop - position >= 6 and text[position + 1] == text[position + 2] == byte
            if is_triple and style & _DOCSTRINGS and _starts_statement(text, position, previous):
                region = COMMENT
        for inside in range(np.uint64(position), np.uint64(stop)):
            regions[inside] = region
        if style & _EMBEDDED and byte == _QUESTION and position + 1 < size and text[position + 1] == _GREATER:
            stop = _after(text, position, _CODE_START)
        previous = previous if region == COMMENT else text[max(stop - 1, position)]
        position = max(stop, position + 1)


@helper(borrows=True)
def _next_opener(text: Bytes, start: int, may_open: NDArray[np.bool_]) -> int:
    """Return the position of the next byte that may open a string or a comment, or the end of the text."""
    # Unsigned positions, here and in the other loops over every byte, spare Numba its check for negative ones.
    for position in range(np.uint64(start), np.uint64(len(text))):
        if may_open[text[position]]:
            return int(np.int64(position))
    return len(text)


@helper(borrows=True)
def _comment_end(text: Bytes, start: int, style: int) -> int:
    """Return where the comment that begins at `start` ends, or `start` if none begins there."""
    byte, following = text[start], text[start + 1] if start + 1 < len(text) else 0
    if byte == _SLASH and following == _STAR and style & (_SLASHES | _BLOCKS):
        return _after(text, start + 2, _BLOCK_END)
    if byte == _LESS and style & _MARKUP and stands_at(text, start, _MARKUP_START):
        for position in range(start + 2, len(text)):
            if _IS_ACTIVE[text[position]] or stands_at(text, position, _MARKUP_START):
                break
            if stands_at(text, position, _MARKUP_END):
                return position + len(_MARKUP_END)
        return start
    is_hash = byte == _HASH and style & _HASHES and not (style & _EMBEDDED and following == _OPEN)
    if (
        (byte == following == _SLASH and style & _SLASHES)
        or (byte == following == _DASH and style & _DASHES)
        or (is_hash and (style & _TIGHT_HASHES or start == 0 or text[start - 1] <= _SPACE))
    ):
        for position in range(start, len(text)):
            if text[position] == _NEWLINE:
                return position + 1
            if style & _EMBEDDED and text[position] == _QUESTION and stands_at(text, position, _CODE_END):
                return position
        return len(text)
    return start


@helper(borrows=True)
def _string_end(text: Bytes, start: int, style: int, previous: int) -> int:
    """Return where the string that begins at `start` ends, or `start` if none begins there."""
    quote, size = text[start], len(text)
    if quote == _LESS and style & _HEREDOCS:
        return _heredoc_end(text, start)
    is_regex = quote == _SLASH and style & _REGEXES and _BEFORE_VALUE[previous]
    is_backtick = quote == _BACKTICK and style & _BACKTICKS
    if not (is_regex or is_backtick or (style & _QUOTES and quote in (_QUOTE, _DOUBLE_QUOTE))):
        return start
    if style & _TRIPLES and start + 2 < size and text[start + 1] == text[start + 2] == quote:
        position = start + 3
        while position < size and not stands_at(text, position, text[start : start + 3]):
            position += 2 if text[position] == _BACKSLASH else 1
        return min(position + 3, size)
    is_character = quote == _QUOTE and style & _CHARACTERS
    if is_character and start + 2 < size and text[start + 1] != _BACKSLASH and text[start + 2] != _QUOTE:
        return start
    spans_lines = is_backtick or (style & _LONG_STRINGS and not is_character)
    has_escapes = not (is_backtick and style & _CHARACTERS)
    position, in_class = start + 1, False
    while position < size and (spans_lines or text[position] != _NEWLINE):
        byte = text[position]
        if byte != quote and byte != _BACKSLASH and not is_regex:
            position += 1
            continue
        if byte == quote and not in_class:
            return position + 1
        in_class = bool(is_regex) and (byte == _OPEN or (in_class and byte != _CLOSE))
        position += 2 if byte == _BACKSLASH and has_escapes else 1
    return min(position, size)


@helper(borrows=True)
def _heredoc_end(text: Bytes, start: int) -> int:
    """Return the end of a here-document whose name is in capitals, or `start` if there is none."""
    size, first = len(text), start + 2
    if first >= size or text[start + 1] != _LESS:
        return start
    while first < min(size, start + _LONGEST_OPENER) and text[first] in (_LESS, _TILDE, _DASH, _QUOTE, _DOUBLE_QUOTE):
        first += 1
    last = first
    while last < size and IS_WORD[text[last]]:
        last += 1
    if last == first or not _A <= text[first] <= _Z:
        return start
    position = _after(text, last, _LINE_END)
    while position < size:
        while position < size and text[position] <= _SPACE:
            position += 1
        if stands_at(text, position, text[first:last]):
            return position + last - first
        position = _after(text, position, _LINE_END)
    return size


@helper(borrows=True)
def _starts_statement(text: Bytes, position: int, previous: int) -> bool:
    """Whether only a string's prefix stands before `position` on its line, and no expression is left open."""
    prefix = position > 0 and IS_WORD[text[position - 1]]
    position -= 2 if prefix else 1
    while position >= 0 and text[position] != _NEWLINE:
        if text[position] > _SPACE:
            return False
        position -= 1
    return bool(prefix or previous == _COLON or not (_BEFORE_VALUE[previous] or previous == _BACKSLASH))


@helper(borrows=True)
def stands_at(text: Bytes, position: int, mark: Bytes) -> bool:
    matched = 0
    while matched < len(mark) and position + matched < len(text) and text[position + matched] == mark[matched]:
        matched += 1
    return matched == len(mark)


@helper(borrows=True)
def _after(text: Bytes, start: int, mark: Bytes) -> int:
    """Return the position after the next `mark`, or the end of the text."""
    last, length = mark[-1], len(mark)  # A comment has many stars, and few slashes.
    for position in range(np.uint64(start + length - 1), np.uint64(len(text))):
        if text[position] == last and stands_at(text, int(np.int64(position)) + 1 - length, mark):
            return int(np.int64(position)) + 1
    return len(text)
