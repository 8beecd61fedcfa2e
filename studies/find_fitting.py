"""Fit one of the networks of `gitvec find`, so that a flaw's fixes win against the other commits and against "none"."""

from dataclasses import dataclass

import numpy as np
import torch

from gitvec.commits.find.ranker import Network

STEPS, BATCH, RATE, DECAY = 600, 64, 0.02, 0.01
DIGITS = 4


@dataclass
class Example:
    features: dict
    is_right: np.ndarray
    offsets: np.ndarray
    """Log-odds that are added to the network's."""


def fit(examples, *, hidden, networks):
    """Return the mean of several networks, which is one network with all their hidden units."""
    torch.set_num_threads(1)
    names, size = list(examples[0].features), max(len(example.offsets) for example in examples)
    values = np.zeros((len(examples), size, len(names)), np.float32)
    # The last place is "none", whose log-odds are 0.
    offsets, is_right = np.full((len(examples), size + 1), -1e4, np.float32), np.zeros((len(examples), size + 1), bool)
    for row, example in enumerate(examples):
        count = len(example.offsets)
        values[row, :count] = np.array([example.features[name] for name in names], np.float32).T
        offsets[row, :count], is_right[row, :count] = example.offsets, example.is_right
    offsets[:, -1], is_right[:, -1] = 0, ~is_right.any(axis=1)
    means = values[offsets[:, :-1] > -1e3].mean(axis=0)
    tensors = [torch.from_numpy(array) for array in (values - means, offsets, is_right)]
    fitted = [_fit_one(*tensors, hidden, seed) for seed in range(networks)]
    layers = [np.vstack([weights, biases - means @ weights]) for weights, biases, _ in fitted]
    joined = np.hstack([np.mean([layer[:, :1] for layer in layers], axis=0), *(layer[:, 1:] for layer in layers)])
    *rows, biases = joined.astype(float).round(DIGITS).tolist()
    outputs = np.concatenate([outputs for *_, outputs in fitted]).astype(float) / networks
    return Network(dict(zip(names, rows, strict=True)), biases, outputs.round(DIGITS).tolist())


def _fit_one(values, offsets, is_right, hidden, seed):
    torch.manual_seed(seed)
    weights, biases, outputs = parameters = [
        (0.1 * torch.randn(shape)).requires_grad_() for shape in ((values.shape[2], 1 + hidden), 1 + hidden, hidden)
    ]
    optimizer = torch.optim.Adam(parameters, RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for _ in range(STEPS):
        rows = torch.randint(len(values), (BATCH,))
        sums = values[rows] @ weights + biases
        scores = torch.nn.functional.pad(sums[..., 0] + sums[..., 1:].tanh() @ outputs, (0, 1)) + offsets[rows]
        loss = scores.logsumexp(1) - scores.masked_fill(~is_right[rows], -1e4).logsumexp(1)
        optimizer.zero_grad()
        (loss.mean() + DECAY * (weights.square().sum() + outputs.square().sum())).backward()
        optimizer.step()
        schedule.step()
    return [parameter.detach().numpy() for parameter in parameters]
