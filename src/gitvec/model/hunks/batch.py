"""Lay out hunks for the hunk network, for inference and for training alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gitvec.model.kernels import Floats
from gitvec.model.vocabulary import Vocabulary
from gitvec.runtime.jit import kernel
from gitvec.syntax.text.hunks import ECHOED, FIRST, FLAG_VALUES, FLAGS, SIDE, Tokens, starts

DILATIONS = (1, 2, 4)
"""How far each convolution reaches to either side."""
SHARPNESS = 4.0
"""Hunks are pooled by a soft maximum. The sharper it is, the less the weaker hunks add."""
SIZE_PENALTY = 0.6
"""The most that the rest of a commit can take from the log-odds of its best hunk."""

_GAP = max(DILATIONS)


def _flag_traits() -> Floats:
    """Spell out each value of `HunkBatch.flags`, so that rare combinations share what common ones learn."""
    flags = np.arange(FLAG_VALUES)
    sides, kinds, marks = flags & SIDE, flags >> 2 & 3, flags[:, None] >> np.arange(4, 7) & 1
    traits = [sides[:, None] == np.arange(SIDE), kinds[:, None] == np.arange(4), marks, (flags & ECHOED) * sides > 0]
    return np.pad(np.column_stack(traits), ((1, 0), (0, 0))).astype(np.float32)


FLAG_TRAITS = _flag_traits()


@dataclass(frozen=True)
class HunkBatch:
    """Hunks laid end to end, with empty rows between them so that no convolution reaches across."""

    rows: NDArray[np.int32]
    """For each position, the rows of its token's features in the vocabulary."""
    flags: NDArray[np.int32]
    """For each position, its token's flags plus 1, or 0 if it is empty."""
    spans: NDArray[np.intp]
    """The first position of each hunk, and the one after its last."""
    counts: NDArray[np.intp]
    """The number of hunks in each commit."""


def encode_hunks(commits: Sequence[Tokens], vocabulary: Vocabulary, multiple: int = 1) -> HunkBatch:
    """The number of positions is rounded up to a `multiple`."""
    tokens = np.concatenate(commits)
    features, spans = spread(tokens, vocabulary.rows(tokens), multiple)
    counts = np.array([len(starts(commit)) for commit in commits])
    return HunkBatch(features[:, :FLAGS].copy(), features[:, FLAGS].copy(), spans, counts)


@kernel()
def spread(tokens: Tokens, known: NDArray[np.int32], multiple: int) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Return a batch's rows with its flags as the last column, and its spans. `known` is the vocabulary's rows."""
    if not len(tokens) or tokens[0, FLAGS] < FIRST:
        raise ValueError("the tokens do not begin with a hunk")
    spans, hunk = np.empty((len(starts(tokens)), 2), np.intp), -1
    size = -(-(len(tokens) + _GAP * (len(spans) + 1)) // multiple) * multiple
    features = np.zeros((size, FLAGS + 1), np.int32)
    for token in range(len(tokens)):
        if tokens[token, FLAGS] >= FIRST:
            hunk += 1
            spans[hunk, 0] = token + _GAP * (hunk + 1)
        position = token + _GAP * (hunk + 1)
        for column in range(FLAGS):
            features[position, column] = known[token, column]
        features[position, FLAGS], spans[hunk, 1] = tokens[token, FLAGS] % FLAG_VALUES + 1, position + 1
    return features, spans


@kernel()
def table_rows(rows: NDArray[np.int32], flags: NDArray[np.int32], tokens: int) -> NDArray[np.int32]:
    """Index a table that has a row for each of `tokens` on each side, and then one for each value of the flags."""
    found = np.empty((len(rows), FLAGS + 1), np.int32)
    for position, flag in enumerate(flags):
        for column in range(FLAGS):
            row = rows[position, column]
            found[position, column] = (row * SIDE + ((flag - 1) & SIDE)) * (row > 0)
        found[position, FLAGS] = (flag + tokens * SIDE) * (flag > 0)
    return found


@kernel(fastmath=True)
def peaks(values: Floats, rows: NDArray[np.int32], spans: NDArray[np.intp]) -> NDArray[np.int32]:
    """Return for each hunk and channel the position with the highest value. `rows` has each position's row."""
    found = np.empty((len(spans), values.shape[1]), np.int32)
    highest = np.empty(values.shape[1], np.float32)
    for hunk in range(len(spans)):
        best = found[hunk]
        for channel in range(len(best)):
            highest[channel], best[channel] = values[rows[spans[hunk, 0]], channel], spans[hunk, 0]
        for position in range(spans[hunk, 0] + 1, spans[hunk, 1]):
            row, place = values[rows[position]], np.int32(position)
            for channel in range(len(best)):
                best[channel] = place if row[channel] > highest[channel] else best[channel]
                highest[channel] = max(highest[channel], row[channel])
    return found
