"""Great-circle tiles, from the chords between points on the unit sphere."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..._inputs.arrays import dense
from ..._runtime.types import Points, TableLike
from ..backend import Array
from ..interface import Measure, PreparedData, Rows, SelfPairs
from ..kernels.euclidean import EuclideanKernel
from .numeric import NumericMetric


def _on_sphere(points: NDArray) -> NDArray:
    # Long double keeps the digits of places that are centimetres apart.
    latitude, longitude = points.T.astype(np.longdouble)
    ring = np.cos(latitude)
    return np.c_[ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]


class HaversineKernel(EuclideanKernel):
    def __init__(self, data: PreparedData, order: NDArray | None) -> None:
        super().__init__(replace(data, points=_on_sphere(data.points) / 2), order)

    def against(self, sources: Rows, scratch: Array) -> Measure:
        half_chords = super().against(sources, scratch)

        def measure(targets: Rows, same: SelfPairs) -> NDArray:
            tile = half_chords(targets, same)
            np.arcsin(np.minimum(tile, 1, out=tile), out=tile)
            tile *= 2
            return tile

        return measure


class Haversine(NumericMetric):
    kernel = HaversineKernel

    def check(self, rows: Points, X: TableLike) -> None:
        super().check(rows, X)
        if rows.shape[1] != 2:
            raise ValueError(
                "The metric 'haversine' needs two columns, latitude and longitude in "
                f"radians, but X has {rows.shape[1]}."
            )
        # The slack allows for float32's rounding of the poles.
        beyond = np.abs(cells := dense(rows)) > np.array([np.pi / 2, 2 * np.pi]) * (1 + 1e-6)
        if beyond.any():
            row, column = np.argwhere(beyond)[0]
            raise ValueError(
                "The metric 'haversine' needs latitude and then longitude, in radians, but row "
                f"{row} has a {('latitude', 'longitude')[column]} of {cells[row, column]:g}. "
                "Convert degrees with numpy.radians(X), and put the latitude first."
            )

    def place(self, rows: Points) -> Points:
        return dense(rows).astype(np.float64, copy=False)

    def coordinates(self, points: Points) -> Points:
        places = _on_sphere(points)
        return places - places[0]
