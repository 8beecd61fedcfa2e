"""A package URL, by which both kinds of software bill of materials (SBOM) name a package."""

from typing import Any

from packageurl import PackageURL

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.ecosystems import ECOSYSTEMS
from gitvec.dependencies.locks.file import LockFile, from_git
from gitvec.dependencies.locks.go import module_facts, private_patterns
from gitvec.dependencies.locks.python.requirements import from_url

_BY_TYPE = {ecosystem.purl_type: name for name, ecosystem in ECOSYSTEMS.items()}


def component(file: LockFile, name: str, version: str | None, purl: str | None, repo: str | None) -> Dependency:
    """`repo` is the address of the repository that the SBOM gives, if any."""
    line = file.line_of(*filter(None, (purl, name)))
    try:
        package = PackageURL.from_string(purl or "")
    except ValueError:
        skipped = None if repo else Skip.UNRESOLVED.because("it has no package URL")
        return file.dependency("generic", name, version, line, repo=repo, skipped=skipped)
    ecosystem, version = _BY_TYPE.get(package.type, package.type), package.version or version
    name = (":" if ecosystem == "Maven" else "/").join(filter(None, (package.namespace, package.name)))
    qualifiers = package.qualifiers if isinstance(package.qualifiers, dict) else {}
    facts: dict[str, Any] = {"repo": repo, "index": qualifiers.get("repository_url")}
    if qualifiers.get("vcs_url", "").startswith("git"):
        stated = from_url(qualifiers["vcs_url"])
        facts |= {"repo": stated.get("repo"), "commit": stated.get("commit")}
    if ecosystem == "Go":
        facts |= {key: fact for key, fact in module_facts(name, version or "", private_patterns()).items() if fact}
    elif package.type == "github":
        facts = from_git(f"https://github.com/{name}", version)
    elif ecosystem not in ECOSYSTEMS and not facts["repo"]:
        facts["skipped"] = Skip.UNSUPPORTED
    return file.dependency(ecosystem, name, version, line, **facts)
