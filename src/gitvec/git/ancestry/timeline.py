"""A repository's branches and tags as one list of commits: who made each, and how it was merged and released."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from gitvec.git.objects import as_lines
from gitvec.git.repository import ALL_REFS, LogEntry, Repository

_STEPS_BEHIND = (0, 1, 4, 16)


@dataclass(slots=True)
class Event:
    """One commit's place in the history."""

    commit: str
    time: int
    authored: int
    author: bytes
    committer: bytes
    subject: bytes
    parents: list[str]
    on_default_branch: bool
    release: "Event | None" = None
    """The commit of the oldest tag that contains it."""
    merge: "Event | None" = None
    """The merge that brought it in. None on the main line of a branch."""
    tag: str | None = None
    brings_unlisted: bool = False
    """Whether it is a merge that may also have brought in commits from before the timeline's start."""

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1


# The longest timeline that has been read of each open repository, and its start.
_read = WeakKeyDictionary[Repository, tuple[int, dict[str, Event]]]()


def read_timeline(repository: Repository, since: int = 0) -> dict[str, Event]:
    """Return the commits of all branches and tags, children before their parents, back to the time `since` at least."""
    since = max(since, 0)
    if repository not in _read or _read[repository][0] > since:
        tips = repository.entries(repository.tips(ALL_REFS))
        events, edge = _walk(repository, [tip.id for tip in tips if tip.time >= since], since)
        if since and _hides_later_commits(repository, edge, [tip for tip in tips if tip.time < since], since):
            return read_timeline(repository)
        _read[repository] = since, events
    return _read[repository][1]


def _walk(repository: Repository, tips: Sequence[str], since: int) -> tuple[dict[str, Event], set[str]]:
    """Return the events, and the commits at which the walk ended."""
    if not tips:
        return {}, set()
    tags, (head,) = repository.tags(), repository.resolve(["HEAD"])
    lines = repository.store.git.run(
        "rev-list", "--date-order", "--parents", "--format=%ct %at%x00%ae%x00%ce%x00%s",
        *([f"--max-age={since}"] if since else []), "--stdin", stdin=as_lines(tips),
    ).split(b"\n")  # fmt: skip
    events: dict[str, Event] = {}
    # What a commit's children hand down to it. Of several offers the highest holds: the oldest tag, and the way
    # from the default branch that passes through the fewest merges and then through the oldest.
    releases: dict[str, tuple[int, Event]] = {}
    ways: dict[str, tuple[bool, int, int, Event | None]] = {}
    for age, (ids, facts) in enumerate(zip(lines[::2], lines[1::2], strict=False)):
        _, commit, *parents = os.fsdecode(ids).split()
        times, author, committer, subject = facts.split(b"\0", 3)
        time, _, authored = times.partition(b" ")
        way = ways.pop(commit, None)
        if way is None or commit == head:
            way = commit == head, 0, -age, None
        event = events[commit] = Event(
            commit, _seconds(time), _seconds(authored), author, committer, subject, parents, way[0]
        )
        event.merge, event.tag, release = way[3], tags.get(commit), releases.pop(commit, None)
        release = (age, event) if event.tag else release
        event.release = release[1] if release else None
        for parent in parents:
            if release and release[0] >= releases.get(parent, release)[0]:
                releases[parent] = release
            offer = way if parent == parents[0] else (way[0], way[1] - 1, age, event)
            if offer[:3] >= ways.get(parent, offer)[:3]:
                ways[parent] = offer
    for *_, merge in ways.values():
        if merge:
            merge.brings_unlisted = True
    return events, {*ways, *tips} - events.keys()


def _hides_later_commits(
    repository: Repository, edge: Collection[str], old_tips: Sequence[LogEntry], since: int
) -> bool:
    """Git's walk ends at each commit older than `since`, even if only its clock was wrong. Look a little behind.

    Old tags are many, and looking far behind each would read the whole history, so only their parents count.
    """
    behind = [f"{commit}~{steps}" for commit in edge for steps in _STEPS_BEHIND]
    behind += (parent for tip in old_tips for parent in tip.parents)
    return any(entry.time >= since for entry in repository.log(["--no-walk", "--ignore-missing"], behind))


def _seconds(text: bytes) -> int:
    """Git prints nothing for a date that it cannot read."""
    return min(int(text), 2**40) if text.isdigit() else 0
