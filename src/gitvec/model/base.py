"""What every trained network has, whatever it reads."""

import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gitvec.model.folder import SHIPPED, Config, Weights
from gitvec.model.kernels import Floats
from gitvec.runtime.workers import is_distributed


class Model:
    """A trained network, ready for inference."""

    def __init__(self, config: Config, weights: Weights, folder: Path | None = None) -> None:
        self.config, self.weights, self.folder = config, weights, folder
        self._positive = config.outputs.index(config.positive) if config.positive is not None else 0
        self._others = np.flatnonzero(np.arange(len(config.outputs)) != self._positive)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker that can read the folder loads the model once, so the weights are not sent with every batch.
        import gitvec

        if self.folder and self.folder.parent == SHIPPED:
            return gitvec.load_model, (self.folder.name,)
        if self.folder and not is_distributed():
            return gitvec.load_model, (self.folder,)
        return type(self), (self.config, self.weights)

    @cached_property
    def digest(self) -> str:
        """Differs between any two models that could give different results."""
        checksum = 0
        for name in sorted(self.weights):
            checksum = zlib.crc32(self.weights[name].tobytes(), checksum)
        return f"{checksum} {zlib.crc32(repr(self.config).encode())}"

    @property
    def reads_messages(self) -> bool:
        """Whether it has a message model or a second stage, without which `score` is `code_score`."""
        return "message" in self.weights or "prose" in self.weights

    def check(self) -> None:
        """Make one trial prediction, and raise ValueError unless the settings and the weights fit together."""
        raise NotImplementedError

    def log_odds(self, logits: Floats) -> float:
        """Return the log-odds of the positive class against all the others together."""
        return float(logits[self._positive] - np.logaddexp.reduce(logits[self._others]))

    def label(self, logits: Floats, score: float) -> str:
        """The positive class if `score` makes it more likely than not, and else the likeliest of the others."""
        others = self._others
        return self.config.outputs[self._positive if score >= 0.5 else others[logits[others].argmax()]]
