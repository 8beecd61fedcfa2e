"""The patch2vec attention network in PyTorch. `model/patch2vec.py` is the same pass for inference.

The bags of a batch lie end to end, without padding. The context layer is linear before its tanh,
so it is applied once to each distinct token of a batch instead of once to each context. For the
same reason the path table directly holds what a path adds to that layer's output.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gitvec.model.settings import Architecture
from gitvec.model.vocabulary import Batch
from gitvec.syntax.bag import FLAG_VALUES, SHAPE
from gitvec.training.network.pooling import Rows, attention_pool, sum_rows
from gitvec.training.network.tables import distinct_rows, embedding_table

_SIZE_LAYER_WIDTH = 32
_EMBEDDING_SCALE = 0.1
_ROW_MULTIPLE = 256


class Network(nn.Module):
    def __init__(self, architecture: Architecture, tokens: int, paths: int, outputs: int, dropout: float = 0) -> None:
        super().__init__()
        self.architecture, size = architecture, architecture.dimensions
        self.fused = True
        """Whether to use the loops written for a CPU."""
        self.tokens, self.paths = (
            embedding_table(tokens, size, _EMBEDDING_SCALE),
            embedding_table(paths, size, _EMBEDDING_SCALE / 3),
        )
        self.flags = nn.Parameter(torch.randn(FLAG_VALUES, size) * _EMBEDDING_SCALE)
        """Added to every terminal, so these are the context layer's bias too."""
        self.context = nn.Linear(size, 2 * size, bias=False)
        """Gives a terminal's share in a context: as the left end, then as the right."""
        self.attention = nn.Linear(size, architecture.heads, bias=False)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(size, outputs)
        if architecture.shape:
            width = _SIZE_LAYER_WIDTH
            self.shape = nn.Sequential(nn.Linear(len(SHAPE), width), nn.ReLU(), nn.Linear(width, outputs))
            """Reads the sizes of the change. The attribute's name is that of its stored weights."""
        if architecture.linear:
            self.linear = embedding_table(tokens, FLAG_VALUES * outputs, 0)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each bag's vector and logits."""
        token_rows, tokens = distinct_rows(batch.tokens, len(self.tokens.weight))
        path_rows, paths = distinct_rows(batch.paths, len(self.paths.weight))
        # Matrix kernels are built anew for each shape, so the number of rows is rounded up.
        padding = self.flags.new_zeros(-(len(token_rows) + FLAG_VALUES) % _ROW_MULTIPLE, self.flags.shape[1])
        shares = self.context(torch.cat([self.tokens(self._tensor(token_rows)), self.flags, padding]))
        ends = sum_rows(shares, np.column_stack([tokens, len(token_rows) + batch.flags]), self.fused)
        table = torch.cat([self.paths(self._tensor(path_rows)), ends.view(2 * len(ends), -1)])
        sums = sum_rows(table, np.column_stack([paths, batch.end_shares + len(path_rows)]), self.fused)
        vectors = attention_pool(sums, self.attention.weight, batch.context_counts, self.fused)
        logits = self.head(self.dropout(vectors)).float()
        with torch.autocast(logits.device.type, enabled=False):
            if self.architecture.shape:
                logits = logits + self.shape(self._tensor(batch.sizes))
            if self.architecture.linear:
                logits = logits + self._linear_term(batch, token_rows, tokens)
        return vectors, logits

    def _linear_term(self, batch: Batch, token_rows: NDArray[np.intp], tokens: Rows) -> Tensor:
        counts = batch.terminal_counts
        table = self.linear(self._tensor(token_rows)).view(len(token_rows) * FLAG_VALUES, -1)
        terms = sum_rows(table, (tokens * FLAG_VALUES + batch.flags[:, None]) * (tokens > 0), self.fused)
        owners = self._tensor(np.repeat(np.arange(len(counts)), counts))
        scales = self._tensor(counts[:, None].astype(np.float32) ** -0.5)
        return terms.new_zeros(len(counts), terms.shape[1]).index_add(0, owners, terms) * scales

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.flags.device)
