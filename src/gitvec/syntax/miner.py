"""Mine code2vec's path contexts from flat trees. Knows no language."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError, Reason, SkipError
from gitvec.runtime import limits
from gitvec.runtime.jit import kernel
from gitvec.syntax.forest import DEPTH, END, INDEX, LABEL, PARENT, Forest

# Columns of a context array: the two terminals, then hashes of the whole path and of its halves.
LEFT, RIGHT, PATH, PATH_UP, PATH_DOWN = range(5)
COLUMNS = 5

_MASK = 0xFFFFFFFF
_UP, _DOWN, _CLOSE, _ZERO = b"^_)0"
_LONGEST = 64


@dataclass(frozen=True)
class Extraction:
    """The settings that decide which path contexts stand for a piece of code."""

    max_length: int = 8
    """Edges in a path."""
    max_width: int = 2
    """The gap in child index under a path's top node."""
    max_contexts: int = 500
    """Contexts kept of a commit or function."""

    def __post_init__(self) -> None:
        if not (2 <= self.max_length <= _LONGEST and self.max_width >= 1 and self.max_contexts >= 1):
            raise GitvecError(f"path length must be 2 to {_LONGEST}, and width and contexts at least 1, not {self}")


def mine(forest: Forest, leaves: NDArray[np.intp], settings: Extraction) -> NDArray[np.uint32]:
    """Return every context that starts at one of `leaves`, each pair once, in traversal order."""
    capacity = min(32 * len(leaves), limits.CONTEXTS)
    steps = np.empty((len(forest.nodes), 2), np.int64)
    _hash_steps(forest.nodes, forest.grammar.label_hashes, steps)
    trail = np.empty((_LONGEST + 1, 2), np.int64)
    while True:
        out = np.empty((capacity, COLUMNS), np.uint32)
        count = _mine(forest.nodes, steps, leaves, settings.max_length, settings.max_width, limits.CONTEXTS, trail, out)
        if count <= capacity:
            return out[:count]
        if count > limits.CONTEXTS:
            raise SkipError(Reason.CONTEXT_COUNT)
        capacity = count


def path_text(forest: Forest, left: int, right: int) -> str:
    """Spell out the path whose Java hash is a context's PATH."""
    nodes = forest.nodes

    def step(row: int) -> str:
        index = nodes[row, INDEX]
        return f"({forest.grammar.labels[nodes[row, LABEL]]}{index if index >= 0 else ''})"

    up, down = "", ""
    while nodes[left, END] <= right:
        up += step(left) + "^"
        left = nodes[left, PARENT]
    while right != left:
        down = "_" + step(right) + down
        right = nodes[right, PARENT]
    return up + step(left) + down


@kernel()
def _hash_steps(nodes: NDArray[np.int32], label_hashes: NDArray[np.int64], steps: NDArray[np.int64]) -> None:
    """Give each node the hash of its text in a path, and the factor that appends that text to a hash."""
    for row in range(len(nodes)):
        value, factor = label_hashes[nodes[row, LABEL], 0], label_hashes[nodes[row, LABEL], 1]
        if nodes[row, INDEX] >= 0:
            value, factor = value * 31 + _ZERO + nodes[row, INDEX], factor * 31
        steps[row, 0], steps[row, 1] = (value * 31 + _CLOSE) & _MASK, (factor * 31) & _MASK


@kernel()
def _mine(
    nodes: NDArray[np.int32],
    steps: NDArray[np.int64],
    leaves: NDArray[np.intp],
    max_length: int,
    max_width: int,
    limit: int,
    trail: NDArray[np.int64],
    out: NDArray[np.uint32],
) -> int:
    """Climb from each leaf, and descend into the next siblings as far as the length allows.

    Returns the number of contexts, also when `out` is too small for them. `trail` holds the
    hash and factor of the descent so far, by depth below the top node.
    """
    count = 0
    trail[0, 0], trail[0, 1] = 0, 1
    for left in leaves:
        child, up = left, steps[left, 0]
        for climbed in range(1, max_length):
            top = nodes[child, PARENT]
            if top < 0 or count > limit:
                break
            up = ((up * 31 + _UP) * steps[top, 1] + steps[top, 0]) & _MASK
            row, siblings = np.int64(nodes[child, END]), 0
            while row < nodes[top, END]:
                depth = nodes[row, DEPTH] - nodes[top, DEPTH]
                siblings += depth == 1
                if siblings > max_width:
                    break
                down = ((trail[depth - 1, 0] * 31 + _DOWN) * steps[row, 1] + steps[row, 0]) & _MASK
                factor = (trail[depth - 1, 1] * 31 * steps[row, 1]) & _MASK
                trail[depth, 0], trail[depth, 1] = down, factor
                if nodes[row, END] == row + 1:
                    if count < len(out):
                        out[count, LEFT], out[count, RIGHT] = left, row
                        out[count, PATH] = up * factor + down
                        out[count, PATH_UP] = up
                        out[count, PATH_DOWN] = steps[top, 0] * factor + down
                    count += 1
                row = row + 1 if climbed + depth < max_length else np.int64(nodes[row, END])
            child = np.int64(top)
    return count
