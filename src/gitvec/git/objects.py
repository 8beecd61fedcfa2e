"""Read objects through a git directory of our own, which borrows a repository's objects.

The repository's config, hooks and attributes are thus never loaded, and what a partial clone
lacks is fetched into our directory instead of into the repository.
"""

import hashlib
import os
import re
import subprocess
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from gitvec.errors import Reason, SkipError
from gitvec.git.process import STALL_MARK, Git, GitError
from gitvec.runtime import limits

Item = TypeVar("Item")

_ATTRIBUTES = ("linguist-vendored", "linguist-generated")
_RECENT_BYTES = 3 * limits.FILE_BYTES
_ITEMS_AHEAD = 24
"""The ids of two versions of this many files fit in the smallest pipe, of 4,096 bytes."""


@dataclass(frozen=True)
class Origin:
    """The arguments with which another machine can open the same repository."""

    source: str = field(repr=False)
    revision: str | None
    cache: bool


@dataclass(frozen=True)
class ObjectStore:
    """Where a repository's objects are. It holds no open process, so it can be sent to workers."""

    directory: Path
    promisor: str | None = field(default=None, repr=False)
    """The URL that has a partial clone's missing objects."""
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """The repository's http.extraHeader settings, in which a CI checkout keeps its token for that URL."""
    attributes: str = ""
    """A digest of the .gitattributes files in force, if any marks a path."""
    origin: Origin | None = field(default=None, compare=False)
    """Set when the workers run on a cluster, where `directory` may not exist. See `worker_store`."""

    @classmethod
    def create(cls, directory: Path, object_format: str = "sha1", objects: Path | None = None) -> "ObjectStore":
        (directory / "objects" / "info").mkdir(parents=True)
        (directory / "refs").mkdir()
        (directory / "HEAD").write_text("ref: refs/heads/main\n")
        (directory / "config").write_text(
            f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {object_format}\n"
        )
        if objects:
            (directory / "objects" / "info" / "alternates").write_bytes(os.fsencode(objects) + b"\n")
        return cls(directory)

    @property
    def git(self) -> Git:
        return Git(("-C", str(self.directory), "--git-dir=."))

    @property
    def fetching_git(self) -> Git:
        """Git that fetches what a partial clone lacks when it needs it, unless the server has stalled in this run."""
        if not self.promisor or (self.directory / STALL_MARK).exists():
            return self.git
        remote = {"url": self.promisor, "promisor": "true", "partialCloneFilter": "blob:none"}
        settings = [(f"remote.origin.{key}", value) for key, value in remote.items()]
        settings += [("fetch.negotiationAlgorithm", "noop"), *self.headers]
        return replace(self.git, fetch_into=self.directory, settings=settings)

    @cached_property
    def shallow(self) -> frozenset[str]:
        path = self.directory / "shallow"
        return frozenset(path.read_text().split() if path.exists() else ())

    def prefetch(self, blobs: Iterable[str]) -> None:
        """Fetch a partial clone's missing blobs in one request. What cannot be had stays missing."""
        if not self.promisor:
            return
        answers = self.git.lines("cat-file", "--batch-check", stdin=as_lines(set(blobs)))
        if missing := [answer.split()[0] for answer in answers if answer.endswith(" missing")]:
            with suppress(GitError):
                self.fetching_git.run(
                    "fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no",
                    "--filter=blob:none", "--stdin", "origin", stdin=as_lines(missing),
                )  # fmt: skip

    def tree(self, commit: str, name: str | None = None) -> dict[str, str]:
        """Return the blob id of each regular file of a commit, or of each that has this `name` in any folder."""
        listing = self.fetching_git.run("ls-tree", "-r", "-z", commit)
        if name:  # A large tree has very few of them, so the other entries are never split or decoded.
            ends = re.finditer(re.escape(os.fsencode(name)) + b"\0", listing)
            listing = b"".join(listing[listing.rfind(b"\0", 0, end.start()) + 1 : end.end()] for end in ends)
        entries = (entry.partition("\t") for entry in os.fsdecode(listing).split("\0") if entry.startswith("100"))
        return {path: facts[12:] for facts, _, path in entries if not name or f"/{path}".endswith(f"/{name}")}

    def with_attributes(self, commit: str) -> "ObjectStore":
        """Adopt the .gitattributes files of a commit, if they mark anything as vendored or generated."""
        files = self.tree(commit, ".gitattributes")
        if not files:
            return self
        self.prefetch(files.values())
        if b"linguist-" not in self.git.run("cat-file", "--batch", stdin=as_lines(files.values())):
            return self
        entries = "".join(f"100644 {blob}\t{path}\0" for path, blob in files.items())
        self.git.run("update-index", "-z", "--index-info", stdin=os.fsencode(entries))
        return replace(self, attributes=hashlib.sha256(os.fsencode(entries)).hexdigest())

    def marks(self, paths: Sequence[str], folder: Path | None = None) -> dict[str, bool]:
        """Say for each path that .gitattributes marks, here or in `folder`, whether it is vendored or generated."""
        if not paths or not (folder or self.attributes):
            return {}
        git = Git(("-C", str(folder), "--git-dir", str(self.directory), "--work-tree=.")) if folder else self.git
        source = () if folder else ("--cached",)
        # A path that climbs out of the tree would stop git.
        inside = (path for path in paths if ".." not in path.split("/") and not path.startswith("/"))
        answer = git.run("check-attr", *source, "-z", "--stdin", *_ATTRIBUTES, stdin=as_lines(inside, "\0"))
        fields = os.fsdecode(answer).split("\0")
        marks: dict[str, bool] = {}
        for path, value in zip(fields[0::3], fields[2::3], strict=False):
            if value != "unspecified":
                marks[path] = marks.get(path, False) or value not in ("unset", "false")
        return marks


