"""JSON: an array with one record on each line."""

from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from gitvec.report.encoding import encode


def write(records: Iterable[dict[str, Any]], fields: Sequence[str], output: TextIO) -> None:
    output.write("[")
    output.writelines((",\n" if position else "\n") + encode(record) for position, record in enumerate(records))
    output.write("\n]\n")


def write_document(document: dict[str, Any], output: TextIO) -> None:
    """Write a command's single result as an object, on one line."""
    output.write(encode(document) + "\n")
