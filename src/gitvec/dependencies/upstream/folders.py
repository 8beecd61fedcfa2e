"""Find a package's folder in a repository that holds several."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import closing, suppress

from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.ecosystems import ECOSYSTEMS, package_key
from gitvec.errors import SkipError
from gitvec.git.objects import ObjectReader, ObjectStore

_NOT_PACKAGES = re.compile(
    r"(?i)(^|/)(_*(tests?|fixtures?|examples?|samples?)_*|testdata|docs?|website|bench\w*|fuzz|vendor|node_modules)/"
)
_MOST_MANIFESTS = 3000


def package_paths(store: ObjectStore, dependency: Dependency, commits: Sequence[str]) -> tuple[str, ...]:
    """Return the pathspecs of the package's files in any of the commits, since it may move. Nothing means all files."""
    if dependency.ecosystem not in ECOSYSTEMS:
        return ()
    folders: set[str] = set()
    for commit in dict.fromkeys(commits):
        tree = store.tree(commit)
        stated = posixpath.normpath(dependency.folder or ".").strip("/")
        if any(path.startswith(f"{stated}/") for path in tree):
            folders.add(stated)
            continue
        packages = _packages(store, tree, dependency.ecosystem)
        own = {folder for folder, names in packages.items() if dependency.name in names}
        own = own or {folder for folder, names in packages.items() if _is_named(dependency, names)}
        if dependency.ecosystem == "Go" and "" in own:
            # A Go module ends where another begins.
            return tuple(f":(exclude,literal){folder}" for folder in sorted(packages.keys() - own))
        # A repository's only package may be a thin wrapper around code that lies elsewhere.
        if "" in own or (own and len(packages) == len(own) and dependency.ecosystem != "Go"):
            return ()
        folders |= own
    return tuple(f":(literal){folder}" for folder in sorted(folders))


def _packages(store: ObjectStore, tree: dict[str, str], ecosystem: str) -> dict[str, set[str]]:
    """Map each folder with a manifest to the names of the packages that it defines."""
    known = ECOSYSTEMS[ecosystem]
    pattern = re.compile(known.manifest)
    paths = [path for path in tree if pattern.fullmatch(path.rpartition("/")[2]) and not _NOT_PACKAGES.search(path)]
    paths = paths[:_MOST_MANIFESTS]
    if not any("/" in path for path in paths):
        return {"": set()} if paths else {}
    store.prefetch(tree[path] for path in paths)
    packages: dict[str, set[str]] = {}
    with closing(ObjectReader(store)) as reader:
        for path in paths:
            folder, _, file = path.rpartition("/")
            with suppress(SkipError):
                text = reader.read(tree[path]).decode(errors="replace")
                before, _, rest = text.partition("<parent>")
                declared = re.search(known.declared_name, before + rest.partition("</parent>")[2])
                # Gradle and .NET name a package after its folder or file unless they are told otherwise.
                implied = folder.rpartition("/")[2] if ".gradle" in file else file.rpartition(".")[0]
                packages.setdefault(folder, set()).add(declared[1] if declared and ".gradle" not in file else implied)
    return packages


def _is_named(dependency: Dependency, names: set[str]) -> bool:
    def key(name: str) -> tuple[str, str]:
        """Maven's group and the major version of a Go module are left out."""
        return package_key(dependency.ecosystem, re.sub(r"^.*:|/v\d+$", "", name))

    return key(dependency.name) in map(key, names)
