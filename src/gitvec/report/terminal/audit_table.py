"""An audit for a person at a terminal."""

from collections.abc import Iterator
from typing import TextIO

from rich.text import Text

from gitvec.dependencies.dependency import Skip
from gitvec.dependencies.records import AuditRecord
from gitvec.errors import first_few
from gitvec.report import verdicts
from gitvec.report.terminal.tables import aligned, print_lines
from gitvec.report.text import plain, short_id

_SUBJECT_CHARACTERS = 80


def print_audit(records: list[AuditRecord], top: int, output: TextIO) -> None:
    """Print a verdict and the `top` findings for each dependency that lacks something, and then name the others."""
    lines = [line for record in verdicts.by_urgency(records) for line in _dependency(record, top)]
    others: dict[str, list[str]] = {}
    for record in records:
        if record.skipped != Skip.UNCHANGED and not (record.findings or record.advisories):
            outcome = f"Skipped, {record.skipped}" if record.skipped else "No likely fix found"
            others.setdefault(outcome, []).append(f"{record.package} {record.version or ''}".strip())
    for outcome, names in sorted(others.items()):
        style = "yellow" if outcome.startswith("Skipped") else ""
        lines.append(Text(plain(f"{outcome}: {first_few(names, top)}"), style))
    if lines:
        print_lines(lines, output)


def _dependency(record: AuditRecord, top: int) -> Iterator[Text]:
    name = Text(plain(f"{record.package} {record.version}"), "bold")
    yield Text.assemble(name, plain(f" ({record.file}:{record.line}): {verdicts.verdict(record)}"))
    if shown := record.findings[:top]:
        columns = {
            "JUDGE": [f"{it.judgement.probability:.2f}" if it.judgement else "" for it in shown],
            "SCORE": ["" if it.score is None else f"{it.score:.3f}" for it in shown],
            "COMMIT": [short_id(it.commit) for it in shown],
            "FIXED IN": [verdicts.release(it) for it in shown],
            "WEAKNESS": [verdicts.weakness(it) or "" for it in shown],
            "REVIEWED": [it.verdict or "" for it in shown],
            "SUBJECT": [it.subject[:_SUBJECT_CHARACTERS] for it in shown],
            "KNOWN AS": [verdicts.status(it, it.release_advisories) for it in shown],
        }
        header, *rows = aligned([[title, *cells] for title, cells in columns.items() if any(cells)])
        yield Text(f"    {header}", "dim")
        yield from (Text(f"    {row}") for row in rows)
    if (more := len(record.findings) - top) > 0:
        yield Text(f"    and {more} more; --top shows them", "dim")
    for advisory in record.advisories:
        if not {finding.commit for finding in shown}.intersection(advisory.commits):
            yield Text(plain(f"    {advisory.id} ({verdicts.release(advisory)}): {advisory.summary}"), "red")
    if record.skipped:
        yield Text(plain(f"    its commits were not scanned, {record.skipped}"), "yellow")
    yield Text()
