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


class Spans(NamedTuple):
    fixed: list[Span]
    """What each fixed version added."""
    affected: list[Span]
    """What followed each affected version, the highest first."""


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

    def spans(self, fixed: Sequence[str], affected: Sequence[str], tips: Sequence[int]) -> Spans:
        """`tips` are commits that the advisory gives as fixed."""
        with_fix, with_flaw = self._tagged(fixed, tips), self._tagged(affected, ())
        if not (with_fix or with_flaw):
            with_flaw = self._preceding(fixed or affected)
        bounds = [self._before(tags, tag) for _, tags, tag in with_fix]
        bounds += [self._after(tags, tag) for _, tags, tag in with_flaw]
        reached = self._ancestors([commits for older_and_newer in bounds for commits in older_and_newer])
        spans = [
            Span(text, int(self._history.times[tag.commit]), newer & ~older, older)
            for (text, _, tag), older, newer in zip(with_fix + with_flaw, reached[::2], reached[1::2], strict=True)
        ]
        return Spans(spans[: len(with_fix)], spans[len(with_fix) :])

    def first_tag(self, commits: Sequence[int]) -> str | None:
        """Return the oldest tag that contains one of the commits."""
        tagged = self._history.tag_names[self._history.tag_commits == self._history.releases[commits].max()]
        return printable_path(min(tagged.tolist(), key=lambda name: (len(name), name))) if len(tagged) else None

    def first_releases(self, changes: Sequence[Sequence[int]]) -> list[tuple[str, ...]]:
        """Return for each change, given as its copies, the first release with it on each branch.

        A branch is a series such as 2.3.x. One that had the change from its start is left out, unless it is the first
        to have one of the copies.
        """
        bits, masks, count = [0] * len(self._history), [], 0
        for copies in changes:
            masks.append(((1 << len(copies)) - 1) << count)
            for commit in copies:
                bits[commit] |= 1 << count
                count += 1
        # Each commit gets a bit for every copy that it contains.
        children, parents = self._history.links
        for child, parent in zip(reversed(children), reversed(parents), strict=True):
            bits[child] |= bits[parent]
        stable = [[tag for tag in tags if tag.version.is_stable] for tags in self._styles]
        firsts = (sorted(_first_tags(stable, bits, mask)) for mask in masks)
        return [tuple(printable_path(tag.name) for tag in tags) for tags in firsts]

    def _tagged(self, versions: Sequence[str], tips: Sequence[int]) -> list[tuple[str, list[Tag], Tag]]:
        """Return the tags of the highest few versions, each with its text and all the tags of its style."""
        parsed = {version: text for text in versions if (version := parse_version(text))}
        found = [(tag.name, tags, tag) for tags in self._styles for tag in tags if tag.commit in tips]
        for version in sorted(parsed, reverse=True):
            matches = [(parsed[version], tags, tag) for tags in self._styles for tag in tags if tag.version == version]
            found += matches[:_MOST_STYLES]
        return found[:_MOST_VERSIONS]

    def _preceding(self, versions: Sequence[str]) -> list[tuple[str, list[Tag], Tag]]:
        """Where no version has a tag, the last release before the highest one is taken to have the flaw."""
        if not (self._styles and (highest := max(filter(None, map(parse_version, versions)), default=None))):
            return []
        tags = self._styles[0]
        # Another major number suggests the version of another product.
        earlier = [tag for tag in tags if tag.version < highest and tag.version.series[0] == highest.series[0]]
        return [(tag.name, tags, tag) for tag in earlier[-1:]]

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


def _first_tags(styles: Sequence[Sequence[Tag]], bits: Sequence[int], mask: int) -> set[Tag]:
    """Return the tags at which a series gains a change, and the oldest tag with each copy. `mask` has their bits."""
    firsts = {
        tag
        for tags in styles
        for before, tag in pairwise(tags)
        if bits[tag.commit] & mask and not bits[before.commit] & mask and before.version.series == tag.version.series
    }
    unseen = mask
    for tag in sorted((tag for tags in styles for tag in tags if bits[tag.commit] & mask), key=lambda it: -it.commit):
        if bits[tag.commit] & unseen:
            firsts.add(tag)
            unseen &= ~bits[tag.commit]
    return firsts
