"""Match the fixes that advisories name with a repository's commits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from gitvec.advisories.osv import KnownFix, read_fixes
from gitvec.git.objects import as_lines
from gitvec.git.process import GitError
from gitvec.git.repository import Repository

_SHORTEST_ID, _SAFE_PREFIX = 7, 10
_MERGED_COMMITS = 20


class KnownCommits:
    """The commits that advisories name, each with the advisories' ids and aliases."""

    def __init__(self, advisories: Path | Iterable[KnownFix], repository: Repository | None) -> None:
        # Among the advisories of a whole ecosystem, a very short id could match by chance.
        place = Path(repository.name).absolute().as_posix().lower() if repository else ""
        fixes = [
            fix
            for fix in (read_fixes(advisories) if isinstance(advisories, Path) else advisories)
            if len(fix.commit) >= _SAFE_PREFIX or fix.repo.lower().removesuffix(".git").rpartition("/")[2] in place
        ]
        resolved = repository.resolve([fix.commit for fix in fixes]) if repository else [None] * len(fixes)
        self.present: list[str] = list(dict.fromkeys(filter(None, resolved)))
        """Those that the repository has."""
        self._by_prefix = defaultdict[str, list[tuple[str, set[str]]]](list)
        for fix, commit in zip(fixes, resolved, strict=True):
            self._add(commit or fix.commit, {fix.advisory, *fix.aliases})
        if repository and self.present:
            self._add_merged(repository)

    def advisories(self, commits: Iterable[str]) -> set[str]:
        """Return the names for any of these commits, whose ids may be abbreviated."""
        return {
            name
            for commit in commits
            for known, names in self._by_prefix.get(commit[:_SHORTEST_ID], ())
            if commit.startswith(known) or known.startswith(commit)
            for name in names
        }

    def _add(self, commit: str, names: set[str]) -> None:
        self._by_prefix[commit[:_SHORTEST_ID]].append((commit, names))

    def _add_merged(self, repository: Repository) -> None:
        """An advisory often names the merge of a pull request, and a range lists only the commits behind it."""
        git = repository.store.git
        for merge in git.lines("rev-list", "--no-walk", "--merges", "--stdin", stdin=as_lines(self.present)):
            merged: Sequence[str] = ()
            with suppress(GitError):
                merged = git.lines("rev-list", f"--max-count={_MERGED_COMMITS + 1}", f"{merge}^1..{merge}^2")
            for commit in merged if len(merged) <= _MERGED_COMMITS else ():
                self._add(commit, self.advisories([merge]))
                self.present.append(commit)
