"""Scan what a dependency's repository has gained since the pinned version, unless the cache has that result."""

import hashlib
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

import gitvec
from gitvec.advisories.matching import KnownCommits
from gitvec.advisories.osv import KnownFix
from gitvec.commits.scan import scan
from gitvec.dependencies.changes import Question
from gitvec.dependencies.comparison import Comparison, compare
from gitvec.dependencies.findings import Lacked, lacked_commits
from gitvec.errors import Reason
from gitvec.git.process import Git, GitError
from gitvec.git.repository import is_bare, open_repository
from gitvec.model.base import Model
from gitvec.storage.cache import KeyValueCache

_FORMAT = 1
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

    def run(self, plan: Plan) -> Lacked:
        records = []
        if revisions := plan.comparison.revisions:
            records = scan(
                plan.clone, revisions, paths=plan.comparison.paths, code_only=self.code_only,
                model=self.model, jobs=self.jobs, cache=self.memory is not None,
            )  # fmt: skip
        lacked = lacked_commits(plan.comparison, records, plan.known)
        reasons = {
            reason for record in records for reason in (record.skipped, *(file.reason for file in record.unread))
        }
        if plan.key and self.memory and not reasons & _TEMPORARY:
            self.memory.put(plan.key, zlib.compress(_coder().dump_json(lacked), 1))
        return lacked

    def _key(self, question: Question, repo: str, clone: Path, fixes: Sequence[KnownFix]) -> str | None:
        """The result holds until a branch or tag moves. One call of git tells that, where a scan makes dozens."""
        try:
            git = Git(("--git-dir", str(clone if is_bare(clone) else clone / ".git")))
            refs = hashlib.sha256(git.run("show-ref", "--head", "--heads", "--tags")).hexdigest()
        except GitError:
            return None
        pins = [pin and replace(pin, file="", line=0) for pin in (question.old, question.new)]
        settings = self.model.digest, self.code_only, self.unreleased, self.max_commits
        return repr((_FORMAT, gitvec.__version__, settings, pins, repo, refs, fixes))


@cache
def _coder() -> TypeAdapter[Lacked]:
    return TypeAdapter(Lacked)
