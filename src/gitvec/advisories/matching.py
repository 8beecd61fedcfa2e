"""Match the fixes that advisories name with a repository's commits."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from gitvec.advisories.osv import read_fixes
from gitvec.git.objects import as_lines
from gitvec.git.process import GitError
from gitvec.git.repository import Repository

_SAFE_PREFIX = 10
_MERGED_COMMITS = 20


def advisories_by_commit(path: Path, repository: Repository | None) -> dict[str, set[str]]:
    fixes = read_fixes(path)
    known = defaultdict[str, set[str]](set)
    if not repository:
        for fix in fixes:
            known[fix.commit].add(fix.advisory)
        return known
    # Among the advisories of a whole ecosystem, a very short id could match by chance.
    place = Path(repository.name).absolute().as_posix().lower()
    fixes = [
        fix
        for fix in fixes
        if len(fix.commit) >= _SAFE_PREFIX or fix.repo.lower().removesuffix(".git").rpartition("/")[2] in place
    ]
    for fix, commit in zip(fixes, repository.resolve([fix.commit for fix in fixes]), strict=True):
        if commit:
            known[commit].add(fix.advisory)
    # An advisory often names the merge of a pull request, and a range lists only the commits behind it.
    git = repository.store.git
    for merge in git.lines("rev-list", "--no-walk", "--merges", "--stdin", stdin=as_lines(known)) if known else ():
        with suppress(GitError):
            merged = git.lines("rev-list", f"--max-count={_MERGED_COMMITS + 1}", f"{merge}^1..{merge}^2")
            for commit in merged if len(merged) <= _MERGED_COMMITS else ():
                known[commit] |= known[merge]
    return known
