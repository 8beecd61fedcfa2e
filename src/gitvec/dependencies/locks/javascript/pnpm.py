"""pnpm-lock.yaml, in versions 5 to 9."""

import re
from collections.abc import Iterator

from gitvec.advisories.files import yaml_documents
from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks.file import LockFile, from_git
from gitvec.dependencies.locks.javascript.origins import origins, split_name

# Version 5 writes /name/1.0.0_peers, version 6 /name@1.0.0(peers), and version 9 name@1.0.0.
_KEY_OF_VERSION_5 = re.compile(r"(?:([^/@]+\.[^/@]+))?/((?:@[^/]+/)?[^/@]+)/(\d[^_/]*)(?:_.*)?")


def read(file: LockFile) -> Iterator[Dependency]:
    origin = origins(file)
    for lock in yaml_documents(file.text.encode()):
        for importer in (lock.get("importers") or {".": lock}).values():
            for group in ("dependencies", "devDependencies", "optionalDependencies"):
                for name, pin in ((importer or {}).get(group) or {}).items():
                    if str(pin["version"] if isinstance(pin, dict) else pin).startswith("link:"):
                        yield file.dependency("npm", name, None, file.line_of(name), skipped=Skip.LOCAL)
        for key, entry in (lock.get("packages") or {}).items():
            old = _KEY_OF_VERSION_5.fullmatch(key)
            host, name, version = old.groups() if old else (None, *split_name(key.lstrip("/").partition("(")[0]))
            name, version = entry.get("name", name), entry.get("version", version)
            resolution = entry.get("resolution", {})
            if "repo" in resolution:
                facts = from_git(resolution["repo"], resolution.get("commit"))
            else:
                address = resolution.get("tarball") or resolution.get("directory") or (host and f"https://{host}")
                facts = origin(name, address)
            quote = "'" if key.startswith("@") else ""
            line = file.line_of(f" {quote}{key}{quote}:", f"{key}'", key)
            yield file.dependency("npm", name, version, line, **facts)
