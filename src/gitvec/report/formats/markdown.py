"""Markdown that suits a comment on a pull request. No text of a repository can become a link, a mention or markup."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from gitvec.errors import first_few
from gitvec.report import hits, lacking, verdicts
from gitvec.report.encoding import encode
from gitvec.report.text import plain, short_id

if TYPE_CHECKING:
    from gitvec.commits.find.records import FindRecord
    from gitvec.commits.records import RepoScan, ScanRecord
    from gitvec.dependencies.missing.records import MissingRecord
    from gitvec.dependencies.records import AuditRecord

# GitHub refuses a comment of more than 65,536 characters.
_COMMENT_CHARACTERS = 60_000
_CELL_CHARACTERS = 300
_BROWSABLE = re.compile(r"(https://(?:github\.com|gitlab\.com|codeberg\.org)/[\w./-]+?)(?:\.git)?/?")


def write(records: Iterable[dict[str, Any]], fields: Sequence[str], output: TextIO) -> None:
    def cell(value: object) -> str:
        return "" if value is None else _literal(value if isinstance(value, str) else encode(value))

    output.write(_table(fields, ([cell(record[name]) for name in fields] for record in records)))


def write_scan(
    ranked: "Sequence[tuple[str, ScanRecord]]", scans: "Sequence[RepoScan]", reviewed: Mapping[str, str], output: TextIO
) -> None:
    """`ranked` has the commits to show, each with its repository's name, if any. `scans` has all that were scanned."""
    header = ["Score", "Commit", "Subject", "First tag", "Weakness", "Known as", "Reviewed"]
    rows = [
        [
            _score(record), _literal(f"{repo} {short_id(record.commit)}"), _literal(record.subject),
            _literal(record.first_tag), _literal(verdicts.weakness(record)), _literal(verdicts.status(record)),
            reviewed.get(record.commit, ""),
        ]
        for repo, record in ranked
    ]  # fmt: skip
    scanned = sum(len(scan.records) for scan in scans)
    parts = [f"## gitvec: the likeliest security fixes\n\nCommits scanned: {scanned:,}.\n\n"]
    if failed := [_literal(scan.name) for scan in scans if scan.error]:
        parts.append(f"> Not scanned: {first_few(failed)}\n\n")
    for reason, commits in verdicts.unread_commits(scans).items():
        parts.append(f"> Code was not read ({reason}): {first_few([*map(_literal, commits)])}\n\n")
    output.write("".join(parts) + _fitted(_filled_table(header, rows).splitlines(keepends=True), "commits"))


def write_audit(records: "list[AuditRecord]", top: int, output: TextIO) -> None:
    from gitvec.dependencies.dependency import Skip

    behind, skipped = verdicts.by_urgency(records), defaultdict[str, list[str]](list)
    for record in records:
        if record.skipped and record.skipped != Skip.UNCHANGED:
            skipped[record.skipped].append(_literal(record.package))
    audited, unaudited = sum(not record.skipped for record in records), sum(map(len, skipped.values()))
    counts = f"Dependencies audited: {audited:,}. With likely fixes: {len(behind):,}. Not audited: {unaudited:,}."
    parts = [f"## gitvec audit\n\n{counts}\n\n"]
    parts += (f"> {_literal(warning)}\n\n" for warning in sorted({it.warning for it in records if it.warning}))
    parts += (_dependency(record, top) for record in behind)
    parts += ["### Not audited\n\n"] if skipped else []
    parts += (f"- {_literal(reason)}: {first_few(names, top)}\n" for reason, names in sorted(skipped.items()))
    output.write(_fitted(parts, "entries"))


