"""Euclidean distance, and the other members of its family."""

import math

import numpy as np

from ..._inputs.arrays import is_sparse
from ..._inputs.weights import Weights
from ..._runtime.types import Points
from ..kernels.euclidean import EuclideanKernel
from ..kernels.sparse_euclidean import SparseEuclideanKernel
from ..kernels.squared import SquaredKernel
from ..methods import bounds, manhattan, moments, sparse_manhattan, tiles
from .numeric import ScaledMetric


class Euclidean(ScaledMetric):
    tree_power = 2

    def fit(self, rows: Points, weights: Weights) -> Points:
        points = super().fit(rows, weights)
        if is_sparse(points):
            self.kernel, self.methods = SparseEuclideanKernel, (tiles,)
        else:  # along one column, Euclidean distance is Manhattan distance
            linear = (manhattan,) if points.shape[1] == 1 else ()
            self.kernel, self.methods = EuclideanKernel, (tiles, bounds, *linear)
        return points


class Squared(ScaledMetric):
    degree = 2
    kernel = SquaredKernel
    methods = (
        moments.MomentMethod(lambda data: moments.CenteredPoints(data.points, data.weights.values)),
    )


class Manhattan(ScaledMetric):
    tree_power = 1
    methods = (tiles, manhattan, sparse_manhattan)


class Chebyshev(ScaledMetric):
    parameters = ("w",)

    def learn(self, rows: Points, weights: Weights) -> None:
        self.tree_power = None if self.params else np.inf


class Minkowski(ScaledMetric):
    parameters = ("p", "w")

    def shift_for(self, points: Points, largest: float) -> int:
        """Any power may be taken of the differences, so bring those near 1."""
        spans = points if is_sparse(points) else points / 2 - points[0] / 2
        return math.frexp(float(abs(spans).max()))[1]
