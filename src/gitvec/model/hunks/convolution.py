"""Run convolutions over a sequence in which much repeats, computing each distinct window once.

A position's state depends only on the tokens within its reach, and code repeats the same short runs of tokens. So
each layer keeps one row for each distinct state, and each position holds the number of its row.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gitvec.model.kernels import Floats
from gitvec.runtime.jit import helper, kernel

Rows = NDArray[np.int32]

_FACTOR = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Convolution:
    """A layer that adds its rectified output to its input."""

    reach: int
    weights: Floats
    """Three matrices side by side: for the token before, the token itself and the one after."""
    bias: Floats


def convolve(states: Floats, rows: Rows, layers: Sequence[Convolution]) -> tuple[Floats, Rows]:
    """Take the distinct states and each position's row among them, and return the same after the last layer.

    Row 0 is the empty state, which is zero and stays so. The sequence must begin and end with as many empty positions
    as any layer reaches.
    """
    for layer in layers:
        states, rows = _next_states(states, states @ layer.weights, layer.bias, rows, layer.reach)
    return states, rows


@kernel()
def distinct(keys: Rows) -> tuple[Rows, Rows]:
    """Return the distinct rows of `keys` in the order in which they first occur, and the number of each row."""
    found, numbers, count = np.empty_like(keys), np.empty(len(keys), np.int32), 0
    bits = int(np.log2(len(keys))) + 2
    slots = np.full(1 << bits, -1, np.int32)
    for row in range(len(keys)):
        value = np.uint64(0)
        for column in range(keys.shape[1]):
            found[count, column] = keys[row, column]
            value = (value + np.uint64(keys[row, column])) * _FACTOR
        slot = np.int64(value >> np.uint64(64 - bits))
        while slots[slot] >= 0 and not _are_equal(found, slots[slot], count):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot] = count
            count += 1
        numbers[row] = slots[slot]
    return found[:count], numbers


@kernel(inline="always")
def _are_equal(keys: Rows, first: int, second: int) -> bool:
    equal = True
    for column in range(keys.shape[1]):
        equal &= keys[first, column] == keys[second, column]
    return equal


@helper()
def _windows(rows: Rows, reach: int) -> Rows:
    """Return the three states that each position reads. Row 0 is the empty state, and reads only itself."""
    windows = np.zeros((len(rows), 3), np.int32)
    for position in range(reach, len(rows) - reach):
        if rows[position]:
            for tap in range(3):
                windows[position, tap] = rows[position + (tap - 1) * reach]
    return windows


@kernel()
def _next_states(states: Floats, products: Floats, bias: Floats, rows: Rows, reach: int) -> tuple[Floats, Rows]:
    windows, rows = distinct(_windows(rows, reach))
    width = len(bias)
    found = np.empty((len(windows), width), np.float32)
    for column in range(width):
        found[0, column] = 0
    for row in range(1, len(windows)):
        before, own = products[windows[row, 0]], products[windows[row, 1], width:]
        after, state, target = products[windows[row, 2], 2 * width :], states[windows[row, 1]], found[row]
        for column in range(width):
            update = own[column] + bias[column] + before[column] + after[column]
            target[column] = state[column] + (update if update > 0 else np.float32(0))
    return found, rows
