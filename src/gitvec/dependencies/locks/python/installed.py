"""The metadata of a package that is installed in a virtual environment. None of its code is run."""

import json
import re
from collections.abc import Iterator
from email.parser import HeaderParser
from pathlib import Path
from typing import Any

from gitvec.dependencies.addresses import on_known_host
from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.locks.file import LockFile, from_archive, from_git
from gitvec.dependencies.privacy import own_index

_SOURCE_LABELS = ("source", "sourcecode", "repository", "code", "github", "gitlab")


def metadata_files(folder: Path) -> list[Path]:
    """List them, if the folder is a virtual environment or its site-packages."""
    places = ("lib/python*/site-packages/", "Lib/site-packages/") if (folder / "pyvenv.cfg").is_file() else ("",)
    # A project's own folder may hold an .egg-info too, so that alone makes no environment.
    if not any(any(folder.glob(f"{place}*.dist-info")) for place in places):
        return []
    patterns = [place + name for place in places for name in ("*.dist-info/METADATA", "*.egg-info/PKG-INFO")]
    return sorted({path for pattern in patterns for path in folder.glob(pattern)})


def read(file: LockFile) -> Iterator[Dependency]:
    metadata = HeaderParser().parsestr(file.text.partition("\n\n")[0])
    facts: dict[str, Any]
    if direct := file.beside("direct_url.json"):
        origin = json.loads(direct.text)
        commit = origin.get("vcs_info", {}).get("commit_id")
        facts = from_git(origin["url"], commit, origin.get("subdirectory")) if commit else from_archive(origin["url"])
    else:
        links = [link.partition(",")[::2] for link in metadata.get_all("Project-URL", [])]
        sources = [url.strip() for label, url in links if re.sub(r"\W", "", label.lower()) in _SOURCE_LABELS]
        others = [metadata.get("Home-page", ""), *(url.strip() for _, url in links)]
        marks = [mark for mark in metadata.get_all("Classifier", []) if mark.startswith("Private ::")]
        settings = "\n".join(found.text for found in file.above("pip.conf", "pip.ini"))
        indexes = re.findall(r"https?://\S+", "".join(re.findall(r"index[-_]url.*(?:\n[ \t].*)*\n?", settings)))
        repo = next(iter(sources), None) or next(filter(on_known_host, others), None)
        facts = {"repo": repo, "index": own_index("PyPI", marks + indexes)}
    yield file.dependency("PyPI", metadata.get("Name", file.path.parent.name), metadata.get("Version"), 1, **facts)
