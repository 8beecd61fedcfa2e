"""Add up the files of gitvec and of all that a plain install brings, as they lie in this environment.

Usage: install_size.py
"""

import marshal
import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent


def megabytes(paths):
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


if __name__ == "__main__":
    own = [path for path in (ROOT / "src" / "gitvec").rglob("*") if "__pycache__" not in path.parts]
    bytecode = (marshal.dumps(compile(path.read_bytes(), path, "exec")) for path in own if path.suffix == ".py")
    sizes = {"gitvec": megabytes(own) + sum(map(len, bytecode)) / 1e6}
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for requirement in map(Requirement, wanted):
        name = canonicalize_name(requirement.name)
        if name not in sizes and (not requirement.marker or requirement.marker.evaluate({"extra": ""})):
            installed = distribution(name)
            sizes[name] = megabytes(file.locate() for file in installed.files)
            wanted += installed.requires or ()
    print(f"{sum(sizes.values()):.0f} MB in {len(sizes)} packages")
    print(", ".join(f"{name} {sizes[name]:.0f}" for name in sorted(sizes, key=sizes.get, reverse=True)[:14]))
