"""go.mod, with its replacements."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from gitvec.advisories.versions import pseudo_commit
from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks.file import LockFile

_PRIVATE_VARIABLES = ("GOPRIVATE", "GONOPROXY", "GONOSUMDB")
# A module's path, and the repository that it stands for. deps.dev knows those of other hosts.
_REPOSITORIES = (
    (r"(github\.com|bitbucket\.org|codeberg\.org)/([^/]+/[^/]+)", r"https://\1/\2"),
    (r"golang\.org/x/([^/]+)", r"https://go.googlesource.com/\1"),
    (r"gopkg\.in/([^/.]+)\.v\d+", r"https://github.com/go-\1/\1"),
    (r"gopkg\.in/([^/]+)/([^/]+)\.v\d+", r"https://github.com/\1/\2"),
    (r"(.+?\.git)(?=/|$)", r"https://\1"),
)


def read(file: LockFile) -> Iterator[Dependency]:
    directives = list(_directives(file))
    if file.text.strip() and not any(verb in ("module", "require") for _, verb, _ in directives):
        raise ValueError("it names no module")
    replacements = {}
    for line, verb, words in directives:
        if verb == "replace":
            arrow = words.index("=>")
            replacements[tuple(words[:arrow])] = line, words[arrow + 1 :]
    private = private_patterns()
    for line, verb, words in directives:
        if verb == "require":
            name, version = words
            line, pin = replacements.get((name, version)) or replacements.get((name,)) or (line, words)
            if len(pin) == 1:
                yield file.dependency("Go", name, version, line, skipped=Skip.LOCAL)
            else:
                yield file.dependency("Go", pin[0], pin[1], line, **module_facts(pin[0], pin[1], private))


def module_facts(module: str, version: str, private: list[str]) -> dict[str, Any]:
    """Return what a module's path and version tell."""
    is_private = any(_starts_with(module, pattern) for pattern in private)
    facts = {"commit": pseudo_commit(version), "index": "GOPRIVATE" if is_private else None}
    for pattern, address in _REPOSITORIES:
        if root := re.match(pattern, module):
            return facts | {"repo": root.expand(address)}
    return facts


def private_patterns() -> list[str]:
    """Read GOPRIVATE and its like from the environment, and from the file that `go env -w` writes."""
    stored = LockFile.open(Path(os.environ.get("GOENV") or user_config_path("go", False, roaming=True) / "env"))
    settings = dict(line.partition("=")[::2] for _, line in stored.lines()) if stored else {}
    values = (os.environ.get(name) or settings.get(name, "") for name in _PRIVATE_VARIABLES)
    return [pattern.strip().rstrip("/") for value in values for pattern in value.split(",") if pattern.strip()]


def _starts_with(module: str, pattern: str) -> bool:
    parts, globs = module.split("/"), pattern.split("/")
    return len(parts) >= len(globs) and all(map(fnmatchcase, parts, globs))


def _directives(file: LockFile) -> Iterator[tuple[int, str, list[str]]]:
    block = None
    for number, line in file.lines():
        words = [word.strip('"`') for word in re.findall(r'"[^"]*"|[()]|[^\s()]+', line.partition("//")[0])]
        if words[1:2] == ["("] and not block:
            block = None if words[-1] == ")" else words[0]
        elif words == [")"]:
            block = None
        elif words:
            yield (number, block, words) if block else (number, words[0], words[1:])
