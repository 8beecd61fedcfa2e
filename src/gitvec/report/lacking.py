"""What every report of `missing` shows: the targets that lack a fix or may lack it, with releases as ranges."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gitvec.dependencies.missing.records import MissingRecord, Place


def to_report(records: "Sequence[MissingRecord]") -> "list[MissingRecord]":
    """Keep the missing and unclear records, and of a range of releases the last."""
    open_cases = (record for record in records if record.status in ("missing", "unclear"))
    return [record for record in open_cases if not record.range or record.range.last == record.target]


def where(record: "MissingRecord") -> str:
    return str(record.range or record.target)


def lines(place: "Place") -> str:
    numbers = f"{place.start_line}" + (f"-{place.end_line}" if place.end_line > place.start_line else "")
    return f"{place.path}:{numbers}" + (f" in {place.function}" if place.function else "")
