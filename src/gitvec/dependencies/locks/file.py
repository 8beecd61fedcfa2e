"""A file that lists dependencies, with the means to read its neighbours and to find its lines."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.errors import GitvecError

FILE_BYTES = 128 * 2**20

Load = Callable[[Path], bytes | None]
"""Returns a file's content, from the disk or from a commit, or None if there is no such file."""

_MOST_MISSES = 200


def from_disk(path: Path) -> bytes | None:
    if not os.path.isfile(path):
        return None
    with path.open("rb") as file:
        if (size := os.fstat(file.fileno()).st_size) > FILE_BYTES:
            raise GitvecError(f"it is larger than {FILE_BYTES // 2**20} MB")
        return file.read(size)


@dataclass
class LockFile:
    path: Path
    text: str
    load: Load = field(repr=False)
    _position: int = 0
    _line: int = 1
    _misses: int = 0

    @classmethod
    def open(cls, path: Path, load: Load = from_disk) -> "LockFile | None":
        if (content := load(path)) is None:
            return None
        # PowerShell saves the output of `pip freeze` as UTF-16.
        encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        return cls(path, content.decode(encoding, errors="replace").replace("\r\n", "\n"), load)

    def beside(self, name: str) -> "LockFile | None":
        return LockFile.open(Path(os.path.normpath(self.path.parent / name)), self.load)

    def above(self, *names: str) -> Iterator["LockFile"]:
        """Yield the files with these names in this file's folder and those above it, the nearest first."""
        for folder in Path(os.path.abspath(self.path)).parents:
            yield from filter(None, (LockFile.open(folder / name, self.load) for name in names))

    def lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.text.split("\n"), 1)

    def line_of(self, *texts: str) -> int:
        """Return the line of the first of `texts` that occurs. Parsers give no lines, but keep the file's order."""
        # A miss searches the whole file, so their number is bounded.
        for start in (self._position, 0) if self._misses < _MOST_MISSES else ():
            for text in texts:
                if (position := self.text.find(text, start and start + 1)) >= 0:
                    self._line = (self._line if start else 1) + self.text.count("\n", start, position)
                    self._position = position
                    return self._line
                self._misses += 1
        return self._line

    def dependency(self, ecosystem: str, name: str, version: object, line: int, **facts: Any) -> Dependency:
        if not isinstance(name, str) or not all(isinstance(fact, str | bool | None) for fact in facts.values()):
            raise TypeError(f"the entry at line {line} has a field of the wrong type")
        if not (version or facts.get("commit") or facts.get("skipped")):
            facts["skipped"] = Skip.UNPINNED
        return Dependency(ecosystem, name, str(version) if version else None, self.path.as_posix(), line, **facts)


def from_git(repo: str, commit: str | None, folder: str | None = None) -> dict[str, Any]:
    """Return the facts of a dependency that is installed from a repository. `commit` may also be a tag."""
    skipped = None if commit else Skip.UNPINNED
    return {"repo": repo, "commit": commit or None, "folder": folder, "from_git": True, "skipped": skipped}


def from_archive(url: str) -> dict[str, Any]:
    """Return the facts of a dependency that is installed from a file, which may be a host's archive of a commit."""
    archive = r"https://(?:codeload\.)?(github\.com/[^/]+/[^/]+)/(?:archive|tar\.gz|tarball|zip)/(?:refs/tags/)?"
    if found := re.match(archive + r"([^#?]+?)(?:\.zip|\.tar\.gz)?(?:[#?]|$)", url):
        return from_git(f"https://{found[1]}", found[2])
    is_remote = url.startswith(("http:", "https:"))
    return {"skipped": Skip.UNRESOLVED.because("an archive at a URL") if is_remote else Skip.LOCAL}
