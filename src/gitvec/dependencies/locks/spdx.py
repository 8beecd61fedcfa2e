"""SPDX 2 as JSON or tag-value text, and SPDX 3 as JSON-LD."""

import json
import re
from collections.abc import Iterator

from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.locks.file import LockFile
from gitvec.dependencies.locks.purl import component
from gitvec.dependencies.locks.python.requirements import from_url

_Package = tuple[str, str | None, str | None, str | None]
"""A name, a version, a package URL and a download location."""


def read(file: LockFile) -> Iterator[Dependency]:
    for name, version, purl, location in (_json if file.text.lstrip().startswith("{") else _tag_value)(file.text):
        repo = from_url(location).get("repo") if location else None
        yield component(file, name, None if version == "NOASSERTION" else version, purl, repo)


def _json(text: str) -> Iterator[_Package]:
    document = json.loads(text)
    for entry in document.get("packages", ()):
        links = entry.get("externalRefs") or ()
        purl = next((link["referenceLocator"] for link in links if link.get("referenceType") == "purl"), None)
        yield entry["name"], entry.get("versionInfo"), purl, entry.get("downloadLocation")
    for entry in document.get("@graph", ()):
        if entry.get("type") == "software_Package":
            version, purl, location = (
                entry.get(f"software_{key}") for key in ("packageVersion", "packageUrl", "downloadLocation")
            )
            yield entry.get("name", ""), version, purl, location


def _tag_value(text: str) -> Iterator[_Package]:
    if "SPDXVersion:" not in text:
        raise ValueError("it states no SPDXVersion")
    for block in re.split(r"(?m)^PackageName:", text)[1:]:
        version, purl, location = (
            found[1] if (found := re.search(rf"(?m)^{tag}[ \t]*(\S+)", block)) else None
            for tag in ("PackageVersion:", r"ExternalRef: *PACKAGE.MANAGER +purl", "PackageDownloadLocation:")
        )
        yield block.partition("\n")[0].strip(), version, purl, location
