"""CSV that is safe to open in a spreadsheet. A list or an object is one cell of JSON."""

import csv
import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from gitvec.report.encoding import encode
from gitvec.report.text import plain
from gitvec.storage.tables import spreadsheet_safe


def write(records: Iterable[dict[str, Any]], fields: Sequence[str], output: TextIO) -> None:
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(fields)
    writer.writerows([_cell(record[name]) for name in fields] for record in records)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_safe(plain(value))
    return encode(value) if isinstance(value, tuple | list | dict) or dataclasses.is_dataclass(value) else value
