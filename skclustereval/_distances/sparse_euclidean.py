"""Euclidean tiles for sparse rows: common columns by BLAS, rare ones sparsely."""

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import safe_sparse_dot

from .._runtime.device import HOST, Array
from .._runtime.memory import pieces
from .euclidean import Anchored
from .interface import Kernel, Measure, Rows, SelfPairs, Space

# A column that this share of the rows use is cheaper to multiply densely.
COMMON = 0.12


def squared_lengths(rows: Array) -> NDArray:
    """Of the rows of a CSR matrix without duplicate entries."""
    lengths, starts = np.zeros(rows.shape[0]), rows.indptr[:-1]
    filled = starts < rows.indptr[1:]
    lengths[filled] = np.add.reduceat(np.square(rows.data), starts[filled])
    return lengths


class SparseEuclideanKernel(Kernel):
    foldable = True

    def __init__(self, space: Space, order: NDArray | None, weights: NDArray) -> None:
        super().__init__(space, order, weights)
        n, d = self.points.shape
        uses = np.bincount(self.points.indices, minlength=d)
        common = uses > COMMON * n
        self.dense = self.points[:, common].toarray()
        self.rare = self.points[:, ~common & (uses > 0)]
        self.lengths = squared_lengths(self.rare)

    @staticmethod
    def nanoseconds(space: Space) -> float:
        return 3 + 0.05 * space.points.nnz / space.n

    def against(self, sources: Rows, scratch: Array) -> Measure:
        anchored = Anchored(HOST, self.dense[sources], self.dtype, self.lengths[sources])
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
