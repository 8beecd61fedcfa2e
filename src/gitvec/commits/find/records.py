"""What a search for a flaw's fix says about a commit."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from gitvec.commits.records import ScanRecord

Ranked = TypeVar("Ranked", bound=ScanRecord)

GOOD_MATCH = 0.3
"""Where no hit's `match` reaches this, nothing fits well."""


@dataclass(frozen=True, slots=True)
class Backport:
    commit: str
    first_tag: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class FindRecord(ScanRecord):
    """One change that may be the fix. Its `score` is that of a patch: the detector is not shown the history."""

    advisory: str | None
    """The id of the advisory; None for a plain description."""
    match: float
    """The probability that this change is the fix. One flaw's hits add up to less than 1: the fix may be elsewhere."""
    reasons: tuple[str, ...]
    """Why it matches, in phrases for a person."""
    backports: tuple[Backport, ...]
    """The other commits that make the same change."""
    releases: tuple[str, ...]
    """The first release with the change on each branch, the lowest first."""
    merge: str | None
    """The merge that brought the commit in, if it brought only a few."""
    description: str = field(repr=False)
    """The flaw's text, which a judge reads."""
    request_id: str = field(repr=False)
    """The name of a judge's request about it: the commit, and among several advisories `COMMIT:ADVISORY`."""

    @property
    def fits(self) -> bool:
        """Whether it is a good match, by the judge's word if there is one."""
        return self.judgement.probability >= 0.5 if self.judgement else self.match >= GOOD_MATCH


def by_advisory(records: Iterable[Ranked]) -> dict[str | None, list[Ranked]]:
    """Split records into one ranking for each advisory. A scan's records are one ranking."""
    rankings: dict[str | None, list[Ranked]] = {}
    for record in records:
        rankings.setdefault(record.advisory if isinstance(record, FindRecord) else None, []).append(record)
    return rankings
