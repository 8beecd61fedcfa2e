"""Find and read a project's lock files, as they are or as they were in a commit."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks import FORMATS, is_lock_file, read_lock_file
from gitvec.dependencies.locks.file import Load, from_disk
from gitvec.dependencies.locks.javascript import installed as node_modules
from gitvec.dependencies.locks.python import installed as site_packages
from gitvec.dependencies.upstream.clones import PARTIAL, fetches_on_demand
from gitvec.errors import GitvecError
from gitvec.git.process import redact
from gitvec.git.repository import is_url, open_repository, work_tree_of
from gitvec.storage.paths import StrPath

# These folders hold other projects, build products or test data.
_PASSED_OVER = frozenset(
    {"node_modules", "site-packages", "vendor", "target", "testdata", "fixtures", "__fixtures__", "__pycache__"}
)
_ENVIRONMENTS = (".venv", "venv", "node_modules")


def read_dependencies(paths: Sequence[StrPath] = (".",)) -> list[Dependency]:
    """Read lock files, installed environments, and the lock files at any depth of a folder. Nothing is run.

    A file that cannot be read is an error if it was named or is the only one, and otherwise a skipped dependency.
    """
    if isinstance(paths, str | os.PathLike):
        raise GitvecError("paths must be a list, not one path")
    return _distinct(dependency for path in paths for dependency in _read_path(path))


def read_earlier(earlier: StrPath, paths: Sequence[StrPath], *, offline: bool) -> list[Dependency]:
    """Read an older copy of a lock file or project, or else `paths` as they were at a revision."""
    if os.path.exists(earlier):
        return read_dependencies([earlier])
    return _distinct(dependency for path in paths for dependency in _read_at(Path(path), os.fspath(earlier), offline))


def _read_path(given: StrPath) -> list[Dependency]:
    path = Path(given)
    if is_url(given) or not path.exists():
        raise GitvecError(f"{redact(os.fspath(given))} does not exist; give a lock file or a project's folder")
    if not path.is_dir():
        return read_lock_file(path)
    files = _installed(path) or [file for file in _walk(path) if is_lock_file(file, from_disk)]
    if not (files := files or [file for name in _ENVIRONMENTS for file in _installed(path / name)]):
        raise GitvecError(f"{path} holds no lock file; generate or name one of: {', '.join(FORMATS)}")
    return _read_files(files, from_disk)


def _installed(folder: Path) -> list[Path]:
    return site_packages.metadata_files(folder) or node_modules.metadata_files(folder)


def _walk(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(it for it in folders if _is_searched(it) and not Path(folder, it, "pyvenv.cfg").exists())
        # A link could lead out of an untrusted project.
        yield from (path for name in sorted(names) if not (path := Path(folder, name)).is_symlink())


def _is_searched(folder: str) -> bool:
    return folder not in _PASSED_OVER and not folder.startswith(".")


def _read_files(files: Sequence[Path], load: Load) -> list[Dependency]:
    dependencies = []
    for file in files:
        try:
            dependencies += read_lock_file(file, load)
        except GitvecError as error:
            if len(files) == 1:
                raise
            name = file.as_posix()
            dependencies.append(Dependency("", name, None, name, 1, skipped=Skip.FAILED.because(error)))
    return dependencies


def _read_at(path: Path, revision: str, offline: bool) -> list[Dependency]:
    if not (root := work_tree_of(path if path.is_dir() else path.parent)):
        raise GitvecError(
            f"{redact(revision)} is no file, and {path} is in no git work tree where it could be a commit"
        )
    if offline and fetches_on_demand(root):
        raise GitvecError(f"cannot read a commit of {root} offline: {PARTIAL}; give --from a copy of the lock file")
    with open_repository(root) as repository:
        store = repository.store
        tree = {root / name: blob for name, blob in store.tree(repository.require([revision])[0]).items()}

        def load(file: Path) -> bytes | None:
            blob = tree.get(Path(os.path.realpath(file)))
            return store.fetching_git.run("cat-file", "blob", blob) if blob else None

        top = Path(os.path.realpath(path))
        inside = (file.relative_to(top) for file in tree if file.is_relative_to(top))
        files = [path / file for file in inside if all(map(_is_searched, file.parts[:-1]))]
        return _read_files([file for file in files if file == path or is_lock_file(file, load)], load)


def _distinct(dependencies: Iterable[Dependency]) -> list[Dependency]:
    """Keep each version of a package once, at its first place, with what any of the files says about it."""
    found: dict[object, Dependency] = {}
    indexes: dict[tuple[str, str], dict[str, None]] = {}
    downloads: dict[tuple[str, str], dict[str, None]] = {}
    for new in dependencies:
        identity = new.key, new.pin, new.skipped, new.from_git
        first = found.setdefault(identity, new)
        if new.repo and not first.repo:
            found[identity] = replace(first, repo=new.repo, folder=new.folder, commit=new.commit)
        indexes.setdefault(new.key, {}).update(dict.fromkeys(redact(new.index or "").split()))
        downloads.setdefault(new.key, {}).update(dict.fromkeys((new.download_host or "").split()))
    # If one file marks a package as private, another file must not give its name away.
    return [
        replace(
            dependency,
            name=redact(dependency.name),
            index=" ".join(indexes[dependency.key]) or None,
            download_host=" ".join(downloads[dependency.key]) or None,
        )
        for dependency in found.values()
    ]
