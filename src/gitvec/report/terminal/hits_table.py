"""The hits of a search for a flaw's fix, for a person at a terminal."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from rich.text import Text

from gitvec.commits.find.records import FindRecord
from gitvec.report.hits import COLUMNS, NOTHING_FITS, cells
from gitvec.report.terminal.tables import aligned, print_lines
from gitvec.report.text import plain

_IN_THE_ROW = COLUMNS.index("Why")
_WORTH_DETAILS = 0.05


def print_hits(rankings: Sequence[Sequence[FindRecord]], output: TextIO) -> None:
    if lines := [line for hits in rankings for line in (Text(), *_lines(hits))][1:]:
        print_lines(lines, output)


def _lines(hits: Sequence[FindRecord]) -> Iterator[Text]:
    if hits[0].advisory:
        yield Text(plain(hits[0].advisory), "bold underline")
    if not hits[0].fits:
        yield Text(NOTHING_FITS, "yellow")
    rows = [cells(record) for record in hits]
    columns = [[name.upper(), *column] for name, *column in zip(COLUMNS, *rows, strict=True)][:_IN_THE_ROW]
    header, *texts = aligned([column for column in columns if any(column[1:])])
    yield Text(header, "bold")
    for record, text, (*_, why, releases, backports) in zip(hits, texts, rows, strict=True):
        is_likely = record is hits[0] or record.fits or record.match >= _WORTH_DETAILS
        yield Text(text, "bold" if is_likely else "")
        for name, detail in {"why": why, "released in": releases, "backports": backports}.items():
            if detail:
                yield Text(plain(f"    {name}: {detail}"), "cyan" if is_likely else "dim")
