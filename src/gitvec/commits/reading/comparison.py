"""Find the files in which a commit really changes something, or the reason why there are none."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from gitvec.commits.reading.sources import SourceChange, holds_code, read_excluded, read_sources
from gitvec.commits.records import UnreadFile
from gitvec.errors import Reason, SkipError
from gitvec.git.changes import Commit
from gitvec.git.objects import ObjectReader

Change = TypeVar("Change")


@dataclass(frozen=True)
class Comparison(Generic[Change]):
    changed: list[tuple[SourceChange, Change]]
    unread: list[UnreadFile]
    skipped: Reason | None
    """Why `changed` is empty."""


def compare_files(
    commit: Commit, reader: ObjectReader | None, max_bytes: int, compare: Callable[[SourceChange], Change | None]
) -> Comparison[Change]:
    """`compare` returns None for a file that differs only in comments and formatting.

    Vendored and generated files are read only when no other file changed.
    """
    unread: list[UnreadFile] = []

    def changes(sources: list[SourceChange]) -> list[tuple[SourceChange, Change]]:
        found = []
        for source in sources:
            try:
                if change := compare(source):
                    found.append((source, change))
            except SkipError as skip:
                unread.append(UnreadFile(source.path, skip.reason))
        return found

    changed, reason = [], commit.problem
    try:
        if not reason:
            changed = changes(read_sources(commit.files, reader, max_bytes, unread))
            changed = changed or changes(read_excluded(commit.files, reader, unread))
            reason = None if changed else _why_none(commit, reader, unread)
    except SkipError as skip:
        reason = skip.reason
    return Comparison(changed, list(dict.fromkeys(unread)), reason)


def _why_none(commit: Commit, reader: ObjectReader | None, unread: list[UnreadFile]) -> Reason:
    if unread:
        return max((file.reason for file in unread), key=list(Reason).index)
    return Reason.NO_CODE_CHANGE if any(holds_code(change, reader) for change in commit.files) else Reason.NO_CODE_FILES
