"""gitvec similar, for a source file or a snippet"""

import os
import sys
from pathlib import Path

import gitvec
from gitvec.cli import console
from gitvec.errors import GitvecError
from gitvec.runtime import limits


def is_code(query: str | None, code: str | None, text: str | None, index: Path) -> bool:
    """A name in the index comes before a file that happens to have it too."""
    if code is None and query != "-":
        if not (query and os.path.isfile(query)):
            return False
        with gitvec.Index(index) as store:
            if store.find(query):
                return False
    if text is not None:
        raise GitvecError("give either code or --text to search by, not both")
    return True


def similar_functions(
    query: str | None, code: str | None, index: Path, top: int, language: str | None, format: str, output: Path | None
) -> None:
    if query == "-" and code is None:
        query, code = None, sys.stdin.buffer.read(limits.FILE_BYTES + 1).decode("utf-8-sig", errors="replace")
    with console.results(output) as stream:
        matches = gitvec.similar_functions(query, index, code=code, language=language, top=top)
        if format == "table":
            from gitvec.report.terminal.copy_tables import print_functions

            print_functions(matches, stream)
        else:
            console.write(matches, gitvec.FunctionMatch, format, stream)
    if not matches:
        console.note("The index has no function like this code.")