class ObjectReader:
    """A long-lived `git cat-file`."""

    def __init__(self, store: ObjectStore) -> None:
        self._store = store
        self._process: subprocess.Popen[bytes] | None = None
        self._asked: deque[str] = deque()
        self._recent: OrderedDict[str, bytes] = OrderedDict()
        self._recent_bytes = 0

    def read(self, name: str) -> bytes:
        # One commit's old version of a file is the new version of an earlier one.
        while name not in self._recent:
            if name not in self._asked:
                self._ask([name])
            answered = self._asked.popleft()
            try:
                self._remember(answered, self._answer())
            except SkipError:
                if answered == name:
                    raise
        return self._recent[name]

    def ahead(self, items: Sequence[Item], names: Callable[[Item], Iterable[str]]) -> Iterator[Item]:
        """Yield the items, having asked git for the objects of several at once, which saves waiting for each."""
        for start in range(0, len(items), _ITEMS_AHEAD):
            chunk = items[start : start + _ITEMS_AHEAD]
            wanted = dict.fromkeys(name for item in chunk for name in names(item) if name not in self._recent)
            # If both pipes filled up, git and this process would wait for each other.
            if wanted and not self._asked:
                self._ask([*wanted])
            yield from chunk

    def _ask(self, names: Sequence[str]) -> None:
        process = self._process = self._process or self._store.git.start("cat-file", "--batch")
        assert process.stdin
        self._asked.extend(names)
        with suppress(BrokenPipeError):  # Git has died on an earlier object, as its answer will show.
            os.write(process.stdin.fileno(), as_lines(names))

    def _answer(self) -> bytes:
        assert self._process and self._process.stdout
        output = self._process.stdout
        header = output.readline()
        if header.endswith((b" missing\n", b" ambiguous\n")):
            raise SkipError(Reason.MISSING)
        size = int(header.split()[2]) if header else 0
        if size <= limits.FILE_BYTES:
            content = output.read(size)
            if output.read(1):
                return content
        # Git died on a damaged object, or the object is too large. The next read starts a new git.
        self.close()
        raise SkipError(Reason.FILE_SIZE if size > limits.FILE_BYTES else Reason.MISSING)

    def _remember(self, name: str, content: bytes) -> None:
        self._recent[name] = content
        self._recent_bytes += len(content)
        while self._recent_bytes > _RECENT_BYTES:
            self._recent_bytes -= len(self._recent.popitem(last=False)[1])

    def close(self) -> None:
        self._asked.clear()
        if self._process:
            with self._process:
                self._process.kill()
            self._process = None


def as_lines(items: Iterable[str], end: str = "\n") -> bytes:
    return os.fsencode("".join(item + end for item in items))


_readers: dict[tuple[int, Path], ObjectReader] = {}


def worker_reader(store: ObjectStore) -> ObjectReader:
    """Return this worker's reader, which keeps git's caches warm from batch to batch."""
    key = os.getpid(), store.directory
    if key not in _readers:
        for reader in _readers.values():
            reader.close()
        _readers.clear()
        _readers[key] = ObjectReader(store)
    return _readers[key]
