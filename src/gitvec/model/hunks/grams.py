"""A linear model of the short runs of tokens in a commit's hunks, whose log-odds are averaged with the network's.

The network knows only common words, and sees each hunk alone. This model also knows rare names and
adds up the whole commit, so the two make different mistakes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitvec.model.folder import Weights
from gitvec.model.hunks.convolution import distinct
from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.text.hunks import FLAGS, HEADER_KIND, KEPT, KIND_BIT, KINDS, MOVED, SIDE, Tokens
from gitvec.syntax.text.lexer import SYMBOL, WORD
from gitvec.syntax.tokens import mix

SLOT_BITS = 22
STEP = 1 / 16
"""A weight is stored as one byte, which counts these steps."""

_MOST_TOKENS = 1500
_MOST_PER_TOKEN = 9
_SMALLEST_SIZE = 30
MARGIN = 1.1
"""The most that the rest of a commit can take from the log-odds of the hunk that the network likes best."""
# Each kind of feature is hashed with its own number.
_HEADER, _PATH, _SUBTOKEN, _PATTERN, _OPENING, _CLOSING, _NAMES = np.arange(1, 8, dtype=np.uint64)


class Grams:
    def __init__(self, weights: Weights) -> None:
        self._weights, self._bias = weights["grams.weight"], float(weights["grams.bias"][0])
        if self._weights.shape != (2**SLOT_BITS,):
            raise ValueError("the linear model does not match its features")

    def log_odds(self, tokens: Tokens, best_hunk: Tokens) -> float:
        whole, best = (STEP * weighted_sum(self._weights, gram_slots(part)) for part in (tokens, best_hunk))
        return self._bias + max(whole, best - MARGIN)


@helper()
def feature_value(slots: NDArray[np.int32]) -> float:
    """Each feature counts less in a larger commit."""
    return float((len(slots) + _SMALLEST_SIZE) ** -0.5)


@kernel()
def weighted_sum(weights: NDArray[Any], slots: NDArray[np.int32]) -> float:
    total = 0.0
    for slot in slots:
        total += weights[slot]
    return total * feature_value(slots)


@kernel()
def gram_slots(tokens: Tokens) -> NDArray[np.int32]:
    """Return the distinct features of the first hunks. Runs of tokens count only where they hold a changed one."""
    tokens = tokens[:_MOST_TOKENS]
    hashes, count = np.empty(_MOST_PER_TOKEN * len(tokens), np.uint64), 0
    # A token's text is hashed with its side. Its pattern is the same for all words, and for all numbers.
    text1 = text2 = pattern1 = pattern2 = pattern3 = last_name = np.uint64(0)
    since_change, name_changed = _MOST_TOKENS, False
    for row in range(len(tokens)):
        flags = tokens[row, FLAGS]
        side, kind = np.uint64(flags & SIDE), flags // KIND_BIT % KINDS
        text, name = mix(np.uint64(tokens[row, 0]), side), np.uint64(0)
        hashes[count] = mix(text, _HEADER) if kind == HEADER_KIND else text
        count += 1
        for column in range(1, FLAGS):
            if tokens[row, column]:
                word = np.uint64(tokens[row, column])
                name = mix(word, _PATH) if kind == HEADER_KIND else mix(mix(word, side), _SUBTOKEN)
                hashes[count] = name
                count += 1
        if kind == HEADER_KIND:
            text1 = text2 = pattern1 = pattern2 = pattern3 = last_name = np.uint64(0)
            since_change, name_changed = _MOST_TOKENS, False
            continue
        since_change = since_change + 1 if side == KEPT else 0
        pattern = text if kind == SYMBOL else np.uint64(flags % MOVED)
        for length, value in (
            (2, mix(text, text1)),
            (3, mix(mix(mix(pattern, pattern1), text2), _OPENING)),
            (3, mix(mix(mix(text, pattern1), pattern2), _CLOSING)),
            (4, mix(mix(mix(mix(pattern, pattern1), pattern2), pattern3), _PATTERN)),
        ):
            hashes[count] = value
            count += since_change < length
        if kind == WORD:  # The last words of two names in a row, whatever symbols stand between them.
            hashes[count] = mix(mix(name, last_name), _NAMES)
            count += name_changed or side != KEPT
            last_name, name_changed = name, side != KEPT
        text1, text2, pattern1, pattern2, pattern3 = text, text1, pattern, pattern1, pattern2
    slots = np.empty((count, 1), np.int32)
    for place in range(count):
        slots[place, 0] = hashes[place] >> np.uint64(64 - SLOT_BITS)
    return distinct(slots)[0].ravel()
