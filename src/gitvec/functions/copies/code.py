"""A file's code as hashed tokens, without anything that a formatter may change."""

import codecs
import re
import zlib
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import kernel
from gitvec.syntax import files
from gitvec.syntax.text.lexer import KIND, LINE, REGION, WORD, Lexed, lex
from gitvec.syntax.text.plain import text_kind
from gitvec.syntax.text.regions import CODE

Hashes = NDArray[np.uint32]

GRAM = 3
"""Code is aligned by its runs of this many tokens."""

_NAME = np.uint32(1)
_FACTOR, _SCRAMBLE = np.uint32(0x9E3779B1), np.uint32(0x85EBCA77)
# No copy can rename these words, so they belong to the code's shape.
_KEYWORDS = b"""and as assert async await bool boolean break byte case catch char class const continue def default defer
    del delete do double elif else elsif end enum except extends false False final finally float fn for foreach from fun
    func function go goto if impl import in instanceof int interface is lambda let long match mut new nil None not null
    NULL or pass private protected pub public raise range rescue return self short sizeof static struct super switch
    this throw throws true True try typeof unless unsigned val var void when while with yield"""
_KEYWORD_SLOTS = 4001
# Code moves between these languages with little or no change.
_FAMILIES = {"C++": "C", "TypeScript": "JavaScript"}
_NEVER = re.compile(rb"#[ \t]*if[ \t]+0[ \t]*(?:\n|/[*/])")
_CONDITION = re.compile(rb"^[ \t]*#[ \t]*(if|el|endif).*", re.MULTILINE)


@dataclass(frozen=True)
class Code:
    tokens: Hashes
    """The lowest bit marks a name."""
    lines: NDArray[np.int32]
    """Each token's line, counted from 1."""

    @cached_property
    def grams(self) -> Hashes:
        return padded_grams(self.tokens)

    @cached_property
    def distinct_grams(self) -> Hashes:
        return distinct(self.grams)

    def packed(self) -> bytes:
        """Store each different token once, and then the bytes of each number apart, which compresses best."""
        vocabulary = distinct(self.tokens)
        numbers = np.concatenate([np.searchsorted(vocabulary, self.tokens), np.diff(self.lines, prepend=0)])
        planes = numbers.astype("<u4").view(np.uint8).reshape(-1, 4).T
        header = len(vocabulary).to_bytes(4, "little") + vocabulary.astype("<u4").tobytes()
        return header + zlib.compress(planes.tobytes(), 1)

    @classmethod
    def unpacked(cls, packed: bytes) -> "Code":
        vocabulary = np.frombuffer(packed, "<u4", int.from_bytes(packed[:4], "little"), offset=4)
        planes = np.frombuffer(zlib.decompress(packed[4 + vocabulary.nbytes :]), np.uint8).reshape(4, -1)
        places, steps = planes.T.copy().view("<u4").reshape(2, -1)
        return cls(vocabulary[places], np.cumsum(steps, dtype=np.int32))

    def between(self, first_line: int, last_line: int) -> slice:
        """Return the tokens of these lines."""
        return slice(*np.searchsorted(self.lines, [first_line, last_line + 1]).tolist())


def family(path: str) -> str:
    """Name the kind of files that a copy of this one is sought in: its language, or else its ending."""
    if language := files.language_of(path):
        return _FAMILIES.get(language.name, language.name)
    name = path.rpartition("/")[2]
    return name[name.rfind(".") :].lower() if "." in name else ""


