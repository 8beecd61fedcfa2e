"""The steps of the hunk network's forward pass that lie between its matrix products.

A commit is small, so each step is one kernel: a dozen calls of NumPy would take longer than the arithmetic.
"""

import numpy as np
from numpy.typing import NDArray

from gitvec.model.hunks.batch import SHARPNESS, peaks, spread
from gitvec.model.hunks.convolution import Rows, distinct
from gitvec.model.kernels import Floats
from gitvec.runtime.jit import kernel
from gitvec.syntax.text.hunks import FLAGS, SIDE, Tokens

NORM_EPSILON = 1e-5
FIX, ATTENTION, BULK = range(3)
"""A hunk's verdicts: its log-odds, its weight in the commit's vector, and how much it adds to the commit's size."""

Spans = NDArray[np.intp]


@kernel()
def embed(tokens: Tokens, known: Rows, words: Floats, sides: Floats, flags: Floats) -> tuple[Floats, Rows, Spans]:
    """Return the distinct states before the first convolution, each position's row, and `HunkBatch.spans`.

    `known` has the row of `words` for each value of `tokens`.
    """
    features, spans = spread(tokens, known, 1)
    found, rows = distinct(features)
    states = np.zeros((len(found), words.shape[1]), np.float32)
    for row in range(1, len(found)):
        state, marks = states[row], flags[found[row, FLAGS]]
        for feature in range(FLAGS):
            if found[row, feature]:
                word = words[found[row, feature]]
                for column in range(len(state)):
                    state[column] += word[column]
        side = sides[(found[row, FLAGS] - 1) & SIDE]
        for column in range(len(state)):
            state[column] = state[column] * side[column] + marks[column]
    return states, rows, spans


@kernel()
def pool(channels: Floats, rows: Rows, spans: Spans, bias: Floats) -> tuple[Floats, NDArray[np.int32]]:
    """Return each hunk's highest value in each channel, normalised, and the position of that value."""
    positions = peaks(channels, rows, spans)
    pooled = np.empty(positions.shape, np.float32)
    for hunk in range(len(spans)):
        values, total, squares = pooled[hunk], 0.0, 0.0
        for channel in range(len(bias)):
            values[channel] = channels[rows[positions[hunk, channel]], channel] + bias[channel]
            total += values[channel]
        mean = total / len(bias)
        for channel in range(len(bias)):
            squares += (values[channel] - mean) * (values[channel] - mean)
        scale = 1 / np.sqrt(squares / len(bias) + NORM_EPSILON)
        for channel in range(len(bias)):
            values[channel] = (values[channel] - mean) * scale
    return pooled, positions


@kernel()
def saliences(slopes: Floats, pooled: Floats, positions: NDArray[np.int32], spans: Spans) -> NDArray[np.float64]:
    """A channel's part in its hunk's log-odds goes to the token at which that channel peaked."""
    found, first = np.zeros(spans[-1, 1]), 0
    for hunk in range(len(spans)):
        lowest = pooled[hunk, 0]
        for channel in range(pooled.shape[1]):
            lowest = min(lowest, pooled[hunk, channel])
        for channel in range(pooled.shape[1]):
            credit = slopes[hunk, channel] * (pooled[hunk, channel] - lowest)
            found[first + positions[hunk, channel] - spans[hunk, 0]] += max(credit, 0)
        first += spans[hunk, 1] - spans[hunk, 0]
    return found[:first]


@kernel()
def combine(hunks: Floats, verdicts: Floats) -> tuple[float, Floats, Floats, Floats]:
    """Return the commit's log-odds, each hunk's share in them, the commit's vector, and that of its likeliest fixes."""
    shares, log_total = softmax(verdicts[:, FIX], SHARPNESS)
    attention, _ = softmax(verdicts[:, ATTENTION], 1.0)
    vector, of_fixes = np.zeros(hunks.shape[1], np.float32), np.zeros(hunks.shape[1], np.float32)
    for hunk in range(len(hunks)):
        for column in range(hunks.shape[1]):
            vector[column] += attention[hunk] * hunks[hunk, column]
            of_fixes[column] += shares[hunk] * hunks[hunk, column]
    return log_total / SHARPNESS, shares, vector, of_fixes


@kernel()
def softmax(logits: Floats, sharpness: float) -> tuple[Floats, float]:
    """Return the shares, and the logarithm of the sum that they were divided by."""
    highest, total, shares = -np.inf, 0.0, np.empty(len(logits), np.float32)
    for logit in logits:
        highest = max(highest, sharpness * logit)
    for logit in logits:
        total += np.exp(sharpness * logit - highest)
    for place in range(len(logits)):
        shares[place] = np.exp(sharpness * logits[place] - highest) / total
    return shares, highest + np.log(total)
