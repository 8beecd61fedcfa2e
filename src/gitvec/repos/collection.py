"""A whole index in memory, column by column, for the work that looks at every repository at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gitvec.repos.duplicates import duplicate_groups
from gitvec.repos.store import Index
from gitvec.repos.views import DIMENSIONS, Vectors

_TERMS = 25


@dataclass(frozen=True)
class Collection:
    """In the order of the names, so that no result depends on the order of indexing."""

    names: list[str]
    descriptions: list[str]
    vectors: Vectors
    terms: list[str]
    """Each one's strongest terms, separated by spaces."""
    groups: NDArray[np.intp]
    """The position of the first of each one's near-duplicates, or its own."""

    @classmethod
    def read(cls, store: Index) -> "Collection":
        names, descriptions, terms, sketches, data = [], [], [], [], bytearray()
        for entry in store:
            names.append(entry.name)
            descriptions.append(entry.description)
            terms.append(" ".join(entry.terms[:_TERMS]))
            sketches.append(entry.sketch)
            data += entry.vector.data
        vectors = np.frombuffer(data, "<f4").reshape(-1, DIMENSIONS)
        return cls(names, descriptions, vectors, terms, duplicate_groups(sketches))

    def duplicates(self) -> tuple[tuple[str, ...], ...]:
        """The groups of more than one, largest first."""
        members: dict[int, list[str]] = {}
        for position in np.flatnonzero(np.bincount(self.groups)[self.groups] > 1).tolist():
            members.setdefault(int(self.groups[position]), []).append(self.names[position])
        return tuple(sorted(map(tuple, members.values()), key=len, reverse=True))
