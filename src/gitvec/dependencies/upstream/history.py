"""Scan what a repository has gained since the pinned versions of its packages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from gitvec.advisories.matching import KnownCommits
from gitvec.advisories.osv import KnownFix
from gitvec.commits.relations import backport_leaders
from gitvec.commits.scan import rank, scored
from gitvec.commits.scores.scoring import assessments
from gitvec.commits.stream import Selection
from gitvec.dependencies.changes import Question
from gitvec.dependencies.dependency import Skip
from gitvec.dependencies.upstream.comparison import Comparison, NotComparableError, compare
from gitvec.dependencies.upstream.findings import Lacked, lacked_commits
from gitvec.dependencies.upstream.tags import Tag, list_tags
from gitvec.errors import GitvecError
from gitvec.git.merges import with_own_changes
from gitvec.git.process import redact
from gitvec.git.repository import LogEntry, Repository, open_repository
from gitvec.model.base import Model

FAILURES = (GitvecError, OSError, UnicodeError)
"""These cost only the dependency that meets them."""


@dataclass(frozen=True)
class Inquiry:
    """What is asked about one dependency."""

    question: Question
    repo: str
    """The repository's name or address."""
    fixes: Sequence[KnownFix]


@dataclass(frozen=True)
class _Plan:
    comparison: Comparison
    known: KnownCommits | None
    entries: Sequence[LogEntry]
    """The commits of the comparison's range."""


@dataclass(frozen=True, kw_only=True)
class Scanner:
    model: Model
    code_only: bool
    unreleased: bool
    max_commits: int
    jobs: int | None
    cache: bool

    def answers(self, asked: tuple[Path, Sequence[Inquiry]]) -> list[Lacked | str]:
        """Return what each dependency from one clone lacks, or the reason why it is skipped.

        The packages of one folder are scanned together, so a commit that several of them lack is read once.
        """
        clone, inquiries = asked
        found: dict[int, Lacked | str] = {}
        by_paths = defaultdict[tuple[str, ...], dict[int, _Plan]](dict)
        with _failing(found, range(len(inquiries))), open_repository(clone) as repository:
            tags = list_tags(repository)
            for place, inquiry in enumerate(inquiries):
                with _failing(found, [place]):
                    plan = self._plan(repository, tags, inquiry)
                    by_paths[plan.comparison.paths][place] = plan
            for paths, plans in by_paths.items():
                with _failing(found, [*plans]):
                    found.update(zip(plans, self._scan(repository, paths, [*plans.values()]), strict=True))
        return [found[place] for place in range(len(inquiries))]

    def _plan(self, repository: Repository, tags: Sequence[Tag], inquiry: Inquiry) -> _Plan:
        old, new = inquiry.question.old, inquiry.question.new
        comparison = compare(
            repository, tags, inquiry.repo, old, new, unreleased=self.unreleased, max_commits=self.max_commits
        )
        entries = repository.log(["--full-history"], comparison.tips, comparison.paths)
        return _Plan(comparison, KnownCommits(inquiry.fixes, repository) if inquiry.fixes else None, entries)

    def _scan(self, repository: Repository, paths: tuple[str, ...], plans: Sequence[_Plan]) -> Iterator[Lacked]:
        is_merge = {entry.id: entry.is_merge for plan in plans for entry in plan.entries}
        merges = frozenset(with_own_changes(repository.store, [*filter(is_merge.get, is_merge)], paths))
        ids = [commit for commit, merge in is_merge.items() if not merge or commit in merges]
        selection = Selection(ids, repository.store, paths, merges)
        with closing(assessments(selection, self.model, cache=self.cache, jobs=self.jobs, progress=None)) as assessed:
            records, sketches = scored(assessed, selection, self.model, repository, self.code_only)
        by_id = {record.commit: record for record in records}
        for plan in plans:
            own = sorted((by_id[entry.id] for entry in plan.entries if entry.id in by_id), key=rank)
            leaders = backport_leaders(own, sketches)
            own = [replace(it, backport_of=leaders[it.commit]) if it.commit in leaders else it for it in own]
            yield lacked_commits(plan.comparison, own, plan.known)


def why_skipped(error: Exception) -> str:
    return str(error) if isinstance(error, NotComparableError) else Skip.FAILED.because(redact(str(error)))


@contextmanager
def _failing(found: dict[int, Lacked | str], places: Sequence[int]) -> Iterator[None]:
    """If the block fails, give its reason to those of `places` that have no answer."""
    try:
        yield
    except FAILURES as error:
        for place in places:
            found.setdefault(place, why_skipped(error))
