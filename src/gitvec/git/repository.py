"""Open a work tree, bare repository or URL, and look up its commits."""

import os
import posixpath
import re
import shutil
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gitvec.errors import GitvecError, first_few
from gitvec.git.objects import ObjectStore, Origin, as_lines
from gitvec.git.paths import pathspecs
from gitvec.git.process import Git, GitError, redact
from gitvec.git.remote import cloned, in_use
from gitvec.git.scratch import scratch_folder
from gitvec.runtime.workers import is_distributed
from gitvec.storage.paths import StrPath

Source = StrPath
"""A repository: the path of a work tree or a bare clone, or a URL."""
ALL_REFS = "--all"
"""The range that covers every branch and tag."""

_TAGS = "refs/tags/"
# Any scheme counts. A mistyped URL that was taken for a path would be shown in the error with its password.
_URL = re.compile(r"(?i)[a-z][a-z0-9+]*://|\w[\w.-]*@\w[\w.-]*:")


class LogEntry(NamedTuple):
    time: int
    id: str
    parents: list[str]

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1


@dataclass(frozen=True, eq=False)
class Repository:
    """It looks each name and range up only once, so open it again to see a branch or tag that has moved."""

    name: str
    refs: Git
    """Git inside the repository itself, used only to turn names into ids."""
    store: ObjectStore
    _commits: dict[str, str | None] = field(default_factory=dict, repr=False)
    _tips: dict[str | None, list[str]] = field(default_factory=dict, repr=False)
    _entries: dict[str, LogEntry] = field(default_factory=dict, repr=False)

    def resolve(self, names: Sequence[str]) -> list[str | None]:
        """Return the full commit id for each name or short id; None if it is unknown or ambiguous."""
        if new := [name for name in dict.fromkeys(names) if name not in self._commits and name not in self._entries]:
            commits = _resolve(self.refs, new)
            self._commits.update(zip(new, commits, strict=True))
            self._commits.update((commit, commit) for commit in commits if commit)
        return [self._commits.get(name, name) for name in names]

    def require(self, names: Sequence[str]) -> list[str]:
        commits = self.resolve(names)
        if unknown := [repr(name) for name, commit in zip(names, commits, strict=True) if not commit]:
            raise GitvecError(
                f"unknown revision {first_few(unknown, 1)} in {self.name}; check the spelling or fetch it"
            )
        return [commit for commit in commits if commit]

    def tags(self) -> dict[str, str]:
        """Map each tagged commit to its tag, or of several to the lowest version."""
        return {commit: name for name, commit in self.tag_commits().items()}

    def tag_commits(self) -> dict[str, str]:
        """Map each tag to its commit, the highest version first."""
        # The branches stay unread, because git would stop at one that is damaged.
        targets = {ref.removeprefix(_TAGS): target for ref, target in self._refs.items() if ref.startswith(_TAGS)}
        return {name: commit for name, commit in zip(targets, self.resolve([*targets.values()]), strict=True) if commit}

    def state(self) -> Hashable:
        """Return a value that changes whenever HEAD, a branch, a tag or the edge of a shallow clone does."""
        return *self.resolve(["HEAD"]), tuple(self._refs.items()), self.store.shallow

    @cached_property
    def _refs(self) -> dict[str, str]:
        """Map the full name of each branch and tag to the id that it holds, the highest version first."""
        listed = self.refs.lines(
            "for-each-ref", "--sort=-version:refname", "--format=%(refname) %(objectname)",
            "refs/heads", _TAGS, "refs/remotes",
        )  # fmt: skip
        return dict(line.split(" ") for line in listed)

    def from_root(self, paths: Sequence[str]) -> tuple[str, ...]:
        """Read paths as git does in the folder that was opened, which may lie below the root."""
        prefix = "".join(self.refs.lines("rev-parse", "--show-prefix")) if paths else ""
        rooted = tuple(
            path if path.startswith(":") else posixpath.normpath(posixpath.join(prefix, path)) for path in paths
        )
        if outside := [path for path in rooted if path.startswith(("/", "../"))]:
            raise GitvecError(f"the path {outside[0]} is outside the repository; give it relative to {self.name}")
        return rooted

    def entries(self, commits: Iterable[str]) -> list[LogEntry]:
        """Return the entries of those full ids that can be read, in the given order and without repeats."""
        wanted = dict.fromkeys(commits)
        self.log(["--no-walk=unsorted", "--ignore-missing"], [it for it in wanted if it not in self._entries])
        return [self._entries[commit] for commit in wanted if commit in self._entries]

    def history(self) -> list[tuple[int, str]]:
        """Return the time and id of every commit that is no merge, on any branch."""
        return [(entry.time, entry.id) for entry in self.log(["--no-merges"], self.tips(ALL_REFS))]

    def log(self, options: Sequence[str], tips: Sequence[str], paths: Sequence[str] = ()) -> list[LogEntry]:
        """List the commits that `git rev-list` gives for these options and ids."""
        if not tips:
            return []
        try:
            lines = self.store.fetching_git.lines(
                "rev-list", "--format=%ct %H %P", *options, "--stdin", "--", *pathspecs(paths), stdin=as_lines(tips)
            )
        except GitError as error:
            raise GitError(f"cannot list the commits of {self.name}: {error}") from None
        # Git puts a line of its own before each formatted one, and leaves a malformed time empty.
        fields = (line.rstrip().split(" ") for line in lines[1::2])
        entries = [LogEntry(int(time or 0), commit, parents) for time, commit, *parents in fields]
        if not paths:  # With paths, git may leave out parents.
            self._entries.update((entry.id, entry) for entry in entries)
        return entries

    def tips(self, revisions: str | None) -> list[str]:
        """Turn a range into commit ids. Those whose history it excludes have ^ in front."""
        if revisions not in self._tips:
            self._tips[revisions] = self._read_tips(revisions)
        return list(self._tips[revisions])

    def _read_tips(self, revisions: str | None) -> list[str]:
        if revisions == ALL_REFS:
            refs = sorted(self._refs, key=os.fsencode)
            return [*filter(None, self.resolve(["HEAD", *(self._refs[ref] for ref in refs)]))]
        if not revisions:
            if head := self.resolve(["HEAD"])[0]:
                return [head]
            if not self.refs.run("for-each-ref", "--count=1"):
                return []
            raise GitvecError(f"HEAD of {self.name} names no commit; give a branch or range")
        with suppress(GitError):
            if not any(word.startswith("-") for word in revisions.split()):
                words = [revisions] if "{" in revisions else revisions.split()
                tips = self.refs.lines("rev-parse", *words, "--")[:-1]
                if all(self.resolve([tip.lstrip("^") for tip in tips])):
                    return tips
        raise GitvecError(
            f"unknown revision or range {revisions!r} in {self.name}; give one that git knows, such as v1.0..v1.1"
        )


