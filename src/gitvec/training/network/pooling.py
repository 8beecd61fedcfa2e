"""The network's steps that touch every context, with their gradients.

On a CPU these are bound by memory, so each is one fused loop. On a GPU they are torch's own
operations, which also serve as the oracle for the loops in the tests.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from gitvec.model.kernels import Floats, add_rows, attend
from gitvec.runtime.jit import kernel

Rows = NDArray[np.int32]
Counts = NDArray[np.int64]


def sum_rows(table: Tensor, rows: Rows, fused: bool) -> Tensor:
    """Sum the table's rows for each line of `rows`. Row 0 stands for none."""
    if fused:
        return _SumRows.apply(table.float(), rows)  # type: ignore[no-any-return,no-untyped-call]
    return functional.embedding_bag(torch.from_numpy(rows).to(table.device), table, mode="sum", padding_idx=0)


def attention_pool(sums: Tensor, queries: Tensor, counts: Counts, fused: bool) -> Tensor:
    """Apply tanh to each context's sum, and pool each bag's contexts under attention."""
    if fused:
        return _AttentionPool.apply(sums, queries, counts)  # type: ignore[no-any-return,no-untyped-call]
    contexts = torch.tanh(sums)
    owners = torch.from_numpy(np.repeat(np.arange(len(counts)), counts)).to(sums.device)
    scores = functional.linear(contexts, queries).float()
    totals = scores.new_zeros(len(counts), len(queries))
    peaks = totals.scatter_reduce(0, owners[:, None].expand_as(scores), scores.detach(), "amax", include_self=False)
    weights = torch.exp(scores - peaks.index_select(0, owners))
    weighted = contexts.view(len(owners), len(queries), -1) * weights[:, :, None]
    vectors = weighted.new_zeros(len(counts), *weighted.shape[1:]).index_add(0, owners, weighted)
    return (vectors / totals.index_add(0, owners, weights)[:, :, None]).flatten(1)


class _SumRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Rows) -> Tensor:
        ctx.rows, ctx.size = rows, table.shape
        sums = table.new_zeros(len(rows), table.shape[1])
        add_rows(_array(table), rows, sums.numpy())
        return sums

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        table = gradient.new_zeros(ctx.size)
        _scatter_rows(_array(gradient), ctx.rows, table.numpy())
        return table, None


class _AttentionPool(torch.autograd.Function):
    """Works in place: `sums` becomes the contexts, and on the way back their gradient."""

    @staticmethod
    def forward(ctx: Any, sums: Tensor, queries: Tensor, counts: Counts) -> Tensor:
        contexts, heads = _array(sums), len(queries)
        np.tanh(contexts, out=contexts)
        attention = np.empty((len(contexts), heads), np.float32)
        vectors = np.zeros((len(counts), heads, contexts.shape[1] // heads), np.float32)
        attend(contexts, counts, _array(queries), attention, vectors)
        ctx.arrays = contexts, counts, _array(queries), attention, vectors
        return torch.from_numpy(vectors.reshape(len(counts), -1).copy())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        contexts, _, queries, _, vectors = ctx.arrays
        query_gradient = np.zeros_like(queries)
        _attend_backward(*ctx.arrays, _array(gradient).reshape(vectors.shape), query_gradient)  # type: ignore[call-arg]
        return torch.from_numpy(contexts), torch.from_numpy(query_gradient), None


def _array(tensor: Tensor) -> Floats:
    return tensor.detach().contiguous().numpy()


@kernel(fastmath=True)
def _scatter_rows(gradient: Floats, rows: Rows, table: Floats) -> None:
    for source in range(len(rows)):
        line = gradient[source]
        for place in range(rows.shape[1]):
            if rows[source, place]:
                row = table[rows[source, place]]
                for column in range(len(row)):
                    row[column] += line[column]


@kernel(fastmath=True)
def _attend_backward(
    contexts: Floats,
    counts: Counts,
    queries: Floats,
    attention: Floats,
    vectors: Floats,
    gradient: Floats,
    query_gradient: Floats,
) -> None:
    """Overwrite each context with the gradient of its sum, before the tanh."""
    start, share = 0, vectors.shape[2]
    total = np.empty(contexts.shape[1], np.float32)
    for bag in range(len(counts)):
        for row in range(start, start + counts[bag]):
            context = contexts[row]
            total[:] = 0
            for head in range(len(queries)):
                part, part_total = context[head * share :], total[head * share :]
                pull, vector, weight = gradient[bag, head], vectors[bag, head], attention[row, head]
                score_gradient = np.float32(0)
                for column in range(share):
                    score_gradient += weight * pull[column] * (part[column] - vector[column])
                    part_total[column] += weight * pull[column]
                query, query_total = queries[head], query_gradient[head]
                for column in range(len(context)):
                    total[column] += score_gradient * query[column]
                    query_total[column] += score_gradient * context[column]
            for column in range(len(context)):
                context[column] = total[column] * (np.float32(1) - context[column] * context[column])
        start += counts[bag]
