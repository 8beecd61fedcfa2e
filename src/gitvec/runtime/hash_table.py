"""A hash table for kernels. It holds positions in an array of keys, and compiles far sooner than Numba's own."""

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import kernel

_FACTOR, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


@kernel()
def hash_table(size: int) -> NDArray[np.int32]:
    """Return a table with room for `size` keys. An empty slot holds -1."""
    slots = 2
    while slots <= 2 * size:
        slots *= 2
    return np.full(slots, -1, np.int32)


@kernel(borrows=True)
def slot_of(table: NDArray[np.int32], keys: NDArray[np.uint64], key: np.uint64) -> int:
    """Return the slot that holds a position of `key` in `keys`, or else the empty slot where that belongs."""
    slot = np.int64((key * _FACTOR) >> _SHIFT) & (len(table) - 1)
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)
