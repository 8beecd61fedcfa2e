"""What the history says about a commit: its release, its backports, its author and its neighbours.

These facts change as a repository grows, so they are never stored. Each looks back a year at most,
so that it is the same whichever other commits are scanned, and a scan of recent ones stays quick.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from copy import copy
from functools import lru_cache
from operator import attrgetter

from gitvec.errors import SkipError
from gitvec.git.ancestry.timeline import Event, read_timeline
from gitvec.git.objects import ObjectReader
from gitvec.git.repository import Repository
from gitvec.model.hunks.surroundings import HISTORY_FACTS
from gitvec.model.words import has_security_words

_DAY = 86_400
_YEAR = 365 * _DAY
_READ_BEFORE = _YEAR + 90 * _DAY
"""The history is read from this long before the oldest commit: its year, and a margin for wrong clocks."""
_MOST_MERGED = 20
"""A merge of more commits than this says nothing about any one of them."""
_MERGE_CHARACTERS = 1000
_NEIGHBOURS = 12
_VERSION = re.compile(r"(\d+(?:[._-]\d+)+)(.*)")
_PREVIEW = re.compile(r"(?i)alpha|beta|rc|pre|dev|snapshot|^[-._]?[abm]\d")
_time = attrgetter("time")
_last: dict[object, "Circumstances"] = {}
"""The history that `remembered` keeps. Its key is all that it depends on, so any repository or thread may use it."""


class Circumstances:
    def __init__(self, repository: Repository, since: int = 0, commits: Sequence[str] = ()) -> None:
        """`since` is the time of the oldest of the `commits` that will be asked about."""
        self._store, self._since = repository.store, since
        self.events = read_timeline(repository, since - _READ_BEFORE)
        if not self._covers(since, commits):
            self.events, self._since = read_timeline(repository), 0
        boundaries = (self.events[commit].time for commit in self._store.shallow if commit in self.events)
        self._whole_since = max(boundaries, default=-math.inf)
        self._merged = Counter(event.merge.commit for event in self.events.values() if event.merge)
        self._tag_times = sorted(event.time for event in self.events.values() if event.tag)
        self._ordered = sorted((event for event in reversed(self.events.values()) if not event.is_merge), key=_time)
        self._by_author, self._by_release, self._by_subject = (defaultdict[object, list[Event]](list) for _ in range(3))
        for event in self._ordered:
            self._by_author[event.author].append(event)
            self._by_release[event.release and event.release.commit].append(event)
            self._by_subject[event.subject].append(event)

    @classmethod
    def remembered(cls, repository: Repository, since: int, commits: Sequence[str]) -> "Circumstances":
        """Reuse the last call's history, if no branch or tag has moved and it reaches back far enough."""
        state = repository.state()
        if (last := _last.get(state)) and last._covers(since, commits):
            last = copy(last)
            last._store = repository.store  # The earlier store was closed with its repository.
            return last
        _last.clear()
        # A reviewer who has stepped back in time once will probably do so again.
        _last[state] = found = cls(repository, since - _YEAR if last else since, commits)
        return found

    def _covers(self, since: int, commits: Sequence[str]) -> bool:
        """Whether enough was read. A commit behind a wrong clock, or merged with far older ones, needs everything."""
        asked = map(self.events.get, commits)
        return self._since <= _READ_BEFORE or (
            since >= self._since and all(event and not (event.merge and event.merge.brings_unlisted) for event in asked)
        )

    def facts(self, commit: str) -> list[float]:
        """Return `HISTORY_FACTS`, with NaN for what is unknown.

        All is unknown for a commit on no branch, and where a shallow clone lacks part of the year before it.
        """
        if not (event := self.events.get(commit)) or event.time - _YEAR < self._whole_since:
            return [math.nan] * len(HISTORY_FACTS)
        year = event.time - _YEAR, event.time
        own, everyone = _count(self._by_author[event.author], *year), _count(self._ordered, *year)
        facts = {
            "backports": sum(_is_copy(event, other) for other in _near(self._by_subject[event.subject], event)),
            "author's commits": own,
            "author's share": own / max(everyone, 1),
            "project's commits": everyone,
            "committed by another": event.author != event.committer,
            "days until committed": (event.time - event.authored) / _DAY,
            "commits merged with it": self._merged[event.merge.commit] if event.merge else 0,
            "days from a security commit": _days_from_alarm(self._ordered, event),
            "days from the author's security commit": _days_from_alarm(self._by_author[event.author], event),
            **(self._release_facts(event, event.release) if event.release else {}),
        }
        return [float(facts.get(name, math.nan)) for name in HISTORY_FACTS]

    def merge_messages(self, commits: Sequence[str]) -> dict[str, str]:
        """Return the message of the merge that brought in each commit, where it speaks of a few commits only."""
        messages = {}
        with closing(ObjectReader(self._store)) as reader:
            for commit in commits:
                merge = (event := self.events.get(commit)) and event.merge
                if merge and self._merged[merge.commit] <= _MOST_MERGED:
                    with suppress(SkipError):
                        body = reader.read(merge.commit).partition(b"\n\n")[2]
                        messages[commit] = body[:_MERGE_CHARACTERS].decode(errors="replace")
        return messages

    def _release_facts(self, event: Event, release: Event) -> dict[str, float]:
        members, tags = self._by_release[release.commit], self._tag_times
        close, later = bisect_left(tags, release.time - 2 * _DAY), bisect_right(tags, release.time + 2 * _DAY)
        version = _VERSION.search(release.tag or "")
        numbers = re.findall(r"\d+", version[1]) if version else []
        return {
            "days to the release": (release.time - event.time) / _DAY,
            "commits in the release": _count(members, event.time - _YEAR, math.inf),
            "later commits in the release": _count(members, event.time + 1, math.inf),
            "days since the last release": min(release.time - tags[close - 1] if close else _YEAR, _YEAR) / _DAY,
            "releases at the same time": later - close - 1,
            "releases in the year": later - bisect_left(tags, release.time - _YEAR),
            "patch release": len(numbers) > 2 and int(numbers[-1][:9]) > 0,
            "preview release": bool(version and _PREVIEW.search(version[2])),
        }


def _count(events: Sequence[Event], first: float, last: float) -> int:
    return bisect_right(events, last, key=_time) - bisect_left(events, first, key=_time)


def _near(events: Sequence[Event], event: Event) -> list[Event]:
    """Return the closest few of `events` within a year of `event`."""
    place = bisect_left(events, event.time, key=_time)
    close = events[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]
    return [other for other in close if other is not event and abs(other.time - event.time) < _YEAR]


def _days_from_alarm(events: Sequence[Event], event: Event) -> float:
    """Return how far the nearest other change with security words is, among the closest few of `events`."""
    alarms = (other for other in _near(events, event) if other.subject != event.subject and _is_alarm(other.subject))
    return min((abs(other.time - event.time) for other in alarms), default=_YEAR) / _DAY


@lru_cache(maxsize=2**16)
def _is_alarm(subject: bytes) -> bool:
    return has_security_words(subject.decode("latin-1"))


def _is_copy(event: Event, other: Event) -> bool:
    """Whether a commit with the same subject is a backport. Picking a commit keeps the time of its authoring."""
    return other.authored == event.authored or (other.release is not event.release and len(event.subject) > 30)
