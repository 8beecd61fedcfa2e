"""JSON Lines: one record on each line."""

from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from gitvec.report.encoding import encode


def write(records: Iterable[dict[str, Any]], fields: Sequence[str], output: TextIO) -> None:
    output.writelines(encode(record) + "\n" for record in records)
