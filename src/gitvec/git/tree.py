"""List and read the files of one snapshot: a file, a folder, a bare repository or a URL."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gitvec.errors import GitvecError, Reason, SkipError
from gitvec.git.objects import ObjectStore, worker_reader
from gitvec.git.process import redact
from gitvec.git.repository import Source, is_bare, is_url, open_repository, work_tree_of
from gitvec.git.scratch import scratch_folder
from gitvec.runtime import limits


@dataclass(frozen=True, slots=True)
class TreeFile:
    path: str
    location: str
    """A blob's id, or a path on disk if the snapshot has no store."""
    marked: bool | None = None


@dataclass(frozen=True)
class Snapshot:
    name: str
    files: list[TreeFile]
    store: ObjectStore | None = None
    commit: str | None = None
    prefix: str = ""
    """The folder of the commit that the paths start from."""

    def link_target(self, path: str) -> str | None:
        """Return where a symbolic link points, without following it."""
        with suppress(OSError, SkipError):
            if not self.store:
                return os.readlink(os.path.join(self.name, path))
            if self.prefix.isprintable():
                return os.fsdecode(worker_reader(self.store).read(f"{self.commit}:{self.prefix}{path}"))
        return None

    def prefetch(self, files: Iterable[TreeFile]) -> None:
        """Make sure that a partial clone has these files."""
        if self.store:
            self.store.prefetch(file.location for file in files)

    def version(self) -> str:
        """Return a text that changes whenever one of the files does."""
        if self.commit:
            return self.commit
        times = ((file.path, os.stat(file.location)) for file in self.files)
        facts = [(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for path, status in times]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()


@contextmanager
def open_snapshot(
    source: Source,
    wanted: Callable[[str], object],
    *,
    revision: str | None = None,
    committed: bool = False,
    cache: bool = True,
) -> Iterator[Snapshot]:
    """List the `wanted` files: those on disk, or for a revision, bare repository or URL those in git.

    With `committed`, a folder of a work tree is read from git too, unless git has none of it.
    """
    root = Path(source)
    work_tree = None if is_url(source) else work_tree_of(source)
    on_disk = not (revision or is_url(source) or is_bare(root))
    if not on_disk or (committed and work_tree):
        prefix = "".join(f"{part}/" for part in root.resolve().relative_to(work_tree).parts) if work_tree else ""
        with open_repository(source, cache=cache, revision=revision) as repository:
            store = repository.store
            commit = next(iter(repository.require([revision]) if revision else repository.tips(None)), None)
            tree = store.tree(commit) if commit else {}
            blobs = {path: blob for path, blob in tree.items() if path.startswith(prefix) and wanted(path)}
            if blobs or not on_disk:
                marks = store.marks(list(blobs))
                files = [TreeFile(path[len(prefix) :], blob, marks.get(path)) for path, blob in blobs.items()]
                yield Snapshot(repository.name, files, store, commit, prefix)
                return
    if root.is_dir():
        yield Snapshot(str(root), _folder_files(root.absolute(), wanted))
    elif root.is_file():
        yield Snapshot(
            str(root), [TreeFile(root.name, str(root.absolute()), marked=False)] if wanted(root.name) else []
        )
    else:
        raise GitvecError(
            f"{redact(os.fspath(source))} does not exist; give a source file, a folder or a git repository"
        )


def read_file(file: TreeFile, store: ObjectStore | None) -> bytes:
    if store:
        return worker_reader(store).read(file.location)
    try:
        with open(file.location, "rb", buffering=0) as handle:
            if os.fstat(handle.fileno()).st_size > limits.FILE_BYTES:
                raise SkipError(Reason.FILE_SIZE)
            return handle.read()
    except OSError:
        raise SkipError(Reason.UNREADABLE) from None


def _folder_files(root: Path, wanted: Callable[[str], object]) -> list[TreeFile]:
    found, folders, has_attributes = [], [""], False
    for folder in folders:
        if folder and not os.access(os.path.join(root, folder), os.R_OK | os.X_OK):
            continue
        with os.scandir(os.path.join(root, folder)) as entries:
            for entry in entries:
                # Links are not followed: they could lead out of an untrusted folder.
                if entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                    folders.append(f"{folder}{entry.name}/")
                elif entry.is_file(follow_symlinks=False) and wanted(entry.name):
                    found.append((folder + entry.name, entry.path))
                has_attributes |= entry.name == ".gitattributes"
    marks = {}
    if has_attributes:
        with scratch_folder() as scratch:
            marks = ObjectStore.create(scratch).marks([path for path, _ in found], root)
    return [TreeFile(path, location, marks.get(path)) for path, location in sorted(found)]
