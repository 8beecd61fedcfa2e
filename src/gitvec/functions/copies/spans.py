"""Which lines each function of a file covers, told from its tokens, which is many times as fast as parsing it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gitvec.functions.copies.outline import (
    CONTROL,
    DEFINER,
    END,
    FAT_ARROW,
    INSIDE_LINE,
    MARGIN,
    NAME,
    OTHER,
    RESCUE,
    SEMICOLON,
    THIN_ARROW,
    TWO_ANGLES,
    TYPE,
    Numbers,
    outline,
)
from gitvec.runtime.jit import helper, kernel
from gitvec.syntax import files
from gitvec.syntax.text.lexer import LINE, START, Lexed
from gitvec.syntax.text.regions import Bytes

# The traits of a language.
_BARE = 1  # `name(...) {` needs no keyword
_SEMICOLONS = 2  # every statement ends with a semicolon or a brace
_INDENTED = 4  # a body has no braces
_ASSIGNED = 8  # a function may go by what it is assigned to
_RECEIVERS = 16  # brackets may stand before the name
_EXPRESSIONS = 32  # a body may be `= value` or `=> value`
_DIRECTIVES = 64
_FLAT = 128  # what looks like a function inside another is a loop macro

_C = _BARE | _SEMICOLONS | _DIRECTIVES | _FLAT
_LANGUAGES = {
    "Java": ("", _BARE | _SEMICOLONS),
    "Python": ("def", _INDENTED),
    "JavaScript": ("function", _BARE | _ASSIGNED),
    "TypeScript": ("function", _BARE | _ASSIGNED),
    "Go": ("func", _RECEIVERS),
    "C": ("", _C),
    "C++": ("operator", _C),
    "C#": ("operator", _BARE | _SEMICOLONS | _DIRECTIVES | _EXPRESSIONS),
    "PHP": ("function", _SEMICOLONS),
    "Ruby": ("def", _INDENTED),
    "Rust": ("fn", _SEMICOLONS),
    "Kotlin": ("fun", _EXPRESSIONS),
}
_ROUND, _ROUND_END, _SQUARE, _SQUARE_END, _CURLY, _CURLY_END, _LESS, _GREATER = b"()[]{}<>"
_DOT, _COMMA, _COLON, _EQUALS, _QUESTION, _STAR, _AMPERSAND, _BAR, _AT, _DOLLAR = b".,:=?*&|@$"
_NAME_TEXT = re.compile(rb"operator\b[^\w(]{0,4}|[\w$\x80-\xff]{1,200}[?!]?|[^\s(]{0,3}")
# These two bound the work on any text.
_LONGEST_HEADER, _DEEPEST = 100, 8


class Span(NamedTuple):
    name: str
    start_line: int
    end_line: int


def function_spans(path: str, lexed: Lexed) -> list[Span]:
    """Return the functions that have a name and a body. Of several that begin on one line, only the first counts."""
    if not (language := files.language_of(path)) or files.is_minified(lexed.text):
        return []
    definer, traits = _LANGUAGES[language.name]
    found = _functions(*outline(lexed, definer, bool(traits & _DIRECTIVES)), lexed.tokens, traits)
    return [Span(_name(lexed.text, start), first, last) for start, first, last in found.tolist()]


def span_at(spans: Sequence[Span], line: int) -> Span | None:
    """Return the innermost function around a line."""
    around = (span for span in spans if span.start_line <= line <= span.end_line)
    return min(around, key=lambda span: span.end_line - span.start_line, default=None)


def _name(text: bytes, start: int) -> str:
    dollars = text[max(start - 2, 0) : start]  # The lexer takes them for symbols.
    found = _NAME_TEXT.match(text, start - len(dollars) + len(dollars.rstrip(b"$")))
    return found[0].decode(errors="replace").strip() if found else ""


@kernel()
def _functions(
    marks: Bytes, rows: Numbers, partners: Numbers, indents: Numbers, tokens: Numbers, traits: int
) -> Numbers:
    """Return for each function the first byte of its name, and its first and last line.

    The helpers take and return places among the marks, and 0 stands for none.
    """
    found, ends = np.empty((len(marks), 3), np.int32), np.empty(_DEEPEST, np.int32)
    count = depth = indent = passed = 0
    for place in range(MARGIN, len(marks) - MARGIN):
        mark, name, body = marks[place], 0, 0
        indent = indent if indents[place] == INSIDE_LINE else indents[place]
        while depth and ends[depth - 1] < place:
            depth -= 1
        if place < passed or depth == _DEEPEST:
            continue
        if mark == DEFINER and marks[place - 1] != _DOT:
            name = place if traits & _DIRECTIVES else _defined_name(marks, partners, indents, place, traits)
            if name:
                body = name if traits & _INDENTED else _body(marks, partners, indents, place, indent, traits)
        elif mark == _ROUND and traits & _BARE:
            name = _bare_name(marks, place, traits)
            body = _bare_body(marks, partners, place, traits) if name else 0
        elif mark == FAT_ARROW and traits & _ASSIGNED:
            name = _assigned_name(marks, partners, _arrow_start(marks, partners, place))
            body = place + 1 if marks[place + 1] == _CURLY else place
        if not (name and body):
            continue
        first = _statement_start(marks, partners, name) if traits & _SEMICOLONS else min(name, place)
        if marks[body] in (_CURLY, _ROUND):
            last = partners[body]
        elif traits & _ASSIGNED:
            last = _expression_end(marks, partners, indents, body, indent)
        else:
            last = _indented_end(marks, partners, indents, body, indent)
        line = tokens[rows[first], LINE] + 1
        if last > body and not (count and found[count - 1, 1] == line):
            found[count, 0], found[count, 1] = tokens[rows[name], START], line
            found[count, 2], ends[depth] = tokens[rows[last], LINE] + 1, last
            count, depth, passed = count + 1, depth + 1, last if traits & _FLAT else body
    return found[:count]


@helper()
def _defined_name(marks: Bytes, partners: Numbers, indents: Numbers, definer: int, traits: int) -> int:
    """Return the name after a keyword such as `def`: the last part of `self.name` or `<T> List<T>.name`."""
    place, name = definer + 1, 0
    if traits & _RECEIVERS and marks[place] == _ROUND:
        place = int(partners[place]) + 1
        return place if marks[place] >= NAME and marks[place + 1] == _ROUND else 0
    while place < definer + _LONGEST_HEADER and (not name or indents[place] == INSIDE_LINE):
        if marks[place] >= NAME:
            name = place
            if marks[place + 1] not in (_DOT, _LESS, _QUESTION):
                break
        elif marks[place] == _LESS:
            place = _other_angle(marks, place)
        elif marks[place] not in (_DOT, _QUESTION, _STAR, _AMPERSAND, _DOLLAR):
            break
        place += 1
    if not name and traits & _ASSIGNED:
        return _assigned_name(marks, partners, definer)
    return name or (definer + 1 if traits & _INDENTED else 0)  # Ruby can define an operator.


@helper()
def _body(marks: Bytes, partners: Numbers, indents: Numbers, place: int, indent: int, traits: int) -> int:
    """Return the brace or the sign that opens the body of a function whose keyword is at `place`."""
    sign = FAT_ARROW if traits & _SEMICOLONS else _EQUALS
    for _ in range(_LONGEST_HEADER):
        place = int(partners[place]) + 1
        mark, before = marks[place], marks[place - 1]
        if mark == _CURLY:
            if before not in (TYPE, _COLON, _LESS, _BAR):  # Otherwise the braces are part of a type.
                return place
        elif mark == sign and traits & _EXPRESSIONS:
            return place
        elif mark in (SEMICOLON, _CURLY_END, _ROUND_END, _SQUARE_END) or (
            indents[place] <= indent and not traits & _SEMICOLONS
        ):
            break
    return 0


@helper()
def _bare_name(marks: Bytes, bracket: int, traits: int) -> int:
    """Return the name before a bracket, unless what precedes it shows a call or an annotation."""
    name = _other_angle(marks, bracket - 1) - 1 if marks[bracket - 1] in (_GREATER, TWO_ANGLES) else bracket - 1
    before = marks[name - 1]
    is_call = before in (_DOT, _AT, _EQUALS, _ROUND, CONTROL, TYPE) or (before == _QUESTION and traits & _ASSIGNED)
    return name if marks[name] in (NAME, END) and not is_call else 0


@helper()
def _bare_body(marks: Bytes, partners: Numbers, bracket: int, traits: int) -> int:
    """Return where the body opens, if only what may end a header stands between the parameters and it."""
    place = partners[bracket]
    first = marks[place + 1]
    if first == FAT_ARROW:
        return place + 1 if traits & _EXPRESSIONS else 0
    if first not in (_CURLY, _COLON) and (traits & _ASSIGNED or not (first >= NAME or first == THIN_ARROW)):
        return 0
    # In old C the parameters are only named in the brackets, and declared after them.
    is_old = traits & _FLAT and first >= NAME and marks[bracket + 2] in (_COMMA, _ROUND_END)
    has_colon = needs_semicolon = False
    for _ in range(_LONGEST_HEADER):
        place += 1
        mark, before = marks[place], marks[place - 1]
        if mark == _CURLY:
            is_initializer = traits & _FLAT and has_colon and before in (NAME, _GREATER)
            if not (is_initializer or before in (_COLON, _LESS, _BAR)):
                return 0 if needs_semicolon and before != SEMICOLON else place
        elif (
            mark in (CONTROL, DEFINER, _EQUALS, _CURLY_END, _ROUND_END, _SQUARE_END)
            or (mark == SEMICOLON and not (is_old and before != SEMICOLON))
            or (mark == _ROUND and before == NAME and not (has_colon and traits & _SEMICOLONS))
        ):
            break
        has_colon |= mark == _COLON
        needs_semicolon |= mark == SEMICOLON or (mark == TYPE and not has_colon)
        place = partners[place]
    return 0


@helper()
def _arrow_start(marks: Bytes, partners: Numbers, arrow: int) -> int:
    """Return where an arrow function's parameters begin. A type may stand between them and the arrow."""
    for place in range(arrow - 1, max(arrow - _LONGEST_HEADER, MARGIN), -1):
        if marks[place] == _ROUND_END and (place == arrow - 1 or marks[place + 1] == _COLON):
            start = int(np.int64(partners[place]))
            return _other_angle(marks, start - 1) if marks[start - 1] == _GREATER else start
        if marks[place] in (SEMICOLON, _EQUALS, _ROUND, _CURLY, _CURLY_END):
            break
    return arrow - 1


