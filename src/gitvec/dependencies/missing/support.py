"""Tell a copy of a fix's code from an idiom that any project may have.

The thresholds were chosen on training and validation fixes, sought in unrelated projects and in cut and renamed copies.
"""

from collections import defaultdict
from collections.abc import Sequence

from gitvec.dependencies.missing.fixes import Fix
from gitvec.dependencies.missing.sightings import Found, Sighting

ENOUGH, DOUBTFUL = 1.0, 0.75
"""With less support than the first a place is unclear, and with less than the second it is dropped."""

# The substance that a place needs: if it is exact, if it is renamed, for each share that differs, and at most.
_EXACT, _RENAMED, _EDITED, _MOST = 30, 42, 350, 130
_SAME_NAME = 2.5
"""A file that has the name of the fix's file gets this many times the support."""


def is_located(sighting: Sighting) -> bool:
    """Whether enough of a site is at a place to look further."""
    if sighting.renamed:
        return sighting.near >= 0.8 and sighting.matched >= 30
    if sighting.near >= 0.8 and sighting.wide >= 0.85 and sighting.matched >= 12:
        return True
    if sighting.likeness >= 0.5:
        return sighting.near >= 0.4 or sighting.wide >= 0.5
    if sighting.likeness >= 0.3 and sighting.wide >= 0.4 and sighting.near >= 0.4 and sighting.matched >= 22:
        return True
    return sighting.near >= 0.7 and sighting.matched >= 22


def supports(fix: Fix, found: Sequence[Found]) -> dict[Found, float]:
    """Measure for each place how surely its file has code from the fix's file. The places of a file share that."""
    by_pair = defaultdict(list)
    for one in found:
        by_pair[fix.files[one.file].path, one.path].append(one)
    measured: dict[Found, float] = {}
    for (fixed, path), places in by_pair.items():
        # The sites of a whole file overlap, but each hunk of a patch is evidence of its own.
        hunks = defaultdict[int, float](float)
        for one in places:
            hunks[one.file] = max(hunks[one.file], _support(fix, one))
        support = sum(share**2 for share in hunks.values()) ** 0.5
        measured |= dict.fromkeys(places, support * (_SAME_NAME if file_name(fixed) == file_name(path) else 1))
    return {one: measured[one] for one in found}


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _support(fix: Fix, one: Found) -> float:
    """The more a place differs, the more of it must be there. Less is needed where most of the whole file is."""
    sighting, file = one.sighting, fix.files[one.file]
    needed = min((_RENAMED if sighting.renamed else _EXACT) + _EDITED * (1 - sighting.near), _MOST)
    has_the_file = file.sites[0].whole_file and sighting.likeness >= 0.5
    return sighting.substance / needed * (4 * sighting.likeness if has_the_file else 1)
