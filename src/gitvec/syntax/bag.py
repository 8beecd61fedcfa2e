"""A bag of path contexts: what a network reads of a commit or a function."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import kernel
from gitvec.syntax.miner import LEFT, PATH, RIGHT
from gitvec.syntax.tokens import FEATURES, mix

FEATURE_VERSION = 1
"""Raised whenever the same code would give a different bag."""

# These are the bits of a terminal's flags. CHANGED marks a terminal that was edited itself, unlike those around it.
REMOVED, TEST, CHANGED = 1, 2, 4
FLAG_VALUES = 8
FLAGS = FEATURES
"""The column of `Bag.terminals` that holds the flags."""

SHAPE = (
    *(
        f"{what} {side}{where}"
        for what in ("contexts", "terminals", "units")
        for where in ("", " in tests")
        for side in ("added", "removed")
    ),
    "files",
    "test files",
    "edits",
    "edits in tests",
)
"""The counts that describe a change's size, before the cap on contexts."""


@dataclass(frozen=True)
class Bag:
    terminals: NDArray[np.uint32]
    """One row for each distinct terminal: its features, then its flags."""
    contexts: NDArray[np.uint32]
    """The miner's columns, with LEFT and RIGHT as rows of `terminals`."""
    shape: NDArray[np.float32]


def context_keys(contexts: NDArray[np.uint32], tokens: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Hash each context's two texts and path: equal keys are equal contexts."""
    keys = np.empty(len(contexts), np.uint64)
    _hash_contexts(contexts, tokens, keys)
    return keys


def lowest(ranks: NDArray[np.uint64], count: int) -> NDArray[np.intp]:
    """Return, in order, the first position of each of the `count` lowest distinct ranks.

    With hashes for ranks this is a random sample that depends only on the content.
    """
    positions = np.arange(len(ranks))
    if len(ranks) > 16 * count:  # Dropping the high ranks first makes the sort much quicker.
        positions = np.flatnonzero(ranks <= np.partition(ranks, 8 * count)[8 * count])
    return np.sort(positions[np.unique(ranks[positions], return_index=True)[1][:count]])


def make_bag(
    contexts: NDArray[np.uint32], features: NDArray[np.uint32], flags: NDArray[np.uint8], shape: NDArray[np.float32]
) -> Bag:
    """Pack contexts whose ends are rows of `features` and `flags`."""
    ends = contexts[:, :PATH].ravel()
    keys = features[ends, 0].astype(np.uint64) * np.uint64(FLAG_VALUES) + flags[ends]
    _, first, rows = np.unique(keys, return_index=True, return_inverse=True)
    terminals = np.empty((len(first), FEATURES + 1), np.uint32)
    terminals[:, :FLAGS], terminals[:, FLAGS] = features[ends[first]], flags[ends[first]]
    packed = contexts.copy()
    packed[:, :PATH] = rows.reshape(-1, 2)
    return Bag(terminals, packed, shape)


@kernel()
def _hash_contexts(contexts: NDArray[np.uint32], tokens: NDArray[np.uint64], keys: NDArray[np.uint64]) -> None:
    for row in range(len(contexts)):
        keys[row] = mix(mix(tokens[contexts[row, LEFT]], np.uint64(contexts[row, PATH])), tokens[contexts[row, RIGHT]])
