"""A linear model of commit messages, over hashed words and pairs of words."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gitvec.model.words import SECURITY_WORDS, message_words, word_hash

MESSAGE_SLOTS = 2**18
BIAS_SLOT = 0

_STEM_LETTERS = 6
_WORDS = 120


def message_features(message: str) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Return the slots that a message fills, and their values."""
    stems = [word[:_STEM_LETTERS] for word in message_words(message)[:_WORDS]]
    subject = [word[:_STEM_LETTERS] for word in message_words(message.partition("\n")[0])]
    features = {*stems, *map(" ".join, pairwise(stems)), *(f"subject:{stem}" for stem in subject)}
    values = dict.fromkeys(features, max(len(features), 4) ** -0.5)
    # These count in full however long the message is.
    alarms = {alarm[0] for alarm in SECURITY_WORDS.finditer(message[:2000].lower())}
    values |= {f"alarm:{alarm}": 0.3 for alarm in alarms} | {f"alarms:{min(len(alarms), 3)}": 0.3}
    values[f"length:{len(stems).bit_length()}"] = 0.3
    ordered = sorted(values)  # A set's order differs between processes, and would change the rounding.
    slots = np.array([1 + word_hash(feature) % (MESSAGE_SLOTS - 1) for feature in ordered])
    return slots, np.array([values[feature] for feature in ordered], np.float32)


def message_logit(weights: NDArray[np.floating], message: str) -> float:
    slots, values = message_features(message)
    return float(weights[slots] @ values + weights[BIAS_SLOT])
