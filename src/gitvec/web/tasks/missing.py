"""Find the releases and the indexed repositories that lack a commit's change."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from gitvec.dependencies.missing.check import missing
from gitvec.dependencies.missing.records import MissingRecord, Status
from gitvec.errors import GitvecError
from gitvec.report import lacking
from gitvec.report.encoding import encode
from gitvec.report.text import plain
from gitvec.web.reviews import Reading
from gitvec.web.tasks.task import Kind, Outcome, Report, Setup


@dataclass(frozen=True)
class Target:
    name: str
    """A repository, or a range of releases."""
    status: Status
    reason: str | None
    places: list[str]


@dataclass(frozen=True)
class Checked:
    targets: list[Target]
    """Repositories without the code are only counted."""
    counts: dict[Status, int]
    problem: str | None = None


@dataclass(frozen=True)
class Lacking:
    releases: Checked
    repositories: Checked | None
    """None if the server has no index."""


@dataclass(frozen=True)
class MissingTask:
    kind: ClassVar[Kind] = "missing"
    reading: Reading
    commit: str

    def subject(self) -> str:
        return self.reading.repo

    def run(self, setup: Setup, report: Report) -> Outcome:
        def check(**where: Any) -> Checked:
            """One of the two questions may fail, as for a repository without tags, and leave the other its answer."""
            try:
                return _checked(
                    missing(
                        self.reading.clone, commits=[self.commit], paths=self.reading.paths, **where,
                        model=setup.model, jobs=setup.jobs, progress=report,
                    )
                )  # fmt: skip
            except GitvecError as error:
                return Checked([], {}, plain(str(error)))

        return Outcome(result=encode(Lacking(check(tags=True), check(index=setup.index) if setup.index else None)))


def _checked(records: Sequence[MissingRecord]) -> Checked:
    shown = (it for it in records if (it.range.last == it.target if it.range else it.status != "absent"))
    targets = [Target(lacking.where(it), it.status, it.reason, [*map(lacking.lines, it.evidence)]) for it in shown]
    return Checked(targets, dict(Counter(record.status for record in records)))
