"""Flat trees: the units of a file as integer arrays in preorder, with shared kinds and operators."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.grammar import (
    ERROR_ID,
    IS_OPERATED,
    IS_POSITIONAL,
    IS_SEQUENCE,
    NAME_HASH,
    OPERATOR_ID,
    OPERATOR_NAMES,
    QUOTED,
    READING,
    ROLE,
    SHARED_KIND,
    TOKEN,
    TRANSPARENT,
    UNIT,
    Grammar,
)
from gitvec.syntax.tokens import FEATURES, as_array, hash_terminal, mix, whole_hash

# Columns of `Forest.nodes`. END is the row after a node's last descendant; INDEX is the child
# index shown in paths, or -1; START and STOP are a terminal's bytes.
PARENT, END, DEPTH, LABEL, INDEX, UNIT_ID, START, STOP, _KIND, _CHILDREN = range(10)
_COLUMNS = 10
_OPERATORS = len(OPERATOR_NAMES)
_LAST_INDEX = 9
_BACKSLASH = ord("\\")


class Walked(Protocol):
    walk: list[int]
    """The nodes of a tree, as `units.Unit.walk` lists them."""


@dataclass(frozen=True)
class Forest:
    grammar: Grammar
    nodes: NDArray[np.int32]
    tokens: NDArray[np.uint64]
    """Each terminal's exact text, hashed."""
    features: NDArray[np.uint32]
    """Each terminal's features, as `tokens.FEATURES` describes them."""
    details: NDArray[np.uint64]
    """Each node's own kind in the grammar and its keywords and symbols, hashed."""
    roots: NDArray[np.int32]
    """The row of each unit's root."""
    fingerprints: NDArray[np.uint64]
    """A hash for each unit, which changes with any edit other than to comments and formatting."""

    def leaves(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.nodes[:, END] == np.arange(1, len(self.nodes) + 1))


def flatten(grammar: Grammar, units: Sequence[Walked], texts: Sequence[bytes]) -> Forest:
    """Build the flat trees of walked units; `texts` has the source of each."""
    walks = b"".join([struct.pack(f"={len(unit.walk)}i", *unit.walk) for unit in units])  # NumPy takes twice as long.
    sources = {id(text): text for text in texts}
    starts = dict(zip(sources, accumulate(map(len, sources.values()), initial=0), strict=False))
    places = [(len(unit.walk), starts[id(text)], len(text)) for unit, text in zip(units, texts, strict=True)]
    arrays = _flatten(
        np.frombuffer(walks, np.int32),
        as_array(b"".join(sources.values())),
        np.fromiter(chain(*places), np.int64).reshape(-1, 3),
        grammar.table,
    )
    return Forest(grammar, *arrays)


@kernel()
def _flatten(
    walks: NDArray[np.int32], texts: NDArray[np.uint8], places: NDArray[np.int64], table: NDArray[np.int64]
) -> tuple[NDArray[Any], ...]:
    """Return the arrays of a `Forest`. `places` has each walk's length, and the start and the length of its text."""
    # Numba would compile `_link` once more for a plain literal.
    size, count, step = len(walks) // 4, int(np.int64(0)), 0
    nodes = np.empty((size, _COLUMNS), np.int32)
    tokens, details = np.zeros(size, np.uint64), np.empty(size, np.uint64)
    features = np.zeros((size, FEATURES), np.uint32)
    roots, fingerprints = np.empty(len(places), np.int32), np.empty(len(places), np.uint64)
    for unit in range(len(places)):
        walk, text = walks[step : step + places[unit, 0]], texts[places[unit, 1] : places[unit, 1] + places[unit, 2]]
        first, step = count, step + len(walk)
        roots[unit], count = first, _link(walk, text, table, nodes, details, first, unit)
        fingerprints[unit] = _label(text, table, nodes, details, tokens, features, first, count)
    return nodes[:count], tokens[:count], features[:count], details[:count], roots, fingerprints


