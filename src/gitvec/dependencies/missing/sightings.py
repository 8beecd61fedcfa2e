"""Find a fix's sites in one file, and measure whether each reads as before the fix or as after it.

A site's context is aligned with the file three times: alone, with the old code in it, and with the new code in it. What
the second and the third alignment gain over the first is how much of the old and the new code stands in that place.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq, MatchingBlock

from gitvec.dependencies.missing.fixes import CONTEXT, FixedFile, Side, Site
from gitvec.functions.copies.code import GRAM, Code, Hashes, distinct, grams, is_among, is_name, padded_grams, shapes
from gitvec.functions.copies.keys import equal_pairs

_SHAPE_RUN, _TELLING_RUN = 8, 6
_MOST_REPEATS = 64
_DRIFT, _SLACK = 24, 60
"""Seeds vote together if they agree on a place within `_DRIFT` tokens. `_SLACK` more are aligned on each side."""
_HALF_WEIGHT = 30
"""A seed this many tokens away from a site has half a vote."""
_TELLING_GRAMS = 100
_LEAST_NEAR, _LEAST_NOVEL, _LEAST_VANISHED = 0.25, 8, 3


@dataclass(frozen=True, slots=True)
class Sighting:
    """A place in a file that resembles a site. All shares run from 0 to 1."""

    site: int
    old: float
    """The share of what the fix removes that is there. For an insertion, that is the seam that it opens."""
    new: float
    """The share of what the fix adds that is there."""
    moved: float
    """The share of what the fix adds, and its file lacked, that this file has anywhere."""
    stayed: float
    """The share of what the fix removes from its file that is still there or close by."""
    complete: float
    """The share of the added code itself that is there, whatever stands around it."""
    near: float
    """The share of the site and the code close to it that is there, in the version that fits better."""
    matched: int
    """How many different grams that is."""
    substance: int
    """How much is there that chance would not give: the different shapes, and the names that were not renamed."""
    wide: float
    """The share of the whole context that is there."""
    likeness: float
    """The share of the fix's file that this file has anywhere."""
    renamed: bool
    start_line: int
    end_line: int


@dataclass(frozen=True, slots=True, eq=False)
class Found:
    """A site that was located in a target's file."""

    fix: int
    file: int
    path: str
    code: Code
    function: str | None
    sighting: Sighting


class Searched:
    """A file, prepared for looking up many sites."""

    def __init__(self, code: Code) -> None:
        self.code = code

    @cached_property
    def exact(self) -> tuple[Hashes, NDArray[np.intp]]:
        return _ordered(self.code.grams)

    @cached_property
    def shaped(self) -> tuple[Hashes, NDArray[np.intp]]:
        return _ordered(grams(shapes(self.code.tokens), _SHAPE_RUN))

    def sightings(self, file: FixedFile, numbers: list[int]) -> list[Sighting]:
        """Return the best place for each of these sites that has any."""
        # A large file has the few grams of a tiny file, or of one hunk of a patch, by chance.
        whole = max(len(file.grams), min(len(self.code.grams), _TELLING_GRAMS))
        likeness = int(is_among(file.grams, self.exact[0]).sum()) / whole
        found = (self._sighting(file.sites[number], number, likeness) for number in numbers)
        return [sighting for sighting in found if sighting]

    def _sighting(self, site: Site, number: int, likeness: float) -> Sighting | None:
        best = max(self._regions(site, renamed=False), key=lambda region: region.fit, default=None)
        if not best or best.near[0] < 1:
            for region in self._regions(site, renamed=True):
                best = region if not best or region.fit > best.fit else best
        if not best or best.near[0] < _LEAST_NEAR:
            return None
        near, side = best.near
        matched = len(set(side.code.grams[side.near].tolist()).intersection(best.grams))
        blocks = LCSseq.editops(side.code.grams[side.window].tolist(), best.grams).as_matching_blocks()
        substance = _substance(side, blocks, self.code.tokens[best.start :][: len(best.grams)])
        start, stop = (best.start + position for position in _changed_tokens(side, blocks))
        lines = self.code.lines.take([start, max(stop - 1, start)], mode="clip").tolist()
        wide = best.lengths[0] / max(len(site.readings[0]), 1)
        renamed = (
            best.renamed and near - _near(site, self.code.grams[best.start :][: len(best.grams)].tolist())[0] > 0.3
        )
        moved = _share_among(site.novel, self.exact[0], _LEAST_NOVEL)
        stayed = _share_among(site.vanished, np.sort(np.array(best.grams, np.uint32)), _LEAST_VANISHED)
        added = site.new.core.tolist()
        complete = LCSseq.similarity(added, best.grams) / len(added) if added else 1.0
        shares = *_shares(site, best.lengths), moved, stayed, complete, near
        return Sighting(number, *shares, matched, substance, wide, likeness, renamed, *lines)

    def _regions(self, site: Site, *, renamed: bool) -> Iterator["_Region"]:
        """Yield the few stretches of the file that most of the site's grams, or their shapes, point to."""
        longest = max(side.changed.stop - side.changed.start for side in (site.old, site.new))
        seen: list[int] = []
        for side in (site.old, site.new):
            window, extra = side.window, longest - (side.changed.stop - side.changed.start)
            seeds = grams(shapes(side.code.tokens[window]), _SHAPE_RUN) if renamed else side.code.grams[window]
            for place in _places(seeds, side, *(self.shaped if renamed else self.exact)):
                if any(abs(place - other) <= _DRIFT for other in seen):
                    continue
                seen.append(place)
                start = max(place - extra - CONTEXT - _SLACK, 0)
                stop = max(place + longest + CONTEXT + _SLACK, 0)
                if not renamed:
                    yield _Region(site, start, self.code.grams[start:stop].tolist(), renamed)
                elif (tokens := _with_upstream_names(site, self.code.tokens[start:stop])) is not None:
                    yield _Region(site, start, padded_grams(tokens).tolist(), renamed)


