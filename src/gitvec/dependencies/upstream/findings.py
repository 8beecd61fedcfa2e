"""Turn a scan and a comparison into the commits that a version lacks, and the advisories that they fix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, reduce
from operator import or_
from typing import Any

from gitvec.advisories.matching import KnownCommits
from gitvec.advisories.versions import parse_version
from gitvec.commits.records import ScanRecord
from gitvec.commits.scores.cache import is_lasting
from gitvec.dependencies.records import Advisory, Finding
from gitvec.dependencies.upstream.backports import same_changes
from gitvec.dependencies.upstream.comparison import Comparison

_SCAN_FIELDS = [field.name for field in fields(ScanRecord)]


@dataclass(frozen=True)
class Lacked:
    """All that the repository tells about a dependency, in the compact form in which it is cached."""

    tag: str
    target: str | None
    releases: list[tuple[str, str]]
    paths: tuple[str, ...]
    commits: list[tuple[ScanRecord, int]]
    """Each commit, and a bit for each of `releases` that has its change."""
    skipped: str | None = None
    is_lasting: bool = True
    """Whether it may be cached: no commit went unread because of the clone or the machine."""

    def findings(self) -> list[Finding]:
        @cache
        def having(bits: int) -> tuple[tuple[str, ...], str | None]:
            releases = [release for position, release in enumerate(self.releases) if bits >> position & 1]
            return tuple(version for version, _ in releases), releases[0][1] if releases else None

        found = []
        for record, bits in self.commits:
            versions, tag = having(bits)
            # The scan's own first tag may be a pre-release, or another package's.
            copied: dict[str, Any] = {name: getattr(record, name) for name in _SCAN_FIELDS} | {"first_tag": tag}
            found.append(Finding(**copied, releases=versions))
        return found


def lacked_commits(comparison: Comparison, records: Sequence[ScanRecord], known: KnownCommits | None) -> Lacked:
    groups = same_changes(records, comparison.copies)
    commits = []
    for record in records:
        group = groups[record.commit]
        if record.commit in comparison.lacked and group.isdisjoint(comparison.pinned):
            releases = reduce(or_, (comparison.lacked.get(commit, 0) for commit in group))
            names = tuple(sorted(known.advisories(group))) if known else ()
            announced = "advisory" if names else record.announced
            commits.append((replace(record, advisories=names, announced=announced), releases))
    # The scan's leader may be the pinned version's own commit, and it misses the copies that only git knows of.
    leaders: dict[int, str] = {}
    for position, (record, releases) in enumerate(commits):
        leader = leaders.setdefault(id(groups[record.commit]), record.commit)
        commits[position] = replace(record, backport_of=None if leader == record.commit else leader), releases
    described = comparison.tag, comparison.target, comparison.releases, comparison.paths
    return Lacked(*described, commits, comparison.skipped, all(map(is_lasting, records)))


def with_advisories(
    findings: Sequence[Finding], advisories: Sequence[Advisory], cleared: set[str]
) -> tuple[list[Finding], list[Advisory]]:
    """Link the two. The advisories in `cleared` say that the version is not affected, so their fixes are dropped."""
    findings = [finding for finding in findings if not finding.advisories or not cleared.issuperset(finding.advisories)]
    named = [finding for finding in findings if finding.advisories and not finding.backport_of]
    linked = []
    for advisory in advisories:
        fixes = [
            finding for finding in named if {advisory.id, *advisory.aliases}.intersection(finding.advisories or ())
        ]
        fixed_in = advisory.fixed_in or next((fix.fixed_in for fix in fixes), None)
        linked.append(replace(advisory, commits=tuple(fix.commit for fix in fixes), fixed_in=fixed_in))
    by_release: dict[object, tuple[str, ...]] = {}
    for advisory in linked:
        if not advisory.commits and (version := parse_version(advisory.fixed_in or "")):
            by_release[version] = (*by_release.get(version, ()), advisory.id)
    return [
        replace(finding, release_advisories=names)
        if (names := by_release.get(parse_version(finding.fixed_in or "")))
        else finding
        for finding in findings
    ], linked


def with_verdict(advisory: Advisory, verdicts: Mapping[str, str]) -> Advisory:
    """An advisory is reviewed if the baseline has one of its names, or all of its commits."""
    labels = [verdicts[name] for name in (advisory.id, *advisory.aliases) if name in verdicts]
    if all(commit in verdicts for commit in advisory.commits):
        labels += sorted(verdicts[commit] for commit in advisory.commits)
    return replace(advisory, verdict=labels[0]) if labels else advisory
