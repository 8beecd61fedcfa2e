"""Find a dependency's repository: from the user's list, then from the project's files, then from deps.dev."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from gitvec.dependencies.addresses import on_known_host, public_https
from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.ecosystems import ECOSYSTEMS, package_key
from gitvec.errors import GitvecError
from gitvec.git.repository import Source, is_url
from gitvec.services.deps_dev import DepsDev
from gitvec.services.lookups import NotCachedError
from gitvec.storage.paths import StrPath
from gitvec.storage.tables import read_records


@dataclass(frozen=True)
class Located:
    source: str | None = None
    trusted: bool = False
    folder: str | None = None
    skipped: str | None = None


class Sources:
    """The user's list of repositories. A package's name may be a pattern, such as @babel/*."""

    def __init__(self, listed: StrPath | Mapping[str, Source] | None) -> None:
        rows: list[dict[str, str]]
        if listed is None or isinstance(listed, Mapping):
            rows = [{"package": name, "source": os.fspath(source)} for name, source in (listed or {}).items()]
        else:
            rows = _read_rows(Path(listed))
        self._rows: dict[tuple[str, str], Located] = {}
        for row in rows:
            located = Located(row["source"], True, row.get("folder") or None)
            named = row.get("ecosystem", "").lower()
            ecosystems = [name for name, it in ECOSYSTEMS.items() if named in ("", name.lower(), it.purl_type)]
            for ecosystem in [*ecosystems, *([named] if not named or not ecosystems else ())]:
                self._rows.setdefault(package_key(ecosystem, row["package"]), located)
        self._patterns = [key for key in self._rows if "*" in key[1]]

    def find(self, dependency: Dependency) -> Located | None:
        ecosystem, name = dependency.key
        fitting = (key for key in self._patterns if key[0] in (ecosystem, "") and fnmatchcase(name, key[1]))
        return next((self._rows[key] for key in (dependency.key, ("", name), *fitting) if key in self._rows), None)


def locate(dependency: Dependency, sources: Sources, deps_dev: DepsDev, *, withheld: str | None) -> Located:
    if listed := sources.find(dependency):
        return listed
    if withheld:
        return Located(skipped=withheld)
    if url := public_https(dependency.repo or ""):
        return Located(url)
    addresses = [dependency.repo] if dependency.repo else []
    system = ECOSYSTEMS[dependency.ecosystem].deps_dev if dependency.ecosystem in ECOSYSTEMS else None
    if system and dependency.version and not dependency.from_git:
        try:
            stated, others = deps_dev.links(system, dependency.name, dependency.version)
            # deps.dev sometimes takes a page for donations for the source.
            addresses += [url for url in stated if "/sponsors/" not in url] + list(filter(on_known_host, others))
        except NotCachedError:
            pass
        except GitvecError as error:
            return Located(skipped=Skip.FAILED.because(error))
    if url := next(filter(None, map(public_https, addresses)), None):
        return Located(url)
    return Located(skipped=Skip.UNTRUSTED if addresses else Skip.NO_REPOSITORY)


def _read_rows(path: Path) -> list[dict[str, str]]:
    rows = []
    for line, row in read_records(path, ["package", "source"]):
        if not (row["package"] and row["source"]):
            raise GitvecError(f"{path}, line {line}: the package or the source is empty; fill it in or remove the row")
        source = os.path.expanduser(row["source"])
        is_beside = not is_url(source) and not os.path.exists(source) and os.path.exists(path.parent / source)
        rows.append(row | {"source": str(path.parent / source) if is_beside else source})
    return rows
