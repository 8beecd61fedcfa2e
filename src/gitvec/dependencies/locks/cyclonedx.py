"""CycloneDX, as JSON or XML."""

import json
from collections.abc import Iterator
from typing import Any

from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.locks.file import LockFile
from gitvec.dependencies.locks.maven import parse_xml
from gitvec.dependencies.locks.purl import component


def read(file: LockFile) -> Iterator[Dependency]:
    if not file.text.lstrip().startswith("<"):
        yield from _components(file, json.loads(file.text))
        return
    for entry in parse_xml(file.text).iterfind("components//component"):
        if entry.get("type") != "file":
            repo = entry.findtext("externalReferences/reference[@type='vcs']/url")
            yield component(file, entry.findtext("name", ""), entry.findtext("version"), entry.findtext("purl"), repo)


def _components(file: LockFile, parent: dict[str, Any]) -> Iterator[Dependency]:
    for entry in parent.get("components") or ():
        if entry.get("type") != "file":
            repos = (link.get("url") for link in entry.get("externalReferences") or () if link.get("type") == "vcs")
            yield component(file, entry.get("name", ""), entry.get("version"), entry.get("purl"), next(repos, None))
        yield from _components(file, entry)
