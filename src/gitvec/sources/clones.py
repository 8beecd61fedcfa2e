"""Find the clone that a label names."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gitvec.errors import GitvecError
from gitvec.git.repository import Source, is_url, open_repository
from gitvec.sources.names import repo_name


class Clones:
    """A folder of OWNER/NAME clones, matched without regard to case or a .git ending."""

    def __init__(self, folder: Path | None) -> None:
        if folder and not folder.is_dir():
            raise GitvecError(f"{folder} is not a folder; --repos takes a folder of OWNER/NAME clones")
        self.folder = folder
        found = sorted(path for path in folder.glob("*/*") if _is_repository(path)) if folder else []
        found += sorted(path for path in folder.iterdir() if _is_repository(path)) if folder else []
        self.paths = {path.relative_to(folder or "").as_posix().removesuffix(".git"): path for path in found}
        self._folded = {name.lower(): name for name in self.paths}

    def find(self, repo: str) -> tuple[str, Source] | None:
        """Return a repository's name and where to open it. With a folder, nothing is ever cloned."""
        name = repo_name(repo)
        if known := self._folded.get(name.lower()):
            return known, self.paths[known]
        return (name, repo) if _is_repository(Path(repo)) or (is_url(repo) and not self.folder) else None

    def holding(self, commits: Sequence[str], name: str = "") -> tuple[str, Source] | None:
        """Find the clone that has the most of these commits, among those whose path has `name` in it.

        The folder itself may be the clone. Without a folder, the current one is tried.
        """
        folder = self.folder or Path()
        paths = {repo_name(folder.absolute()): folder} if _is_repository(folder) else self.paths
        best, most = None, 0
        for known, path in paths.items():
            if name.lower() in known.lower() and most < len(commits):
                # A damaged clone must not hide the one that is looked for.
                with suppress(GitvecError), open_repository(path) as repository:
                    if (count := sum(map(bool, repository.resolve(commits)))) > most:
                        best, most = (known, path), count
        return best


def named_sources(sources: Sequence[Source], repos: Path | None) -> list[tuple[str, Source]]:
    """Name the given sources, looking them up in `repos`; without any, take every clone there."""
    clones = Clones(repos)
    if not sources and not clones.paths:
        raise GitvecError("no repository was given; name some, or give --repos with OWNER/NAME clones in it")
    if not sources:
        return list(clones.paths.items())
    return list(dict.fromkeys(clones.find(os.fspath(source)) or (repo_name(source), source) for source in sources))


def _is_repository(path: Path) -> bool:
    return path.name != ".git" and (os.path.exists(path / ".git") or os.path.isfile(path / "HEAD"))
