"""Carry out a plan of extraction work on all cores, and store it as a resumable data set."""

import csv
import hashlib
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from gitvec.commits.backports import group_backports, hunk_sketch, sketch
from gitvec.errors import GitvecError, Reason
from gitvec.runtime.workers import Progress, map_batches
from gitvec.storage.files import write_atomically
from gitvec.storage.tables import spreadsheet_safe
from gitvec.syntax.miner import Extraction
from gitvec.training.datasets.format import Dataset, DatasetWriter, Example, Row

Skip = tuple[str, str, str]
"""A repository, the id of a commit or file, and why it gave no example."""

SHARD_EXAMPLES = 8192


class Job(Protocol):
    """One item of a plan."""

    @property
    def repo(self) -> str: ...
    @property
    def id(self) -> str: ...
    @property
    def identity(self) -> object:
        """What decides the job's examples, apart from the repository's location, so that a moved one can resume."""


AnyJob = TypeVar("AnyJob", bound=Job)


@dataclass
class Outcome:
    entries: list[tuple[Row, Example]] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)


def build(
    path: Path,
    kind: str,
    extraction: Extraction | None,
    plan: Sequence[AnyJob],
    work: Callable[[Sequence[AnyJob]], list[Outcome]],
    *,
    unresolved: Iterable[Skip] = (),
    options: object = None,
    batch_size: int,
    jobs: int | None,
    progress: Progress | None,
) -> Dataset:
    skips = list(unresolved)
    if not plan:
        cause = f"; for example {' '.join(skips[0][:2]).strip()}: {skips[0][2]}" if skips else ""
        raise GitvecError(f"there is nothing to put in the data set{cause}")
    digest = hashlib.sha256(repr((options, skips)).encode())
    for job in plan:
        digest.update(repr(job.identity).encode())
    writer = DatasetWriter(path, kind, extraction, digest.hexdigest())
    if writer.manifest["complete"]:
        return Dataset(path)
    done = writer.manifest["items_done"]
    pending, items = Outcome([], [] if done else skips), 0
    for outcome in map_batches(
        work,
        plan[done:],
        crashed=lambda job: Outcome([], [(job.repo, job.id, Reason.CRASH)]),
        batch_size=batch_size,
        jobs=jobs,
        progress=progress and (lambda count, _: progress(done + count, len(plan))),
    ):
        pending.entries += outcome.entries
        pending.skips += outcome.skips
        items += 1
        if len(pending.entries) >= SHARD_EXAMPLES:
            writer.append(pending.entries, pending.skips, items)
            pending, items = Outcome(), 0
    if items:
        writer.append(pending.entries, pending.skips, items)
    _write_skips(writer)
    dataset = Dataset(path, unfinished=True)
    if not len(dataset):
        raise GitvecError(f"no input gave an example; {path / 'skipped.csv'} has the reasons")
    if kind == "commits":
        sketches = [sketch(one.bag) if extraction else hunk_sketch(one.hunks) for one in dataset.examples()]
        np.save(path / "groups.npy", group_backports(sketches))
    return writer.finish()


def _write_skips(writer: DatasetWriter) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([("repo", "id", "reason"), *(map(spreadsheet_safe, skip) for skip in writer.skips())])
    with write_atomically(writer.path / "skipped.csv") as output:
        output.write(text.getvalue().encode(errors="backslashreplace"))
