"""Look for copies of commits, such as backports, in what git records about them and without reading any file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from gitvec.git.objects import as_lines
from gitvec.git.process import GitError
from gitvec.git.repository import Repository

# As `git cherry-pick -x` and the kernel's stable branches write it.
_ORIGINAL = re.compile(
    r"(?im)^\W*(?:(?:cherry.picked|back.?ported) from(?: commit)?|upstream commit|commit(?= \w+ upstream))"
    r" ([0-9a-f]{7,64})\b"
)
# A backport without such a line is looked for at least this long before and after the commit.
_NEAR_SECONDS = 60 * 86_400
_MOST_NAMESAKES = 100
"""A commit that changes more files of one name sets the version of each module. It is slow to read, and no backport."""


@dataclass(frozen=True, slots=True)
class _Entry:
    id: str
    time: int
    authorship: tuple[str, str, str]
    """The author, the author's date and the subject, all of which a cherry-pick keeps."""
    originals: list[str]


@dataclass(frozen=True)
class Copies:
    pairs: list[tuple[str, str]]
    """Each commit that is known to be a copy, and its original, which may be abbreviated, or in another repository."""
    candidates: list[str]
    """Released commits of other branches that may be copies, to judge by their dates and the names of their files."""


def stated_originals(message: str) -> list[str]:
    """Return the commits that a message says it was copied from."""
    return _ORIGINAL.findall(message)


def find_copies(repository: Repository, commits: Sequence[str]) -> Copies:
    """Compare the commits with the tagged history that does not lie behind them."""
    ours = _entries(repository, ["--no-walk=unsorted"], commits)
    since = max(min((entry.time for entry in ours), default=0) - _NEAR_SECONDS, 0)
    # Given an old tag, git would walk back all the way to it.
    tags = [entry.id for entry in repository.entries(repository.tags() if ours else ()) if entry.time >= since]
    tips = [*tags, *(f"^{commit}" for commit in commits)] if set(tags).difference(commits) else []
    theirs = _entries(repository, ["--no-merges", f"--max-age={since}"], tips)
    stated = [(entry.id, original) for entry in ours + theirs for original in entry.originals]
    short = [original for _, original in stated if len(original) < len(commits[0])]
    full = dict(zip(short, repository.resolve(short), strict=True))
    pairs = [(commit, full.get(original) or original) for commit, original in stated]
    by_authorship = defaultdict(list)
    for entry in ours:
        by_authorship[entry.authorship].append(entry.id)
    # A script can give several commits the same authorship, which then tells nothing.
    matches = ((entry.id, by_authorship.get(entry.authorship, [])) for entry in theirs)
    pairs += [(commit, same[0]) for commit, same in matches if len(same) == 1]
    paired = {commit for pair in pairs for commit in pair}
    latest = max((entry.time for entry in ours), default=0) + _NEAR_SECONDS
    near = [entry for entry in theirs if entry.time <= latest and entry.id not in paired]
    unpaired = [entry for entry in ours if entry.id not in paired]
    return Copies(pairs, _alike(repository, unpaired, near) if near else [])


def _entries(repository: Repository, options: Sequence[str], tips: Sequence[str]) -> list[_Entry]:
    if not tips:
        return []
    try:
        output = repository.store.git.run(
            "rev-list", "--format=%x00%H%n%ct%n%ae%n%at%n%s%n%b", *options, "--stdin", stdin=as_lines(tips)
        )
    except GitError:  # A damaged branch must not stop the scan of another.
        return []
    records = (text.split("\n", 5) for text in output.decode(errors="replace").split("\0")[1:])
    return [
        _Entry(commit, int(time or 0), (author, written, subject), stated_originals(body))
        for commit, time, author, written, subject, body in records
    ]


def _alike(repository: Repository, ours: Sequence[_Entry], theirs: Sequence[_Entry]) -> list[str]:
    """Return those of `theirs` that are near to one of `ours` in time, and share its subject or its files' names."""
    names = defaultdict[str, dict[str, int]](lambda: defaultdict(int))
    with suppress(GitError):
        # In the order of history, git finds most trees in its cache.
        commit, ids = "", dict.fromkeys(entry.id for entry in (*ours, *theirs))
        listing = repository.store.git.lines(
            "diff-tree", "--stdin", "-r", "--name-only", "--no-renames", stdin=as_lines(ids)
        )
        for line in listing:
            if line in ids:
                commit = line
            else:
                names[commit][line.rpartition("/")[2]] += 1

    def keys(entry: _Entry) -> list[object]:
        namesakes = max(names[entry.id].values(), default=0)
        return [entry.authorship[2], frozenset(names[entry.id])] if 0 < namesakes <= _MOST_NAMESAKES else []

    periods = {(key, entry.time // _NEAR_SECONDS) for entry in ours for key in keys(entry)}
    return [
        entry.id
        for entry in theirs
        if any((key, entry.time // _NEAR_SECONDS + step) in periods for key, step in product(keys(entry), (-1, 0, 1)))
    ]