@helper(borrows=True)
def _link(
    walk: NDArray[np.int32],
    text: NDArray[np.uint8],
    table: NDArray[np.int64],
    nodes: NDArray[np.int32],
    details: NDArray[np.uint64],
    first: int,
    unit: int,
) -> int:
    """Append one unit's nodes from row `first`, folding symbols into their parents; return the next free row."""
    count, parent = first, -1
    for step in range(0, len(walk), 4):
        kind, depth = int(walk[step]), walk[step + 1]
        if kind == ERROR_ID:
            kind = len(table) - 2
        # END holds a node's depth in the walk for as long as the node is open.
        while parent >= 0 and nodes[parent, END] >= depth:
            nodes[parent, END] = count
            parent = nodes[parent, PARENT]
        role, start, stop = table[kind, ROLE], int(walk[step + 2]), int(walk[step + 3])
        detail = np.uint64(table[kind, NAME_HASH] - min(stop, 0))
        if parent >= 0:
            above = nodes[parent, _KIND]
            is_leaf = step + 4 == len(walk) or walk[step + 5] <= depth
            # A nested function that is used as a value becomes a terminal. A method or statement gets no node.
            if role == TOKEN or (role == UNIT and is_leaf and table[above, IS_SEQUENCE]):
                detail += whole_hash(text, start, stop, int(table[kind, READING])) + np.uint64(nodes[parent, _CHILDREN])
                details[parent] = mix(details[parent], detail)
                if table[above, IS_OPERATED] and nodes[parent, LABEL] % _OPERATORS == 0:
                    nodes[parent, LABEL] += table[kind, OPERATOR_ID]
                if role == TOKEN and not nodes[parent, STOP]:  # A bare `return;` takes its keyword as its text.
                    nodes[parent, START], nodes[parent, STOP] = start, stop
                continue
            if role == TRANSPARENT:
                if stop < 0:
                    details[parent] = mix(details[parent], detail)
                continue
        node = nodes[count]
        node[PARENT], node[END], node[UNIT_ID] = parent, depth, unit
        node[START], node[STOP] = start, max(stop, 0)
        node[LABEL], node[_KIND], node[_CHILDREN] = table[kind, SHARED_KIND] * _OPERATORS, kind, 0
        node[DEPTH], node[INDEX] = 0, -1
        if parent >= 0:
            node[DEPTH], node[INDEX] = nodes[parent, DEPTH] + 1, min(nodes[parent, _CHILDREN], _LAST_INDEX)
            nodes[parent, _CHILDREN] += 1
        details[count] = detail
        parent = count
        count += 1
    while parent >= 0:
        nodes[parent, END] = count
        parent = nodes[parent, PARENT]
    return count


@helper(borrows=True)
def _label(
    text: NDArray[np.uint8],
    table: NDArray[np.int64],
    nodes: NDArray[np.int32],
    details: NDArray[np.uint64],
    tokens: NDArray[np.uint64],
    features: NDArray[np.uint32],
    first: int,
    count: int,
) -> np.uint64:
    """Hash one unit's terminals and settle which nodes show their index; return its fingerprint."""
    fingerprint = np.uint64(0)
    for row in range(first, count):
        node = nodes[row]
        is_leaf = node[END] == row + 1
        if is_leaf:
            node[STOP] = max(node[START], node[STOP])
            reading = table[node[_KIND], READING]
            tokens[row] = hash_terminal(text, int(node[START]), int(node[STOP]), reading, features[row])
            for position in range(node[START], node[STOP] if reading == QUOTED else 0):
                if text[position] == _BACKSLASH:  # What an escape means can depend on the quotes.
                    details[row] = text[node[STOP] - 1]
        if row > first:
            above = nodes[node[PARENT], _KIND]
            if not (table[above, IS_POSITIONAL] or (is_leaf and not table[above, IS_SEQUENCE])):
                node[INDEX] = -1
        fingerprint = mix(mix(fingerprint, details[row]), tokens[row] + np.uint64(node[DEPTH]))
    return fingerprint
