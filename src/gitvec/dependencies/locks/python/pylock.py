"""pylock.toml, as PEP 751 defines it."""

import tomllib
from collections.abc import Iterator

from gitvec.dependencies.addresses import own_index
from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.locks.file import LockFile, from_archive, from_git


def read(file: LockFile) -> Iterator[Dependency]:
    for package in tomllib.loads(file.text).get("packages", ()):
        if (vcs := package.get("vcs")) and vcs.get("url"):
            facts = from_git(vcs["url"], vcs.get("commit-id"), vcs.get("subdirectory"))
        elif vcs or "directory" in package or "archive" in package:
            facts = from_archive(package.get("archive", {}).get("url", ""))
        else:
            files = [package.get("sdist", {}), *package.get("wheels", ())]
            places = (entry.get("url") or entry.get("path") for entry in files)
            facts = {"index": package.get("index") or own_index("PyPI", places)}
        line = file.line_of(f'name = "{package["name"]}"', f"name = '{package['name']}'")
        yield file.dependency("PyPI", package["name"], package.get("version"), line, **facts)
