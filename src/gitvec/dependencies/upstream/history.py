"""Scan what a dependency's repository has gained since the pinned version, unless the cache has that result."""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError

import gitvec
from gitvec.advisories.matching import KnownCommits
from gitvec.advisories.osv import KnownFix
from gitvec.commits.records import ScanRecord
from gitvec.commits.scan import scan
from gitvec.dependencies.changes import Question
from gitvec.dependencies.upstream.clones import git_in
from gitvec.dependencies.upstream.comparison import Comparison, compare
from gitvec.dependencies.upstream.findings import Lacked, lacked_commits
from gitvec.errors import GitvecError, Reason
from gitvec.git.process import GitError
from gitvec.git.repository import open_repository
from gitvec.model.base import Model
from gitvec.runtime.workers import Progress, is_distributed, keeping_workers, map_batches
from gitvec.storage.cache import KeyValueCache

_FORMAT = 1
_SMALL_SCAN, _FEWEST_SIDE_BY_SIDE, _BATCH = 200, 4, 10
# These depend on the clone or the machine, so the next run may do better.
_TEMPORARY = {Reason.SHALLOW, Reason.MISSING, Reason.PARSE_TIME, Reason.CRASH}


@dataclass(frozen=True)
class Plan:
    """A scan that has yet to be run."""

    clone: Path
    comparison: Comparison
    known: KnownCommits | None
    key: str | None


@dataclass(frozen=True, kw_only=True)
class Histories:
    model: Model
    code_only: bool
    unreleased: bool
    max_commits: int
    jobs: int | None
    memory: KeyValueCache | None

    def plan(self, question: Question, repo: str, clone: Path, fixes: Sequence[KnownFix]) -> Lacked | Plan:
        """Do the part that only waits for git, which threads can share."""
        key = self._key(question, repo, clone, fixes) if self.memory else None
        if key and self.memory and (stored := self.memory.get(key)):
            with suppress(ValueError, zlib.error):  # The entry is damaged.
                return _coder().validate_json(zlib.decompress(stored))
        with open_repository(clone) as repository:
            comparison = compare(
                repository, repo, question.old, question.new, unreleased=self.unreleased, max_commits=self.max_commits
            )
            return Plan(clone, comparison, KnownCommits(fixes, repository) if fixes else None, key)

    def run_small(self, plans: Sequence[Plan], progress: Progress | None) -> Iterator[Lacked | Plan]:
        """Run small scans side by side, because each spends most of its time waiting for git. Yield the others back."""
        small = [place for place, plan in enumerate(plans) if 0 < len(plan.comparison.lacked) <= _SMALL_SCAN]
        if len(small) < _FEWEST_SIDE_BY_SIDE or is_distributed():
            yield from plans
            return
        scanner = partial(self._scanner, jobs=1)
        # The first runs here, so that the workers inherit the loaded kernels.
        first, *others = (plans[place] for place in small)
        results = _scan_each(scanner, [first])
        work = partial(_scan_each, scanner)
        results += map_batches(
            work, others, crashed=lambda _: None, batch_size=_BATCH, jobs=self.jobs, progress=progress
        )
        scanned = dict(zip(small, results, strict=True))
        for place, plan in enumerate(plans):
            yield plan if (records := scanned.get(place)) is None else self._finish(plan, records)

    def run(self, plan: Plan) -> Lacked:
        revisions, paths = plan.comparison.revisions, plan.comparison.paths
        return self._finish(plan, self._scanner(plan.clone, revisions, paths=paths) if revisions else [])

    @property
    def _scanner(self) -> Callable[..., list[ScanRecord]]:
        return partial(scan, code_only=self.code_only, model=self.model, jobs=self.jobs, cache=self.memory is not None)

    def _finish(self, plan: Plan, records: Sequence[ScanRecord]) -> Lacked:
        lacked = lacked_commits(plan.comparison, records, plan.known)
        reasons = {
            reason for record in records for reason in (record.skipped, *(file.reason for file in record.unread))
        }
        if plan.key and self.memory and not reasons & _TEMPORARY:
            with suppress(PydanticSerializationError):  # A tag's name need not be UTF-8.
                self.memory.put(plan.key, zlib.compress(_coder().dump_json(lacked), 1))
        return lacked

    def _key(self, question: Question, repo: str, clone: Path, fixes: Sequence[KnownFix]) -> str | None:
        """The result holds until a branch or tag moves. One call of git tells that, where a scan makes dozens."""
        try:
            refs = hashlib.sha256(git_in(clone).run("show-ref", "--head", "--heads", "--tags")).hexdigest()
        except GitError:
            return None
        pins = [pin and replace(pin, file="", line=0) for pin in (question.old, question.new)]
        settings = self.model.digest, self.code_only, self.unreleased, self.max_commits
        return repr((_FORMAT, gitvec.__version__, settings, pins, repo, refs, fixes))


def _scan_each(scanner: Callable[..., list[ScanRecord]], plans: Sequence[Plan]) -> list[list[ScanRecord] | None]:
    """A scan that fails gives None. It is run again on its own, which reports the cause."""
    results: list[list[ScanRecord] | None] = [None] * len(plans)
    with keeping_workers() as context:
        for place, plan in enumerate(plans):
            with suppress(GitvecError, OSError):
                results[place] = context.run(
                    scanner, plan.clone, plan.comparison.revisions, paths=plan.comparison.paths
                )
    return results


@cache
def _coder() -> TypeAdapter[Lacked]:
    return TypeAdapter(Lacked)