def plain_text(content: bytes) -> bytes:
    """Return a file's text however it was saved. Minified and generated code counts like any other."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    return files.source_text(content if b"\n" in content else content.replace(b"\r", b"\n"), marked=False)


def read_code(path: str, text: bytes) -> Code:
    return code_of(lex_code(path, text))


def lex_code(path: str, text: bytes) -> Lexed:
    kind = family(path)
    if kind == "Ruby":  # On the later lines of a string, the lexer would take an interpolation for a comment.
        text = text.replace(b"#{", b"${")
    elif kind == "C":
        text = _without_disabled(text)
    return lex(text, text_kind(path, text))


def code_of(lexed: Lexed) -> Code:
    return Code(*_without_layout(lexed.tokens, _shortened(lexed.hashes), _hashed(b", \\ ; ) ] }"), _keywords()))


def is_name(tokens: Hashes) -> NDArray[np.bool_]:
    return (tokens & _NAME).astype(np.bool_)


def shapes(tokens: Hashes) -> Hashes:
    """Make all names the same token."""
    return np.where(is_name(tokens), _NAME, tokens)


@kernel()
def grams(tokens: Hashes, size: int) -> Hashes:
    """Hash each run of `size` tokens."""
    hashed = np.zeros(max(len(tokens) - size + 1, 0), np.uint32)
    for offset in range(size):
        shifted = tokens[offset:]
        for start in range(len(hashed)):
            hashed[start] = hashed[start] * _FACTOR + shifted[start]
    for start in range(len(hashed)):
        hashed[start] = (hashed[start] ^ (hashed[start] >> np.uint32(15))) * _SCRAMBLE
    return hashed


def padded_grams(tokens: Hashes) -> Hashes:
    """Gram i ends with token i, and the first and last tokens are in as many grams as the others."""
    padding = np.zeros(GRAM - 1, np.uint32)
    return grams(np.concatenate([padding, tokens, padding]), GRAM)


def distinct(hashes: Hashes) -> Hashes:
    """Sort and drop repeats. `np.unique` takes fifty times as long over hashes."""
    return without_runs(np.sort(hashes))


def without_runs(hashes: Hashes) -> Hashes:
    """Drop each value that equals the one before it."""
    return np.concatenate([hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]]])


def is_among(values: Hashes, ordered: Hashes) -> NDArray[np.bool_]:
    """`np.isin` for a second array that is sorted already."""
    if not len(ordered):
        return np.zeros(len(values), np.bool_)
    return ordered.take(np.searchsorted(ordered, values), mode="clip") == values  # type: ignore[no-any-return]


def _without_disabled(text: bytes) -> bytes:
    """Blank what stands under `#if 0`, which is a comment in all but name. A fix in there is not applied."""
    parts, position = [], 0
    while never := _NEVER.search(text, position):
        start, depth = never.start(), 0
        is_directive = not text[max(text.rfind(b"\n", position, start), position) : start].strip()
        for found in _CONDITION.finditer(text, never.end()) if is_directive else ():
            depth += (found[1] == b"if") - (found[1] == b"endif")
            if depth < 0 or (found[1] == b"el" and not depth):
                stop = found.end() if depth < 0 else found.start()
                parts += [text[position:start], b"\n" * text.count(b"\n", start, stop)]
                break
        else:
            stop = len(text) if is_directive else never.end()
            parts.append(text[position:stop])
        position = stop
    return b"".join([*parts, text[position:]])


@kernel()
def _without_layout(
    rows: NDArray[np.int32], hashes: Hashes, layout: Hashes, keywords: Hashes
) -> tuple[Hashes, NDArray[np.int32]]:
    """Mark the names, and drop semicolons, backslashes and each comma before a closing bracket."""
    comma, backslash, semicolon, closers = layout[0], layout[1], layout[2], (layout[3], layout[4], layout[5])
    tokens, lines, count = np.empty(len(rows), np.uint32), np.empty(len(rows), np.int32), 0
    for row in range(len(rows)):
        token = hashes[row]
        if rows[row, REGION] == CODE:
            if token in (backslash, semicolon) or (
                token == comma and row + 1 < len(rows) and hashes[row + 1] in closers
            ):
                continue
            if rows[row, KIND] == WORD and keywords[token % np.uint32(len(keywords))] != token:
                token |= _NAME
        tokens[count], lines[count] = token, rows[row, LINE] + 1
        count += 1
    return tokens[:count], lines[:count]


def _shortened(hashes: NDArray[np.uint64]) -> Hashes:
    return (hashes >> np.uint64(32)).astype(np.uint32) & ~_NAME


@cache
def _hashed(text: bytes) -> Hashes:
    return _shortened(lex(text, "").hashes)


@cache
def _keywords() -> Hashes:
    """Return a table with each keyword at its hash modulo the table's size, which is chosen so that none collide."""
    hashes = _hashed(_KEYWORDS)
    size = next(size for size in count(_KEYWORD_SLOTS) if len(distinct(hashes % size)) == len(hashes))
    table = np.zeros(size, np.uint32)
    table[hashes % size] = hashes
    return table
