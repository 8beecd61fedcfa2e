"""List and read the files of one snapshot: a file, a folder, a bare repository or a URL."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gitvec import limits
from gitvec.errors import GitvecError, Reason, SkipError
from gitvec.git.objects import ObjectReader, ObjectStore
from gitvec.git.process import redact
from gitvec.git.repository import Source, is_url, open_repository


@dataclass(frozen=True, slots=True)
class TreeFile:
    path: str
    location: str
    """A blob's id, or without a store a path on disk."""
    marked: bool | None = None


@dataclass(frozen=True)
class Snapshot:
    name: str
    files: list[TreeFile]
    store: ObjectStore | None = None


@contextmanager
def open_snapshot(
    source: Source, wanted: Callable[[str], object], *, revision: str | None = None, cache: bool = True
) -> Iterator[Snapshot]:
    """List the `wanted` files: those on disk, or for a revision, bare repository or URL those in git."""
    root = Path(source)
    if revision or is_url(source) or ((root / "HEAD").is_file() and (root / "objects").is_dir()):
        with open_repository(source, cache=cache) as repository:
            store = repository.store
            commits = repository.require([revision]) if revision else filter(None, repository.resolve(["HEAD"]))
            blobs = {path: blob for commit in commits for path, blob in store.tree(commit).items() if wanted(path)}
            store.prefetch(blobs.values())
            marks = store.marks(list(blobs))
            yield Snapshot(
                repository.name, [TreeFile(path, blob, marks.get(path)) for path, blob in blobs.items()], store
            )
    elif root.is_dir():
        yield Snapshot(str(root), _folder_files(root.absolute(), wanted))
    elif root.is_file():
        yield Snapshot(str(root), [TreeFile(root.name, str(root), marked=False)] if wanted(root.name) else [])
    else:
        raise GitvecError(
            f"{redact(os.fspath(source))} does not exist; give a source file, a folder or a git repository"
        )


def read_file(file: TreeFile, reader: ObjectReader | None) -> bytes:
    if reader:
        return reader.read(file.location)
    try:
        if os.path.getsize(file.location) > limits.FILE_BYTES:
            raise SkipError(Reason.FILE_SIZE)
        with open(file.location, "rb") as handle:
            return handle.read()
    except OSError:
        raise SkipError(Reason.UNREADABLE) from None


def _folder_files(root: Path, wanted: Callable[[str], object]) -> list[TreeFile]:
    found, folders, has_attributes = [], [""], False
    for folder in folders:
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
        with tempfile.TemporaryDirectory(prefix="gitvec-") as scratch:
            marks = ObjectStore.create(Path(scratch)).marks([path for path, _ in found], root)
    return [TreeFile(path, location, marks.get(path)) for path, location in sorted(found)]
