"""Cargo.lock. It gives each registry only as an address, so the manifests and settings tell which is the default."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks.file import LockFile, from_git
from gitvec.dependencies.privacy import own_index

_Table = dict[str, Any]
_GROUPS = ("dependencies", "dev-dependencies", "build-dependencies")
_OTHER_ORIGINS = {"registry", "registry-index", "git", "path", "workspace"}


def read(file: LockFile) -> Iterator[Dependency]:
    packages = tomllib.loads(file.text).get("package", ())
    default, named = _registries(file, packages)
    for package in packages:
        kind, _, url = (source := package.get("source", "")).partition("+")
        facts: dict[str, Any] = {}
        if kind == "git":
            address, _, commit = url.partition("#")
            facts = from_git(address.partition("?")[0], commit)
        elif not kind:
            facts = {"skipped": Skip.LOCAL}
        elif source in named or default not in (None, source):
            facts = {"index": "a named registry"}
        elif not default:
            facts = {"download_host": own_index("crates.io", [url])}
        line = file.line_of(f'name = "{package["name"]}"')
        yield file.dependency("crates.io", package["name"], package.get("version"), line, **facts)


def _registries(file: LockFile, packages: list[_Table]) -> tuple[str | None, set[str]]:
    """Return the source that is the default registry, if that can be told, and those that are named registries.

    A dependency that names no origin comes from the default registry, unless it is patched.
    """
    sources = defaultdict[str, set[str]](set)
    for package in packages:
        if package.get("source", "").startswith(("registry+", "sparse+")):
            sources[package["name"]].add(package["source"])
    manifests = list(_manifests(file, [package["name"] for package in packages if "source" not in package]))
    settings = [tomllib.loads(found.text) for found in file.above(".cargo/config.toml", ".cargo/config")]
    indexes = (entry.get("index", "") for table in settings for entry in table.get("registries", {}).values())
    named = {index if index.startswith("sparse+") else f"registry+{index}" for index in indexes}
    patches = [group for table in (*manifests, *settings) for group in table.get("patch", {}).values()]
    patched = {name for group in patches for name, _ in _entries(group)}
    plain = set()
    for name, entry in (pair for manifest in manifests for pair in _dependencies(manifest)):
        if len(sources[name]) == 1 and name not in patched:
            if "registry" in entry and entry["registry"] != "crates-io":
                named |= sources[name]
            elif not _OTHER_ORIGINS & entry.keys():
                plain |= sources[name]
    # If the dependencies disagree, the lock file is out of date.
    return (plain.pop() if len(plain) == 1 and not plain & named else None), named


def _manifests(file: LockFile, own_packages: list[str]) -> Iterator[_Table]:
    """A commit's folders cannot be listed here, so a member such as crates/* is tried with each package's name."""
    if not (found := file.beside("Cargo.toml")):
        return
    yield (root := tomllib.loads(found.text))
    members = root.get("workspace", {}).get("members", ())
    folders = {member.replace("*", name) for member in members for name in (own_packages if "*" in member else [""])}
    for folder in sorted(folders):
        if found := file.beside(f"{folder}/Cargo.toml"):
            yield tomllib.loads(found.text)


def _dependencies(manifest: _Table) -> Iterator[tuple[str, _Table]]:
    for table in (manifest, manifest.get("workspace", {}), *manifest.get("target", {}).values()):
        for group in _GROUPS:
            yield from _entries(table.get(group, {}))


def _entries(group: _Table) -> Iterator[tuple[str, _Table]]:
    """An entry is a version alone, or a table that may give the package's real name."""
    for name, entry in group.items():
        yield (entry.get("package", name), entry) if isinstance(entry, dict) else (name, {})
