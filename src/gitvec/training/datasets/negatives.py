"""Choose the commits from which each fix's negatives are drawn."""

import random
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from gitvec.git.ancestry.timeline import Event
from gitvec.git.objects import as_lines
from gitvec.git.repository import Repository

Kind = tuple[str, bool]
"""The kind of branch that a commit is on, and whether it is a merge."""


def deal_candidates(
    repository: Repository,
    timeline: Mapping[str, Event],
    fixes: Sequence[str],
    labelled: Collection[str],
    size: int,
    seed: str,
) -> dict[str, list[str]]:
    """Deal each fix up to `size` unlabelled commits of its own kind and year, so that none is dealt twice.

    Were a fix on a maintenance branch compared with commits of the default one, or a merge with plain
    commits, the history and the message would give its label away.
    """
    described = {commit: (_kind(event), _year(event.time)) for commit, event in timeline.items()}
    if strays := [commit for commit in fixes if commit not in described]:
        described |= _off_branch(repository, strays)
    pools = defaultdict[Kind, dict[int, list[str]]](lambda: defaultdict(list))
    for commit, (kind, year) in sorted(described.items()):
        if commit not in labelled:
            pools[kind][year].append(commit)
    hands = defaultdict[tuple[Kind, int], list[str]](list)
    for commit in fixes:
        kind, year = described[commit]
        # Any commit is a better negative than none.
        kind = kind if kind in pools else next(iter(sorted(pools)), kind)
        hands[kind, min(pools.get(kind, ()), key=lambda other: abs(other - year), default=year)].append(commit)
    dealt: dict[str, list[str]] = {}
    for (kind, year), commits in hands.items():
        pool = pools[kind][year]
        random.Random(f"{seed} {year}").shuffle(pool)
        dealt |= {commit: pool[turn :: len(commits)][:size] for turn, commit in enumerate(commits)}
    return dealt


def _kind(event: Event) -> Kind:
    return "default" if event.on_default_branch else "released" if event.release else "topic", event.is_merge


def _off_branch(repository: Repository, strays: Sequence[str]) -> dict[str, tuple[Kind, int]]:
    """Describe the commits that no branch or tag holds, such as those of pull requests."""
    others = repository.resolve(repository.refs.lines("for-each-ref", "--format=%(objectname)"))
    tips = [*strays, *filter(None, others), *(f"^{tip}" for tip in repository.tips("--all"))]
    lines = repository.store.git.lines("rev-list", "--timestamp", "--parents", "--stdin", stdin=as_lines(tips))
    return {
        commit: (("without a branch", len(parents) > 1), _year(int(stamp)))
        for stamp, commit, *parents in map(str.split, lines)
    }


def _year(stamp: int) -> int:
    return time.gmtime(min(stamp, 2**33)).tm_year
