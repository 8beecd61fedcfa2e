"""Adam that touches only the embedding rows of the batch."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_DECAY, _EPSILON = 0.999, 1e-8


class RowAdam(torch.optim.Optimizer):
    """For sparse gradients with distinct rows. It keeps one second moment for each row, and no momentum.

    A row is in too few batches for momentum to help, and torch's SparseAdam would take a third of each step.
    """

    def __init__(self, tables: Iterable[Tensor], lr: float) -> None:
        super().__init__(tables, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for table in group["params"]:
                state = self.state[table]
                if not state:
                    state.update(
                        step=torch.zeros(()), squares=table.new_zeros(len(table)), seen=table.new_zeros(len(table))
                    )
                state["step"] += 1
                step = float(state["step"])
                rows, gradient = table.grad._indices()[0], table.grad._values()
                # Decaying once for each step since the row was last used gives the same value as dense Adam.
                squares = state["squares"][rows] * _DECAY ** (step - state["seen"][rows])
                squares += (1 - _DECAY) * gradient.square().mean(1)
                state["squares"][rows], state["seen"][rows] = squares, step
                rate = -group["lr"] / ((squares / (1 - _DECAY**step)).sqrt() + _EPSILON)
                table.index_add_(0, rows, gradient * rate[:, None])