def is_url(source: Source) -> bool:
    return bool(_URL.match(os.fspath(source))) and not os.path.exists(source)


def is_bare(folder: Path) -> bool:
    return os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects")


def commit_at(folder: StrPath, revision: str | None) -> str | None:
    """Resolve one name in one call, without opening the repository. None if that fails."""
    with suppress(GitError):
        return _resolve(_git_in(folder), [revision or "HEAD"])[0]
    return None


def _git_in(folder: StrPath) -> Git:
    """Name the git directory. When git finds it itself, safe.directory and safe.bareRepository may refuse it."""
    path = Path(os.path.realpath(folder))
    for root in (path, *path.parents):
        if os.path.isfile(root / ".git") or os.path.exists(root / ".git" / "HEAD"):
            return Git(("-C", str(path), "--git-dir", str(root / ".git"), "--work-tree", str(root)))
        if is_bare(root):
            return Git(("-C", str(root), "--git-dir=."))
    raise GitError("not a git repository")


def _resolve(refs: Git, names: Sequence[str]) -> list[str | None]:
    queries = (f"{name}^{{commit}}" if name.isprintable() else "" for name in names)
    answers = refs.lines("cat-file", "--batch-check=%(objectname)", stdin=as_lines(queries))
    return [None if " " in answer else answer for answer in answers]


