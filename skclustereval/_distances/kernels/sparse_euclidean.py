"""Euclidean tiles for sparse rows: common columns by BLAS, rare ones sparsely."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from ..._inputs.arrays import squared_lengths, used_columns
from ..._runtime.memory import pieces
from .. import tuning
from ..backend import CPU, Array
from ..interface import Kernel, Measure, PreparedData, Rows, SelfPairs
from .euclidean import Anchored


class SparseEuclideanKernel(Kernel):
    foldable = True
    points: sparse.csr_array

    def __init__(self, data: PreparedData, order: NDArray | None) -> None:
        super().__init__(data, order)
        self.points = used_columns(self.points)
        n, d = self.points.shape
        uses = np.bincount(self.points.indices, minlength=d)
        common = uses > tuning.COMMON_COLUMN * n
        self.dense = self.points[:, common].toarray()
        self.rare = self.points[:, ~common & (uses > 0)]
        self.lengths = squared_lengths(self.rare)

    @staticmethod
    def nanoseconds(data: PreparedData) -> float:
        return 3 + 0.05 * data.width

    @staticmethod
    def row_bytes(data: PreparedData) -> int:
        return int(32 * data.width)

    def against(self, sources: Rows, scratch: Array) -> Measure:
        anchored = Anchored(CPU, self.dense[sources], self.dtype, self.lengths[sources])
        rare = self.rare[sources] * -2

        def measure(targets: Rows, same: SelfPairs) -> NDArray:
            tile = anchored.product(self.dense[targets], scratch, self.lengths[targets])
            tile += safe_sparse_dot(rare, self.rare[targets].T, dense_output=True)
            risky = anchored.at_risk(tile, same)
            if risky is not None:
                left, right = self.points[sources], self.points[targets]
                per_pair = 4 * (left.nnz + right.nnz) / sum(tile.shape) + 1
                for piece in pieces(len(risky), tile.size / per_pair):
                    i, j = np.divmod(risky[piece], tile.shape[1])
                    tile[i, j] = squared_lengths(left[i] - right[j])
            return np.sqrt(tile, out=tile)

        return measure
