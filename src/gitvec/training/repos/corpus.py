"""Read repositories as the many smaller documents that the repository models learn from."""

import os
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from gitvec.errors import GitvecError
from gitvec.functions.extraction import load_kernels
from gitvec.git.repository import Source
from gitvec.git.tree import Snapshot, TreeFile, open_snapshot
from gitvec.repos.views.content import Budget, Content, read_content
from gitvec.runtime.workers import Progress, map_batches
from gitvec.sources.metadata import Metadata, is_manifest, readme_among
from gitvec.syntax.files import is_excluded, is_test, language_of

_WHOLE, _PART = Budget(400, 60_000), Budget(16, 0)
_MODULES, _PACKAGES, _PAGES = 60, 15, 20
_MODULE_FILES, _PACKAGE_FILES = 2, 5


@dataclass(frozen=True)
class Project:
    whole: Content
    parts: list[Content]
    """Its modules and larger folders, each read as if it were a repository."""
    pages: list[str]
    """The prose of some of its documentation."""


def read_projects(
    sources: Sequence[Source], jobs: int | None, progress: Progress | None, *, with_parts: bool
) -> list[Project]:
    """Without parts, only the metadata and the paths of each are read."""
    load_kernels()
    found = map_batches(
        partial(_work, with_parts), sources, crashed=lambda _: None, batch_size=2, jobs=jobs, progress=progress
    )
    return [project for project in found if project]


def _work(with_parts: bool, sources: Sequence[Source]) -> list[Project | None]:
    return [_project(source, with_parts) for source in sources]


def _project(source: Source, with_parts: bool) -> Project | None:
    try:
        with open_snapshot(source, bool, committed=True) as snapshot:
            if not with_parts:
                return Project(read_content(snapshot, Metadata(), Budget(0, 0)), [], [])
            files = [file for file in snapshot.files if not is_excluded(file.path, file.marked)]
            pages = _sample(file.path for file in files if file.path.endswith((".md", ".rst", ".adoc")))[:_PAGES]
            readmes = [[replace(file, path="README")] for file in files if file.path in pages]
            return Project(
                read_content(snapshot, Metadata(), _WHOLE),
                [_read(snapshot, part, name) for name, part in _parts(files)],
                [_read(snapshot, readme).readme for readme in readmes],
            )
    except GitvecError:
        return None


def _parts(files: Sequence[TreeFile]) -> Iterable[tuple[str, list[TreeFile]]]:
    names = defaultdict(list)
    for file in files:
        folder, _, name = file.path.rpartition("/")
        if folder and not is_test(folder + "/"):
            names[folder].append(name)
    modules = {folder for folder, held in names.items() if readme_among(held) or any(map(is_manifest, held))}
    packages = [folder for folder in names.keys() - modules if _code_count(names[folder]) >= _PACKAGE_FILES]
    for folder in _sample(modules)[:_MODULES] + _sample(packages)[:_PACKAGES]:
        prefix = folder + "/"
        inside = [replace(file, path=file.path[len(prefix) :]) for file in files if file.path.startswith(prefix)]
        if _code_count(file.path for file in inside) >= _MODULE_FILES:
            yield folder.rpartition("/")[2], inside


def _read(snapshot: Snapshot, files: list[TreeFile], title: str = "") -> Content:
    return read_content(replace(snapshot, files=files), Metadata(title), _PART)


def _code_count(paths: Iterable[str]) -> int:
    return sum(bool(language_of(path)) for path in paths)


def _sample(paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: (zlib.crc32(os.fsencode(path)), path))
