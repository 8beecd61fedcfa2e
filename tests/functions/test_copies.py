import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gitvec.functions.copies.code import Code, grams, read_code
from gitvec.functions.copies.keys import Lookup, file_keys

tokens = st.lists(st.integers(0, 2**32 - 1), max_size=120).map(lambda values: np.array(values, np.uint32))


@given(tokens, st.integers(1, 8))
def test_grams_are_the_plain_polynomial_hash(values, size):
    def hashed(run):
        value = sum(token * 0x9E3779B1**power for power, token in enumerate(reversed(run))) % 2**32
        return (value ^ value >> 15) * 0x85EBCA77 % 2**32

    runs = [values[start : start + size].tolist() for start in range(len(values) - size + 1)]
    assert grams(values, size).tolist() == [*map(hashed, runs)]


@given(tokens, tokens, st.integers(16, 200), st.integers(0, 999))
def test_a_piece_is_found_in_whatever_surrounds_it(before, after, length, seed):
    piece, other = np.random.default_rng(seed).integers(0, 2**31, (2, length), np.uint32) * np.uint32(2)
    keys = [file_keys(other), file_keys(np.concatenate([before, piece, after]))]
    found = Lookup([piece]).search(np.concatenate(keys), np.cumsum([*map(len, keys)]))
    assert {(file, number) for file, number, _ in found} == {(1, 0)}


@given(tokens)
def test_packing_loses_nothing(values):
    code = Code(values, np.cumsum(values % 300, dtype=np.int32))
    unpacked = Code.unpacked(code.packed())
    assert (unpacked.tokens.tolist(), unpacked.lines.tolist()) == (code.tokens.tolist(), code.lines.tolist())


def test_keys_stay_those_that_indexes_have_stored():
    """If this fails, the functions of an index need a new format version and a migration."""
    text = b"int f(char *s) { /* c */ if (s[0] == 'a' && n >= 0x1F) return g(s, \"b c\",); return -1; }\n" * 3
    assert int(file_keys(read_code("a.c", text).tokens).sum()) == 4563143283
