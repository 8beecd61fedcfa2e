"""Similar functions, and what one repository holds of another, for a person at a terminal."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TextIO

from rich.text import Text

from gitvec.report.terminal.tables import aligned, print_lines

if TYPE_CHECKING:
    from gitvec import Containment, FunctionMatch, Match


def containment_notes(match: "Match") -> Iterator[str]:
    if match.holds:
        yield f"holds {match.holds.share:.0%} of the query{_under(match.holds)}"
    if match.held:
        yield f"the query holds {match.held.share:.0%} of {match.name}{_under(match.held)}"


def print_functions(matches: Sequence["FunctionMatch"], output: TextIO) -> None:
    if not matches:
        return
    columns = {
        "SIMILAR": [f"{match.similarity:.3f}" for match in matches],
        "OVERLAP": [f"{match.overlap:.3f}" for match in matches],
        "QUERY": [match.query or "" for match in matches],
        "NAME": [match.name for match in matches],
        "FUNCTION": [f"{match.path}:{match.start_line}-{match.end_line} {match.function}" for match in matches],
    }
    header, *rows = aligned([[title, *cells] for title, cells in columns.items() if any(cells)])
    print_lines([Text(header, "bold"), *map(Text, rows)], output)


def _under(containment: "Containment") -> str:
    return "" if containment.folder == "." else f" under {containment.folder}"
