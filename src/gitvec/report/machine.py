"""Write records as JSON, JSON Lines, CSV or a plain page."""

import csv
import dataclasses
import json
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from gitvec.report.text import plain
from gitvec.storage.tables import spreadsheet_safe


def as_dict(record: Any, fields: Sequence[str] | None = None) -> dict[str, Any]:
    """Like `dataclasses.asdict` but shallow, which is several times faster."""
    return {name: getattr(record, name) for name in fields or [field.name for field in dataclasses.fields(record)]}


encode = json.JSONEncoder(default=as_dict, allow_nan=False).encode


def write_records(records: Iterable[dict[str, Any]], fields: Sequence[str], format: str, output: TextIO) -> None:
    """In CSV, a list is one cell of JSON."""
    if format == "csv":
        writer = csv.writer(output, lineterminator="\n")
        writer.writerow(fields)
        writer.writerows([_cell(record[name]) for name in fields] for record in records)
    elif format == "html":
        from gitvec.report.record_pages import records_page

        output.write(records_page(("", fields, ([record[name] for name in fields] for record in records))))
    elif format == "jsonl":
        output.writelines(encode(record) + "\n" for record in records)
    else:
        output.write("[")
        output.writelines((",\n" if position else "\n") + encode(record) for position, record in enumerate(records))
        output.write("\n]\n")


def write_document(document: dict[str, Any], output: TextIO) -> None:
    output.write(encode(document) + "\n")


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_safe(plain(value))
    return encode(value) if isinstance(value, tuple | list | dict) else value