@dataclass(frozen=True)
class _Region:
    site: Site
    start: int
    grams: list[int]
    renamed: bool

    @cached_property
    def lengths(self) -> list[int]:
        return _lengths(self.site, self.grams)

    @cached_property
    def near(self) -> tuple[float, Side]:
        return _near(self.site, self.grams)

    @property
    def fit(self) -> float:
        return self.near[0] + self.lengths[0] / max(len(self.site.readings[0]), 1)


def _share_among(wanted: Hashes, ordered: Hashes, fewest: int) -> float:
    """A few grams may be anywhere by chance, so they count as none."""
    return float(is_among(wanted, ordered).mean()) if len(wanted) >= fewest else 0.0


def _lengths(site: Site, region: list[int]) -> list[int]:
    return [LCSseq.similarity(reading, region) for reading in site.readings]


def _near(site: Site, region: list[int]) -> tuple[float, Side]:
    sides = [(side.code.grams[side.near].tolist(), side) for side in (site.old, site.new) if len(side.code.tokens)]
    return max(((LCSseq.similarity(near, region) / len(near), side) for near, side in sides), key=lambda pair: pair[0])


def _shares(site: Site, lengths: list[int]) -> tuple[float, float]:
    """Scale the gains so that upstream's own file gives 1 and 0 before the fix, and 0 and 1 after it."""
    # The edges of a hunk are not those of its file, so the grams that mark them are in no target.
    windows = (side.window if site.whole_file else slice(GRAM - 1, 1 - GRAM) for side in (site.old, site.new))
    before, after = (
        _lengths(site, it.code.grams[window].tolist()) for it, window in zip((site.old, site.new), windows, strict=True)
    )

    def share(reading: int, full: list[int], none: list[int]) -> float | None:
        gain, most, least = (found[reading] - found[0] for found in (lengths, full, none))
        return min(max((gain - least) / (most - least), 0.0), 1.0) if most > least else None

    old, new = share(1, before, after), share(2, after, before)
    if not len(site.old.code.tokens):  # A file that the fix adds has no flawed form.
        return 0.0, new or 0.0
    if old is None:  # An insertion can leave no seam, where it ends as the code before it does.
        return (0.0, 0.0) if new is None else (1 - new, new)
    return old, 1 - old if new is None else new


def _ordered(hashes: Hashes) -> tuple[Hashes, NDArray[np.intp]]:
    order = np.argsort(hashes)
    return hashes[order], order


