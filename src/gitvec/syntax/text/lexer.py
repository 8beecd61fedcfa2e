"""Cut any text into words and symbols without a grammar, leaving out its comments.

A table says how each kind of file writes comments and strings. Where it knows nothing of a file,
nothing counts as a comment, so no change can be hidden in one.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.tokens import as_array, mix

Bytes = NDArray[np.uint8]
_Cut = tuple[NDArray[np.int32], NDArray[np.uint64]]
"""`Lexed.tokens` and `Lexed.hashes`."""

# The region that a byte lies in.
CODE, STRING, COMMENT = range(3)
# The kinds of token.
SYMBOL, WORD, NUMBER = range(3)
# Columns of `Lexed.tokens`. Lines count from 0.
START, STOP, LINE, KIND, REGION = range(5)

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

_IS_WORD = np.zeros(256, np.bool_)
_IS_WORD[list(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] = _IS_WORD[128:] = True
_IS_PAIR = np.zeros((256, 256), np.bool_)
for _first, _second in b"== != <= >= += -= *= /= |= &= := && || -> => :: << >> ++ -- ..".split():
    _IS_PAIR[_first, _second] = True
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
_LESS, _GREATER, _QUESTION, _EQUALS, _TILDE, _COLON, _OPEN, _CLOSE, _ZERO, _NINE, _A, _Z = b"<>?=~:[]09AZ"
_BLOCK_END, _LINE_END, _CODE_START, _CODE_END = map(as_array, (b"*/", b"\n", b"<?", b"?>"))
_MARKUP_START, _MARKUP_END = as_array(b"<!--"), as_array(b"-->")
_ONE, _HASH_FACTOR = np.uint64(1), np.uint64(1_000_003)
_CHUNK = 128
_LONGEST_OPENER = 16
"""The most marks before a here-document's name. Without a limit, a long run of them would take quadratic time."""
_SLOTS, _SLOTS_FOR_LARGE, _LARGE_BYTES = 127, 11, 2**17
_recent: list[tuple[int, bytes, Bytes]] = [(0, b"", np.zeros(0, np.uint8))] * _SLOTS
"""The style, text and regions of files that were lexed lately. Large files share a few slots, to save memory."""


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


def file_type(path: str) -> str:
    """Return a file's ending in lower case, or its name if it has no ending."""
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def lex(text: bytes, kind: str, *, exact: bool = False) -> Lexed:
    """`kind` is a `file_type`. With `exact`, comments, white space and the kind of quotes count too."""
    regions = _regions(text, 0 if exact else _STYLES.get(kind, 0))
    return Lexed(text, regions, slice(0, len(text)), *_tokens(as_array(text), regions, 0, len(text), exact))


def lex_change(before: bytes, after: bytes, kind: str, margin: int, *, exact: bool = False) -> tuple[Lexed, Lexed]:
    """Lex two versions from at least `margin` tokens before their first difference to as many after their last."""
    style = 0 if exact else _STYLES.get(kind, 0)
    old, new = _regions(before, style), _regions(after, style)
    head, tail, old_tokens, new_tokens = _changed_tokens(as_array(before), old, as_array(after), new, margin, exact)
    return (
        Lexed(before, old, slice(head, len(before) - tail), *old_tokens),
        Lexed(after, new, slice(head, len(after) - tail), *new_tokens),
    )


def regions_of(text: bytes, kind: str) -> Bytes:
    """Return the region of each byte."""
    return _regions(text, _STYLES.get(kind, 0))


def _regions(text: bytes, style: int) -> Bytes:
    """One commit's old version of a file is often the new version of the commit that is read next."""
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
    while last < size and _IS_WORD[text[last]]:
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
    prefix = position > 0 and _IS_WORD[text[position - 1]]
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
        if _IS_WORD[byte]:
            kind = NUMBER if _ZERO <= byte <= _NINE else WORD
            while position < size and _IS_WORD[text[position]]:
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
