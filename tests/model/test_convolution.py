import numpy as np
import pytest

from gitvec.model.hunks.convolution import Convolution, convolve, distinct

WIDTH = 8


def plainly(table, features, layers):
    states, is_token = table[features].sum(1), features.any(1, keepdims=True)
    for layer in layers:
        before, own, after = np.hsplit(states @ layer.weights, 3)
        update = np.roll(before, layer.reach, 0) + own + np.roll(after, -layer.reach, 0) + layer.bias
        states = states + np.maximum(update, 0) * is_token
    return states


@pytest.mark.parametrize("words", [2, 5, 50])
def test_computing_each_window_once_gives_what_plain_convolutions_give(words):
    random = np.random.default_rng(words)
    table = random.standard_normal((words, WIDTH), np.float32)
    table[0] = 0
    features = np.pad(np.tile(random.integers(words, size=(60, 2), dtype=np.int32), (3, 1)), ((4, 4), (0, 0)))
    layers = [
        Convolution(reach, random.standard_normal((WIDTH, 3 * WIDTH), np.float32) / 4, table[1]) for reach in (1, 2, 4)
    ]
    found, rows = distinct(features)
    states, rows = convolve(table[found].sum(1), rows, layers)
    assert len(states) < len(features) / 2
    np.testing.assert_allclose(states[rows], plainly(table, features, layers), rtol=1e-4, atol=1e-4)