def _places(seeds: Hashes, side: Side, ordered: Hashes, positions: NDArray[np.intp]) -> Iterator[int]:
    """Yield the two likeliest starts of a site. Seeds that are rare in the file and close to the site count most."""
    rows, columns = equal_pairs(seeds, ordered, _MOST_REPEATS)
    if not len(rows):
        return
    offsets = rows + side.window.start - side.changed.start
    distances = np.maximum(np.maximum(-offsets, offsets - (side.changed.stop - side.changed.start)), 0)
    weights = 1 / (1 + distances / _HALF_WEIGHT) / np.sqrt(np.bincount(rows)[rows])
    starts = positions[columns] - offsets
    order = np.argsort(starts, kind="stable")
    starts, totals = starts[order], np.concatenate([[0], np.cumsum(weights[order])])
    votes = totals[np.searchsorted(starts, starts + _DRIFT, "right")] - totals[np.searchsorted(starts, starts - _DRIFT)]
    most = votes.max()
    for _ in range(2):
        if votes[best := votes.argmax()] >= most / 2:
            yield int(starts[best])
            votes[abs(starts - starts[best]) <= 2 * _DRIFT] = 0


def _substance(side: Side, blocks: Sequence[MatchingBlock], theirs: Hashes) -> int:
    """Boilerplate, such as a row of setters, repeats a few shapes. An idiom is short, and has few names."""
    first = side.window.start
    runs = [side.code.tokens[max(first + it.a - GRAM + 1, 0) : first + it.a + it.size] for it in blocks if it.size > 1]
    if not runs:
        return 0
    names = distinct(np.concatenate(runs))
    kept = is_name(names) & is_among(names, np.sort(theirs))
    return len(distinct(np.concatenate([grams(shapes(run), _TELLING_RUN) for run in runs]))) + 2 * int(kept.sum())


def _changed_tokens(side: Side, blocks: Sequence[MatchingBlock]) -> tuple[int, int]:
    """Return the tokens of a region that lie between the site's context on the left and on the right."""
    first, last = (edge - side.window.start for edge in (side.changed.start, side.changed.stop))
    pairs = [(block.a, block.b, block.size) for block in blocks if block.size >= GRAM] or [(0, 0, 0)]

    def counterpart(position: int) -> int:
        ours, theirs, _ = min(pairs, key=lambda pair: max(pair[0] - position, position - pair[0] - pair[2] + 1, 0))
        return max(theirs + position - ours, 0)

    return counterpart(first), counterpart(max(last - 1, first)) + 2 - GRAM


def _with_upstream_names(site: Site, tokens: Hashes) -> Hashes | None:
    """Undo a consistent renaming, which shows where the shapes align. None if there is none.

    A name that only the change itself has must be seen twice. Otherwise any call could pass for a check that is added.
    """
    theirs, shaped = set(tokens.tolist()), grams(shapes(tokens), GRAM).tolist()
    ours = {token for side in (site.old, site.new) for token in side.code.tokens[side.window].tolist()}
    votes = Counter[tuple[int, int]]()
    for side in (site.old, site.new):
        window, own = side.code.tokens[side.window], Counter[tuple[int, int]]()
        changed = range(side.changed.start - side.window.start, side.changed.stop - side.window.start - GRAM + 1)
        for block in LCSseq.editops(grams(shapes(window), GRAM).tolist(), shaped).as_matching_blocks():
            if (size := block.size + GRAM - 1) >= _SHAPE_RUN:
                upstream, copy = window[block.a : block.a + size], tokens[block.b : block.b + size]
                for offset in np.flatnonzero((upstream != copy) & is_name(copy)).tolist():
                    own[int(copy[offset]), int(upstream[offset])] += 1 if block.a + offset in changed else 2
        votes |= own
    names: dict[int, int] = {}
    tied = Counter((name, count) for (name, _), count in votes.items())
    for (name, original), count in votes.most_common():
        if count >= 2 and tied[name, count] == 1 and name not in ours and original not in theirs:
            names[name] = original
            ours.add(name)
            theirs.add(original)
    return np.array([names.get(token, token) for token in tokens.tolist()], np.uint32) if names else None
