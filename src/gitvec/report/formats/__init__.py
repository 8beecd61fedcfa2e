"""The output formats. A format is one entry in `FORMATS` and one file in this folder."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from gitvec.errors import GitvecError
from gitvec.report.formats import csv, html, json, jsonl, markdown


@dataclass(frozen=True)
class Format:
    endings: tuple[str, ...]
    """The endings of a file's name that choose the format."""
    write: Callable[[Iterable[dict[str, Any]], Sequence[str], TextIO], None] | None
    """Writes records, given their fields. None if each command lays out its own results."""


FORMATS = {
    "table": Format(("", ".txt", ".log"), None),
    "json": Format((".json",), json.write),
    "jsonl": Format((".jsonl", ".ndjson"), jsonl.write),
    "csv": Format((".csv",), csv.write),
    "html": Format((".html", ".htm"), html.write),
    "sarif": Format((".sarif",), None),
    "markdown": Format((".md", ".markdown"), markdown.write),
}


def format_of(chosen: str | None, path: Path | None, *, findings: bool = False) -> str:
    """Name the format that was asked for, or else the one that the ending of `path` stands for.

    `findings` says that the command reports findings in files, which is all that SARIF can hold.
    """
    name = _named(chosen, path)
    if name == "sarif" and not findings:
        raise GitvecError("only scan, audit, find and missing write SARIF; choose another format")
    return name


def _named(chosen: str | None, path: Path | None) -> str:
    if chosen is not None:
        if chosen.lower() not in FORMATS:
            raise GitvecError(f"there is no format {chosen!r}; choose one of {', '.join(FORMATS)}")
        return chosen.lower()
    ending = path.suffix.lower() if path else ""
    for name, known in FORMATS.items():
        if ending in known.endings:
            return name
    endings = ", ".join(ending for known in FORMATS.values() for ending in known.endings if ending)
    raise GitvecError(f"cannot tell the format of {path}; end its name in one of {endings}, or give --format")


def write_records(records: Iterable[dict[str, Any]], fields: Sequence[str], format: str, output: TextIO) -> None:
    write = FORMATS[format].write
    assert write, "a command prints its own table"
    write(records, fields, output)
