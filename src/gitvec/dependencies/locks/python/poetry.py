"""poetry.lock"""

import tomllib
from collections.abc import Iterator

from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.locks.file import LockFile, from_archive, from_git


def read(file: LockFile) -> Iterator[Dependency]:
    for package in tomllib.loads(file.text).get("package", ()):
        source = package.get("source", {})
        if source.get("type") == "git":
            commit = source.get("resolved_reference") or source.get("reference")
            facts = from_git(source["url"], commit, source.get("subdirectory"))
        elif source.get("type") in ("directory", "file", "url"):
            facts = from_archive(source["url"])
        else:
            facts = {"index": source.get("url")}
        line = file.line_of(f'name = "{package["name"]}"')
        yield file.dependency("PyPI", package["name"], package.get("version"), line, **facts)
