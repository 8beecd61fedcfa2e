"""SARIF 2.1.0, with the fields that GitHub's code scanning asks for."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO
from urllib.parse import quote

import gitvec
from gitvec.errors import first_few
from gitvec.report import lacking, verdicts
from gitvec.report.text import plain

if TYPE_CHECKING:
    from gitvec.commits.find.records import FindRecord
    from gitvec.commits.records import RepoScan, ScanRecord
    from gitvec.dependencies.missing.records import MissingRecord
    from gitvec.dependencies.records import AuditRecord

_Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MOST_RESULTS = 25_000  # GitHub refuses a run with more.
_REVIEW = "Read the commit with `gitvec explain REPO COMMIT`. Record your verdict in the file given to --baseline."
_RULES = {
    "likely-fix": ("A commit probably fixes a vulnerability", "A model scored the commit's code and message.", _REVIEW),
    "missing-likely-fix": (
        "A dependency lacks a likely security fix",
        "A commit after the pinned version probably fixes a vulnerability, and no advisory names it.",
        f"Upgrade to the version in the message. {_REVIEW}",
    ),
    "missing-known-fix": (
        "A dependency has a known vulnerability",
        "A published advisory affects the pinned version, or names a commit that it lacks.",
        "Upgrade to the version in the message.",
    ),
    "advisory-fix": (
        "A commit may be the fix of an advisory",
        "The commit matches the advisory's words, versions or dates.",
        "Read the commit with `gitvec explain REPO COMMIT`.",
    ),
    "copy-missing-fix": (
        "Copied code lacks a fix",
        "This code reads as its upstream did before a commit that probably fixes a vulnerability.",
        "Update the copy, or apply the commit in the message to it.",
    ),
    "copy-unclear-fix": (
        "Copied code may lack a fix",
        "gitvec cannot tell whether this code has a commit of its upstream that probably fixes a vulnerability.",
        "Compare the code with the commit in the message.",
    ),
}


def write_scan(
    ranked: "Sequence[tuple[str, ScanRecord]]",
    scans: "Sequence[RepoScan]",
    reviewed: Mapping[str, str],
    threshold: float,
    output: TextIO,
) -> None:
    """A commit's result lies at its strongest evidence. It is a warning above `threshold`, and otherwise a note."""
    from gitvec.dependencies.records import likelihood

    results = []
    for repo, record in ranked:
        location = _strongest_location(record)
        text = f"{repo} {_described(record)}; {verdicts.status(record)}.".strip()
        level = "warning" if record.advisories or likelihood(record) > threshold else "note"
        result = _result("likely-fix", level, text, location, [repo, record.commit], reviewed.get(record.commit))
        results.append(result | _about(record))
    notifications = [_notification(f"{scan.name}: {scan.error}", "error") for scan in scans if scan.error]
    for reason, commits in verdicts.unread_commits(scans).items():
        notifications.append(_notification(f"code was not read ({reason}): {first_few(commits)}", "warning"))
    _write(results, notifications, output)


def write_audit(records: "list[AuditRecord]", output: TextIO) -> None:
    from gitvec.dependencies.dependency import Skip

    results = [result for record in verdicts.by_urgency(records) for result in _dependency(record)]
    notifications = [
        _notification(f"{it.package} was not audited, {it.skipped}", "error" if it.has_failed else "warning")
        | {"locations": [_location(_from_root(it.file), it.line, it.line)]}
        for it in records
        if it.skipped and it.skipped != Skip.UNCHANGED
    ]
    notifications += [_notification(text, "warning") for text in sorted({it.warning for it in records if it.warning})]
    _write(results, notifications, output)


def write_find(records: "Sequence[FindRecord]", output: TextIO) -> None:
    """A good match is a warning, and any other hit a note."""
    results = []
    for record in records:
        flaw, level = record.advisory or "the flaw", "warning" if record.fits else "note"
        text = f"{_described(record)} may fix {flaw} (match {record.match:.2f}): {'; '.join(record.reasons)}."
        result = _result("advisory-fix", level, text, _strongest_location(record), [flaw, record.commit], None)
        results.append(result | _about(record) | {"rank": round(100 * record.match, 1)})
    _write(results, [], output)


def _strongest_location(record: "ScanRecord") -> _Json:
    """Removed lines are numbered as in the parent, so added ones make the better place."""
    place = min(record.evidence, key=lambda evidence: evidence.side != "added", default=None)
    return _location(place.path, place.start_line, place.end_line) if place else _location(".", 1, 1)


def write_missing(records: "Sequence[MissingRecord]", targets_are_paths: bool, output: TextIO) -> None:
    """A result lies in the target's file. A tag, or a name in an index, is never taken for a folder."""
    results, notifications = [], []
    for record in lacking.to_report(records):
        verb = "lacks" if record.status == "missing" else "may lack"
        facts = ", ".join((f'"{record.subject}"', *record.advisories))
        text = f"{lacking.where(record)} {verb} commit {record.commit[:12]} ({facts})"
        text += f": {record.reason}." if record.reason else "."
        if not record.evidence:
            notifications.append(_notification(text, "warning"))
            continue
        on_disk = targets_are_paths and os.path.exists(record.target)
        first, *others = (
            _location(
                _in_target(record.target, place.path) if on_disk else place.path, place.start_line, place.end_line
            )
            for place in record.evidence
        )
        level = "note" if record.status == "unclear" else "error" if record.likelihood == 1 else "warning"
        identity = [record.commit, record.range.first if record.range else record.target]
        result = _result(f"copy-{record.status}-fix", level, text, first, identity, None)
        properties = {"commit": record.commit, "target": record.target, "status": record.status, "score": record.score}
        related = [location | {"id": number} for number, location in enumerate(others, 1)]
        results.append(
            result | {"relatedLocations": related, "rank": round(100 * record.likelihood, 1), "properties": properties}
        )
    unread = sorted({f"{file.path} was not read ({file.reason})" for record in records for file in record.unread})
    _write(results, notifications + [_notification(text, "warning") for text in unread], output)


