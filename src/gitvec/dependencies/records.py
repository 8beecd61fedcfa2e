"""What an audit says about a dependency."""

from dataclasses import dataclass, field
from typing import Literal

from gitvec.advisories.versions import Version, parse_version
from gitvec.commits.records import ScanRecord
from gitvec.dependencies.dependency import Skip

FETCH_FAILED = "advisories could not be fetched"
MIN_SCORE = 0.1

Change = Literal["added", "upgraded", "downgraded"]


@dataclass(frozen=True, slots=True)
class Finding(ScanRecord):
    """A commit that the pinned version lacks."""

    releases: tuple[str, ...] = field(default=(), repr=False)
    """The newer versions that have the commit or a copy of it, the lowest first."""
    release_advisories: tuple[str, ...] = ()
    """The advisories that name no commit, but are fixed in the release that brings this one. It may be their fix."""
    verdict: str | None = None
    """What the baseline says about the commit or a backport of it: "fix" or "other"."""

    @property
    def fixed_in(self) -> str | None:
        """The lowest newer version that has the commit. None if it is not released yet."""
        return self.releases[0] if self.releases else None

    @property
    def released(self) -> bool:
        return bool(self.releases)


@dataclass(frozen=True, slots=True)
class Advisory:
    """A published vulnerability of the pinned version."""

    id: str
    aliases: tuple[str, ...]
    summary: str
    weakness: str | None
    fixed_in: str | None
    """The lowest newer version that it does not affect, if it names one."""
    commits: tuple[str, ...] = ()
    """The findings that fix it."""
    verdict: str | None = None
    """What the baseline says about its id or its commits."""


@dataclass(frozen=True, kw_only=True)
class AuditRecord:
    """`dataclasses.replace(record, min_score=...)` gives the findings and the upgrade for another threshold."""

    package: str
    ecosystem: str
    version: str | None
    """The version that lacks the findings. When two states are compared, it is the older of their two versions."""
    target: str | None = None
    """The version compared with: the newest release, or the newer of the two versions."""
    repo: str | None = None
    skipped: str | None = None
    """Why the commits were not scanned. It starts with one of the texts of `Skip`."""
    file: str
    line: int
    change: Change | None = None
    """What has happened to the dependency since the earlier state, if one was given."""
    tag: str | None = None
    """The tag, or else the commit, of `version`."""
    paths: tuple[str, ...] = ()
    """In a repository of several packages, git's pathspecs for this one's files."""
    advisories: tuple[Advisory, ...] = ()
    warning: str | None = None
    """Why `advisories` may be incomplete."""
    commits: tuple[Finding, ...] = field(default=(), repr=False)
    """All the commits that `version` lacks, the likeliest fix first."""
    releases: tuple[str, ...] = field(default=(), repr=False)
    """The versions after `version`, up to `target`."""
    clone: str | None = field(default=None, repr=False)
    """The folder that was scanned."""
    min_score: float = MIN_SCORE

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The commits that an advisory names, or whose score or judgement is above `min_score`. Each change once."""
        likely = [it for it in self.commits if it.advisories or (not it.skipped and likelihood(it) > self.min_score)]
        ids = {commit.commit for commit in likely}
        return tuple(commit for commit in likely if commit.backport_of not in ids)

    @property
    def upgrade(self) -> str | None:
        """The lowest version with every released finding and every advisory's fix, except those reviewed as no fix."""
        needed = [set(finding.releases) for finding in self.findings if finding.released and finding.verdict != "other"]
        fixed = [known.fixed_in for known in self.advisories if known.fixed_in and known.verdict != "other"]
        if not (needed or fixed):
            return None
        floor = max(map(_order, fixed), default=_order("0.dev"))
        candidates = sorted((version for version in {*self.releases, *fixed} if _order(version) >= floor), key=_order)
        # No version may have all of them, as when a later branch lacks a maintenance branch's fix.
        return max(candidates, key=lambda version: sum(version in releases for releases in needed))

    @property
    def has_failed(self) -> bool:
        """Whether it should have been audited, and something went wrong."""
        return (self.skipped or "").startswith((Skip.FAILED, Skip.OFFLINE, Skip.TOO_LARGE))

    @property
    def lacks_advisories(self) -> bool:
        """Whether the service that has its advisories failed, so that known flaws may be missing."""
        return (self.warning or "").startswith(FETCH_FAILED)


def likelihood(record: ScanRecord) -> float:
    """A commit's text can talk a judge down, so a low judgement never outweighs a high score."""
    return max(record.score or 0, record.judgement.probability if record.judgement else 0)


def _order(version: str) -> tuple[bool, Version | None, str]:
    """A commit's id, which is no version, comes last."""
    parsed = parse_version(version)
    return parsed is None, parsed, version
