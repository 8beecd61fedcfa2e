"""Tell which published advisories affect a version, and which commits they name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import shorten

from gitvec.advisories.files import Record, read_records
from gitvec.advisories.osv import KnownFix, current, fixes_of
from gitvec.advisories.versions import Version, parse_version, written_like
from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.ecosystems import package_key
from gitvec.dependencies.records import Advisory

_SUMMARY_CHARACTERS = 200

_Events = list[tuple[str, str]]
"""A range of versions: the kind of each event, and its version."""


@dataclass(frozen=True)
class Published:
    """What an audit needs of an OSV record."""

    advisory: Advisory
    fixes: list[KnownFix]
    packages: dict[tuple[str, str], tuple[list[str], list[_Events]]]
    """For each package, the affected versions that are listed one by one, and its ranges."""

    def affects(self, dependency: Dependency) -> bool | None:
        """None if the record does not say."""
        listed, ranges = self.packages.get(dependency.key, ((), ()))
        if dependency.from_git or not (version := parse_version(dependency.version or "")):
            return None
        if version in map(parse_version, listed) or any(_within(version, events) for events in ranges):
            return True
        return False if ranges else None

    def for_version(self, dependency: Dependency) -> Advisory:
        version = parse_version(dependency.version or "")
        events = (event for events in self.packages.get(dependency.key, ((), ()))[1] for event in events)
        fixed = [(parsed, text) for kind, text in events if kind == "fixed" and (parsed := parse_version(text))]
        later = [entry for entry in fixed if version and entry[0] > version]
        return replace(self.advisory, fixed_in=written_like(dependency.version, min(later)[1]) if later else None)


class Database:
    def __init__(self, records: Iterable[tuple[str, Record]]) -> None:
        self.records = current(records, _published)
        self._by_repo = defaultdict[str, list[Published]](list)
        self._by_package = defaultdict[tuple[str, str], list[Published]](list)
        for record in self.records:
            for key in record.packages:
                self._by_package[key].append(record)
            for name in {_last_part(fix.repo) if record.packages else "" for fix in record.fixes}:
                self._by_repo[name].append(record)

    @classmethod
    def read(cls, path: Path) -> "Database":
        return cls(read_records(path))

    def about(self, dependency: Dependency, repo: str | None) -> list[Published]:
        """A record that names another package, or none as those from NVD do, can still name one of its commits."""
        by_commit = (*self._by_repo.get(_last_part(repo), ()), *self._by_repo.get("", ())) if repo else ()
        return list({id(it): it for it in (*self._by_package.get(dependency.key, ()), *by_commit)}.values())


def merged(advisories: Sequence[Advisory]) -> list[Advisory]:
    """Make one advisory of those that several databases have published under names that are each other's aliases."""
    found: list[Advisory] = []
    for new in sorted(advisories, key=lambda advisory: advisory.id):
        for twin in [old for old in found if {old.id, *old.aliases} & {new.id, *new.aliases}]:
            found.remove(twin)
            new = Advisory(
                twin.id,
                tuple(sorted({new.id, *new.aliases, *twin.aliases} - {twin.id})),
                twin.summary or new.summary,
                twin.weakness or new.weakness,
                twin.fixed_in or new.fixed_in,
            )
        found.append(new)
    return sorted(found, key=lambda advisory: advisory.id)


def _last_part(repo: str) -> str:
    return repo.rstrip("/").lower().removesuffix(".git").rpartition("/")[2]


def _published(record: Record) -> Published:
    packages: dict[tuple[str, str], tuple[list[str], list[_Events]]] = {}
    for affected in record.get("affected") or ():
        if (package := affected.get("package") or {}).get("name"):
            listed, ranges = packages.setdefault(package_key(package.get("ecosystem", ""), package["name"]), ([], []))
            listed += map(str, affected.get("versions") or ())
            for span in affected.get("ranges") or ():
                if span["type"] != "GIT":
                    ranges.append([(kind, str(text)) for event in span["events"] for kind, text in event.items()])
    summary = shorten(str(record.get("summary") or record.get("details") or ""), _SUMMARY_CHARACTERS, placeholder="…")
    weakness = re.search(r"CWE-\d+", str((record.get("database_specific") or {}).get("cwe_ids")))
    aliases = tuple(map(str, record.get("aliases") or ()))
    advisory = Advisory(str(record["id"]), aliases, summary, weakness[0] if weakness else None, None)
    return Published(advisory, [fix for fix in fixes_of(record) if not fix.may_be_release], packages)


def _within(version: Version, events: _Events) -> bool:
    """The last event that the version has passed decides. "0" is the start, before any pre-release."""
    passed = [
        (parsed, kind != "fixed", kind == "last_affected", kind == "introduced")
        for kind, text in events
        if kind != "limit" and (parsed := parse_version("0.dev" if text == "0" else text))
        if parsed < version or (parsed == version and kind != "last_affected")
    ]
    return bool(passed) and max(passed)[-1]
