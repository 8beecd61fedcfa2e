"""A fingerprint and a vector for each function, made from its tokens."""

import numpy as np
from numpy.typing import NDArray

from gitvec.functions.copies.code import Hashes
from gitvec.runtime.jit import kernel
from gitvec.syntax.tokens import mix

SHAPE_RUN = 4
_SEEN_SLOTS = 4096


@kernel()
def sketches(
    tokens: Hashes, shaped: Hashes, bounds: NDArray[np.intp], width: int
) -> tuple[NDArray[np.uint64], NDArray[np.int8]]:
    """`shaped` is the tokens' shapes in runs of `SHAPE_RUN`, and a row of `bounds` is a function's start and stop.

    A fingerprint hashes all the tokens. In a vector, each different token and each different run adds or subtracts 1
    at a place that its hash chooses, so the cosine of two vectors estimates how many of these they share.
    """
    fingerprints, vectors = np.zeros(len(bounds), np.uint64), np.zeros((len(bounds), width), np.int8)
    seen = np.empty(_SEEN_SLOTS, np.uint8)
    for number in range(len(bounds)):
        start, stop, vector = bounds[number, 0], bounds[number, 1], vectors[number]
        for token in tokens[start:stop]:
            fingerprints[number] = mix(fingerprints[number], np.uint64(token))
        seen[:] = 0
        for features in (tokens[start:stop], shaped[start : max(stop - SHAPE_RUN + 1, start)]):
            for feature in features:
                slot = (feature >> 8) % _SEEN_SLOTS
                if not seen[slot]:
                    seen[slot] = 1
                    vector[(slot >> 1) % width] += 1 if slot & 1 else -1
    return fingerprints, vectors
