"""What `missing` says about a fix and a target."""

from dataclasses import dataclass
from typing import Literal

from gitvec.commits.records import UnreadFile

Status = Literal["missing", "applied", "absent", "unclear"]


@dataclass(frozen=True, slots=True)
class Place:
    """Lines of the target that correspond to one change of the fix."""

    path: str
    function: str | None
    start_line: int
    end_line: int
    weight: float
    """That change's share of the fix."""
    status: Status
    """Whether these lines are as before the fix ("missing"), as after it ("applied"), or neither ("unclear")."""


@dataclass(frozen=True, slots=True)
class ReleaseRange:
    """Tags that follow one another in the order of their versions. Both ends belong to it."""

    first: str
    last: str

    def __str__(self) -> str:
        return self.first if self.first == self.last else f"{self.first} to {self.last}"


@dataclass(frozen=True, slots=True)
class MissingRecord:
    commit: str
    target: str
    """A target as it was given, a name in the index, or a tag."""
    status: Status
    evidence: tuple[Place, ...] = ()
    subject: str = ""
    score: float | None = None
    """The scan's score. None for a commit or patch that was named, which is taken to be a fix."""
    advisories: tuple[str, ...] = ()
    reason: str | None = None
    """Why it is unclear, or what else the status rests on."""
    range: ReleaseRange | None = None
    """For a tag, the releases around it that have the same status."""
    unread: tuple[UnreadFile, ...] = ()
    """The target's files in the fix's languages that could not be read."""

    @property
    def likelihood(self) -> float:
        """How likely the commit is a fix. One that the caller or an advisory names is a certainty."""
        return 1.0 if self.score is None or self.advisories else self.score
