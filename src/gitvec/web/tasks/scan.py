"""Rank a repository's commits."""

from dataclasses import dataclass
from typing import ClassVar

from gitvec.commits.scan import scan
from gitvec.git.repository import open_repository
from gitvec.web.reviews import Review
from gitvec.web.tasks.task import Kind, Outcome, Report, Setup, judged, local_clone, repository_name, typed_path


@dataclass(frozen=True)
class ScanTask:
    kind: ClassVar[Kind] = "scan"
    repo: str
    """A path on the server's machine, or a URL."""
    revisions: str | None = None
    since: str | None = None
    max_count: int | None = None
    advisories: str | None = None

    def subject(self) -> str:
        return repository_name(self.repo)

    def run(self, setup: Setup, report: Report) -> Outcome:
        clone = local_clone(self.repo)
        records = scan(
            clone, self.revisions, since=self.since, max_count=self.max_count, advisories=typed_path(self.advisories),
            model=setup.model, jobs=setup.jobs, progress=report,
        )  # fmt: skip
        ranked, warning = judged(clone, records, setup, report)
        report(len(ranked), len(ranked))
        return Outcome(
            [Review.of(self.subject(), clone, ranked)], warning=warning if ranked else self._why_empty(clone)
        )

    def _why_empty(self, clone: str) -> str:
        with open_repository(clone) as repository:
            if not (tips := repository.tips(self.revisions)):
                return "The repository has no commits yet."
            if not repository.log(["--max-count=1"], tips):
                return f"The range {self.revisions} is empty: it starts and ends at the same commit."
        if self.max_count == 0:
            return "The number of commits to scan is 0."
        if self.since:
            return f"No commit of {self.revisions or 'the default branch'} is newer than {self.since}."
        return f"The range {self.revisions} holds only merges without changes of their own."
