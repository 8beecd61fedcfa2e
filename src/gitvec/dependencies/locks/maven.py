"""pom.xml: its direct dependencies, with the properties and managed versions of the parents that lie beside it."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks.file import LockFile
from gitvec.dependencies.privacy import own_index

_MOST_PARENTS = _MOST_EXPANSIONS = 10
_VALUE_CHARACTERS = 500


def read(file: LockFile) -> Iterator[Dependency]:
    poms = list(_with_parents(file))
    properties = _properties(poms)

    def field(element: Element, name: str) -> str:
        return _expanded(element.findtext(name, ""), properties)

    def coordinates(element: Element) -> str:
        return f"{field(element, 'groupId')}:{field(element, 'artifactId')}"

    managed = {
        coordinates(entry): field(entry, "version")
        for pom in reversed(poms)
        for entry in pom.iterfind("dependencyManagement/dependencies/dependency")
    }
    repositories = [entry for pom in poms for entry in pom.iterfind(".//repositories/repository")]
    # Maven may take any of the packages from any of the repositories that serve releases.
    index = own_index("Maven", [field(it, "url") for it in repositories if field(it, "releases/enabled") != "false"])
    for entry in [*poms[0].iterfind("dependencies/dependency"), *poms[0].iterfind("profiles/*/dependencies/*")]:
        name = coordinates(entry)
        version = field(entry, "version") or managed.get(name, "")
        version = re.sub(r"^\[([^,]+)\]$", r"\1", version)
        skipped: str | None = None
        is_own = field(entry, "groupId") == properties["project.groupId"] and version == properties["project.version"]
        if is_own or field(entry, "scope") == "system":
            skipped = Skip.LOCAL
        elif not version or "${" in name + version:
            skipped = Skip.UNRESOLVED.because("a parent or BOM outside the project sets it; audit a CycloneDX SBOM")
        elif re.search(r"^[\[(]|^(LATEST|RELEASE)$|-SNAPSHOT$", version):
            skipped = Skip.UNPINNED
        line = file.line_of(f"<artifactId>{entry.findtext('artifactId')}</artifactId>")
        yield file.dependency("Maven", name, version, line, index=index, skipped=skipped)


def parse_xml(text: str) -> Element:
    """Return the root, with the namespaces left out of all tags."""
    if "<!ENTITY" in text:  # A declared entity can expand without bound.
        raise ValueError("it declares XML entities")
    root = ElementTree.fromstring(text.lstrip())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _with_parents(file: LockFile) -> Iterator[Element]:
    pom = parse_xml(file.text)
    for _ in range(_MOST_PARENTS):
        yield pom
        place = pom.findtext("parent/relativePath", "..").strip()
        above = file.beside(place if place.endswith(".xml") else f"{place}/pom.xml") if place else None
        if not above or (wanted := pom.findtext("parent/artifactId")) is None:
            return
        file, pom = above, parse_xml(above.text)
        if pom.findtext("artifactId") != wanted:
            return


def _properties(poms: list[Element]) -> dict[str, str]:
    found = {entry.tag: (entry.text or "").strip() for pom in reversed(poms) for entry in pom.iterfind("properties/*")}
    for name in ("groupId", "artifactId", "version"):
        inherited = poms[0].findtext(f"parent/{name}", "").strip()
        own = _expanded(poms[0].findtext(name, inherited), found)
        found |= {f"project.{name}": own, f"pom.{name}": own, f"project.parent.{name}": inherited}
    return found


def _expanded(text: str, properties: dict[str, str]) -> str:
    """A property may refer to others, or to itself."""
    for _ in range(_MOST_EXPANSIONS):
        text = re.sub(r"\$\{([^}]+)\}", lambda used: properties.get(used[1], used[0]), text[:_VALUE_CHARACTERS])
    return text.strip()
