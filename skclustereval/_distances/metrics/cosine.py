"""Cosine distances: half the squared distances between the rows' directions.

As in scikit-learn, a row of zeros is at distance 1 from every other row.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..._inputs.arrays import dense, rows_for_origin, scale_rows, squared_lengths
from ..._inputs.weights import Weights
from ..._runtime.memory import pieces
from ..._runtime.types import Points
from ..backend import Array
from ..interface import Measure, PreparedData, Rows, SelfPairs
from ..kernels.squared import SquaredKernel
from ..methods import moments
from .numeric import NumericMetric

# Directions that differ by less than `relative` can resolve are the same.
PARALLEL = 1e-21


def _high_half(values: NDArray) -> NDArray:
    """The leading 26 bits (Veltkamp's split): products of such halves are exact."""
    stretched = values * (2.0**27 + 1)
    return stretched - (stretched - values)


def _lengths(points: Points) -> NDArray:
    with np.errstate(over="ignore"):
        return np.sqrt(squared_lengths(points))


class Directions(moments.CenteredPoints):
    def __init__(self, points: Points, weights: Weights) -> None:
        if points.dtype == np.float32:
            points = points.astype(np.float64)
        norms = _lengths(points)
        odd = ((norms < 1e-100) | (norms > 1e100)).nonzero()[0]
        if len(odd):  # squares left the range; a power of two rescales exactly
            exponents = np.zeros(len(norms), int)
            exponents[odd] = np.frexp(dense(abs(points[odd]).max(axis=1)).ravel())[1]
            if exponents.any():
                points = scale_rows(points, np.ldexp(1.0, -exponents.clip(-1000)))
                norms = _lengths(points)
        self.empty = norms == 0
        self.norms = np.where(self.empty, 1, norms)
        self.all_weights = weights
        super().__init__(points, np.where(self.empty, 0, weights.values))

    def place(self) -> Points:
        points = self.points
        if not self.are_sparse:
            full = (~self.empty).nonzero()[0]
            some = rows_for_origin(full)
            units = scale_rows(points[some], 1 / self.norms[some])
            if len(some) and (units.mean(axis=0) ** 2).sum() > 1 - 10 * moments.RISK:
                # All rows point one way, as offset data does.
                placed = np.empty(points.shape)
                for cut in pieces(len(points), 2**15 / points.shape[1]):
                    placed[cut] = self.relative(points[cut], points[some[0]])
                return placed
        return scale_rows(points, 1 / self.norms).astype(np.float64, copy=False)

    def relative(self, rows: NDArray, anchor: NDArray) -> NDArray:
        """Each row's direction less the anchor's, without rounding either first."""
        length = np.sqrt((anchor * anchor).sum())
        unit = anchor / length
        along = rows @ unit
        # Take off a multiple of the anchor exactly; what is left is small.
        multiple = _high_half((along / length).astype(np.float64))[:, None]
        high = _high_half(anchor.astype(np.float64))
        across = rows - multiple * high
        across -= multiple * (anchor - high)
        across -= (across @ unit)[:, None] * unit
        aside = squared_lengths(across)
        norms = np.sqrt(aside + along * along)
        norms[norms == 0] = 1
        sines, cosines = aside / norms**2, along / norms
        apart = sines > PARALLEL**2
        drop = np.where(cosines > 0, apart * sines / (1 + abs(cosines)), 1 - cosines)
        across *= (apart / norms)[:, None]
        across -= drop[:, None] * unit
        return across.astype(np.float64, copy=False)

    def finish(self, sums: NDArray, totals: NDArray, codes: NDArray, rows: Rows) -> None:
        sums /= 2
        if not self.empty.any():
            return
        weights, unit = self.all_weights.values, self.all_weights.unit
        sums += np.bincount(codes[self.empty] + 1, weights[self.empty], len(sums) + 1)[1:, None]
        sums[:, self.empty[rows]] = totals[:, None]
        inside = (self.empty[rows] & (codes[rows] >= 0)).nonzero()[0]
        sums[codes[rows][inside], inside] -= np.minimum(weights[rows][inside], unit)


class CosineKernel(SquaredKernel):
    def __init__(self, data: PreparedData, order: NDArray | None) -> None:
        directions = Directions(data.points, data.weights)
        super().__init__(replace(data, points=directions.coordinates), order)
        self.empty = directions.empty if order is None else directions.empty[order]

    def against(self, sources: Rows, scratch: Array) -> Measure:
        squared = super().against(sources, scratch)

        def measure(targets: Rows, same: SelfPairs) -> NDArray:
            tile = squared(targets, same)
            tile /= 2
            tile[self.empty[sources]] = 1
            tile[:, self.empty[targets]] = 1
            if same is not None:
                tile[same] = 0
            return tile

        return measure


class Cosine(NumericMetric):
    kernel: type[SquaredKernel] = CosineKernel
    methods = (moments.MomentMethod(lambda data: Directions(data.points, data.weights)),)

    def coordinates(self, points: Points) -> Points:
        placed = Directions(points, Weights(np.ones(points.shape[0]))).coordinates
        return placed.astype(np.float32) if points.dtype == np.float32 else placed
