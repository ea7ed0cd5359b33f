"""What the metrics on rows of numbers share."""

import math
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ..._inputs.arrays import is_sparse, rows_for_origin
from ..._inputs.numbers import largest_magnitude, read_numbers
from ..._inputs.refusals import check_not_empty
from ..._inputs.weights import Weights
from ..._runtime.notices import warn
from ..._runtime.types import Points, TableLike
from ..interface import Kernel, Method, Metric
from ..kernels.general import GeneralKernel
from ..methods import tiles
from .precomputed import looks_like_distances

# Binary exponents of the largest value between which squares, and sums of them, are
# safe. Data outside is brought to the top, which leaves small differences most room.
SAFE_FLOAT64 = (-100, 440)
SAFE_FLOAT32 = (-20, 40)


class NumericMetric(Metric):
    methods: tuple[Method, ...] = (tiles,)
    kernel: type[Kernel] = GeneralKernel
    # Whether distances ignore a shift of a column, which lets large integers stay exact.
    shift_free: ClassVar = False
    _origins: dict[int, int] | None = None
    largest: float | None = None  # of the values last read

    def read(self, X: TableLike) -> Points:
        numbers = read_numbers(X)
        if self._origins is None:
            self._origins = numbers.origins() if self.shift_free else {}
        rows = numbers.exact(self._origins)
        check_not_empty(rows)
        self.check(rows, X)
        return rows

    def check(self, rows: Points, X: TableLike) -> None:
        self.largest = largest_magnitude(rows, X)
        if looks_like_distances(rows):
            warn(
                "X is square and symmetric with a zero diagonal, so it looks like a "
                "distance matrix. If it is one, pass metric='precomputed'."
            )

    def column_vector(self, name: str, columns: int) -> NDArray:
        """A parameter that has one value for each column."""
        vector = np.asarray(self.params[name], np.float64)
        if vector.shape != (columns,) or not (vector >= 0).all():
            raise ValueError(
                f"{name} must hold {columns} non-negative numbers, one for each column."
            )
        return vector


class ScaledMetric(NumericMetric):
    """Distances ignore a shift of the data, and grow as its scale to the power `degree`.

    So rows can be scaled by a power of two, which is exact, to keep squares in range.
    """

    shift_free = True
    degree: ClassVar = 1
    _shift: int | None = None

    def learn(self, rows: Points, weights: Weights) -> None:
        """Fit `recode`."""

    def recode(self, rows: Points) -> Points:
        """Change to the coordinates that the kernel measures."""
        return rows

    def fit(self, rows: Points, weights: Weights) -> Points:
        self.learn(rows, weights)
        points = self.recode(rows)
        known = self.largest if points is rows else None
        self._shift = self.shift_for(points, known or largest_magnitude(points))
        self.exponent = (self._shift or 0) * self.degree
        return self._scaled(points)

    def place(self, rows: Points) -> Points:
        return self._scaled(self.recode(rows))

    def shift_for(self, points: Points, largest: float) -> int | None:
        """The power of two to divide by; None leaves even float32 as it is."""
        size = math.frexp(largest)[1]
        if points.dtype == np.float32 and SAFE_FLOAT32[0] <= size <= SAFE_FLOAT32[1]:
            return None
        return 0 if SAFE_FLOAT64[0] <= size <= SAFE_FLOAT64[1] else size - SAFE_FLOAT64[1]

    def _scaled(self, points: Points) -> Points:
        if self._shift is not None and points.dtype == np.float32:
            points = points.astype(np.float64)
        if not self._shift:
            return points
        half = self._shift // 2  # the whole factor may not fit a float
        return points * 2.0**-half * 2.0 ** (half - self._shift)

    def coordinates(self, points: Points) -> Points:
        if is_sparse(points):
            return points
        return points - np.median(rows_for_origin(points), axis=0)
