"""Gemfile.lock"""

import re
from collections.abc import Iterator
from typing import Any

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks.file import LockFile, from_git
from gitvec.dependencies.privacy import own_index

# A hyphen after the version starts the name of a platform.
_GEM = re.compile(r" {4}(\S+) \(([^-)]+)[^)]*\)")
_SETTING = re.compile(r" {2}(remote|revision): (.+)")


def read(file: LockFile) -> Iterator[Dependency]:
    if file.text.strip() and not re.search(r"(?m)^(GEM|GIT|PATH|DEPENDENCIES)$", file.text):
        raise ValueError("it has none of Bundler's sections")
    section, remotes, revision = "", list[str](), None
    for number, line in file.lines():
        if line[:1].strip():
            section, remotes, revision = line.strip(), [], None
        elif setting := _SETTING.fullmatch(line):
            if setting[1] == "remote":
                remotes.append(setting[2])
            else:
                revision = setting[2]
        elif gem := _GEM.fullmatch(line):
            facts: dict[str, Any] = {"skipped": Skip.LOCAL}
            if section == "GEM":
                facts = {"index": own_index("RubyGems", remotes)}
            elif section == "GIT":
                facts = from_git(remotes[0], revision)
            yield file.dependency("RubyGems", gem[1], gem[2], number, **facts)
