"""Cosine distances: half the squared distances between the rows' directions.

As in scikit-learn, a row of zeros is at distance 1 from every other row.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.device import Array, Device
from .._runtime.memory import pieces
from . import moments
from .interface import Measure, Request, Rows, SelfPairs, Space
from .sparse_euclidean import squared_lengths

# Directions that differ by less than `relative` can resolve are the same.
PARALLEL = 1e-21

cost = moments.cost


def _high_half(values: Array) -> Array:
    """The leading 26 bits (Veltkamp's split): products of such halves are exact."""
    stretched = values * (2.0**27 + 1)
    return stretched - (stretched - values)


def _row_lengths(points: Array, device: Device) -> NDArray:
    with np.errstate(over="ignore"):
        if sparse.issparse(points):
            return np.sqrt(squared_lengths(points))
        return np.sqrt(device.get(device.row_dots(points, points)))


def _scaled(points: Array, device: Device, factors: NDArray) -> Array:
    if sparse.issparse(points):
        values = points.data * np.repeat(factors, np.diff(points.indptr))
        return sparse.csr_array((values, points.indices, points.indptr), points.shape)
    return points * device.put(factors)[:, None]


class Directions(moments.Cloud):
    def __init__(self, points: Array, device: Device, weights: NDArray) -> None:
        if not sparse.issparse(points) and points.dtype == device.xp.float32:
            points = device.cast(points, device.xp.float64)
        norms = _row_lengths(points, device)
        odd = ((norms < 1e-100) | (norms > 1e100)).nonzero()[0]
        if len(odd):  # squares left the range; a power of two rescales exactly
            sizes = abs(points[device.put(odd)])
            is_sparse = sparse.issparse(points)
            sizes = sizes.max(axis=1).toarray() if is_sparse else device.xp.amax(sizes, 1)
            exponents = np.zeros(len(norms), int)
            exponents[odd] = np.frexp(device.get(sizes).ravel())[1]
            if exponents.any():
                points = _scaled(points, device, np.ldexp(1.0, -exponents.clip(-1000)))
                norms = _row_lengths(points, device)
        self.empty = norms == 0
        self.norms = np.where(self.empty, 1, norms)
        self.all_weights = weights
        super().__init__(points, device, np.where(self.empty, 0, weights))

    def place(self) -> Array:
        points, device = self.points, self.device
        if not self.is_sparse:
            full = (~self.empty).nonzero()[0]
            some = full[:: max(1, len(full) // 64)]
            units = _scaled(points[device.put(some)], device, 1 / self.norms[some])
            if len(some) and float((units.mean(0) ** 2).sum()) > 1 - 10 * moments.RISK:
                # All rows point one way, as offset data does.
                anchor = points[int(some[0])]
                placed = device.empty(points.shape, device.xp.float64)
                for cut in pieces(len(points), 2**15 * device.bulk / points.shape[1]):
                    placed[cut] = self.relative(points[cut], anchor)
                return placed
        placed = _scaled(points, device, 1 / self.norms)
        return placed if self.is_sparse else device.cast(placed, device.xp.float64)

    def relative(self, rows: Array, anchor: Array) -> Array:
        """Each row's direction less the anchor's, without rounding either first."""
        device, xp = self.device, self.device.xp
        length = xp.sqrt((anchor * anchor).sum())
        unit = anchor / length
        along = rows @ unit
        # Take off a multiple of the anchor exactly; what is left is small.
        multiple = _high_half(device.cast(along / length, xp.float64))[:, None]
        high = _high_half(device.cast(anchor, xp.float64))
        across = rows - multiple * high
        across -= multiple * (anchor - high)
        across -= (across @ unit)[:, None] * unit
        aside = device.row_dots(across, across)
        norms = xp.sqrt(aside + along * along)
        norms = xp.where(norms > 0, norms, 1)
        sines, cosines = aside / norms**2, along / norms
        apart = sines > PARALLEL**2
        drop = xp.where(cosines > 0, apart * sines / (1 + abs(cosines)), 1 - cosines)
        across *= (apart / norms)[:, None]
        across -= drop[:, None] * unit
        return device.cast(across, xp.float64)

    def finish(self, sums: NDArray, totals: NDArray, codes: NDArray, rows: Rows) -> None:
        sums /= 2
        if not self.empty.any():
            return
        weights = self.all_weights
        sums += np.bincount(codes[self.empty] + 1, weights[self.empty], len(sums) + 1)[1:, None]
        sums[:, self.empty[rows]] = totals[:, None]
        inside = (self.empty[rows] & (codes[rows] >= 0)).nonzero()[0]
        sums[codes[rows][inside], inside] -= np.minimum(weights[rows][inside], 1)


def run(space: Space, request: Request) -> None:
    moments.sum_squares(Directions(space.points, space.device, request.weights), request)


class CosineKernel(moments.SquaredKernel):
    """Tiles of cosine distances, for the density tree."""

    def __init__(self, space: Space, order: NDArray | None, weights: NDArray) -> None:
        directions = Directions(space.points, space.device, weights)
        super().__init__(replace(space, points=directions.coordinates), order, weights)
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
