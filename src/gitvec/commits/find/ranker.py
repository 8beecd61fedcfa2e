"""The learned part of a search: small networks that give a commit its log-odds against "none of these"."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from gitvec.commits.find.features import Features
from gitvec.commits.find.query import Floats

SHIPPED = Path(__file__).with_name("ranker.json")
FORMAT = 1


@dataclass(frozen=True)
class Network:
    """A linear model plus one hidden layer."""

    inputs: Mapping[str, Sequence[float]]
    """For each feature, its own weight and then its weight in each hidden unit."""
    biases: Sequence[float]
    outputs: Sequence[float]
    """The weight of each hidden unit."""

    def __call__(self, features: Features) -> Floats:
        values = np.array([features[name] for name in self.inputs], np.float32)
        sums = values.T @ np.array([*self.inputs.values()], np.float32) + np.array(self.biases, np.float32)
        return np.asarray(sums[:, 0] + np.tanh(sums[:, 1:]) @ np.array(self.outputs, np.float32), float)


@dataclass(frozen=True)
class Ranker:
    usual_words: Mapping[str, float]
    """The share of advisories that use each common stem."""
    history: Network
    changes: Network
    detector: Network
    """What the detector's opinion adds to the output of `changes`."""


@cache
def load_ranker(path: Path = SHIPPED) -> Ranker:
    stored = json.loads(path.read_bytes())
    return Ranker(stored["usual_words"], *(Network(**stored[name]) for name in ("history", "changes", "detector")))
