"""All the pairs of an index that are at least so similar."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gitvec.errors import GitvecError
from gitvec.indexes.store import IndexSource, opened
from gitvec.indexes.vectors import view_shares, weighted
from gitvec.repos.analysis.collection import Collection
from gitvec.repos.search import DIGITS, excused_in
from gitvec.repos.shared_keywords import keyword_strength
from gitvec.repos.views.vectors import DIMENSIONS, EQUAL, checked_weights

_MOST_ENTRIES, _MOST_PAIRS = 200_000, 1_000_000
_CELLS = 2**23


@dataclass(frozen=True, slots=True)
class Pair:
    first: str
    second: str
    similarity: float


def similar_pairs(index: IndexSource, above: float, *, weights: Sequence[float] = EQUAL) -> list[Pair]:
    """Return each pair to which `compare` gives at least this similarity, the most similar first."""
    checked = checked_weights(weights)
    if not 0 < above <= 1:
        raise GitvecError(f"give a similarity above 0 and at most 1, such as 0.8, not {above}")
    with opened(index, DIMENSIONS) as store:
        if len(store) > _MOST_ENTRIES:
            raise GitvecError(f"pairs are listed among at most {_MOST_ENTRIES:,} repositories; use smaller indexes")
        collection = Collection.read(store, checked)
        excused = excused_in(store, collection.vectors)
        shared = collection.shared_keywords(keyword_strength(store, collection.vectors, checked))
    names, vectors = collection.names, weighted(collection.vectors, checked)
    shares = view_shares(collection.vectors, checked)
    # What `similarities` divides by is the product of the query's row of `owed` and the match's row of `has`.
    owed = np.column_stack([shares * excused, (shares * (1 - excused)).sum(axis=1)])
    has = np.column_stack([shares > 0, np.ones(len(names), bool)]).astype(np.float32)
    least = min(above, 1 - 10**-DIGITS)
    pairs: list[Pair] = []
    step = _CELLS // max(len(names), 1) + 1
    for start in range(0, len(names), step):
        ours, theirs = slice(start, start + step), slice(start, None)
        totals = np.maximum(owed[ours] @ has[theirs].T, has[ours] @ owed[theirs].T)
        block = vectors[ours] @ vectors[theirs].T / totals.clip(min=1e-12)
        block = shared.raised(block, start, start) if shared else block
        rows, columns = np.nonzero(block >= least - 10**-DIGITS)
        scores = block[rows, columns].astype(np.float64).clip(max=1).round(DIGITS)
        rows, columns = start + rows, start + columns
        kept = (rows < columns) & (scores >= least) & (shares[rows] * shares[columns]).any(axis=1)
        if len(pairs) + kept.sum() > _MOST_PAIRS:
            raise GitvecError(f"over {_MOST_PAIRS:,} pairs have a similarity of {above}; ask for a higher one")
        found = zip(rows[kept].tolist(), columns[kept].tolist(), scores[kept].tolist(), strict=True)
        pairs += (Pair(names[first], names[second], score) for first, second, score in found)
    return sorted(pairs, key=lambda pair: -pair.similarity)
