"""Embedding tables of which a batch reads and updates only a few rows."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from gitvec.training.network.pooling import Rows


def embedding_table(rows: int, size: int, scale: float) -> nn.Embedding:
    weight = torch.randn(rows + 1, size) * scale
    weight[0] = 0
    return nn.Embedding.from_pretrained(weight, freeze=False, sparse=True)  # type: ignore[no-any-return]


def distinct_rows(rows: Rows, size: int) -> tuple[NDArray[np.intp], Rows]:
    """Return row 0 and the other distinct rows, and each row's place among them, without sorting."""
    used = np.zeros(size, bool)
    used[0] = used[rows] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1).take(rows)
