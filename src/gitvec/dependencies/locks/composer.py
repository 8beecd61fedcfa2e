"""composer.lock"""

import json
from collections.abc import Iterator
from typing import Any

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks.file import LockFile
from gitvec.dependencies.privacy import own_index


def read(file: LockFile) -> Iterator[Dependency]:
    lock = json.loads(file.text)
    listed = _repository_hosts(file)
    for package in [*lock["packages"], *(lock.get("packages-dev") or ())]:
        name, source = package["name"], package.get("source") or {}
        # Only an index asks to be told of installations, so a package without that URL comes from elsewhere.
        index = package.get("notification-url")
        host = own_index("Packagist", [index])
        facts: dict[str, Any] = {"index" if host in listed else "download_host": host}
        if (package.get("dist") or {}).get("type") == "path":
            facts = {"skipped": Skip.LOCAL}
        elif source.get("type") == "git":
            facts |= {"repo": source["url"], "commit": source.get("reference"), "from_git": not index}
        elif not index:
            facts["index"] = "a repository in composer.json"
        line = file.line_of(f'"name": "{name}"')
        yield file.dependency("Packagist", name, package.get("version"), line, **facts)


def _repository_hosts(file: LockFile) -> list[str]:
    """Composer takes its repositories as a list, or as an object in which false turns one off."""
    manifest = file.beside("composer.json")
    listed = (json.loads(manifest.text).get("repositories") if manifest else None) or ()
    entries = listed.values() if isinstance(listed, dict) else listed
    return (own_index("Packagist", (entry.get("url") for entry in entries if isinstance(entry, dict))) or "").split()
