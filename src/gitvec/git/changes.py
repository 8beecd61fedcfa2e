"""A commit and the files it changes, whether it came from a repository or a patch."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gitvec.errors import Reason

_RENAME_CANDIDATES = 10_000
_SUBMODULE, _EXECUTABLE = "160000", "100755"


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    before: str | bytes
    """A blob's id, or the content itself. Empty where the file does not exist."""
    after: str | bytes
    executable: bool = False
    submodule: bool = False
    marked: bool | None = None
    """Whether .gitattributes calls the file vendored or generated, if it says."""
    fragment: tuple[int, int, str] | None = None
    """For one hunk of a patch: how many lines precede it in the old and the new file, and its heading."""

    def with_texts(self, before: bytes, after: bytes) -> "FileChange":
        """A scan does this for every file, and `dataclasses.replace` takes three times as long."""
        return FileChange(self.path, before, after, self.executable, self.submodule, self.marked, self.fragment)

    def blobs(self) -> list[str]:
        """Return the ids of the versions that have yet to be read."""
        return [side for side in (self.before, self.after) if isinstance(side, str)]


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    message: str = ""
    date: str | None = None
    files: Sequence[FileChange] = ()
    problem: Reason | None = None

    @property
    def subject(self) -> str:
        """The first paragraph on one line, as git has it."""
        return " ".join(line.strip() for line in self.message.strip().split("\n\n", 1)[0].split("\n"))


def changed_file(path: str, old_mode: str, mode: str, old_blob: str, blob: str) -> FileChange:
    """Build a change from an entry of git's raw diff."""
    # A symbolic link's blob is its target's name, which is no code.
    before, after = old_blob if old_mode[:2] == "10" else b"", blob if mode[:2] == "10" else b""
    return FileChange(path, before, after, _EXECUTABLE in (old_mode, mode), _SUBMODULE in (old_mode, mode))


def pair_renames(files: Sequence[FileChange]) -> list[FileChange]:
    """Join each added file to the deleted file that it most resembles, if they share half their lines.

    Git's own detection would read every blob, code or not, and stop at one that is missing.
    """
    deleted = {file.path: file for file in files if not file.after and not file.fragment}
    added = {file.path: file for file in files if not file.before and not file.fragment}
    if not deleted or not added:
        return list(files)
    lines = {path: set((file.before or file.after).splitlines()) for path, file in (deleted | added).items()}
    by_name = defaultdict(list)
    for path in deleted:
        by_name[path.rpartition("/")[2]].append(path)
    few = len(added) * len(deleted) <= _RENAME_CANDIDATES
    matches = [
        (-len(lines[old] & lines[new]) / max(len(lines[old]), len(lines[new]), 1), new, old)
        for new in added
        for old in (deleted if few else by_name[new.rpartition("/")[2]][:20])
        if old != new and old.rpartition(".")[2] == new.rpartition(".")[2]
    ]
    origins: dict[str, str] = {}
    moved = set()
    for negative_share, new, old in sorted(matches):
        if negative_share <= -0.5 and new not in origins and old not in moved:
            origins[new] = old
            moved.add(old)
    return [
        replace(file, before=deleted[origins[file.path]].before) if file.path in origins else file
        for file in files
        if file.path not in moved
    ]


def printable_path(path: str) -> str:
    """Spell the bytes of a name that are not UTF-8 as escapes, so that any format can hold it."""
    return os.fsencode(path).decode(errors="backslashreplace")
