"""The package ecosystems. Each is one entry, under the name that OSV gives it."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Ecosystem:
    purl_type: str
    deps_dev: str | None
    """Its name at deps.dev, if that service covers it."""
    manifest: str
    """A pattern for the names of the files that define a package in its repository."""
    declared_name: str
    """A pattern for the package's name in such a file."""


_ASSIGNED_NAME = r"""(?m)(?:^|[\s(.])name[ \t]*=[ \t]*["']?([\w.-]+)["']?[ \t]*(?:[,)#]|\.freeze|\r?$)"""
_JSON_NAME = r'"name"\s*:\s*"([^"]+)"'

ECOSYSTEMS = {
    "PyPI": Ecosystem("pypi", "pypi", r"pyproject\.toml|setup\.(py|cfg)", _ASSIGNED_NAME),
    "npm": Ecosystem("npm", "npm", r"package\.json", _JSON_NAME),
    "Go": Ecosystem("golang", "go", r"go\.mod", r'(?m)^module[ \t]+"?([^\s"]+)'),
    "crates.io": Ecosystem("cargo", "cargo", r"Cargo\.toml", _ASSIGNED_NAME),
    "RubyGems": Ecosystem("gem", "rubygems", r".+\.gemspec", _ASSIGNED_NAME),
    "Packagist": Ecosystem("composer", None, r"composer\.json", _JSON_NAME),
    "Maven": Ecosystem("maven", "maven", r"pom\.xml|.+\.gradle(\.kts)?", r"<artifactId>\s*([\w.-]+)"),
    "NuGet": Ecosystem("nuget", "nuget", r".+\.([cf]sproj|vbproj)", r"<PackageId>([\w.-]+)<"),
}


def package_key(ecosystem: str, name: str) -> tuple[str, str]:
    """Return what is the same for every spelling of a package's name."""
    if ecosystem == "PyPI":
        return ecosystem, re.sub(r"[-_.]+", "-", name).lower()
    return ecosystem, name.lower() if ecosystem in ("NuGet", "Packagist") else name
