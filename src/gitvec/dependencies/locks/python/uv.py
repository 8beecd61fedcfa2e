"""uv.lock"""

import tomllib
from collections.abc import Iterator
from urllib.parse import parse_qs, urlsplit

from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.locks.file import LockFile, from_archive, from_git


def read(file: LockFile) -> Iterator[Dependency]:
    for package in tomllib.loads(file.text).get("package", ()):
        source = package.get("source", {"registry": None})
        if "git" in source:
            url = urlsplit(source["git"])
            folder = parse_qs(url.query).get("subdirectory", [""])[0] or None
            facts = from_git(url._replace(query="", fragment="").geturl(), url.fragment, folder)
        elif "registry" in source:
            facts = {"index": source["registry"]}
        else:
            facts = from_archive(source.get("url", ""))
        line = file.line_of(f'\nname = "{package["name"]}"') + 1
        yield file.dependency("PyPI", package["name"], package.get("version"), line, **facts)
