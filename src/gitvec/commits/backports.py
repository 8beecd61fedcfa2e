"""Recognise commits that make nearly the same change, as a fix and its backports do."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import kernel
from gitvec.syntax.bag import FLAGS, REMOVED, TEST, Bag
from gitvec.syntax.miner import LEFT, PATH, RIGHT
from gitvec.syntax.text import hunks

Sketch = NDArray[np.uint32]

_SKETCH_SIZE = 24
_SIMILARITY = 0.6
_CANDIDATES = 32
_FACTORS = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D], np.uint32)


def sketch(bag: Bag) -> Sketch:
    """Return the lowest hashes of a change's contexts, outside tests if it has any there."""
    left, right = bag.terminals[bag.contexts[:, LEFT]], bag.terminals[bag.contexts[:, RIGHT]]
    keys = left[:, 0] * _FACTORS[0] + right[:, 0] * _FACTORS[1] + bag.contexts[:, PATH] + (left[:, FLAGS] & REMOVED)
    keys = (keys ^ (keys >> 15)) * _FACTORS[2]
    outside_tests = keys[left[:, FLAGS] & TEST == 0]
    return np.sort(outside_tests if len(outside_tests) else keys)[:_SKETCH_SIZE].copy()


@kernel()
def hunk_sketch(tokens: hunks.Tokens) -> Sketch:
    """Return the lowest distinct hashes of the runs of three tokens that a change touches."""
    sides, lowest, size = hunks.changed_sides(tokens), np.empty(_SKETCH_SIZE + 1, np.uint32), 0
    for row in range(len(tokens) - 2):
        if sides[row] == sides[row + 1] == sides[row + 2] == hunks.KEPT:
            continue
        first, second, third = tokens[row, 0] + sides[row], tokens[row + 1, 0] + sides[row + 1], tokens[row + 2, 0]
        key = np.uint32(first * _FACTORS[0] + second * _FACTORS[1] + third + sides[row + 2])
        key, place = np.uint32((key ^ (key >> 15)) * _FACTORS[2]), size
        while place and lowest[place - 1] > key:
            place -= 1
        if not place or lowest[place - 1] != key:
            for later in range(size, place, -1):
                lowest[later] = lowest[later - 1]
            lowest[place], size = key, min(size + 1, _SKETCH_SIZE)
    return lowest[:size].copy()


def group_backports(sketches: Sequence[Sketch]) -> list[int]:
    """Return for each change the position of the first one that it nearly repeats, or its own."""
    leaders_by_key: dict[int, list[int]] = defaultdict(list)
    groups = []
    for position, hashes in enumerate(sketches):
        keys, lowest = set(hashes.tolist()), hashes[:3].tolist()
        candidates = sorted({leader for key in lowest for leader in leaders_by_key[key][-_CANDIDATES:]})
        leader = next((leader for leader in candidates if _is_twin(keys, sketches[leader])), position)
        groups.append(leader)
        if leader == position:
            for key in lowest:
                leaders_by_key[key].append(position)
    return groups


def connected(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """Map each commit to all that the pairs lead to from it, itself included. They all share one set."""
    groups = defaultdict[str, set[str]](set)
    for pair in pairs:
        smaller, larger = sorted((groups[commit] for commit in pair), key=len)
        for commit in {*pair, *smaller} if smaller is not larger else pair:
            larger.add(commit)
            groups[commit] = larger
    return dict(groups)


def _is_twin(ours: set[int], second: Sketch) -> bool:
    """Estimate the Jaccard similarity from the lowest hashes of the union."""
    theirs = second.tolist()
    if len(shared := ours.intersection(theirs)) < _SIMILARITY * len(ours):  # The union is no smaller than ours.
        return False
    union = sorted(ours.union(theirs))[:_SKETCH_SIZE]
    return len(shared.intersection(union)) >= _SIMILARITY * len(union)