@helper()
def _assigned_name(marks: Bytes, partners: Numbers, start: int) -> int:
    sign = start - 2 if marks[start - 1] == NAME else start - 1  # That name is `async`.
    if marks[sign] == _COLON:
        is_quoted = marks[sign - 1] == marks[sign - 2] == marks[sign - 3] == OTHER
        return sign - 2 if is_quoted else sign - 1 if marks[sign - 1] >= NAME else 0
    if marks[sign] != _EQUALS:
        return 0
    # A type may follow the name, as in `name: Type<Other> =`.
    place, depth = sign - 1, 0
    while place > max(sign - _LONGEST_HEADER, MARGIN) and marks[place] != SEMICOLON:
        mark = marks[place]
        if mark == _COLON and not depth and marks[place - 1] == NAME:
            return place - 1
        depth += int(mark == _GREATER) + 2 * int(mark == TWO_ANGLES) - int(mark == _LESS)
        if not (depth or mark in (NAME, _DOT, _LESS, _SQUARE_END)) or mark == marks[place - 1] == NAME:
            break
        place = min(partners[place], place) - 1
    name = partners[sign - 1] - 1 if marks[sign - 1] == _SQUARE_END else sign - 1
    return name if marks[name] >= NAME else 0


@helper()
def _expression_end(marks: Bytes, partners: Numbers, indents: Numbers, arrow: int, indent: int) -> int:
    """Return the last mark of what follows an arrow, or 0 if that may be the result of a function's type."""
    place, is_value = arrow + 1, marks[arrow + 1] == _LESS
    while marks[place] not in (SEMICOLON, _COMMA, _ROUND_END, _SQUARE_END, _CURLY_END):
        if place > arrow + 1 and indents[place] <= indent:
            break
        is_value |= marks[place] not in (NAME, _LESS, _GREATER, TWO_ANGLES, _SQUARE, _CURLY, _BAR)
        place = max(partners[place], place) + 1
    return place - 1 if is_value else 0


