"""Vectors with the fields that identify them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Embeddings:
    fields: dict[str, list[Any]]
    """For each field, its value in every row."""
    vectors: NDArray[np.float32]
    skipped: Mapping[str, str]
    """Why each commit, file or repository gave no vector: a `Reason`, or the error that a source ended in."""
    partly_parsed: Sequence[str] = ()
    """The files with syntax errors, some of whose functions may have no vector."""

    def __len__(self) -> int:
        return len(self.vectors)

    @classmethod
    def collect(
        cls,
        names: Sequence[str],
        dimensions: int,
        rows: Iterable[tuple[Sequence[Any], NDArray[np.float32]]],
        skipped: Mapping[str, str],
    ) -> "Embeddings":
        fields: dict[str, list[Any]] = {name: [] for name in names}
        vectors = bytearray()
        for values, vector in rows:
            for column, value in zip(fields.values(), values, strict=True):
                column.append(value)
            vectors += vector.tobytes()
        return cls(fields, np.frombuffer(vectors, np.float32).reshape(-1, dimensions), skipped)
