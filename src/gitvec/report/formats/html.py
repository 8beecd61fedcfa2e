"""A page with the records as a plain table, for results that have no page of their own."""

from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from gitvec.report.record_pages import records_page


def write(records: Iterable[dict[str, Any]], fields: Sequence[str], output: TextIO) -> None:
    output.write(records_page(("", fields, ([record[name] for name in fields] for record in records))))
