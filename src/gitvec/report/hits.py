"""What a person is told about the hits of a search for a flaw's fix, in the same words in every format."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitvec.errors import first_few
from gitvec.report.text import short_id

if TYPE_CHECKING:
    from gitvec.commits.find.records import FindRecord

NOTHING_FITS = "Nothing fits well; these are only the nearest. The fix may be on a branch that this clone lacks."
COLUMNS = ("Judge", "Match", "Commit", "Date", "Subject", "Why", "Released in", "Backports")

_LISTED = 8


def cells(record: "FindRecord") -> list[str]:
    """Return a text for each of `COLUMNS`."""
    judgement = record.judgement
    backports = [f"{short_id(copy.commit)} ({copy.first_tag or 'no tag'})" for copy in record.backports]
    return [
        f"{judgement.probability:.2f}" if judgement else "",
        f"{record.match:.2f}",
        short_id(record.commit),
        (record.date or "")[:10],
        record.subject,
        "; ".join([*([f"judge: {judgement.reason}"] if judgement else ()), *record.reasons]),
        first_few(record.releases, _LISTED) or record.first_tag or "",
        first_few(backports, _LISTED),
    ]


def hits_page(rankings: "Sequence[Sequence[FindRecord]]") -> str:
    from gitvec.report.record_pages import Table, records_page

    tables: list[Table] = []
    for hits in rankings:
        title = (hits[0].advisory or "The likeliest fixes") + ("" if hits[0].fits else f": {NOTHING_FITS}")
        start = 0 if hits[0].judgement else 1
        tables.append((title, COLUMNS[start:], [cells(record)[start:] for record in hits]))
    return records_page(*tables)
