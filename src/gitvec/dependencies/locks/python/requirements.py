"""pip's requirements files, and the files that they include."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from packaging.requirements import InvalidRequirement, Requirement

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks.file import LockFile, from_archive, from_git
from gitvec.dependencies.privacy import own_index
from gitvec.git.repository import work_tree_of

_OPTION = re.compile(r"(--[\w-]+|-\w)[= ]*(.*)")
_INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links")
_LINE_CHARACTERS = 2000


def read(file: LockFile) -> Iterator[Dependency]:
    indexes: list[str] = []
    dependencies = list(_read(file, indexes, set()))
    # pip may take any of the packages from any of the indexes.
    index = own_index("PyPI", indexes)
    return (replace(dependency, index=index) for dependency in dependencies)


def from_url(url: str) -> dict[str, Any]:
    """Read a URL or path as pip writes it, such as git+https://host/name@commit#subdirectory=folder."""
    address, _, fragment = url.partition("#")
    if not address.startswith(("git+", "git:")):
        return from_archive(url)
    found = re.fullmatch(r"(?:git\+)?(.*?//[^/]*/[^@]*)@(.*)", address)
    repo, commit = found.groups() if found else (address, None)
    return from_git(repo, commit, parse_qs(fragment).get("subdirectory", [""])[0] or None)


def _read(file: LockFile, indexes: list[str], seen: set[str]) -> Iterator[Dependency]:
    seen.add(os.path.realpath(file.path))
    for number, line in _joined_lines(file):
        option, value = found.groups() if (found := _OPTION.fullmatch(line)) else (None, line)
        if option in _INDEX_OPTIONS:
            indexes.append(value.strip("\"'"))
        elif option in ("-r", "--requirement", "-c", "--constraint"):
            if not (included := _included(file, value)):
                why = Skip.FAILED.because("the project has no such file")
                yield file.dependency("PyPI", value, None, number, skipped=why)
            elif os.path.realpath(included.path) not in seen:
                yield from _read(included, indexes, seen)
        elif option in (None, "-e", "--editable"):
            yield _requirement(file, number, value.partition(" --")[0].strip()[:_LINE_CHARACTERS])


def _included(file: LockFile, name: str) -> LockFile | None:
    """A pull request may change the file, so it must not lead out of its work tree to a file of secrets."""
    root, path = work_tree_of(file.path.parent), Path(os.path.realpath(file.path.parent / name))
    return file.beside(name) if not root or (path.is_relative_to(root) and ".git" not in path.parts) else None


def _joined_lines(file: LockFile) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    for number, line in [*file.lines(), (file.text.count("\n") + 2, "")]:
        parts.append(re.sub(r"(^|\s)#.*", "", line).strip())
        if not parts[-1].endswith("\\"):
            if joined := " ".join(part.removesuffix("\\") for part in parts).strip():
                yield number - len(parts) + 1, joined
            parts = []


def _requirement(file: LockFile, line: int, text: str) -> Dependency:
    if re.match(r"[./~]|[\w+]+:|[\w.-]+/|\S+\.(whl|zip|tar\.gz)$", text):
        egg = re.search(r"[#&]egg=([\w.-]+)", text)
        name = egg[1] if egg else re.sub(r"//[^/]*@|[?#].*", "", text)
        return file.dependency("PyPI", name, None, line, **from_url(text.split()[0]))
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        # The line is not quoted, because an included file could be any file, and could hold a secret.
        why = Skip.FAILED.because("the line is not a requirement")
        return file.dependency("PyPI", f"{file.path.name}:{line}", None, line, skipped=why)
    if requirement.url:
        return file.dependency("PyPI", requirement.name, None, line, **from_url(requirement.url))
    pins = (pin.version for pin in requirement.specifier if pin.operator in ("==", "===") and "*" not in pin.version)
    return file.dependency("PyPI", requirement.name, next(pins, None), line)
