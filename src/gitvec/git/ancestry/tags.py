"""Find the first tag that contains each commit, or a copy of it on another branch."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from gitvec.git.ancestry.timeline import read_timeline
from gitvec.git.objects import as_lines
from gitvec.git.process import GitError
from gitvec.git.repository import Repository

_Tag = tuple[int, str]
"""A tag's place in a walk from the newest commit to the oldest, and its name."""
_UNRELEASED: _Tag = (-1, "")
_CLOCK_ERROR_SECONDS = 180 * 86_400
"""A tag is looked for this long before the commits that it may contain."""


def first_tags(
    repository: Repository,
    commits: Sequence[str],
    excluded: Sequence[str] = (),
    copies: Mapping[str, Collection[str]] | None = None,
) -> dict[str, str]:
    """Map each commit that has been released to its oldest tag. `excluded` holds ^ids known to lie before all.

    The tags of a commit's `copies` count too, unless the copy is its ancestor: then the change was lost and made again.
    """
    names = repository.tags() if commits else {}
    if not names:
        return {}
    copies = copies or {}
    wanted = set(commits).union(*copies.values())
    bits = {commit: 1 << position for position, commit in enumerate(copies)}
    tips = [*names, *copies, *(excluded if len(wanted) == len(commits) else ())]
    # Children come before their parents. Each hands on its oldest tag, and one bit for each of its descendants that
    # has copies, so only the edge of the walk is held in memory.
    edge: dict[str, tuple[_Tag, int]] = {}
    found: dict[str, tuple[_Tag, int]] = {}
    for age, (commit, *parents) in enumerate(_walk(repository, tips, wanted)):
        tag, descendants = edge.pop(commit, (_UNRELEASED, 0))
        tag = (age, names[commit]) if commit in names else tag
        if commit in wanted:
            found[commit] = tag, descendants
        descendants |= bits.get(commit, 0)
        for parent in parents:
            other_tag, other_descendants = edge.get(parent, (tag, 0))
            edge[parent] = max(tag, other_tag), descendants | other_descendants
    first = {}
    for commit in commits:
        group = (found[copy] for copy in (commit, *copies.get(commit, ())) if copy in found)
        bit = bits.get(commit, 0)
        if name := max((tag for tag, descendants in group if not descendants & bit), default=_UNRELEASED)[1]:
            first[commit] = name
    return first


def _walk(repository: Repository, tips: Sequence[str], wanted: Collection[str]) -> Iterator[list[str]]:
    """Yield each commit's id and those of its parents: children first, and otherwise the newest first.

    The timeline, which a scan has read already, serves unless one of the `wanted` commits is on no branch.
    """
    with suppress(GitError):  # A damaged branch must not hide the tags of another.
        present = repository.entries(filter(None, repository.resolve([*wanted])))
        events = read_timeline(repository, min(entry.time for entry in present) - _CLOCK_ERROR_SECONDS)
        if all(entry.id in events for entry in present):
            yield from ([commit, *event.parents] for commit, event in events.items())
            return
    with repository.store.git.start("rev-list", "--date-order", "--parents", "--stdin") as walk:
        assert walk.stdin and walk.stdout
        walk.stdin.write(as_lines(tips))
        walk.stdin.close()
        yield from (line.decode().split() for line in walk.stdout)