def _in_target(target: str, path: str) -> str:
    """Start a target's path from the root of the repository around it, or else from the current folder."""
    from gitvec.git.repository import is_bare, work_tree_of

    if os.path.isfile(target):
        return _from_root(target)
    folder = Path(os.path.realpath(target))
    root = work_tree_of(folder) or (Path.cwd() if folder.is_relative_to(Path.cwd()) and not is_bare(folder) else folder)
    return (folder.relative_to(root) / path).as_posix()


def _dependency(record: "AuditRecord") -> Iterator[_Json]:
    location, name = _location(_from_root(record.file), record.line, record.line), f"{record.package} {record.version}"
    advice = f" The smallest upgrade with all released fixes is {record.upgrade}." if record.upgrade else ""
    if record.change == "upgraded":
        advice = f" The upgrade to {record.target} has the fix."
    # Neither the line nor the version is part of the identity, so an alert stays itself while the fix is lacking.
    package = [record.ecosystem, record.package]
    for finding in record.findings:
        rule, level = ("missing-known-fix", "error") if finding.advisories else ("missing-likely-fix", "warning")
        status = verdicts.status(finding, finding.release_advisories)
        fixed = f"Fixed in {finding.fixed_in}" if finding.released else "Not released yet"
        text = f"{name} lacks {_described(finding)} of {record.repo}; {status}. {fixed}.{advice}"
        yield _result(rule, level, text, location, [*package, finding.commit], finding.verdict) | _about(finding)
    for advisory in record.advisories:
        if not advisory.commits:
            fixed = f"Fixed in {advisory.fixed_in}" if advisory.fixed_in else "No fixed version is known"
            text = f"{name} is affected by {advisory.id} ({advisory.summary}). {fixed}.{advice}"
            yield _result("missing-known-fix", "error", text, location, [*package, advisory.id], advisory.verdict)


def _described(record: "ScanRecord") -> str:
    score = None if record.score is None else f"score {record.score:.3f}"
    judged = f"judge {record.judgement.probability:.2f}" if record.judgement else None
    facts = ", ".join(filter(None, (f'"{record.subject}"', score, judged, verdicts.weakness(record))))
    return f"commit {record.commit[:12]} ({facts})"


def _about(record: "ScanRecord") -> _Json:
    properties = {"commit": record.commit, "score": record.score, "weakness": verdicts.weakness(record)}
    return {"rank": round(100 * (record.score or 0), 1), "properties": properties}


def _result(rule: str, level: str, text: str, location: _Json, identity: list[str], verdict: str | None) -> _Json:
    fingerprint = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
    result = {
        "ruleId": rule,
        "level": level,
        "message": _message(text),
        "locations": [location],
        "partialFingerprints": {"primaryLocationLineHash": f"{fingerprint}:1"},
    }
    suppression = {"kind": "external", "status": "accepted", "justification": f"reviewed as: {verdict}"}
    return result | ({"suppressions": [suppression]} if verdict else {})


def _notification(text: str, level: str) -> _Json:
    return {"level": level, "message": _message(text)}


def _message(text: str) -> _Json:
    """In a message, brackets would make a link and braces a placeholder."""
    escapes: dict[str, str | int | None] = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": plain(text).translate(str.maketrans(escapes))}


def _location(path: str, start: int, end: int) -> _Json:
    region = {"startLine": max(start, 1), "startColumn": 1, "endLine": max(start, end, 1)}
    uri = quote(path, errors="backslashreplace")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _from_root(file: str) -> str:
    """GitHub wants a path from the root of the repository, wherever the audit was started."""
    from gitvec.git.repository import work_tree_of

    path = Path(os.path.realpath(Path(file).parent), Path(file).name)
    root = work_tree_of(path.parent) or (Path.cwd() if path.is_relative_to(Path.cwd()) else path.parent)
    return path.relative_to(root).as_posix()


def _write(results: list[_Json], notifications: list[_Json], output: TextIO) -> None:
    if len(results) > _MOST_RESULTS:
        notifications.append(_notification(f"only the first {_MOST_RESULTS} of {len(results)} results fit", "warning"))
    rules = [
        {
            "id": rule,
            "shortDescription": {"text": short},
            "fullDescription": {"text": full},
            "help": {"text": advice},
            "properties": {"tags": ["security"]},
        }
        for rule, (short, full, advice) in _RULES.items()
    ]
    succeeded = all(notification["level"] != "error" for notification in notifications)
    run = {
        "tool": {"driver": {"name": "gitvec", "version": gitvec.__version__, "rules": rules}},
        "invocations": [{"executionSuccessful": succeeded, "toolExecutionNotifications": notifications}],
        "results": results[:_MOST_RESULTS],
    }
    output.write(json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n")