@helper()
def _other_angle(marks: Bytes, start: int) -> int:
    """Return the other end of the type arguments that begin or end at `start`, or `start` if they are none."""
    step, depth, place = 1 if marks[start] == _LESS else -1, 0, start
    while marks[place] != SEMICOLON and abs(place - start) < _LONGEST_HEADER:
        depth += int(marks[place] == _LESS) - int(marks[place] == _GREATER) - 2 * int(marks[place] == TWO_ANGLES)
        if depth * step <= 0:
            return place
        place += step
    return start


@helper()
def _statement_start(marks: Bytes, partners: Numbers, place: int) -> int:
    """Go back over a header's result type, modifiers and annotations."""
    for _ in range(_LONGEST_HEADER):
        if marks[place - 1] in (SEMICOLON, _CURLY, _CURLY_END, _COLON, _ROUND, _SQUARE):
            break
        place = partners[place - 1]
    return place


@helper()
def _indented_end(marks: Bytes, partners: Numbers, indents: Numbers, place: int, indent: int) -> int:
    """Return the last mark before the next line that is indented no further than the header."""
    while True:
        place = max(partners[place], place) + 1
        mark = marks[place]
        is_ruby_end = mark == END and indents[place] == indent and indents[place + 1] <= indent
        if is_ruby_end and marks[place + 1] != _EQUALS:
            return place
        if indents[place] <= indent and not (mark == RESCUE and indents[place] == indent):
            return place - 1
