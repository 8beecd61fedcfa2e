"""package-lock.json and npm-shrinkwrap.json, in versions 1 to 3."""

import json
from collections.abc import Iterator
from typing import Any

from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.locks.file import LockFile
from gitvec.dependencies.locks.javascript.origins import origins, split_name


def read(file: LockFile) -> Iterator[Dependency]:
    lock, origin = json.loads(file.text), origins(file)
    if "packages" in lock:
        entries = [(place, entry) for place, entry in lock["packages"].items() if "node_modules/" in place]
    else:
        entries = list(_nested(lock))
    for place, entry in entries:
        name = entry.get("name") or place.rpartition("node_modules/")[2]
        version, resolved = entry.get("version", ""), entry.get("resolved")
        # Version 1 writes an alias, a path or a URL in the place of the version.
        if version.startswith("npm:"):
            name, version = split_name(version.removeprefix("npm:"))
        elif ":" in version:
            version, resolved = None, version
        yield file.dependency("npm", name, version, file.line_of(f'"{place}":' + " {"), **origin(name, resolved))


def _nested(parent: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, entry in parent.get("dependencies", {}).items():
        yield name, entry
        yield from _nested(entry)
