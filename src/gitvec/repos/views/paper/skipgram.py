"""Skip-gram with negative sampling. PV-DBOW is the same with a document for the input, and node2vec with a node."""

import numpy as np
from numpy.typing import NDArray

from gitvec.model.kernels import Floats
from gitvec.repos.views.vectors import VIEW_SIZE
from gitvec.runtime.jit import kernel

Rows = NDArray[np.int32]

_NEGATIVES = 5
_RATE = 0.025
_NOISE_SLOTS = 2**16


def initial_vectors(count: int, random: np.random.Generator) -> Floats:
    return (random.random((count, VIEW_SIZE), np.float32) - np.float32(0.5)) / np.float32(VIEW_SIZE)


def fit(
    inputs: Floats,
    outputs: Floats,
    pairs: tuple[Rows, Rows],
    counts: NDArray[np.number],
    random: np.random.Generator,
    *,
    epochs: int = 1,
    frozen: bool = False,
) -> None:
    """Teach each pair's input to predict its output. `counts` is how common each output is; `frozen` keeps them."""
    shares = np.cumsum(counts.astype(np.float64) ** 0.75)
    slots = max(_NOISE_SLOTS, 16 * len(counts))
    noise = np.searchsorted(shares, (np.arange(slots) + 0.5) * shares[-1] / slots).astype(np.int32)
    _descend(inputs, outputs, *pairs, noise, epochs, frozen, np.uint64(random.integers(2**63)))


@kernel(fastmath=True)
def _descend(
    inputs: Floats,
    outputs: Floats,
    sources: Rows,
    targets: Rows,
    noise: Rows,
    epochs: int,
    frozen: bool,
    state: np.uint64,
) -> None:
    """Stochastic gradient descent, at a rate that falls to nothing."""
    change = np.empty(inputs.shape[1], np.float32)
    steps = epochs * len(sources)
    for step in range(steps):
        pair = step % len(sources)
        vector, rate = inputs[sources[pair]], _RATE * (1 - step / steps)
        change[:] = 0
        for sample in range(1 + _NEGATIVES):
            row = targets[pair]
            if sample:
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                row = noise[((state >> np.uint64(32)) * np.uint64(len(noise))) >> np.uint64(32)]
                if row == targets[pair]:
                    continue
            output, logit = outputs[row], np.float32(0)
            for column in range(len(vector)):
                logit += vector[column] * output[column]
            gradient = np.float32(rate * ((sample == 0) - 1 / (1 + np.exp(min(-float(logit), 20.0)))))
            for column in range(len(vector)):
                change[column] += gradient * output[column]
            for column in range(0 if frozen else len(vector)):
                output[column] += gradient * vector[column]
        for column in range(len(vector)):
            vector[column] += change[column]
