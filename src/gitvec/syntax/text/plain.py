"""Decide whether plain text changed in more than comments and formatting.

The lexer's words settle nearly every case. Where they are equal, a second look takes in what it drops and some
files depend on: white space, the kind of quotes, and comments that a tool obeys.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import kernel
from gitvec.syntax.files import true_suffix
from gitvec.syntax.text.lexer import KIND, LINE, START, STOP, SYMBOL, Lexed, lex
from gitvec.syntax.text.regions import COMMENT, STRING, Bytes, file_type
from gitvec.syntax.tokens import as_array

_C = "c cc cpp cxx c++ h hh hpp hxx h++ inl ipp tcc m mm"
_SCRIPTS = "js jsx mjs cjs ts tsx mts cts"
_PHP = "php phtml php3 php4 php5 ctp"
_STYLESHEETS = "css scss less"
# In these kinds of file, white space outside strings is only formatting. In any other it may mean something.
_FREE_FORM = frozenset(
    f"""{_C} {_SCRIPTS} {_PHP} {_STYLESHEETS} java kt kts cs go rs swift dart groovy gradle proto sol zig xs pl pm lua
    sql json json5 jsonc toml tf xml xsd xsl html htm xhtml vue svelte svg jsp csproj props targets config""".split()
)
# In these, lines and the gaps between words count, but indentation does not.
_UNINDENTED = frozenset("sh bash zsh ps1 bat cmd dockerfile cmake conf rb rake gemspec gemfile ex exs r".split())
_MAKEFILES = frozenset("makefile gnumakefile mk am".split())
_EITHER_QUOTE = frozenset(f"{_SCRIPTS} {_STYLESHEETS} vue svelte py pyi pyw pyx yml yaml toml lua".split())
# Spaces beside these symbols are formatting, even in a file in which other spaces count.
_LOOSE_SYMBOLS = {"yml": b"[]{},", "yaml": b"[]{},", "ini": b"=", "cfg": b"=", "properties": b"="}
_KINDS_BY_NAME = {
    "cmake": re.compile(r"cmakelists\.txt"),
    "dockerfile": re.compile(r"(docker|container)file([-.](dev|prod|test|ci|base|alpine|debian|in))?"),
    "makefile": re.compile(r"(gnu)?makefile(\.(am|in))?"),
    "rb": re.compile(r"(rake|vagrant|pod|fast)file"),
    "conf": re.compile(r".*requirements.*\.(txt|in)|\.\w+ignore|\.gitattributes|codeowners"),
}
# The lexer does not know these comments. Most count only on a line of their own, where they cannot be part of a value.
_OTHER_COMMENTS = {
    kind: pattern
    for kinds, pattern in (
        ("ini cfg editorconfig service desktop", rb"^[ \t]*[#;].*"),
        ("properties env htaccess graphql nix jl tcl awk bzl bazel coffee nim", rb"^[ \t]*#(?![!{]).*"),
        ("scss less mod fs d", rb"^[ \t]*//.*"),
        ("hs elm ada adb ads", rb"^[ \t]*-- .*"),
        ("clj cljs lisp el scm asm", rb"^[ \t]*;.*"),
        ("erl hrl", rb"^[ \t]*%.*"),
        ("vb vbs", rb"^[ \t]*'.*"),
        ("bat cmd", rb"^[ \t]*(?i:@?rem\b|::).*"),
        ("twig j2 jinja jinja2 njk", rb"\{#[^#]*+#\}"),
    )
    for kind in kinds.split()
}

_TAGS_FOR_PEOPLE = b"todo|fixme|note|author|since|see|param|return|deprecated|inheritdoc|suppresswarnings"
_OBEYED_COMMENTS = {
    kind: pattern
    for kinds, pattern in (
        # A backslash makes the next line part of the comment.
        (_C, rb"(?<=\\\n)(?![ \t]*//)[^\n]+"),
        (_SCRIPTS, rb"\xe2\x80[\xa8\xa9][^\n]*|^/// *<reference[^\n]*"),
        ("java", rb"\\u+000[aAdD][^\n]*"),
        ("go", rb"^//(?:go:(?!generate)|export | ?\+build )[^\n]*|^(?:// *)?#(?:cgo|include|define) [^\n]*"),
        ("py pyw", rb"\A(?:[^\n]*\n)?#[^\n]*coding[:=] *(?!(?i:utf-?8))[-\w.]+"),
        # Frameworks read annotations such as @IsGranted("ADMIN"), while tags for people are in lower case.
        (_PHP, rb"(?<=[\s*])@(?!(?i:" + _TAGS_FOR_PEOPLE + rb")\b)"
               rb"""(?:[A-Z][\w\\]*|[a-z]\w*(?=\()|(?:security|acl|role|permission)\b[^\n*]*)"""
               rb"""(?:\((?:"[^"\n]*"|\([^()]{0,2000}\)|[^()"]){0,2000}+\))?"""),
        ("rb", rb"^# *frozen_string_literal:[^\n]*"),
        ("sql", rb"/\*[!+][^*]*|^-- *(?:\+goose|\+migrate|migrate:|name:)[^\n]*"),
        ("lua", rb"(?<!-)--\[=*\["),
        ("dockerfile", rb"^# *(?:syntax|escape) *=[^\n]*"),
        ("conf", rb"^#include[^\n]*"),
        ("html htm xhtml", rb"<!--#[^>]*"),
    )
    for kind in kinds.split()
}  # fmt: skip
_SHEBANG = rb"\A#![^\n]*"
# After | or >, YAML takes the indented lines as they stand, with their # signs and quotes.
_BLOCK_SCALAR = re.compile(
    rb"[-:][ \t]++(?:[!&]\S{0,99}+[ \t]++){0,2}[|>][-+1-9]{0,2}[ \t]*+(?:#.{0,500}+)?\n(?:[ \t]*+\n)*+"
    rb"(?P<lines>(?P<indent> ++).*+\n(?:(?P=indent).*+\n|[ \t]*+\n)*+)"
)
_LIST_MARKS = re.compile(rb"(?:- +)*")
_SPACE, _TAB, _RETURN, _STAR, _BACKSLASH, _QUOTE, _DOUBLE_QUOTE = b" \t\r*\\'\""
_ONE, _GAP_FACTOR, _DEPTH_FACTOR = map(np.uint64, (1, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F))


@dataclass(frozen=True)
class TextChange:
    """The tokens that count of two versions of a text. Their hashes differ."""

    old: Lexed
    new: Lexed


def text_kind(path: str, text: bytes) -> str:
    """Return the `regions.file_type` whose rules a file follows, going by its name and its first line."""
    return _kind_by_name(path) or true_suffix(path, text)[1:] or file_type(path)


@lru_cache(maxsize=8192)
def _kind_by_name(path: str) -> str | None:
    name = path.rpartition("/")[2].lower()
    return next((kind for kind, pattern in _KINDS_BY_NAME.items() if pattern.fullmatch(name)), None)


def text_change(before: bytes, after: bytes, kind: str) -> TextChange | None:
    """Return None if the versions differ only in comments and formatting."""
    old, new = (lex(_for_lexer(text, kind), kind) for text in (before, after))
    change = compared(old, new) or compared(_strict(old, kind), _strict(new, kind))
    return change and TextChange(replace(change.old, text=before), replace(change.new, text=after))


def obeyed_change(old: Lexed, new: Lexed, kind: str) -> TextChange | None:
    """Return the change to the comments that are more than comments."""
    parts = [(version.text, version.span.start, version.span.stop) for version in (old, new)]
    if not any(pattern.search(*part) for pattern in _obeyed_patterns(kind) for part in parts):
        return None
    return compared(*(selected(lex(one.text, kind, exact=True), _obeyed_bytes(one, kind)) for one in (old, new)))


def same_layout(old: Lexed, new: Lexed, *, free_form: bool) -> bool:
    """Whether two texts differ only in comments, blank lines and the width of the spaces outside strings.

    With `free_form`, tokens may also have been joined, parted or moved to another line.
    """
    if compared(old, new) or _RETURN in old.text or _RETURN in new.text:
        return False
    return _strings(old) == _strings(new) and (free_form or _gaps(old) == _gaps(new))


def changes_words(old: Lexed, new: Lexed, *, in_order: bool) -> bool:
    """Whether the words and numbers differ, or with `in_order` their order does. No formatter touches those."""
    factor = _GAP_FACTOR if in_order else _ONE
    return _word_hash(old.tokens, old.hashes, factor) != _word_hash(new.tokens, new.hashes, factor)


def compared(old: Lexed, new: Lexed) -> TextChange | None:
    return None if old.hashes.tobytes() == new.hashes.tobytes() else TextChange(old, new)


def selected(lexed: Lexed, wanted: NDArray[np.bool_]) -> Lexed:
    """Keep the tokens whose first byte is `wanted`."""
    rows = wanted[lexed.tokens[:, START]]
    return replace(lexed, tokens=lexed.tokens[rows], hashes=lexed.hashes[rows])


@kernel(borrows=True)
def _word_hash(tokens: NDArray[np.int32], hashes: NDArray[np.uint64], factor: np.uint64) -> int:
    value = np.uint64(0)
    for row in range(len(tokens)):
        value = value * factor + hashes[row] if tokens[row, KIND] != SYMBOL else value
    return int(np.int64(value))


def _for_lexer(text: bytes, kind: str) -> bytes:
    """End a line at each carriage return, and blank the comments that the lexer does not know. No byte moves."""
    text = text.replace(b"\r", b"\n")
    comments = _OTHER_COMMENTS.get(kind)
    return re.sub(comments, lambda found: b" " * len(found[0]), text, flags=re.MULTILINE) if comments else text


def _strings(lexed: Lexed) -> bytes:
    return bytes(as_array(lexed.text)[lexed.span][lexed.regions[lexed.span] == STRING])


def _gaps(lexed: Lexed) -> list[bytes]:
    """Return which tokens follow a gap, and which begin a line."""
    later, earlier = lexed.tokens[1:], lexed.tokens[:-1]
    return [part.tobytes() for part in (later[:, START] > earlier[:, STOP], later[:, LINE] > earlier[:, LINE])]


@lru_cache(maxsize=256)
def _obeyed_patterns(kind: str) -> list[re.Pattern[bytes]]:
    return [re.compile(pattern, re.MULTILINE) for pattern in (_SHEBANG, _OBEYED_COMMENTS.get(kind)) if pattern]


def _obeyed_bytes(lexed: Lexed, kind: str) -> NDArray[np.bool_]:
    text, is_comment = as_array(lexed.text), lexed.regions == COMMENT
    obeyed = np.zeros(len(text), bool)
    for pattern in _obeyed_patterns(kind):
        for found in pattern.finditer(lexed.text):
            if not found.start() or is_comment[found.start() - 1] or is_comment[found.start()]:
                obeyed[found.start() : found.end()] = True
    is_margin = (text == _STAR) & (np.roll(text, 1) <= _SPACE)
    obeyed &= (text > _SPACE) & ~is_margin
    return obeyed


def _strict(lexed: Lexed, kind: str) -> Lexed:
    """Return tokens whose hashes also depend on the white space, quotes and comments that this kind of file obeys."""
    source = as_array(lexed.text)
    verbatim = np.zeros(len(source), bool)
    for found in _BLOCK_SCALAR.finditer(lexed.text) if kind in ("yml", "yaml") else ():
        verbatim[slice(*found.span("lines"))] = True
    visible = ((lexed.regions != COMMENT) | verbatim) & (source > _SPACE)
    # What an escape means depends on the quotes around it.
    either_quote = kind in _EITHER_QUOTE and not (source[visible] == _BACKSLASH).any()
    text = np.where((source == _QUOTE) & ~verbatim & either_quote, np.uint8(_DOUBLE_QUOTE), source).tobytes()
    strict = selected(lex(text, kind, exact=True), visible | (lexed.regions == STRING) | _obeyed_bytes(lexed, kind))
    if kind in _STYLESHEETS.split():
        return replace(strict, hashes=strict.hashes + _opens_descendant(source, strict.tokens) * _GAP_FACTOR)
    if kind in _FREE_FORM or not len(strict.tokens):
        return strict
    tokens = strict.tokens
    opens_line = np.diff(tokens[:, LINE], prepend=-1) > 0
    is_loose = np.isin(source[tokens[:, START]], list(_LOOSE_SYMBOLS.get(kind, b"")))
    follows_gap = (tokens[:, START] > np.roll(tokens[:, STOP], 1)) & ~is_loose & ~np.roll(is_loose, 1)
    hashes = strict.hashes + np.where(opens_line, 2, follows_gap).astype(np.uint64) * _GAP_FACTOR
    if kind not in _UNINDENTED:
        depths = np.fromiter(_depths(text, tokens[opens_line, START].tolist(), kind), np.uint64)
        hashes[opens_line] += depths * _DEPTH_FACTOR
    return replace(strict, hashes=hashes)


def _opens_descendant(source: Bytes, tokens: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Mark the tokens of CSS selectors whose space counts: `a .b` is an element inside a link, and `a.b` a link."""
    firsts, lasts = source[tokens[:, START]], np.roll(source[tokens[:, STOP] - 1], 1)
    ends = np.flatnonzero(np.isin(firsts, list(b"{};")))
    in_selector = np.append(firsts[ends] == ord("{"), False)[np.searchsorted(ends, np.arange(len(tokens)))]
    follows_gap = tokens[:, START] > np.roll(tokens[:, STOP], 1)
    could_join = np.isin(firsts, list(b".#:[")) & ~np.isin(lasts, list(b"{};,>+~(:"))
    return np.asarray(in_selector & follows_gap & could_join)


def _depths(text: bytes, starts: list[int], kind: str) -> Iterator[int]:
    """Yield how deeply the line of each position is nested, whatever the width of one level."""
    columns = [0]
    for start in starts:
        line_start = text.rfind(b"\n", 0, start) + 1
        if kind in _MAKEFILES:  # A tab, and nothing else, makes a line a command.
            yield text[line_start] == _TAB
            continue
        column = start - line_start
        while columns[-1] > column:
            columns.pop()
        if columns[-1] < column:
            columns.append(column)
        yield len(columns)
        if marks := _LIST_MARKS.match(text, start).end() - start:  # type: ignore[union-attr]
            columns.append(column + marks)
