"""gradle.lockfile"""

import re
from collections.abc import Iterator

from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.locks.file import LockFile
from gitvec.dependencies.privacy import own_index

_SCRIPTS = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
# The scripts are programs, so a repository's address may be a variable. It then counts as private.
_REPOSITORY = re.compile(
    r"""\bmaven\s*(?:\{[^{}]{0,500}?\b(?:url|setUrl)|\()[\s=(]*(?:uri\(|url\s*=\s*)?["']?([^\s"')]+)"""
)


def read(file: LockFile) -> Iterator[Dependency]:
    index = own_index("Maven", (url for script in file.above(*_SCRIPTS) for url in _REPOSITORY.findall(script.text)))
    for number, line in file.lines():
        if line.strip() and not line.startswith(("#", "empty=")):
            if len(parts := line.strip().partition("=")[0].split(":")) != 3:
                raise ValueError(f"line {number} is not group:name:version")
            yield file.dependency("Maven", f"{parts[0]}:{parts[1]}", parts[2], number, index=index)
