"""What every task is given, and what it gives back."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, Protocol

from gitvec.commits.judge.judging import Judged
from gitvec.commits.records import ScanRecord
from gitvec.errors import GitvecError, first_few
from gitvec.git.remote import cloned
from gitvec.git.repository import is_url, location
from gitvec.model.base import Model
from gitvec.report.text import plain, short_id
from gitvec.web.reviews import Review

Kind = Literal["scan", "audit", "find", "missing"]


@dataclass(frozen=True)
class Judge:
    """Only the server's user chooses the judge, and never a request."""

    ask: Callable[..., Judged]
    """`gitvec.judge` with its endpoint filled in."""
    top: int


@dataclass(frozen=True)
class Setup:
    """What the server was started with."""

    model: Model
    jobs: int | None
    judge: Judge | None
    index: Path | None


@dataclass(frozen=True)
class Outcome:
    reviews: Sequence[Review] = ()
    result: str | None = None
    """JSON for what is not a list of commits."""
    warning: str | None = None


class Report(Protocol):
    def __call__(self, done: int, total: int, *, judging: bool = False) -> None: ...


class Task(Protocol):
    """It runs in a process of its own, so it and its outcome can be pickled."""

    @property
    def kind(self) -> Kind: ...

    def subject(self) -> str:
        """Check the request, and return what it is about, without credentials."""

    def run(self, setup: Setup, report: Report) -> Outcome: ...


def typed_path(text: str | None) -> str | None:
    return os.path.expanduser((text or "").strip()) or None


def repository_name(typed: str) -> str:
    if not (source := typed_path(typed)):
        raise GitvecError("give the path or URL of a git repository")
    name = location(source, root=True)
    if plain(name) != name:
        raise GitvecError(f"the path {plain(name)} is not printable UTF-8; rename it, or use the command line")
    return name


def local_clone(typed: str) -> str:
    """Return a folder with the repository, so that showing a diff later needs no network."""
    source = typed_path(typed) or ""
    return str(cloned(source)) if is_url(source) else repository_name(source)


def judged(
    clone: str, records: Sequence[ScanRecord], setup: Setup, report: Report
) -> tuple[Sequence[ScanRecord], str | None]:
    """Return the records as the server's judge ranks them, if it has one, and a warning about its failures."""
    if not (setup.judge and records):
        return records, None
    report(0, 0, judging=True)
    result = setup.judge.ask(clone, records, jobs=setup.jobs, progress=partial(report, judging=True))
    return result.records, unjudged(result.failures)


def unjudged(failures: Mapping[str, str]) -> str | None:
    causes = [f"{short_id(commit)} ({cause})" for commit, cause in failures.items()]
    return plain(f"Not judged: {first_few(causes, 2)}") if causes else None
