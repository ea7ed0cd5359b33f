"""Moving rows to where a matrix product gives their distances: near 0, and of size about 1."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._inputs.arrays import canonical_csr, dense, is_sparse, rows_for_origin
from .._inputs.numbers import largest_magnitude
from .._runtime.types import Points


class Placement(NamedTuple):
    """Rows times `factor`, less `origin`. The factor is a power of two, so it rounds nothing."""

    factor: float
    origin: NDArray

    @classmethod
    def of_rows(cls, points: Points) -> Placement:
        """About their median, which is 0 in most columns of sparse rows."""
        factor = _factor(points)
        some = rows_for_origin(points) * factor
        if not is_sparse(some):
            return cls(factor, np.median(some, axis=0))
        origin = np.zeros(some.shape[1], some.dtype)
        filled = 2 * np.bincount(some.indices, minlength=len(origin)) >= some.shape[0]
        origin[filled] = np.median(dense(some[:, filled]), axis=0)
        return cls(factor, origin)

    @classmethod
    def of_centres(cls, centres: NDArray) -> Placement:
        """Only the columns with an offset are moved, so that sparse rows stay sparse."""
        factor = _factor(centres)
        centres = centres * factor
        has_offset = np.abs(centres[0]) > 2 * np.ptp(centres, axis=0).max()
        return cls(factor, centres[0] * has_offset)

    def __call__(self, points: Points) -> Points:
        if not is_sparse(points):
            dtype = np.promote_types(points.dtype, self.origin.dtype)
            placed = np.multiply(points, self.factor, order="C", dtype=dtype)
            placed -= self.origin
            return placed
        if not self.origin.any():
            return points * self.factor
        ones = sparse.csr_array(np.ones((points.shape[0], 1)))
        return canonical_csr(points * self.factor - ones @ sparse.csr_array(self.origin[None]))

    def undo(self, placed: NDArray) -> NDArray:
        return (placed + self.origin) / self.factor

    def undo_squares(self, squares: float) -> float:
        return squares / self.factor / self.factor  # the factor's own square may overflow


def _factor(points: Points) -> float:
    limit = np.finfo(points.dtype).maxexp - 2
    exponent = math.frexp(largest_magnitude(points))[1]
    return 2.0 ** -min(max(exponent, -limit), limit)
