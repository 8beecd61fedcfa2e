"""Say which commits to read, and list them from a repository."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice

from gitvec.errors import GitvecError
from gitvec.git.merges import with_own_changes
from gitvec.git.repository import Repository
from gitvec.storage.paths import StrPath

_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30.44, "year": 365.25}
_MERGES_AT_ONCE = 100


@dataclass(frozen=True, kw_only=True)
class CommitQuery:
    """A range, named commits or both, or else a patch. With none of them it stands for the history of HEAD."""

    revisions: str | None = None
    commits: Sequence[str] | None = None
    patch: StrPath | bytes | None = None
    since: str | datetime | None = None
    max_count: int | None = None
    paths: Sequence[str] = ()
    from_range: bool = False
    """Whether `commits` were found in a range, so that a merge among them stands for its own changes."""

    def __post_init__(self) -> None:
        if isinstance(self.commits, str) or isinstance(self.paths, str):
            raise GitvecError("commits and paths must be lists of strings, not one string")
        if self.max_count is not None and self.max_count < 0:
            raise GitvecError(f"the number of commits cannot be negative: {self.max_count}")
        narrowed = self.revisions or self.since or self.paths or self.commits is not None or self.max_count is not None
        if self.patch is not None and narrowed:
            raise GitvecError("a patch is scanned whole; leave out the range, commits, date, count and paths")


def list_commits(repository: Repository, query: CommitQuery, cores: int = 1) -> tuple[list[str], frozenset[str]]:
    """Return the named commits and then those of the range, newest first, and the merges that the range adds.

    A range holds a merge only if it has changes of its own. The query's paths must start from the root.
    """
    revisions, names = query.revisions, query.commits
    if revisions and names_one_commit(revisions):
        names, revisions = [revisions[:-2], *(names or ())], None
    oldest = _timestamp(query.since) if query.since else float("-inf")
    named = repository.log(["--no-walk=unsorted", "--full-history"], repository.require(names or ()), query.paths)
    is_merge = {entry.id: query.from_range and entry.is_merge for entry in named if entry.time >= oldest}
    if revisions or names is None:
        tips = repository.tips(revisions)
        if not (in_range := dict(islice(_in_range(repository, tips, query, oldest, cores), query.max_count))):
            _refuse_reversed(repository, revisions, tips)
        # A commit that is both named and in the range counts as named.
        is_merge |= in_range | is_merge
    return list(is_merge)[: query.max_count], frozenset(commit for commit, merge in is_merge.items() if merge)


def names_one_commit(revisions: str) -> bool:
    """Whether a range is git's `ID^!`, which counts as naming that commit."""
    return revisions.endswith("^!") and " " not in revisions


def _in_range(
    repository: Repository, tips: Sequence[str], query: CommitQuery, oldest: float, cores: int
) -> Iterator[tuple[str, bool]]:
    """Yield each commit's id and whether it is a merge. With `max_count`, list only as many as are taken."""
    listed, page = 0, -1 if query.max_count is None or query.since else query.max_count + _MERGES_AT_ONCE
    taken = 0
    while True:
        entries = repository.log(["--full-history", f"--skip={listed}", f"--max-count={page}"], tips, query.paths)
        # Git's own --since stops at the first old commit, and so loses those behind a wrong clock.
        recent = [entry for entry in entries if entry.time >= oldest]
        while recent:
            # Reading a merge is slow, so those behind enough other commits are not read.
            wanted = len(recent) if query.max_count is None else query.max_count - taken
            others = [place for place, entry in enumerate(recent) if not entry.is_merge][:wanted]
            count = min(others[-1] + 1 if len(others) == wanted else len(recent), wanted + _MERGES_AT_ONCE)
            chunk, recent = recent[:count], recent[count:]
            merges = [entry.id for entry in chunk if entry.is_merge]
            changing = with_own_changes(repository.store, merges, query.paths, cores)
            found = [(entry.id, entry.is_merge) for entry in chunk if not entry.is_merge or entry.id in changing]
            taken += len(found)
            yield from found
        if len(entries) != page:
            return
        listed += page


def _refuse_reversed(repository: Repository, revisions: str | None, tips: Sequence[str]) -> None:
    """A range whose end lies behind its start is empty, and would pass any check unread."""
    starts = {tip[1:] for tip in tips if tip.startswith("^")}
    ends = {tip for tip in tips if not tip.startswith("^")}
    if not starts or ends & starts or repository.log(["--max-count=1"], tips):
        return
    start, dots, end = (revisions or "").partition("..")
    remedy = f"write {end or 'HEAD'}..{start or 'HEAD'}" if dots and " " not in start + end else "write OLDER..NEWER"
    raise GitvecError(
        f"the range {revisions!r} is reversed: its end is an ancestor of its start, so it holds no commit; {remedy}"
    )


def _timestamp(since: str | datetime) -> float:
    # Git reads any text as some date, so a typing error would pass unnoticed.
    if isinstance(since, str):
        if relative := re.fullmatch(r"(\d{1,4})[ .](hour|day|week|month|year)s?([ .]ago)?", since.strip().lower()):
            return datetime.now(UTC).timestamp() - timedelta(days=int(relative[1]) * _DAYS[relative[2]]).total_seconds()
        try:
            since = datetime.fromisoformat(since.strip())
        except ValueError:
            raise GitvecError(f"cannot read the date {since!r}; write it as 2024-03-31 or '6 months ago'") from None
    return since.replace(tzinfo=since.tzinfo or UTC).timestamp()
