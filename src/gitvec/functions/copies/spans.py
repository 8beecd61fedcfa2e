"""Which lines each function of a file covers."""

from collections.abc import Sequence
from typing import NamedTuple

from gitvec.errors import SkipError
from gitvec.syntax import files
from gitvec.syntax.grammar import load_grammar
from gitvec.syntax.parser import parse
from gitvec.syntax.units import Unit, named_functions


class Span(NamedTuple):
    name: str
    start_line: int
    end_line: int

    @classmethod
    def of(cls, unit: Unit) -> "Span":
        return cls(unit.name or "", unit.node.start_point.row + 1, unit.node.end_point.row + 1)


def function_spans(path: str, text: bytes) -> list[Span]:
    """A file that has no grammar, or cannot be parsed, has none."""
    if not (language := files.language_of(path)):
        return []
    grammar = load_grammar(language)
    try:
        return [*map(Span.of, named_functions(grammar, parse(grammar, text).root_node, text))]
    except SkipError:
        return []


def span_at(spans: Sequence[Span], line: int) -> Span | None:
    """Return the innermost function around a line."""
    around = (span for span in spans if span.start_line <= line <= span.end_line)
    return min(around, key=lambda span: span.end_line - span.start_line, default=None)
