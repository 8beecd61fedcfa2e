"""pylock.toml, as PEP 751 defines it."""

import tomllib
from collections.abc import Iterator

from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.locks.file import LockFile, from_archive, from_git
from gitvec.dependencies.privacy import own_index


def read(file: LockFile) -> Iterator[Dependency]:
    for package in tomllib.loads(file.text).get("packages", ()):
        if (vcs := package.get("vcs")) and vcs.get("url"):
            facts = from_git(vcs["url"], vcs.get("commit-id"), vcs.get("subdirectory"))
        elif vcs or "directory" in package or "archive" in package:
            facts = from_archive(package.get("archive", {}).get("url", ""))
        else:
            files = [package.get("sdist", {}), *package.get("wheels", ())]
            # The files of a named index may lie on any host, which then tells nothing more.
            places = () if package.get("index") else (entry.get("url") for entry in files)
            is_in_folder = any("path" in entry and "url" not in entry for entry in files)
            index = package.get("index") or ("a folder of packages" if is_in_folder else None)
            facts = {"index": index, "download_host": own_index("PyPI", places)}
        line = file.line_of(f'name = "{package["name"]}"', f"name = '{package['name']}'")
        yield file.dependency("PyPI", package["name"], package.get("version"), line, **facts)
