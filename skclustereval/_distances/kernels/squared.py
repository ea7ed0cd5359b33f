"""Tiles of squared Euclidean distances, for searches among neighbours."""

import numpy as np
from numpy.typing import NDArray

from ..._inputs.arrays import is_sparse
from ..backend import Array
from ..interface import Kernel, Measure, PreparedData, Rows
from .euclidean import EuclideanKernel
from .sparse_euclidean import SparseEuclideanKernel


def _roots(data: PreparedData) -> type[Kernel]:
    return SparseEuclideanKernel if is_sparse(data.points) else EuclideanKernel


class SquaredKernel(Kernel):
    def __init__(self, data: PreparedData, order: NDArray | None) -> None:
        self.roots = _roots(data)(data, order)
        self.roots.dtype = np.float64  # squares need its range

    @staticmethod
    def nanoseconds(data: PreparedData) -> float:
        return _roots(data).nanoseconds(data)

    @staticmethod
    def row_bytes(data: PreparedData) -> int:
        return _roots(data).row_bytes(data)

    def against(self, sources: Rows, scratch: Array) -> Measure:
        measure = self.roots.against(sources, scratch)
        return lambda targets, same: measure(targets, same) ** 2
