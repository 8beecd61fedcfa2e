"""The two versions of each file that a commit changes, and why any of them was not read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gitvec.commits.records import UnreadFile
from gitvec.errors import Reason, SkipError
from gitvec.git.changes import FileChange, pair_renames
from gitvec.git.objects import ObjectReader
from gitvec.runtime import limits
from gitvec.syntax import files
from gitvec.syntax.languages import Language


@dataclass(frozen=True)
class SourceChange:
    """Two versions of a file's text, or of one hunk of a patch."""

    path: str
    language: Language | None
    """None for a file that has no grammar, and is read as plain text."""
    before: bytes
    after: bytes
    fragment: tuple[int, int, str] | None = None


def read_sources(
    changes: Sequence[FileChange], reader: ObjectReader | None, max_bytes: int, unread: list[UnreadFile]
) -> list[SourceChange]:
    """Return the changed files that are neither documentation nor media, and add to `unread` those left out."""
    loaded, size = [], 0
    for change in _readable(changes, unread):
        try:
            before, after = (read_side(side, change, reader) for side in (change.before, change.after))
        except SkipError as skip:
            if skip.reason != Reason.BINARY or files.language_of(change.path):
                unread.append(UnreadFile(change.path, skip.reason))
            continue
        loaded.append(replace(change, before=before, after=after))
        size += len(before) + len(after)
        if size > max_bytes:
            raise SkipError(Reason.FILE_COUNT)
    return [
        SourceChange(change.path, files.language_of(change.path), change.before, change.after, change.fragment)  # type: ignore[arg-type]
        for change in pair_renames(loaded)
        if change.before != change.after
    ]


def read_side(side: str | bytes, change: FileChange, reader: ObjectReader | None) -> bytes:
    if isinstance(side, str):
        if not reader:
            raise SkipError(Reason.ABSENT)
        side = reader.read(side)
    if len(side) > limits.FILE_BYTES:
        raise SkipError(Reason.FILE_SIZE)
    return files.source_text(side, change.marked)


def _readable(changes: Sequence[FileChange], unread: list[UnreadFile]) -> list[FileChange]:
    found = []
    for change in changes:
        if change.submodule:
            unread.append(UnreadFile(change.path, Reason.SUBMODULE))
        elif change.before == change.after or files.is_documentation(change.path, change.executable):
            continue
        elif files.is_excluded(change.path, change.marked):
            unread.append(UnreadFile(change.path, Reason.EXCLUDED))
        else:
            found.append(change)
    unread[:] = dict.fromkeys(unread)
    if len({change.path for change in found}) > limits.FILES_PER_COMMIT:
        raise SkipError(Reason.FILE_COUNT)
    return found
