"""The two loops of the forward pass, shared by inference and by training on a CPU."""

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import kernel

Floats = NDArray[np.float32]


@kernel(fastmath=True)
def add_rows(table: Floats, rows: NDArray[np.int32], sums: Floats) -> None:
    """Add to each row of `sums` the rows of `table` that `rows` names for it. Row 0 stands for none."""
    for target in range(len(rows)):
        total = sums[target]
        for place in range(rows.shape[1]):
            if rows[target, place]:
                row = table[rows[target, place]]
                for column in range(len(row)):
                    total[column] += row[column]


@kernel(fastmath=True)
def attend(contexts: Floats, counts: NDArray[np.int64], queries: Floats, attention: Floats, vectors: Floats) -> None:
    """Write each head's softmax over each bag's contexts, and add the weighted contexts to `vectors`.

    `vectors` has the shape (bags, heads, share): a head fills its own share of a bag's vector.
    """
    start, share = 0, vectors.shape[2]
    for bag in range(len(counts)):
        stop = start + counts[bag]
        for head in range(len(queries)):
            query, vector = queries[head], vectors[bag, head]
            peak, total = np.float32(-1e30), np.float32(0)
            for row in range(start, stop):
                score, context = np.float32(0), contexts[row]
                for column in range(len(query)):
                    score += query[column] * context[column]
                attention[row, head] = score
                peak = max(peak, score)
            for row in range(start, stop):
                attention[row, head] = np.exp(attention[row, head] - peak)
                total += attention[row, head]
            for row in range(start, stop):
                attention[row, head] = weight = attention[row, head] / total
                part = contexts[row, head * share :]
                for column in range(share):
                    vector[column] += weight * part[column]
        start = stop
