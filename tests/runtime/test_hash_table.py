import numpy as np
import pytest

from gitvec.runtime.hash_table import hash_table, slot_of


@pytest.mark.parametrize("size", [1, 2, 7, 500])
def test_the_table_finds_what_a_dictionary_finds(size):
    random = np.random.default_rng(size)
    keys = random.choice(random.integers(2**64, size=size, dtype=np.uint64), size)
    table = hash_table(size)
    for position, key in enumerate(keys):
        table[slot_of(table, keys, key)] = position
    expected = {key: position for position, key in enumerate(keys)}
    for key in [*keys, *(keys + np.uint64(1))]:
        assert table[slot_of(table, keys, key)] == expected.get(key, -1)


def test_an_empty_table_holds_nothing():
    table = hash_table(0)
    assert table[slot_of(table, np.empty(0, np.uint64), np.uint64(5))] == -1
