"""Map the hashes in bags to rows of a model's tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gitvec.model.settings import Architecture
from gitvec.syntax.bag import FLAGS, Bag
from gitvec.syntax.miner import PATH

SLOT_BITS = 22
"""Hashes are cut to this many bits, so that a plain array can count them or look them up."""


def slots(hashes: NDArray[np.uint32]) -> NDArray[np.uint32]:
    # The multiplication spreads Java's path hashes, whose low bits are poor. Zero stays zero.
    return (hashes * np.uint32(0x9E3779B1)) >> np.uint32(32 - SLOT_BITS)


@dataclass(frozen=True)
class Vocabulary:
    """Row n + 1 of a table belongs to `known[n]`. Row 0 is all zeros and stands for every unknown hash."""

    known: NDArray[np.uint32]

    def rows(self, hashes: NDArray[np.uint32]) -> NDArray[np.int32]:
        return self._lookup.take(slots(hashes))

    @cached_property
    def _lookup(self) -> NDArray[np.int32]:
        lookup = np.zeros(2**SLOT_BITS, np.int32)
        lookup[self.known] = np.arange(1, len(self.known) + 1)
        return lookup


@dataclass(frozen=True)
class Batch:
    """Bags laid end to end, without padding."""

    tokens: NDArray[np.int32]
    """For each terminal, the rows of its features."""
    flags: NDArray[np.int32]
    ends: NDArray[np.int32]
    """For each context, its two terminals."""
    paths: NDArray[np.int32]
    """For each context, the rows of its path and half paths."""
    terminal_counts: NDArray[np.int64]
    context_counts: NDArray[np.int64]
    sizes: NDArray[np.float32]
    """For each bag, the logarithms of the counts that describe how large its change is."""

    @property
    def end_shares(self) -> NDArray[np.int32]:
        """For each context, two rows of a table in which terminal n is row 2n on the left, 2n + 1 on the right."""
        return (2 * self.ends + np.array([0, 1], np.int32)).astype(np.int32, copy=False)


def encode(bags: Sequence[Bag], tokens: Vocabulary, paths: Vocabulary, architecture: Architecture) -> Batch:
    terminals = np.concatenate([bag.terminals for bag in bags])
    contexts = np.concatenate([bag.contexts for bag in bags])
    terminal_counts = np.array([len(bag.terminals) for bag in bags])
    context_counts = np.array([len(bag.contexts) for bag in bags])
    first_terminals = np.repeat(np.cumsum(terminal_counts) - terminal_counts, context_counts).astype(np.int32)
    return Batch(
        tokens.rows(token_features(terminals, architecture)),
        terminals[:, FLAGS].astype(np.int32) * architecture.flags,
        contexts[:, :PATH].astype(np.int32) + first_terminals[:, None],
        paths.rows(path_features(contexts, architecture)),
        terminal_counts,
        context_counts,
        np.log1p([bag.shape for bag in bags]),
    )


def token_features(terminals: NDArray[np.uint32], architecture: Architecture) -> NDArray[np.uint32]:
    return terminals[:, : FLAGS if architecture.subtokens else 1]


def path_features(contexts: NDArray[np.uint32], architecture: Architecture) -> NDArray[np.uint32]:
    return contexts[:, PATH : None if architecture.subtokens else PATH + 1]
