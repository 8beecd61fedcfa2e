"""The one kind of sparse matrix that classifiers need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gitvec.runtime.jit import kernel

Floats = NDArray[np.floating]


@dataclass(frozen=True)
class Marks:
    """A matrix whose every row has `value` in a few columns, and zero in the others."""

    columns: NDArray[np.int32]
    """Each row's marked columns, padded with -1."""
    width: int
    value: float = 1

    __array_ufunc__ = None  # With this, NumPy leaves `array @ marks` to `__rmatmul__`.

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]], width: int) -> "Marks":
        lengths = np.array([*map(len, rows)], np.intp)
        columns = np.full((len(rows), lengths.max(initial=0)), -1, np.int32)
        columns[np.arange(columns.shape[1]) < lengths[:, None]] = np.fromiter(chain.from_iterable(rows), np.int32)
        return cls(columns, width)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.columns), self.width

    def __getitem__(self, rows: slice | NDArray[np.bool_]) -> "Marks":
        return replace(self, columns=self.columns[rows])

    def __mul__(self, factor: float) -> "Marks":
        return replace(self, value=self.value * factor)

    def __pow__(self, power: int) -> "Marks":
        return replace(self, value=self.value**power)

    def __matmul__(self, matrix: Floats) -> Floats:
        return self.value * _gather(self.columns, np.ascontiguousarray(matrix.T)).T

    def __rmatmul__(self, matrix: Floats) -> Floats:
        return self.value * _scatter(self.columns, np.ascontiguousarray(matrix), self.width)


@kernel()
def _gather(columns: NDArray[np.int32], of_columns: Floats) -> Floats:
    """Each line of `of_columns` has a number for each column. Give each row the sum over its marked columns."""
    sums = np.zeros((len(of_columns), len(columns)), of_columns.dtype)
    for line in range(len(of_columns)):
        for row in range(len(columns)):
            total = 0.0
            for column in columns[row]:
                if column >= 0:
                    total += of_columns[line, column]
            sums[line, row] = total
    return sums


@kernel()
def _scatter(columns: NDArray[np.int32], of_rows: Floats, width: int) -> Floats:
    """Each line of `of_rows` has a number for each row. Give each column the sum over the rows that mark it."""
    sums = np.zeros((len(of_rows), width), of_rows.dtype)
    for line in range(len(of_rows)):
        for row in range(len(columns)):
            for column in columns[row]:
                if column >= 0:
                    sums[line, column] += of_rows[line, row]
    return sums
