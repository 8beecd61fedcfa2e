"""A linear model that tells from a fix's message which weakness it mends."""

import numpy as np
from numpy.typing import NDArray

from gitvec.model.folder import Weights
from gitvec.model.kernels import Floats
from gitvec.model.message import MESSAGE_SLOTS, message_features


class WeaknessWords:
    def __init__(self, weights: Weights) -> None:
        slots, table = weights["weakness_words.slots"], weights["weakness_words.weight"]
        self._table = np.vstack([np.zeros_like(table[:1]), table]).astype(np.float32)
        self._rows: NDArray[np.int32] = np.zeros(MESSAGE_SLOTS, np.int32)
        self._rows[slots] = np.arange(1, len(table) + 1)

    def logits(self, message: str) -> Floats:
        """Return how much the message adds to the logit of each of the model's weaknesses."""
        slots, values = message_features(message)
        return values @ self._table[self._rows[slots]]
