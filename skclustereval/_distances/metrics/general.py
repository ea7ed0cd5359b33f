"""The other metrics that SciPy and scikit-learn name."""

import numpy as np
from numpy.typing import NDArray

from ..._inputs.arrays import dense
from ..._inputs.columns import read_columns
from ..._inputs.numbers import TextError, faults_of, largest_magnitude
from ..._inputs.refusals import check_not_empty
from ..._runtime.types import Points, TableLike
from .numeric import NumericMetric


class Unweighted(NumericMetric):
    def place(self, rows: Points) -> Points:
        return rows.astype(np.float64, copy=False)


class General(Unweighted):
    parameters = ("w",)


class Boolean(General):
    def place(self, rows: Points) -> Points:
        return rows != 0


class NanEuclidean(Unweighted):
    parameters = ("squared", "missing_values")

    def check(self, rows: Points, X: TableLike) -> None:
        cells = dense(rows)
        largest_magnitude(np.where(np.isnan(cells), 0, cells), X)


class Hamming(General):
    """Text, and integers that floats would round, are compared by their codes."""

    _categories: list[NDArray] | None = None

    def read(self, X: TableLike) -> Points:
        if self._categories is None:
            try:
                rows = super().read(X)
                if (self.largest or 0) < 2**53:
                    return rows
            except TextError:
                pass
        columns = [column.as_category() for column in read_columns(X)]
        if faulty := [column for column in columns if column.missing.any()]:
            raise faults_of(faulty, allow_text=True)
        if self._categories is None:
            self._categories = [c.categories for c in columns if c.categories is not None]
        pairs = zip(columns, self._categories, strict=True)
        rows = np.column_stack([column.codes_among(known) for column, known in pairs])
        check_not_empty(rows)
        return rows
