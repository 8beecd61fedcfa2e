"""The files that list dependencies. A format is one entry in `FORMATS` and one file in this folder."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError

from yaml import YAMLError

from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.locks import bundler, cargo, composer, cyclonedx, go, gradle, maven, nuget, spdx
from gitvec.dependencies.locks.file import Load, LockFile, from_disk
from gitvec.dependencies.locks.javascript import installed as node_modules
from gitvec.dependencies.locks.javascript import npm, pnpm, yarn
from gitvec.dependencies.locks.python import installed as site_packages
from gitvec.dependencies.locks.python import poetry, pylock, requirements, uv
from gitvec.errors import GitvecError


@dataclass(frozen=True)
class Format:
    read: Callable[[LockFile], Iterator[Dependency]]
    path: str
    """A pattern for the end of the file's path, by which a search of a folder finds it."""
    content: str | None = None
    """A pattern by which a named file is recognised when its name says nothing. The first that fits counts."""


FORMATS = {
    "CycloneDX": Format(cyclonedx.read, r"[^/]*\.cdx\.(json|xml)", r'"bomFormat"|cyclonedx\.org/schema/bom'),
    "SPDX": Format(spdx.read, r"[^/]*\.spdx(\.json)?", r'"spdxVersion"|^SPDXVersion:|spdx\.org/rdf/3'),
    "poetry.lock": Format(poetry.read, r"poetry\.lock", r"^(content-hash|python-versions) = "),
    "pylock.toml": Format(pylock.read, r"pylock(\.[^/]+)?\.toml", r"^lock-version = "),
    "uv.lock": Format(uv.read, r"uv\.lock", r"^source = \{"),
    "Cargo.lock": Format(cargo.read, r"Cargo\.lock", r"^\[\[package\]\]"),
    "package-lock.json": Format(npm.read, r"(package-lock|npm-shrinkwrap)\.json", r'"lockfileVersion"'),
    "pnpm-lock.yaml": Format(pnpm.read, r"pnpm-lock\.yaml", r"^lockfileVersion:"),
    "yarn.lock": Format(yarn.read, r"yarn\.lock", r"^# yarn lockfile|^__metadata:"),
    "go.mod": Format(go.read, r"go\.mod", r"^module \S+$"),
    "Gemfile.lock": Format(bundler.read, r"(Gemfile(\.\w+)?|[^/]+\.gemfile)\.lock|gems\.locked", r"^  specs:$"),
    "composer.lock": Format(composer.read, r"composer\.lock", r'"packages-dev"|"content-hash"'),
    "pom.xml": Format(maven.read, r"pom\.xml", r"<modelVersion>"),
    "gradle.lockfile": Format(gradle.read, r"[^/]+\.lockfile", r"^# This is a Gradle generated file"),
    "packages.lock.json": Format(nuget.read, r"packages\.lock\.json", r'"contentHash"'),
    "requirements.txt": Format(
        requirements.read,
        r"[^/]*(requirements|constraints)[^/]*\.txt|requirements/[^/]+\.txt",
        r"^[\w.\[\],-]+ ?==\s?\d",
    ),
    "site-packages": Format(site_packages.read, r"[^/]+\.(dist-info/METADATA|egg-info/PKG-INFO)"),
    "node_modules": Format(node_modules.read, r"node_modules/(@[^/]+/)?[^/]+/package\.json"),
}
# A file with such a name may also be something else, such as Maven's bill of materials or a note of a licence.
_SBOM = re.compile(r"(^|\.)s?bom\.(json|xml)$|\.spdx$")
_PATHS = {name: re.compile(rf"(?:^|/)(?:{known.path})$") for name, known in FORMATS.items()}
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, ParseError, YAMLError)


def format_by_name(path: Path) -> str | None:
    end = "/".join(path.absolute().parts[-4:])
    return next((name for name, pattern in _PATHS.items() if pattern.search(end)), None)


def is_lock_file(path: Path, load: Load) -> bool:
    """Whether a search of a project should take the file."""
    if _SBOM.search(path.name):
        return bool((file := LockFile.open(path, load)) and _format_by_content(file) in ("CycloneDX", "SPDX"))
    return format_by_name(path) not in (None, "site-packages", "node_modules")


def read_lock_file(path: Path, load: Load = from_disk) -> list[Dependency]:
    name = None
    try:
        if not (file := LockFile.open(path, load)):
            raise GitvecError("it does not exist")
        name = (
            format_by_name(path) or _format_by_content(file) or (path.suffix in (".txt", ".in") and "requirements.txt")
        )
        if not name:
            raise GitvecError(f"it is in none of the formats {', '.join(FORMATS)}")
        return list(FORMATS[name].read(file))
    except (GitvecError, OSError) as error:
        raise GitvecError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    except _MALFORMED as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        raise GitvecError(f"{path} is not a valid {name} ({cause}); generate it again") from None


def _format_by_content(file: LockFile) -> str | None:
    fitting = (name for name, known in FORMATS.items() if known.content and re.search(known.content, file.text, re.M))
    return next(fitting, None)
