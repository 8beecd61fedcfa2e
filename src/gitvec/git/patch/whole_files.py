"""Find in a repository the version of a file that a patch was made from, or that it made."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from gitvec.errors import SkipError
from gitvec.git.objects import ObjectReader
from gitvec.git.patch.diffs import FileDiff
from gitvec.git.patch.hunks import Hunk
from gitvec.git.repository import Repository


class WholeFiles:
    def __init__(self, repository: Repository) -> None:
        self._reader = ObjectReader(repository.store)
        self._store, self._head = repository.store, repository.resolve(["HEAD"])[0]
        self._patched: dict[str, bytes] = {}

    def close(self) -> None:
        self._reader.close()

    def sides(self, diff: FileDiff) -> tuple[bytes, bytes] | None:
        """Return the whole file before and after the diff, or None if no version fits."""
        for content in self._versions(diff):
            if (after := _apply(diff.hunks, content, reverse=False)) is not None:
                self._patched[diff.paths[1]] = after
                return content, after
            if (before := _apply(diff.hunks, content, reverse=True)) is not None:
                return before, content
        return None

    def _versions(self, diff: FileDiff) -> Iterator[bytes]:
        old_path, path = diff.paths
        self._store.prefetch(blob for blob in diff.blobs if len(blob) >= 40)
        yield from self._read(*diff.blobs)
        if old_path in self._patched:
            yield self._patched[old_path]
        if self._head:
            # `diff -ru old new` leaves the name of a folder in front of each path.
            paths = dict.fromkeys([old_path, path, path.partition("/")[2]])
            yield from self._read(*(f"{self._head}:{name}" for name in paths if name and name.isprintable()))

    def _read(self, *names: str) -> Iterator[bytes]:
        for name in names:
            with suppress(SkipError):
                yield self._reader.read(name).replace(b"\r\n", b"\n")


def _apply(hunks: Sequence[Hunk], content: bytes, *, reverse: bool) -> bytes | None:
    """Apply the hunks where their lines stand nearest to the stated place; None if one does not fit."""
    text = b"\n" + content + (b"" if content.endswith(b"\n") else b"\n")
    lines = text.split(b"\n")
    parts, position = [], 1
    for hunk in hunks:
        old, new, line = (hunk.new, hunk.old, hunk.new_start) if reverse else (hunk.old, hunk.new, hunk.old_start)
        line += not old  # An empty side names the line before it.
        stated = sum(map(len, lines[:line])) + line - 1
        later = text.find(b"\n" + old, max(stated, position - 1))
        earlier = text.rfind(b"\n" + old, position - 1, stated + len(old))
        if not (places := [place for place in (later, earlier) if place >= 0]):
            return None
        start = min(places, key=lambda place: abs(place - stated)) + 1
        parts += [text[position:start], new]
        position = start + len(old)
    return b"".join([*parts, text[position:]])
