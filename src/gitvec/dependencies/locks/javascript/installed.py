"""The package.json of a package that is installed in node_modules."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks.file import LockFile
from gitvec.dependencies.locks.javascript.origins import origins


def metadata_files(folder: Path) -> list[Path]:
    """List them, if the folder is a node_modules. Links are not followed to further packages, since they may loop."""
    if folder.resolve().name != "node_modules":
        return []
    found, folders = [], [folder, *sorted(folder.glob(".pnpm/*/node_modules"))]
    for modules in folders:
        for manifest in sorted([*modules.glob("[!.@]*/package.json"), *modules.glob("@*/*/package.json")]):
            found.append(manifest)
            if not manifest.parent.is_symlink():
                folders.append(manifest.parent / "node_modules")
    return found


def read(file: LockFile) -> Iterator[Dependency]:
    package = json.loads(file.text)
    name = package.get("name") or file.path.parent.name
    facts = origins(file)(name, package.get("_resolved"))
    if "node_modules" not in Path(os.path.realpath(file.path)).parts:  # A link to a workspace.
        facts = {"skipped": Skip.LOCAL}
    elif "index" in facts:
        stated = package.get("repository")
        repository = stated if isinstance(stated, dict) else {"url": stated}
        url = repository.get("url") if isinstance(repository.get("url"), str) else None
        facts["repo"] = f"github:{url}" if url and re.fullmatch(r"[\w-]+/[\w.-]+", url) else url
        facts["folder"] = repository.get("directory")
        published = origins(file)(name, (package.get("publishConfig") or {}).get("registry")).get("download_host")
        facts["index"] = facts["index"] or published or ('"private": true' if package.get("private") else None)
    yield file.dependency("npm", name, package.get("version"), file.line_of('"version"'), **facts)
