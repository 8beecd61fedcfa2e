"""Where a JavaScript package comes from, as npm, pnpm and Yarn all write it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gitvec.advisories.files import yaml_documents
from gitvec.dependencies.dependency import Skip
from gitvec.dependencies.locks.file import LockFile, from_archive, from_git
from gitvec.dependencies.privacy import own_index

_SETTING = re.compile(r"""(?m)^[ \t]*"?(?:(@[\w.-]+):)?registry"?[ \t=]+["']?([^\s"']+)""")


def split_name(entry: str) -> tuple[str, str]:
    """Split `name@version`. A scoped name starts with an @ of its own."""
    name, _, version = entry[1:].partition("@")
    return entry[:1] + name, version


def origins(file: LockFile) -> Callable[[str, str | None], dict[str, Any]]:
    """Return a function from a package's name and resolved address to its facts."""
    registries = _registries(file)

    def facts(name: str, resolved: str | None) -> dict[str, Any]:
        resolved = resolved or ""
        address, _, fragment = resolved.partition("#")
        if re.match(r"git[+:@]|ssh:|(github|gitlab|bitbucket):", address) or address.endswith(".git"):
            commit = re.search(r"commit=(\w+)", fragment)
            return from_git(address, commit[1] if commit else fragment)
        if resolved and not resolved.startswith(("http:", "https:")):
            return {"skipped": Skip.LOCAL}
        if (archive := from_archive(resolved)).get("from_git"):
            return archive
        # npm writes the public registry's address for whichever registry is configured.
        configured = registries.get(name.partition("/")[0]) or registries.get("")
        return {"index": own_index("npm", [configured]), "download_host": own_index("npm", [resolved])}

    return facts


def _registries(file: LockFile) -> dict[str, str]:
    """Map each scope, and "" for all other packages, to its registry. The nearest setting holds."""
    found: dict[str, str] = {}
    for settings in file.above(".npmrc", ".yarnrc", ".yarnrc.yml"):
        if settings.path.suffix == ".yml":
            yarn = next(yaml_documents(settings.text.encode()), None) or {}
            scopes = {"": yarn} | {f"@{scope}": entry for scope, entry in (yarn.get("npmScopes") or {}).items()}
            found = {scope: url for scope, entry in scopes.items() if (url := entry.get("npmRegistryServer"))} | found
        else:
            found = dict(_SETTING.findall(settings.text)) | found
    if own := LockFile.open(Path.home() / ".npmrc"):
        found = {scope: url for scope, url in _SETTING.findall(own.text) if scope} | found
    return found
