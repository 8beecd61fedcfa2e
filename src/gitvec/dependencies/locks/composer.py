"""composer.lock"""

import json
from collections.abc import Iterator
from typing import Any

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks.file import LockFile


def read(file: LockFile) -> Iterator[Dependency]:
    lock = json.loads(file.text)
    for package in [*lock["packages"], *(lock.get("packages-dev") or ())]:
        name, source = package["name"], package.get("source") or {}
        # Only an index asks to be told of installations, so a package without that URL comes from elsewhere.
        facts: dict[str, Any] = {"index": package.get("notification-url")}
        if (package.get("dist") or {}).get("type") == "path":
            facts = {"skipped": Skip.LOCAL}
        elif source.get("type") == "git":
            facts |= {"repo": source["url"], "commit": source.get("reference"), "from_git": not facts["index"]}
        elif not facts["index"]:
            facts["index"] = "a repository in composer.json"
        line = file.line_of(f'"name": "{name}"')
        yield file.dependency("Packagist", name, package.get("version"), line, **facts)
