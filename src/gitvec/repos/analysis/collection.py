"""A whole index in memory, column by column, for the work that looks at every repository at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gitvec.indexes.store import Entry
from gitvec.indexes.vectors import Vectors
from gitvec.repos.duplicates import duplicate_groups
from gitvec.repos.shared_keywords import SharedKeywords
from gitvec.repos.views.vectors import DIMENSIONS, present

_TERMS = 25


@dataclass(frozen=True)
class Collection:
    """Repositories from an index are sorted by name, so that no result depends on the order of indexing."""

    names: list[str]
    descriptions: list[str]
    vectors: Vectors
    terms: list[str]
    """Each one's strongest terms, separated by spaces."""
    keywords: list[str]
    """All of each one's keywords, likewise. An index of format 1 has none."""
    sketches: list[bytes]
    skipped: dict[str, str]
    """Why each repository that is not here was left out."""

    @classmethod
    def read(cls, entries: Iterable[Entry], weights: Vectors) -> "Collection":
        skipped, every_view_counts = {}, weights.all()
        names, descriptions, terms, keywords, sketches, data = [], [], [], [], [], bytearray()
        for entry in entries:
            if not every_view_counts and not present(entry.vector) @ weights:
                skipped[entry.name] = "it has none of the views that the weights ask for"
                continue
            names.append(entry.name)
            descriptions.append(entry.description)
            terms.append(" ".join(entry.terms[:_TERMS]))
            keywords.append(" ".join(entry.keywords))
            sketches.append(entry.sketch)
            data += entry.vector.data
        vectors = np.frombuffer(data, "<f4").reshape(-1, DIMENSIONS)
        return cls(names, descriptions, vectors, terms, keywords, sketches, skipped)

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        """For each repository, the position of the first in its group of near-duplicates."""
        return duplicate_groups(self.sketches)

    def shared_keywords(self, strength: float) -> SharedKeywords | None:
        return SharedKeywords(map(str.split, self.keywords), strength) if strength else None

    def duplicates(self) -> tuple[tuple[str, ...], ...]:
        """The groups of more than one, largest first."""
        members: dict[int, list[str]] = {}
        for position in np.flatnonzero(np.bincount(self.groups)[self.groups] > 1).tolist():
            members.setdefault(int(self.groups[position]), []).append(self.names[position])
        return tuple(sorted(map(tuple, members.values()), key=len, reverse=True))
