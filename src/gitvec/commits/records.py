"""What a scan says about a commit."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import Reason

Announcement = Literal["advisory", "message", "merge", "changelog"]


@dataclass(frozen=True, slots=True)
class Evidence:
    """Changed lines that raised the score."""

    path: str
    function: str | None
    """The function, or outside one the class; None at the top of a file."""
    start_line: int
    end_line: int
    weight: float
    """Their share of all that the commit's lines add to the score."""
    side: Literal["added", "removed"]
    """Removed lines are numbered as in the parent's version of the file."""
    test: bool


@dataclass(frozen=True, slots=True)
class UnreadFile:
    """A changed file that may hold code and had no part in the score."""

    path: str
    reason: Reason


@dataclass(frozen=True, slots=True)
class Judgement:
    """A language model's opinion of a commit. The commit's own text may have swayed it."""

    probability: float
    """That the commit fixes a vulnerability, from 0 to 1."""
    weakness: str | None
    """A CWE id, such as "CWE-79"."""
    reason: str


@dataclass(frozen=True, slots=True)
class ScanRecord:
    commit: str
    score: float | None
    code_score: float | None
    subject: str
    date: str | None
    evidence: tuple[Evidence, ...] = ()
    skipped: Reason | None = None
    unread: tuple[UnreadFile, ...] = ()
    label: str | None = None
    """The positive class if `score` is at least 0.5, and else the likeliest of the others."""
    first_tag: str | None = None
    backport_of: str | None = None
    """A commit ranked higher that makes nearly the same change."""
    advisories: tuple[str, ...] | None = None
    """The advisories that name the commit or a backport of it; None if none were given to the scan."""
    similarity: float | None = None
    """The cosine with the commit that the scan was to find the like of."""
    judgement: Judgement | None = None
    announced: Announcement | None = None
    """Where it is said that this is a security fix, if anywhere. Without that, a fix is silent."""
    weakness: str | None = None
    """The CWE id of the flaw that it seems to fix, where the model is sure enough."""
    own_changes: bool = False
    """Whether it is a merge that was found in a range, and so was read for its own changes only."""

    @property
    def complete(self) -> bool:
        """Whether gitvec read all the code that the commit changes."""
        return not self.unread and (self.skipped is None or self.skipped.harmless)


def announced_commits(records: Sequence[ScanRecord]) -> set[str]:
    """Return the commits that are not silent: those that are announced, and all that make the same change."""
    changes = {record.backport_of or record.commit for record in records if record.announced}
    return {record.commit for record in records if (record.backport_of or record.commit) in changes}


@dataclass(frozen=True)
class RepoScan:
    """One repository's part in a scan of many."""

    name: str
    source: str | os.PathLike[str] | None = field(repr=False)
    records: list[ScanRecord]
    error: str | None = None
    """Why it could not be scanned."""

    def only_silent(self) -> "RepoScan":
        """Leave out the commits that are announced, and their backports."""
        announced = announced_commits(self.records)
        return replace(self, records=[record for record in self.records if record.commit not in announced])


@dataclass(frozen=True, slots=True)
class Assessment:
    """All that a model makes of one commit on its own, without the history around it."""

    record: ScanRecord
    vector: NDArray[np.float32] | None = None
    sketch: NDArray[np.uint32] | None = None
    """What `backports` compares."""
    logits: Sequence[float] = ()
    """A hunk model's output for each class."""
    inputs: Sequence[float] = ()
    """Those of its second stage's inputs that come before the history's."""
    told_weakness: str | None = None
    """The weakness that the code and the message suggest together. The record's comes from the code alone."""
