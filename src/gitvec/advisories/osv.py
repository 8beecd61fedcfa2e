"""Find the fixing commits that OSV records name (schema 1.7)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from gitvec.advisories.files import Record, invalid_as_error, read_records
from gitvec.advisories.links import linked_commit

Extract = TypeVar("Extract")


@dataclass(frozen=True)
class KnownFix:
    advisory: str
    repo: str
    commit: str
    aliases: tuple[str, ...] = ()
    may_be_release: bool = False
    """Whether the commit may be the release that has the fix. Records converted from NVD often name that instead."""


def read_fixes(path: Path) -> list[KnownFix]:
    return list(dict.fromkeys(fix for fixes in current(read_records(path), fixes_of) for fix in fixes))


def current(records: Iterable[tuple[str, Record]], extract: Callable[[Record], Extract]) -> list[Extract]:
    """Return `extract` of each record that holds. Each comes with the name of its file, for errors.

    Of several copies of a record the one modified last counts. Withdrawn records are dropped.
    """
    latest: dict[str, tuple[datetime, list[Extract]]] = {}
    for name, record in records:
        with invalid_as_error(name):
            advisory, modified = str(record["id"]), _modified(record)
            extracts = [] if record.get("withdrawn") else [extract(record)]
        if advisory not in latest or modified > latest[advisory][0]:
            latest[advisory] = modified, extracts
        elif modified == latest[advisory][0]:
            latest[advisory][1].extend(extracts)
    return [extracted for _, extracts in latest.values() for extracted in extracts]


def _modified(record: Record) -> datetime:
    modified = datetime.fromisoformat(str(record.get("modified") or "0001-01-01"))
    return modified.replace(tzinfo=modified.tzinfo or UTC)


def fixes_of(record: Record) -> list[KnownFix]:
    advisory, aliases = str(record["id"]), tuple(map(str, record.get("aliases") or ()))
    events = _events(record, "fixed")
    # Many databases file their fixes under WEB, but also the commit that introduced the flaw.
    causes = tuple(commit for _, commit in _events(record, "introduced") + _links(record, "INTRODUCED"))
    links = _links(record, "FIX") + [link for link in _links(record, "WEB") if not _among(link[1], causes)]
    linked = tuple(commit for _, commit in links)
    # If a link confirms one of the events, they are patches and not releases.
    is_doubtful = advisory.startswith("CVE-") and bool(links) and not any(_among(event[1], linked) for event in events)
    return [
        *(KnownFix(advisory, repo, commit, aliases, is_doubtful) for repo, commit in events),
        *(KnownFix(advisory, repo, commit, aliases) for repo, commit in links),
    ]


def _events(record: Record, kind: str) -> list[tuple[str, str]]:
    return [
        (str(span["repo"]), str(event[kind]).lower())
        for affected in record.get("affected") or ()
        for span in affected.get("ranges") or ()
        if span["type"] == "GIT"
        for event in span["events"]
        if str(event.get(kind, "0")) != "0"  # "0" stands for the start of the history.
    ]


def _links(record: Record, kind: str) -> list[tuple[str, str]]:
    urls = (reference["url"] for reference in record.get("references") or () if reference.get("type") == kind)
    return [link for url in urls if (link := linked_commit(url))]


def _among(commit: str, others: tuple[str, ...]) -> bool:
    """Either id may be abbreviated."""
    return commit.startswith(others) or any(other.startswith(commit) for other in others)
