"""Run the page's scans in the background, one at a time."""

import json
import os
import queue
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from gitvec.commits.judge.judging import Judged
from gitvec.commits.scan import scan
from gitvec.errors import GitvecError, first_few
from gitvec.git.process import redact
from gitvec.git.remote import cloned
from gitvec.git.repository import is_url, location
from gitvec.model.base import Model
from gitvec.report.encoding import encode
from gitvec.report.review import ranking
from gitvec.report.text import plain, short_id
from gitvec.web.reviews import Reviews

Judge = Callable[..., Judged]
"""`gitvec.judge` with its endpoint filled in. Only the server's user chooses that, and never a request."""


@dataclass(frozen=True)
class ScanRequest:
    repo: str
    """A path on the server's machine, or a URL."""
    revisions: str | None = None
    since: str | None = None
    max_count: int | None = None
    advisories: str | None = None


@dataclass
class Scan:
    repo: str
    revisions: str | None
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    done: int = 0
    total: int = 0
    error: str | None = None
    judging: bool = False
    """Whether `done` and `total` now count the judge's answers."""
    warning: str | None = None
    """Why a finished scan lacks judgements."""


class Scans:
    def __init__(self, reviews: Reviews, model: Model, jobs: int | None, judge: Judge | None) -> None:
        self._reviews, self._model, self._jobs, self._judge = reviews, model, jobs, judge
        stored = [(Scan(**json.loads(summary)), clone) for summary, clone in reviews.scans()]
        self.by_id = {found.id: found for found, _ in stored}
        self.clones = {found.id: clone for found, clone in stored}
        """Where each finished scan's repository lies, so that showing a diff needs no network."""
        self._waiting: queue.SimpleQueue[tuple[Scan, ScanRequest]] = queue.SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def start(self, request: ScanRequest) -> Scan:
        if not request.repo.strip():
            raise GitvecError("give the path or URL of a git repository")
        new = Scan(location(_source(request), root=True), request.revisions)
        if plain(new.repo) != new.repo:
            raise GitvecError(f"the path {plain(new.repo)} is not printable UTF-8; rename it, or use gitvec scan")
        self.by_id[new.id] = new
        self._waiting.put((new, request))
        return new

    def _work(self) -> None:
        while True:
            current, request = self._waiting.get()
            try:
                if current.state == "waiting":
                    current.state = "running"
                    self._run(current, request)
            except Exception as error:  # The thread must outlive any one scan.
                if current.state != "cancelled":
                    cause = str(error) if isinstance(error, GitvecError | OSError) else repr(error)
                    current.error = plain(redact(cause))
                    current.state = "failed"

    def _run(self, current: Scan, request: ScanRequest) -> None:
        def progress(done: int, total: int) -> None:
            if current.state == "cancelled":
                raise GitvecError("cancelled")
            current.done, current.total = done, total

        source = _source(request)
        clone = str(cloned(source)) if is_url(source) else current.repo
        records = scan(
            clone,
            request.revisions,
            since=request.since,
            max_count=request.max_count,
            advisories=request.advisories and os.path.expanduser(request.advisories),
            model=self._model,
            jobs=self._jobs,
            progress=progress,
        )
        if self._judge:
            current.judging, current.done, current.total = True, 0, 0
            judged = self._judge(clone, records, jobs=self._jobs, progress=progress)
            records, current.judging, current.warning = judged.records, False, _unjudged(judged)
        progress(len(records), len(records))
        summary = encode(vars(current) | {"state": "done"})
        self._reviews.add_scan(current.id, summary, clone, encode(ranking(current.repo, records)))
        self.clones[current.id] = clone
        current.state = "done"


def _unjudged(judged: Judged) -> str | None:
    causes = [f"{short_id(commit)} ({cause})" for commit, cause in judged.failures.items()]
    return plain(f"Not judged: {first_few(causes, 2)}") if causes else None


def _source(request: ScanRequest) -> str:
    return os.path.expanduser(request.repo.strip())
