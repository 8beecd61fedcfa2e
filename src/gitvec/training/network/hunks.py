"""The hunk network in PyTorch. `model/hunks/network.py` is the same pass for inference."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from gitvec.model.hunks.batch import DILATIONS, FLAG_TRAITS, SHARPNESS, SIZE_PENALTY, HunkBatch, peaks, table_rows
from gitvec.model.hunks.steps import NORM_EPSILON
from gitvec.model.settings import MOST_WEAKNESSES, Architecture
from gitvec.syntax.text.hunks import SIDE
from gitvec.training.network.pooling import sum_rows
from gitvec.training.network.tables import distinct_rows, embedding_table

_EMBEDDING_SCALE = 0.2
_ABSENT = -1e4


class HunkOutputs(NamedTuple):
    vectors: Tensor
    log_odds: Tensor
    """Of the positive class, or of the teacher's label."""
    others: Tensor
    """The logits of the other classes, or of words."""
    weaknesses: Tensor


class HunkNetwork(nn.Module):
    def __init__(self, architecture: Architecture, tokens: int, others: int, dropout: float = 0) -> None:
        super().__init__()
        size = architecture.dimensions
        width, channels = max(size // 2, 1), max(3 * size // 2, 2)
        self.fused = True
        """Whether to use the loops written for a CPU."""
        self.tokens = embedding_table(tokens, width, _EMBEDDING_SCALE)
        self.sides = nn.Parameter(1 + torch.randn(SIDE, width) / 2)
        """Scales a token's embedding, so that adding a word and removing it differ from the first layer on."""
        self.flags = nn.Parameter(torch.randn(FLAG_TRAITS.shape[1], width) * _EMBEDDING_SCALE)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(width, width, (1, 3), padding=(0, reach), dilation=(1, reach)) for reach in DILATIONS
        )
        self.channels, self.hunk = nn.Linear(width, channels), nn.Linear(channels, size)
        self.verdicts = nn.Linear(size, 3)
        """A hunk's log-odds, its weight in the commit's vector, and how much it adds to the commit's size."""
        self.verdicts.bias.data = torch.tensor([-2.5, 0, -2])
        self.head, self.weakness = nn.Linear(size, others), nn.Linear(size, MOST_WEAKNESSES)
        self.dropout = nn.Dropout(dropout)

    def forward(self, batch: HunkBatch) -> HunkOutputs:
        channels = self.channels(self._read(batch))
        with torch.autocast(channels.device.type, enabled=False):
            pooled = self._pool(channels, batch).float()
            pooled = functional.layer_norm(pooled, pooled.shape[1:], eps=NORM_EPSILON)
            hunks = functional.relu(self.hunk(self.dropout(pooled)))
            # From here on each commit is a row, padded to the most hunks that any has.
            is_hunk = self._tensor(np.arange(batch.counts.max()) < batch.counts[:, None])[:, :, None]
            verdicts = hunks.new_full((*is_hunk.shape[:2], 3), _ABSENT).masked_scatter(is_hunk, self.verdicts(hunks))
            fixes, attention, bulk = verdicts.unbind(2)
            size = functional.softplus(bulk).sum(1)
            log_odds = torch.logsumexp(SHARPNESS * fixes, 1) / SHARPNESS - SIZE_PENALTY * size / (1 + size)
            padded = hunks.new_zeros(*is_hunk.shape[:2], hunks.shape[1]).masked_scatter(is_hunk, hunks)
            weights = torch.stack([attention, SHARPNESS * fixes.detach()], 1).softmax(2)
            vectors, best = (weights @ padded).unbind(1)
            return HunkOutputs(vectors, log_odds, self.head(vectors), self.weakness(best))

    def _read(self, batch: HunkBatch) -> Tensor:
        """Return a state for each position, which has seen the tokens around it."""
        used, rows = distinct_rows(batch.rows, len(self.tokens.weight))
        by_side = (self.tokens(self._tensor(used))[:, None] * self.sides).flatten(0, 1)
        table = torch.cat([by_side, (self._tensor(FLAG_TRAITS)[:, :, None] * self.flags).sum(1)])
        states = sum_rows(table, table_rows(rows, batch.flags, len(used)), self.fused)
        if torch.is_autocast_enabled(states.device.type):
            states = states.to(torch.get_autocast_dtype(states.device.type))
        # An image that is one pixel high, with its channels last, needs no copy and gets the fastest kernels.
        image = states[None, None].permute(0, 3, 1, 2)
        is_token = self._tensor(batch.flags > 0).to(image.dtype)[None, None, :, None].permute(0, 3, 1, 2)
        for convolution in self.convolutions:
            image = torch.addcmul(image, functional.relu(convolution(image), inplace=True), is_token)
        return image.permute(0, 2, 3, 1).flatten(0, 2)

    def _pool(self, channels: Tensor, batch: HunkBatch) -> Tensor:
        """Return each hunk's highest value in each channel."""
        if self.fused:
            positions = peaks(channels.detach().float().numpy(), np.arange(len(channels), dtype=np.int32), batch.spans)
            return channels.gather(0, torch.from_numpy(positions).long())
        values = channels[self._tensor(batch.flags > 0)]
        owners = self._tensor(np.repeat(np.arange(len(batch.spans)), np.diff(batch.spans)[:, 0]))
        empty = values.new_zeros(len(batch.spans), values.shape[1])
        return empty.scatter_reduce(0, owners[:, None].expand_as(values), values, "amax", include_self=False)

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.flags.device)