def write_find(rankings: "Sequence[Sequence[FindRecord]]", output: TextIO) -> None:
    parts = ["## gitvec find\n\n"]
    for ranking in rankings:
        title = f"### {_literal(ranking[0].advisory)}\n\n" if ranking[0].advisory else ""
        doubt = "" if ranking[0].fits else f"> {hits.NOTHING_FITS}\n\n"
        table = _filled_table(hits.COLUMNS, [[*map(_literal, hits.cells(record))] for record in ranking])
        parts += f"{title}{doubt}{table}\n".splitlines(keepends=True)
    output.write(_fitted(parts, "lines"))


def write_missing(records: "Sequence[MissingRecord]", output: TextIO) -> None:
    rows = [
        [
            record.status, _literal(lacking.where(record)), _literal(short_id(record.commit)), _literal(record.subject),
            "" if record.score is None else f"{record.score:.3f}", _literal(" ".join(record.advisories)),
            _literal(lacking.lines(record.evidence[0])) if record.evidence else "", _literal(record.reason),
        ]
        for record in sorted(lacking.to_report(records), key=lambda record: record.status)
    ]  # fmt: skip
    counts = Counter(record.status for record in records)
    totals = " ".join(
        f"{status.capitalize()}: {counts[status]:,}." for status in ("missing", "unclear", "applied", "absent")
    )
    table = _filled_table(["Status", "Target", "Commit", "Subject", "Score", "Known as", "Where", "Why"], rows)
    output.write(f"## gitvec missing\n\n{totals}\n\n" + _fitted(table.splitlines(keepends=True), "entries"))


def _dependency(record: "AuditRecord", top: int) -> str:
    header = ["Score", "Commit", "Subject", "Fixed in", "Weakness", "Known as", "Reviewed"]
    rows = [
        [
            _score(it), _commit(record.repo, it.commit), _literal(it.subject), _literal(verdicts.release(it)),
            _literal(verdicts.weakness(it)), _literal(verdicts.status(it, it.release_advisories)), it.verdict or "",
        ]
        for it in record.findings[:top]
    ]  # fmt: skip
    shown = {finding.commit for finding in record.findings[:top]}
    rows += [
        ["", "", *map(_literal, (it.summary, verdicts.release(it), it.weakness, it.id)), it.verdict or ""]
        for it in record.advisories
        if not shown.intersection(it.commits)
    ]
    title = f"### {_literal(record.package)} {_literal(record.version)}"
    sentence = verdicts.verdict(record, _literal)
    more = f"And {left} more.\n\n" if (left := len(record.findings) - top) > 0 else ""
    return (
        f"{title}\n\n{_literal(f'{record.file}:{record.line}')}: {sentence}.\n\n{_filled_table(header, rows)}\n{more}"
    )


def _fitted(parts: Sequence[str], noun: str) -> str:
    size = 0
    for count, part in enumerate(parts):
        if (size := size + len(part)) > _COMMENT_CHARACTERS:
            return "".join(parts[:count]) + f"\n{len(parts) - count} more {noun} do not fit; --format json has all.\n"
    return "".join(parts)


def _score(record: "ScanRecord") -> str:
    judged = f" (judge {record.judgement.probability:.2f})" if record.judgement else ""
    return "" if record.score is None else f"{record.score:.3f}{judged}"


def _commit(repo: str | None, commit: str) -> str:
    label = _literal(short_id(commit))
    return f"[{label}]({found[1]}/commit/{commit})" if (found := _BROWSABLE.fullmatch(repo or "")) else label


def _literal(text: str | None) -> str:
    """A code span is the only place where GitHub links no @name, #number or URL. Its text is made unable to end it."""
    if not (text := plain((text or "").strip()[:_CELL_CHARACTERS])):
        return ""
    text = text.replace("`", "'").replace("<", "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}")
    return "`" + re.sub(r"\\*\|", r"\\|", text) + "`"


def _filled_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Leave out the columns that are empty in every row."""
    kept = [place for place in range(len(header)) if any(row[place] for row in rows)]
    return _table([header[place] for place in kept], ([row[place] for place in kept] for row in rows)) if rows else ""


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
