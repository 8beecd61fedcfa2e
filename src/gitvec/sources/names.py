"""What a repository is called, in an index, in a scan of many and in a data set."""

import os
import re

from gitvec.git.process import redact
from gitvec.git.repository import Source, is_url

_OWNER_AND_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_PLACEHOLDERS = ("repo", "repository", "clone")


def repo_name(source: Source) -> str:
    """Return OWNER/NAME for a URL, a folder or such a name."""
    text = os.fspath(source)
    is_folder = os.path.exists(text) and not _OWNER_AND_NAME.fullmatch(text)
    return "/".join(_parts(os.path.abspath(text) if is_folder else text)[-2:])


def longer_and_longer_names(source: Source, revision: str | None = None) -> list[str]:
    """Return a folder's own name or a URL's OWNER/NAME, and then names to fall back on if that one is taken."""
    text = os.fspath(source)
    # Links are not followed, because a link's own name is the one that the user knows.
    parts = _parts(text if is_url(text) else os.path.abspath(text))
    shortest = 2 if is_url(text) and not text.startswith("file:") else 1
    names = ["/".join(parts[-count:]) for count in range(shortest, max(len(parts), shortest) + 1)]
    return [names[0], *(f"{name}@{revision}" for name in names)] if revision else names


def project_name(repo: str) -> str:
    """Forks, moves and numbered branches such as tomcat70 are one project, which no split may divide.

    A clone in a folder called `repo` is known by the folder above, which may be called OWNER+NAME.
    """
    *above, name = repo.lower().split("/")
    if above and name in _PLACEHOLDERS:
        owner, _, name = above[-1].partition("+")
        if not (owner and name.strip("+")):
            return above[-1]
    return re.sub(r"(?<=[a-z]{4})\d{2}$", "", name)


def _parts(address: str) -> list[str]:
    """Split a path or URL into printable parts, without its credentials and its .git ending."""
    printable = os.fsencode(redact(address)).decode(errors="backslashreplace")
    return re.findall(r"[^/:]+", printable.rstrip("/").removesuffix(".git"))
