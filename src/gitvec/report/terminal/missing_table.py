"""The results of `missing` for a person at a terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TextIO

from rich.text import Text

from gitvec.dependencies.missing.records import MissingRecord
from gitvec.errors import first_few
from gitvec.report import lacking
from gitvec.report.terminal.tables import print_lines
from gitvec.report.text import plain, short_id

_PLACES = 3
_STYLES = {"missing": "bold red", "unclear": "yellow", "applied": "green", "absent": "dim"}


def print_missing(records: Sequence[MissingRecord], top: int, output: TextIO) -> None:
    """Print every fix that is missing somewhere, and then others until there are `top`, the unclear ones first."""
    fixes = [[*group] for _, group in groupby(records, key=lambda record: record.commit)]
    fixes.sort(key=lambda group: min([*_STYLES].index(record.status) for record in group))
    shown = max(top, sum(any(record.status == "missing" for record in group) for group in fixes))
    lines = [line for group in fixes[:shown] for line in _fix(group, top)]
    if len(fixes) > shown:
        lines.append(Text(f"and {len(fixes) - shown:,} more, none of them missing; --format json has all", "dim"))
    if lines:
        print_lines(lines, output)


def _fix(records: Sequence[MissingRecord], top: int) -> Iterator[Text]:
    first = records[0]
    facts = (short_id(first.commit), None if first.score is None else f"{first.score:.3f}", *first.advisories)
    yield Text(plain("  ".join(filter(None, (*facts, first.subject)))), "bold")
    reported = sorted(lacking.to_report(records), key=lambda record: record.status)
    for record in reported[:top]:
        reason = f": {record.reason}" if record.reason else ""
        yield Text.assemble(
            (f"    {record.status}", _STYLES[record.status]), plain(f"  {lacking.where(record)}{reason}")
        )
        for place in record.evidence[: 1 if record.range else _PLACES]:
            differing = f" ({place.status})" if place.status != record.status else ""
            yield Text(plain(f"             {lacking.lines(place)}{differing}"), "cyan")
    if len(reported) > top:
        yield Text(f"    and {len(reported) - top:,} more; --format json has all", "dim")
    for status in ("applied", "absent"):
        if names := [*dict.fromkeys(lacking.where(record) for record in records if record.status == status)]:
            yield Text.assemble((f"    {status:7}", _STYLES[status]), plain(f"  {first_few(names)}"))
