"""Correlation distance: the cosine distance between rows that are centred on their means.

Centring would fill a sparse row. So such a row is only scaled, and an extra last column
holds its part along the vector of ones, whose squared differences are taken off again.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._inputs.arrays import bounded_rows, dense, is_sparse, scale_rows, squared_lengths
from ..._inputs.weights import Weights
from ..._runtime.types import Points
from ..backend import Array
from ..interface import Measure, PreparedData, Rows, SelfPairs
from ..kernels.squared import SquaredKernel
from ..methods import moments
from .cosine import Cosine


class _SparseRows(moments.CenteredPoints):
    def __init__(self, data: PreparedData) -> None:
        points, weights = data.points, data.weights.values
        super().__init__(points[:, :-1], weights)
        self.along = moments.CenteredPoints(dense(points[:, [-1]]), weights)

    def finish(self, sums: NDArray, totals: NDArray, codes: NDArray, rows: Rows) -> None:
        means, _ = self.along.mean_squares(rows, *self.along.moments(codes, len(sums))[1:])
        sums -= means * totals[:, None]
        sums /= 2
        np.maximum(sums, 0, out=sums)


class _SparseKernel(SquaredKernel):
    def __init__(self, data: PreparedData, order: NDArray | None) -> None:
        super().__init__(replace(data, points=data.points[:, :-1]), order)
        self.along = dense(data.points[:, [-1]])[slice(None) if order is None else order]

    def against(self, sources: Rows, scratch: Array) -> Measure:
        squared = super().against(sources, scratch)

        def measure(targets: Rows, same: SelfPairs) -> NDArray:
            tile = squared(targets, same) - (self.along[sources] - self.along[targets].T) ** 2
            return np.maximum(tile, 0) / 2

        return measure


class Correlation(Cosine):
    parameters = ("w",)

    def fit(self, rows: Points, weights: Weights) -> Points:
        self.stays_sparse = is_sparse(rows) and not self.params
        if self.stays_sparse:
            self.kernel, self.methods = _SparseKernel, (moments.MomentMethod(_SparseRows),)
        return self.place(rows)

    def place(self, rows: Points) -> Points:
        if self.stays_sparse:
            return _with_part_along_ones(sparse.csr_array(rows, dtype=np.float64))
        d = rows.shape[1]
        shares = self.column_vector("w", d) if self.params else np.ones(d)
        wide = dense(rows).astype(np.promote_types(rows.dtype, float))
        centred = (wide - wide[:, [shares.argmax()]]).astype(float, copy=False)
        centred -= (centred @ shares / shares.sum())[:, None]
        centred *= np.sqrt(shares)
        _check_varied(centred.any(axis=1))
        return centred


def _with_part_along_ones(rows: sparse.csr_array) -> sparse.csr_array:
    rows, d = bounded_rows(rows), rows.shape[1]
    means, stored, offsets = rows.sum(axis=1) / d, np.diff(rows.indptr), rows.copy()
    offsets.data -= means.repeat(stored)
    norms = np.sqrt(squared_lengths(offsets) + (d - stored) * means**2)
    _check_varied(norms > 0)
    along = sparse.csr_array(d**0.5 * means[:, None])
    return scale_rows(sparse.hstack([rows, along], format="csr"), 1 / norms)


def _check_varied(varies: NDArray) -> None:
    if not varies.all():
        raise ValueError(
            f"The metric 'correlation' gives NaN for row {varies.argmin()}, which is "
            "constant. Drop that row, or choose another metric."
        )
