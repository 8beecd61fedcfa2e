"""Run the page's tasks in the background, one at a time.

Each gets a process of its own. Cancelling kills it, which also ends a clone, a fetch or a request that it waits for.
"""

import json
import multiprocessing
import queue
import sys
import threading
import uuid
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from multiprocessing.connection import Connection
from typing import Literal

from gitvec.errors import GitvecError
from gitvec.git.process import redact
from gitvec.report.encoding import as_dict, encode
from gitvec.report.text import plain
from gitvec.runtime.local_pool import LocalPool
from gitvec.web.reviews import Reviews
from gitvec.web.tasks.task import Kind, Outcome, Setup, Task

_START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
_POLL_SECONDS = 0.02


@dataclass
class Job:
    repo: str
    """The repository, or what an audit is about."""
    revisions: str | None
    kind: Kind = "scan"
    request: dict[str, str | int | bool] = field(default_factory=dict)
    """What was asked for, without credentials and files."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    done: int = 0
    total: int = 0
    error: str | None = None
    judging: bool = False
    """Whether `done` and `total` now count the judge's answers."""
    warning: str | None = None
    """Why a finished job lacks judgements, or commits."""

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")


class Jobs:
    def __init__(self, reviews: Reviews, setup: Setup) -> None:
        self._reviews, self._setup = reviews, setup
        self.by_id = {job.id: job for job in (Job(**json.loads(summary)) for summary in reviews.summaries())}
        self._tasks: dict[str, Task] = {}
        self._lock = threading.Lock()
        self._waiting: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def start(self, task: Task) -> Job:
        """A task that is already under way is not started again."""
        request = {
            name: redact(value) if isinstance(value, str) else value
            for name, value in as_dict(task).items()
            if isinstance(value, str | int)
        }
        new = Job(task.subject(), getattr(task, "revisions", None), task.kind, request)
        with self._lock:
            for job in self.by_id.values():
                if job.is_active and self._tasks[job.id] == task:
                    return job
            self.by_id[new.id], self._tasks[new.id] = new, task
        self._waiting.put(new)
        return new

    def cancel(self, job: Job) -> None:
        with self._lock:
            if job.is_active:
                job.state = "cancelled"

    def close(self) -> None:
        for job in list(self.by_id.values()):
            self.cancel(job)
        self._waiting.put(None)
        self._worker.join()

    def _work(self) -> None:
        while job := self._waiting.get():
            try:
                with self._lock:
                    if job.is_active:
                        job.state = "running"
                if job.is_active and (outcome := self._run(job)):
                    self._finish(job, outcome)
            except Exception as error:  # The thread must outlive any one job.
                self._fail(job, error)
            del self._tasks[job.id]

    def _run(self, job: Job) -> Outcome | None:
        reports, reporter = multiprocessing.Pipe(duplex=False)
        with reports, reporter, LocalPool(1, _START_METHOD, _prepare) as pool:
            outcome = pool.submit(_perform, self._tasks[job.id], self._setup, reporter)
            while job.is_active:
                is_over = outcome.done() or pool.has_dead_worker()
                if reports.poll(0 if is_over else _POLL_SECONDS):
                    job.done, job.total, job.judging = reports.recv()
                elif outcome.done():
                    return outcome.result()  # type: ignore[no-any-return]
                elif is_over:
                    raise BrokenExecutor
        return None

    def _finish(self, job: Job, outcome: Outcome) -> None:
        with self._lock:
            if job.is_active:
                job.judging, job.warning = False, outcome.warning
                summary = encode(vars(job) | {"state": "done"})
                for old in self._reviews.add_job(job.id, job.kind, summary, outcome.result, outcome.reviews):
                    self.by_id.pop(old, None)
                job.state = "done"

    def _fail(self, job: Job, error: Exception) -> None:
        cause = str(error) if isinstance(error, GitvecError | OSError) else repr(error)
        if isinstance(error, BrokenExecutor):
            cause = "its process was killed, perhaps for lack of memory; try again with less"
        with self._lock:
            if job.is_active:
                job.error, job.state = plain(redact(cause)), "failed"


def _prepare() -> None:
    """The process comes prepared. See `preload`."""


def _perform(task: Task, setup: Setup, reporter: Connection) -> Outcome:
    def report(done: int, total: int, *, judging: bool = False) -> None:
        reporter.send((done, total, judging))

    return task.run(setup, report)
