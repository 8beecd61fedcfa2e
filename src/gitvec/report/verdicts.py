"""What a person is told about a scan, a dependency and its findings, in the same words in every format."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from gitvec.report.text import short_id

if TYPE_CHECKING:
    from gitvec.commits.records import RepoScan, ScanRecord
    from gitvec.dependencies.records import Advisory, AuditRecord, Finding


def by_urgency(records: "list[AuditRecord]") -> "list[AuditRecord]":
    """Return the dependencies that lack something: those with advisories first, and then by their highest score."""
    lacking = [record for record in records if record.findings or record.advisories]
    return sorted(lacking, key=lambda it: (not it.advisories, -max((f.score or 0 for f in it.findings), default=0)))


def verdict(record: "AuditRecord", quote: Callable[[str | None], str] = str) -> str:
    """Sum up what the dependency lacks. `quote` is applied to each version, since those are untrusted text."""
    findings = [finding for finding in record.findings if finding.verdict != "other"]
    known = sum(bool(finding.advisories) for finding in findings)
    without_commit = sum(not advisory.commits and advisory.verdict != "other" for advisory in record.advisories)
    silent = sum(not finding.announced for finding in findings)
    counts = {"known": known, "announced without an advisory": len(findings) - known - silent, "silent": silent}
    counts["not released yet"] = sum(not finding.released for finding in findings)
    parts = []
    if findings:
        kinds = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
        parts.append(f"{len(findings)} likely {'fix' if len(findings) == 1 else 'fixes'} ({kinds})")
    if without_commit:
        parts.append(f"{without_commit} {'advisory' if without_commit == 1 else 'advisories'} without a known commit")
    if not parts:
        return "nothing but what was reviewed as no fix"
    lacking = " and ".join(parts)
    if record.change == "upgraded":
        return f"the upgrade to {quote(record.target)} brings {lacking}"
    if record.change == "downgraded":
        return f"the downgrade from {quote(record.target)} loses {lacking}"
    return f"lacks {lacking}; " + (f"upgrade to {quote(record.upgrade)}" if record.upgrade else "no release has a fix")


def status(finding: "ScanRecord", release_advisories: tuple[str, ...] = ()) -> str:
    """Say how the fix was made known."""
    if finding.advisories:
        return " ".join(finding.advisories)
    said = f"announced in the {finding.announced}" if finding.announced else "silent"
    return said + (f"; its release fixes {' '.join(release_advisories)}" if release_advisories else "")


def unread_commits(scans: "Sequence[RepoScan]") -> dict[str, list[str]]:
    """Map each reason for which code has no score to the commits that it concerns."""
    commits: dict[str, list[str]] = {}
    for record in (record for scan in scans for record in scan.records if not record.complete):
        reasons = {record.skipped, *(file.reason for file in record.unread)}
        for reason in (reason for reason in reasons if reason and not reason.harmless):
            commits.setdefault(reason, []).append(short_id(record.commit))
    return dict(sorted(commits.items()))


def weakness(record: "ScanRecord") -> str | None:
    return (record.judgement.weakness if record.judgement else None) or record.weakness


def release(found: "Finding | Advisory") -> str:
    return found.fixed_in or "not released"
