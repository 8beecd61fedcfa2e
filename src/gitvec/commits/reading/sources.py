"""The two versions of each file that a commit changes, and why any of them was not read."""

import math
import os
import zlib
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
    """Return the changed files that are neither documentation nor media, and add to `unread` those left out.

    Too much code skips the commit. Other files get the room that the code leaves, so that data cannot crowd it out.
    """
    code: list[FileChange] = []
    others: list[FileChange] = []
    for change in _readable(changes, unread):
        (code if files.is_plainly_code(change.path, change.marked) else others).append(change)
    if len({change.path for change in code}) > limits.FILES_PER_COMMIT:
        raise SkipError(Reason.FILE_COUNT)
    code, room = _load(code, reader, max_bytes, unread)
    if room < 0:
        raise SkipError(Reason.FILE_COUNT)
    unread += [UnreadFile(change.path, Reason.FILE_COUNT) for change in others[limits.FILES_PER_COMMIT :]]
    others, _ = _load(others[: limits.FILES_PER_COMMIT], reader, room, unread, large_room=limits.DATA_BYTES)
    unread[:] = dict.fromkeys(unread)
    return _sources(code) + _sources(others)


def read_excluded(
    changes: Sequence[FileChange], reader: ObjectReader | None, unread: list[UnreadFile]
) -> list[SourceChange]:
    """Return a sample of the vendored and generated files that `unread` names, and take those off that list."""
    excluded = {file.path for file in unread if file.reason == Reason.EXCLUDED}
    candidates = sorted((change for change in changes if change.path in excluded), key=_sampling_order)
    paths = set(list(dict.fromkeys(change.path for change in candidates))[: limits.SAMPLED_FILES])
    sample = [replace(change, marked=False) for change in candidates if change.path in paths]
    unread[:] = [file for file in unread if file.path not in paths]
    loaded, _ = _load(sample, reader, limits.SAMPLED_BYTES, unread, Reason.EXCLUDED)
    return [
        replace(source, language=None) if files.is_minified(source.after or source.before) else source
        for source in _sources(loaded)
    ]


def read_side(side: str | bytes, change: FileChange, reader: ObjectReader | None) -> bytes:
    if isinstance(side, str):
        if not reader:
            raise SkipError(Reason.ABSENT)
        side = reader.read(side)
    if len(side) > limits.FILE_BYTES:
        raise SkipError(Reason.FILE_SIZE)
    # An image on one long line is not minified code.
    return files.source_text(side, False if files.is_documentation(change.path) else change.marked)


def holds_code(change: FileChange, reader: ObjectReader | None) -> bool:
    """Whether a file that could be read is more than documentation or media."""
    if files.is_documentation(change.path, change.executable):
        return False
    return change.before == change.after or not files.needs_content(change.path) or bool(_loaded(change, reader))


def _readable(changes: Sequence[FileChange], unread: list[UnreadFile]) -> list[FileChange]:
    found = []
    for change in changes:
        is_documentation = files.is_documentation(change.path, change.executable)
        if change.submodule:
            unread.append(UnreadFile(change.path, Reason.SUBMODULE))
        elif change.before == change.after or (is_documentation and not files.needs_content(change.path)):
            continue
        elif not _is_excluded(change):
            found.append(change)
        elif not is_documentation:
            unread.append(UnreadFile(change.path, Reason.EXCLUDED))
    return found


def _is_excluded(change: FileChange) -> bool:
    return files.is_excluded(change.path, change.marked) or (change.marked is None and files.is_lock_file(change.path))


def _load(
    changes: Sequence[FileChange],
    reader: ObjectReader | None,
    room: int,
    unread: list[UnreadFile],
    overflow: Reason = Reason.FILE_COUNT,
    large_room: float = math.inf,
) -> tuple[list[FileChange], int]:
    """Read files until `room` bytes are used up. Return them and the room that is left.

    Large files are left out once they have used up `large_room`, while small ones are still read.
    """
    found = []
    for change in reader.ahead(changes, FileChange.blobs) if reader else changes:
        if room < 0:
            unread.append(UnreadFile(change.path, overflow))
            continue
        try:
            if loaded := _loaded(change, reader):
                size = len(loaded.before) + len(loaded.after)
                room, is_large = room - size, size > limits.LARGE_FILE_BYTES
                if is_large and large_room < 0:
                    raise SkipError(overflow)
                found.append(loaded)
                large_room -= size * is_large
        except SkipError as skip:
            unread.append(UnreadFile(change.path, skip.reason))
    return found, room


def _loaded(change: FileChange, reader: ObjectReader | None) -> FileChange | None:
    """Return a change with the text of both sides, or None if that text shows it to be documentation."""
    try:
        before, after = read_side(change.before, change, reader), read_side(change.after, change, reader)
    except SkipError as skip:
        if skip.reason != Reason.MISSING and files.is_documentation(change.path, change.executable):
            return None
        raise
    if files.needs_content(change.path) and files.changes_only_prose(change.path, before, after):
        return None
    return change.with_texts(before, after)


def _sources(loaded: Sequence[FileChange]) -> list[SourceChange]:
    sources = []
    for change in pair_renames(loaded):
        before, after = change.before, change.after
        assert isinstance(before, bytes) and isinstance(after, bytes)
        if before != after:
            language = files.language_of("a" + files.true_suffix(change.path, after or before))
            sources.append(SourceChange(change.path, language, before, after, change.fragment))
    return sources


def _sampling_order(change: FileChange) -> tuple[bool, bool, bool, int]:
    """Put edited code before tests, data and whole new files, and otherwise choose by the path's hash."""
    is_edited = bool(change.before and change.after)
    path = change.path
    return files.is_test(path), not files.language_of(path), not is_edited, zlib.crc32(os.fsencode(path))
