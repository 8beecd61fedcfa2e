"""Place the versions that an advisory names in a history, and tell which releases have a commit."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitvec.advisories.versions import Version, parse_version
from gitvec.commits.find.history import NONE, History
from gitvec.git.changes import printable_path

Marks = NDArray[np.bool_]

_NUMBERS = re.compile(r"\d+[._]\d"), re.compile(r"\d+-\d"), re.compile(r"\d")
_MOST_VERSIONS, _MOST_STYLES = 8, 3


class Tag(NamedTuple):
    version: Version
    name: str
    commit: int


@dataclass(frozen=True)
class Span:
    """The commits between a version that has the flaw and the next."""

    version: str
    """As the advisory writes it."""
    time: int
    """That of the named version's tag."""
    commits: Marks
    behind: Marks
    """The commits that the earlier version already has."""


class Releases:
    def __init__(self, history: History) -> None:
        self._history = history
        by_style = defaultdict[str, list[Tag]](list)
        for name, commit in zip(history.tag_names.tolist(), history.tag_commits.tolist(), strict=True):
            start = next(filter(None, (pattern.search(name) for pattern in _NUMBERS)), None)
            if start and (version := parse_version(name[start.start() :])):
                by_style[re.sub(r"[\W_]|v\W?$", "", name[: start.start()].lower())].append(Tag(version, name, commit))
        # Tags with the same words before the version are taken for the releases of one package.
        self._styles = sorted(map(sorted, by_style.values()), key=len, reverse=True)
        self._everything = [int(tip) for tip in np.setdiff1d(np.arange(len(history)), history.edges[:, 1])]

    def spans(
        self, fixed: Sequence[str], affected: Sequence[str], tips: Sequence[int]
    ) -> tuple[list[Span], list[Span]]:
        """Return what each fixed version added, and what followed each affected one. `tips` are fixed commits."""
        times = self._history.times
        bounds = [
            (is_fixed, text, tag, *(self._before(tags, tag) if is_fixed else self._after(tags, tag)))
            for is_fixed, versions in ((True, fixed), (False, affected))
            for text, tags, tag in self._tagged(versions, tips if is_fixed else ())
        ]
        reached = self._ancestors([commits for *_, older, newer in bounds for commits in (older, newer)])
        found: dict[bool, list[Span]] = {True: [], False: []}
        for (is_fixed, text, tag, *_), old, new in zip(bounds, reached[::2], reached[1::2], strict=True):
            found[is_fixed].append(Span(text, int(times[tag.commit]), new & ~old, old))
        return found[True], found[False]

    def first_tag(self, commits: Sequence[int]) -> str | None:
        """Return the oldest tag that contains one of the commits."""
        tagged = self._history.tag_names[self._history.tag_commits == self._history.releases[commits].max()]
        return printable_path(min(tagged.tolist(), key=lambda name: (len(name), name))) if len(tagged) else None

    def first_releases(self, changes: Sequence[Sequence[int]]) -> list[tuple[str, ...]]:
        """Return for each change, given as its copies, the first release with it on each branch.

        A branch is a series such as 2.3.x. One that had the change from its start is left out, unless it is the first
        to have one of the copies.
        """
        bits, count = [0] * len(self._history), 0
        for copies in changes:
            for commit in copies:
                bits[commit] |= 1 << count
                count += 1
        children, parents = self._history.links
        for child, parent in zip(reversed(children), reversed(parents), strict=True):
            bits[child] |= bits[parent]
        found, shift = [], 0
        for copies in changes:
            mask, shift = ((1 << len(copies)) - 1) << shift, shift + len(copies)
            starts: list[Tag] = []
            firsts: set[Tag] = set()
            for tags in self._styles:
                stable = [tag for tag in tags if tag.version.is_stable]
                starts += (tag for tag in stable if bits[tag.commit] & mask)
                firsts.update(
                    tag
                    for before, tag in pairwise(stable)
                    if before.version.series == tag.version.series
                    and bits[tag.commit] & mask
                    and not bits[before.commit] & mask
                )
            seen = 0
            for tag in sorted(starts, key=lambda tag: -tag.commit):
                if bits[tag.commit] & mask & ~seen:
                    firsts.add(tag)
                    seen |= bits[tag.commit]
            found.append(tuple(printable_path(tag.name) for tag in sorted(firsts)))
        return found

    def _tagged(self, versions: Sequence[str], tips: Sequence[int]) -> list[tuple[str, list[Tag], Tag]]:
        """Return the tags of the highest few versions, each with its text and all the tags of its style."""
        parsed = {version: text for text in versions if (version := parse_version(text))}
        found = [(tag.name, tags, tag) for tags in self._styles for tag in tags if tag.commit in tips]
        for version in sorted(parsed, reverse=True):
            matches = [(parsed[version], tags, tag) for tags in self._styles for tag in tags if tag.version == version]
            found += matches[:_MOST_STYLES]
        return found[:_MOST_VERSIONS]

    def _before(self, tags: Sequence[Tag], tag: Tag) -> tuple[list[int], list[int]]:
        """A fix often first appears in a preview of the fixed version, so those previews do not count as earlier."""
        older = [
            other.commit
            for other in tags
            if other.version < tag.version
            and other.commit > tag.commit
            and not (
                tag.version.is_stable and not other.version.is_stable and other.version.numbers == tag.version.numbers
            )
        ]
        return older, [tag.commit]

    def _after(self, tags: Sequence[Tag], tag: Tag) -> tuple[list[int], list[int]]:
        later = (other.commit for other in tags if other.version > tag.version and other.commit < tag.commit)
        following = next(later, NONE)
        return [tag.commit], self._everything if following == NONE else [following]

    def _ancestors(self, groups: Sequence[Sequence[int]]) -> list[Marks]:
        """Mark the commits that each group contains. One walk serves them all, with a bit for each group."""
        bits = [0] * len(self._history)
        for number, commits in enumerate(groups):
            for commit in commits:
                bits[commit] |= 1 << number
        for child, parent in zip(*self._history.links, strict=True) if groups else ():
            bits[parent] |= bits[child]
        packed = np.array(bits, np.int64)
        return [packed >> number & 1 == 1 for number in range(len(groups))]
