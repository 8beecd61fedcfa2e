"""node2vec on a directory tree without its names."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gitvec.model.kernels import Floats
from gitvec.repos.views.paper import skipgram
from gitvec.repos.views.paper.skipgram import Rows

# The paper gives no settings.
_RETURN_P, _IN_OUT_Q = 1.0, 0.5
_WALKS, _LENGTH, _WINDOW = 10, 20, 5
_MOST_WALKS = 50_000
_DEEPEST = 100


def node_vectors(paths: Sequence[str]) -> Floats:
    random = np.random.default_rng(0)
    children = nameless_tree(paths)
    walks = biased_walks(children, random)
    gaps = np.abs(np.subtract.outer(np.arange(_LENGTH), np.arange(_LENGTH)))
    centres, neighbours = np.nonzero((gaps > 0) & (gaps <= _WINDOW))
    vectors = skipgram.initial_vectors(len(children), random)
    pairs = walks.take(centres, axis=1).ravel(), walks.take(neighbours, axis=1).ravel()
    skipgram.fit(vectors, np.zeros_like(vectors), pairs, np.bincount(walks.ravel()), random)
    return vectors


def nameless_tree(paths: Sequence[str]) -> Rows:
    """Return each node's number of children, level by level. Siblings are sorted by their subtrees, not by name."""
    root: dict[str, Any] = {}
    for path in paths:
        folder = root
        for name in path.split("/", _DEEPEST):
            folder = folder.setdefault(name, {})
    nodes = [_sorted_children(root)]
    for node in nodes:
        nodes += node
    return np.array([*map(len, nodes)], np.int32)


def biased_walks(children: Rows, random: np.random.Generator) -> Rows:
    """In a tree a step either returns or moves away, so p and q come down to the odds of returning."""
    nodes = np.arange(len(children), dtype=np.int32)
    first_child = np.cumsum(children) - children + 1
    parents = np.concatenate([[0], np.repeat(nodes, children)])
    degrees = children + (nodes > 0)

    def neighbour(node: Rows, choice: Any) -> Any:
        return np.where(choice < children[node], first_child[node] + choice, parents[node])

    starts = random.permutation(np.tile(nodes, _WALKS))[:_MOST_WALKS]
    steps = [starts, neighbour(starts, random.integers(degrees[starts]))]
    while len(steps) < _LENGTH:
        previous, node = steps[-2:]
        others = degrees[node] - 1
        onward = neighbour(node, random.integers(np.maximum(others, 1)))
        onward = np.where(onward == previous, neighbour(node, others), onward)
        returns = random.random(len(node)) * (1 / _RETURN_P + others / _IN_OUT_Q) < 1 / _RETURN_P
        steps.append(np.where(returns, previous, onward))
    return np.stack(steps, axis=1).astype(np.int32)


def _sorted_children(folder: dict[str, Any]) -> list[Any]:
    return sorted(map(_sorted_children, folder.values()))
