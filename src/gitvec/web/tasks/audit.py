"""Audit the lock files that were dropped on the page, or a project on the server's machine."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from pydantic import Base64Bytes

from gitvec.commits.judge.ranking import apply_judgements, candidates
from gitvec.commits.records import Judgement
from gitvec.dependencies.audit import audit
from gitvec.dependencies.records import Advisory, AuditRecord, likelihood
from gitvec.errors import GitvecError, first_few
from gitvec.git.repository import location
from gitvec.git.scratch import scratch_folder
from gitvec.report import verdicts
from gitvec.report.encoding import encode
from gitvec.report.review import Row, ranking
from gitvec.report.text import plain
from gitvec.web.reviews import Review
from gitvec.web.tasks.task import Judge, Kind, Outcome, Report, Setup, typed_path, unjudged


@dataclass(frozen=True)
class Package:
    package: str
    ecosystem: str
    version: str | None
    target: str | None
    upgrade: str | None
    repo: str | None
    file: str
    line: int
    skipped: str | None
    warning: str | None
    summary: str | None
    """What it lacks, in a sentence. None if it lacks nothing."""
    advisories: tuple[Advisory, ...]
    findings: list[Row]
    commits: int
    review: int | None
    """Its commits are served as those of the scan AUDIT-REVIEW."""


@dataclass(frozen=True)
class AuditTask:
    kind: ClassVar[Kind] = "audit"
    path: str | None = None
    """A lock file, project or environment on the server's machine."""
    files: dict[str, Base64Bytes] = field(default_factory=dict)
    """In place of `path`, the name and content of each file of one folder."""
    sources: str | None = None
    advisories: str | None = None
    offline: bool = False
    """Contact nothing, not even the judge."""

    def subject(self) -> str:
        if bool(path := typed_path(self.path)) == bool(self.files):
            raise GitvecError("give either lock files or the path of a project")
        if odd := [name for name in self.files if name in ("", "..") or Path(name).name != name]:
            raise GitvecError(f"{odd[0]!r} is not the name of a file; leave out its folder")
        return plain(location(path) if path else first_few(list(self.files), 3))

    def run(self, setup: Setup, report: Report) -> Outcome:
        with scratch_folder() as scratch:
            folder = scratch / "dropped"

            def without_folder(text: str) -> str:
                return text.replace(f"{folder}{os.sep}", "").replace(str(folder), "what was dropped")

            try:
                records = audit(
                    [typed_path(self.path) or self._saved(folder)], sources=typed_path(self.sources),
                    advisories=typed_path(self.advisories), offline=self.offline,
                    model=setup.model, jobs=setup.jobs, progress=report,
                )  # fmt: skip
            except GitvecError as error:
                raise GitvecError(without_folder(str(error))) from None
        judge = None if self.offline else setup.judge
        records, failures = _judged(records, judge, setup.jobs, report) if judge else (records, {})
        urgent = verdicts.by_urgency(records)
        reviews: list[Review] = []
        packages = []
        for record in [*urgent, *(record for record in records if not (record.findings or record.advisories))]:
            if review := _review(record):
                reviews.append(review)
            packages.append(_package(record, len(reviews) if review else None))
        return Outcome(reviews, without_folder(encode(packages)), unjudged(failures))

    def _saved(self, folder: Path) -> Path:
        """A single file is named to the audit, which then also recognises it by its content."""
        folder.mkdir()
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        return folder / next(iter(self.files)) if len(self.files) == 1 else folder


def _judged(
    records: Sequence[AuditRecord], judge: Judge, jobs: int | None, report: Report
) -> tuple[list[AuditRecord], dict[str, str]]:
    """The commits of all dependencies compete for the judge."""
    ranked = sorted((commit for record in records for commit in record.commits), key=likelihood, reverse=True)
    waiting = {commit.commit for commit in candidates(ranked, judge.top)}
    total, judgements, failures = len(waiting), dict[str, Judgement](), dict[str, str]()
    for record in records:
        if asked := [commit for commit in record.commits if commit.commit in waiting]:
            report(total - len(waiting), total, judging=True)
            judged = judge.ask(record.clone, asked, paths=record.paths, jobs=jobs)
            judgements |= {commit.commit: commit.judgement for commit in judged.records if commit.judgement}
            failures |= judged.failures
            waiting -= {commit.commit for commit in asked}
    return [replace(it, commits=tuple(apply_judgements(it.commits, judgements))) for it in records], failures


def _review(record: AuditRecord) -> Review | None:
    """The findings come first, since one that an advisory names may have a low score."""
    if not (record.commits and record.repo and record.clone):
        return None
    commits = {commit.commit: commit for commit in (*record.findings, *record.commits)}
    return Review.of(plain(location(record.repo)), os.path.abspath(record.clone), [*commits.values()], record.paths)


def _package(record: AuditRecord, review: int | None) -> Package:
    findings = {finding.commit for finding in record.findings}
    return Package(
        record.package, record.ecosystem, record.version, record.target, record.upgrade,
        record.repo, record.file, record.line, record.skipped, record.warning,
        verdicts.verdict(record) if findings or record.advisories else None, record.advisories,
        [row for row in ranking("", record.commits).rows if row.commit in findings], len(record.commits), review,
    )  # fmt: skip
