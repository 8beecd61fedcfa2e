"""Cargo.lock"""

import tomllib
from collections.abc import Iterator
from typing import Any

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks.file import LockFile, from_git

_PUBLIC_INDEX = "https://github.com/rust-lang/crates.io-index"


def read(file: LockFile) -> Iterator[Dependency]:
    for package in tomllib.loads(file.text).get("package", ()):
        kind, _, url = package.get("source", "").partition("+")
        facts: dict[str, Any]
        if kind == "git":
            address, _, commit = url.partition("#")
            facts = from_git(address.partition("?")[0], commit)
        elif kind:
            facts = {"index": None if url == _PUBLIC_INDEX else url}
        else:
            facts = {"skipped": Skip.LOCAL}
        line = file.line_of(f'name = "{package["name"]}"')
        yield file.dependency("crates.io", package["name"], package.get("version"), line, **facts)
