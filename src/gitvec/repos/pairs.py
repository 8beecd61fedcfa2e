"""All the pairs of an index that are at least so similar."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gitvec.errors import GitvecError
from gitvec.indexes.store import IndexSource, opened
from gitvec.indexes.vectors import Vectors, view_shares, weighted
from gitvec.repos.analysis.collection import Collection
from gitvec.repos.search import DIGITS, excused_in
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
    names, vectors = collection.names, weighted(collection.vectors, checked)
    shares = view_shares(collection.vectors, checked)
    # A pair's product is divided by at least this much, which rules most pairs out at once.
    least = (above - 10**-DIGITS) * np.where(shares > 0, shares, np.inf).min(initial=np.inf)
    pairs: list[Pair] = []
    step = _CELLS // max(len(names), 1) + 1
    for start in range(0, len(names), step):
        products = vectors[start : start + step] @ vectors[start:].T
        rows, columns = np.nonzero(products >= least)
        rows, columns = rows[rows < columns], columns[rows < columns]
        ours, theirs = shares[start + rows], shares[start + columns]
        totals = np.maximum(_total(ours, theirs, excused[start + rows]), _total(theirs, ours, excused[start + columns]))
        scores = (products[rows, columns] / totals).astype(np.float64).clip(max=1).round(DIGITS)
        kept = scores >= min(above, 1 - 10**-DIGITS)
        if len(pairs) + kept.sum() > _MOST_PAIRS:
            raise GitvecError(f"over {_MOST_PAIRS:,} pairs have a similarity of {above}; ask for a higher one")
        found = zip((start + rows[kept]).tolist(), (start + columns[kept]).tolist(), scores[kept].tolist(), strict=True)
        pairs += (Pair(names[first], names[second], score) for first, second, score in found)
    return sorted(pairs, key=lambda pair: -pair.similarity)


def _total(query: Vectors, match: Vectors, excused: Vectors) -> Vectors:
    """What `similarities` divides by, from the shares of the views on each side."""
    return (query * (1 - excused * (match == 0))).sum(axis=1)  # type: ignore[no-any-return]
