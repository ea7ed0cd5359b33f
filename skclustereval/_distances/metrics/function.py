"""The user's own function of two rows."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, product
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from ..._inputs.arrays import canonical_csr, dense, is_sparse, shape_of
from ..._inputs.columns import read_cells
from ..._inputs.numbers import TextError, largest_magnitude, read_numbers
from ..._inputs.refusals import check_not_empty, check_two_dimensional
from ..._runtime.types import Points, TableLike
from ..interface import Metric, PreparedData
from ..kernels.general import GeneralKernel
from ..methods import tiles


class FunctionKernel(GeneralKernel):
    holds_gil = True

    def __init__(self, data: PreparedData, order: NDArray | None) -> None:
        super().__init__(data, order)
        assert callable(self.metric)
        self.function: Callable = partial(self.metric, **self.params)
        # scikit-learn hands a function sparse rows. Most take dense ones, which are quicker.
        self.keeps_sparse = False
        if is_sparse(self.points):
            try:
                self.pairs(self.points[:1], self.points[-1:])
            except AttributeError, IndexError, TypeError, ValueError:
                self.keeps_sparse = True

    @staticmethod
    def nanoseconds(data: PreparedData) -> float:
        return 3000

    def pairs(self, left: Points, right: Points) -> NDArray:
        first = self._listed(left)
        if left is right:
            tile = squareform(self._apply(list(combinations(first, 2))))
            if self.self_share.any():
                np.fill_diagonal(tile, self._apply([(row, row) for row in first]))
            return tile
        return self._apply(list(product(first, self._listed(right)))).reshape(len(first), -1)

    def _apply(self, pairs: Sequence[tuple]) -> NDArray:
        values = [self.function(*pair) for pair in pairs]
        return np.array(values, np.float64).reshape(len(pairs))

    def _listed(self, rows: Points) -> list:
        """Copies, since the function is free to write to its arguments."""
        if self.keeps_sparse:
            return [rows[[i], :] for i in range(rows.shape[0])]
        return [row.copy() for row in dense(rows)]


class Function(Metric):
    methods = (tiles,)
    kernel = FunctionKernel

    def read(self, X: TableLike) -> Points:
        if is_sparse(X):
            rows = canonical_csr(X).astype(np.float64)
        elif _is_ragged(X):
            return np.fromiter((_numbers_or_cells(series) for series in X), object, len(X))
        else:
            rows = _numbers_or_cells(X)
        if rows.ndim < 2:
            check_two_dimensional(rows, X)
        check_not_empty(rows)
        if rows.dtype.kind == "f":
            largest_magnitude(rows if is_sparse(rows) else _without_padding(rows), X)
        return rows

    def place(self, rows: Points) -> Points:
        return rows.astype(np.float64, copy=False) if rows.dtype.kind == "f" else rows


def _is_ragged(X: Any) -> TypeGuard[Sequence]:
    if len(shape_of(X)) > 1 or not all(np.ndim(row) for row in X):
        return False
    return hasattr(X, "shape") or len({np.shape(row) for row in X}) > 1


def _numbers_or_cells(X: TableLike) -> NDArray:
    try:
        return dense(read_numbers(X, any_shape=True).exact())
    except TextError:
        return read_cells(X)


def _without_padding(rows: NDArray) -> NDArray:
    """Series of unequal length are often stored with NaN after their ends."""
    padding = np.logical_and.accumulate(np.isnan(rows)[:, ::-1], axis=1)[:, ::-1]
    return np.where(padding & ~padding[:, :1], 0, rows)