def work_tree_of(folder: StrPath) -> Path | None:
    """Return the root of the work tree that a folder lies in."""
    path = Path(os.path.realpath(folder))
    if not path.is_dir() or is_bare(path) or ".git" in path.parts:
        return None
    return next((root for root in (path, *path.parents) if os.path.exists(root / ".git")), None)


def location(source: Source, *, root: bool = False) -> str:
    """Return a source's real path, or its URL without credentials. With `root`, return the work tree's root."""
    if is_url(source):
        return redact(os.fspath(source)).rstrip("/")
    return os.path.realpath((root and work_tree_of(source)) or source).removesuffix("/.git")


def spellings(location: str) -> tuple[str, str]:
    """Return a URL without and with .git at its end, since a host serves both. A path is returned twice."""
    bare = location.removesuffix(".git")
    return (location, location) if os.path.isabs(location) else (bare, f"{bare}.git")


@contextmanager
def open_repository(source: Source, *, cache: bool = True, revision: str | None = None) -> Iterator[Repository]:
    """Open a repository for reading, with the .gitattributes files of `revision`, or else of HEAD."""
    name = redact(os.fspath(source))
    address = os.fspath(source) if is_url(source) else os.path.abspath(source)
    with scratch_folder() as scratch, ExitStack() as stack:
        if is_url(source):
            source = cloned(os.fspath(source), None if cache else scratch)
        stack.enter_context(in_use(Path(source)))
        if not os.path.isdir(source):
            cause = "is a file" if os.path.exists(source) else "does not exist"
            raise GitvecError(f"{name} {cause}; give the folder of a git repository, or an https, ssh, git or file URL")
        try:
            refs = _git_in(source)
            object_format, objects, shallow = refs.lines(
                "rev-parse", "--show-object-format", "--path-format=absolute",
                "--git-path", "objects", "--git-path", "shallow",
            )  # fmt: skip
        except GitError as error:
            if "not a git repository" in str(error):
                raise GitvecError(f"{name} is not a git repository; give a work tree, bare repository or URL") from None
            raise GitvecError(f"git cannot open {name}: {error}") from None
        store = ObjectStore.create(scratch / "store", object_format, Path(objects))
        if os.path.exists(shallow):
            shutil.copyfile(shallow, store.directory / "shallow")
        head = _resolve(refs, [revision or "HEAD"])[0]
        origin = Origin(address, head, cache) if is_distributed() else None
        store = _with_promisor(replace(store, origin=origin), refs, Path(source))
        with suppress(GitError):  # Each commit reports its own missing trees.
            store = store.with_attributes(head) if head else store
        yield Repository(name, refs, store, {revision or "HEAD": head})


def _with_promisor(store: ObjectStore, refs: Git, root: Path) -> ObjectStore:
    """Take from a partial clone's config what a fetch needs, and nothing that could run a program."""
    fields = os.fsdecode(refs.run("config", "--list", "--show-scope", "-z")).split("\0")
    entries = [(scope, *entry.partition("\n")[::2]) for scope, entry in zip(fields[::2], fields[1::2], strict=False)]
    config = {key: value for _, key, value in entries}
    # The user's and the system's headers apply anyway, and a server may refuse one that comes twice.
    headers = tuple(
        (key, value)
        for scope, key, value in entries
        if scope in ("local", "worktree") and re.fullmatch(r"http\.(.+\.)?extraheader", key)
    )
    remotes = [key[7:-9] for key, value in config.items() if key.endswith(".promisor") and value == "true"]
    for remote in [*remotes, config.get("extensions.partialclone")]:
        if url := config.get(f"remote.{remote}.url"):
            return replace(store, promisor=url if ":" in url else str(root.absolute() / url), headers=headers)
    return store
