"""Great-circle tiles, from the chords between points on the unit sphere."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .._runtime.device import Array
from .euclidean import EuclideanKernel
from .interface import Measure, Rows, SelfPairs, Space


class HaversineKernel(EuclideanKernel):
    def __init__(self, space: Space, order: NDArray | None, weights: NDArray) -> None:
        if space.points.shape[1] != 2:
            raise ValueError(
                "The metric 'haversine' needs two columns, latitude and longitude in "
                f"radians, but X has {space.points.shape[1]}."
            )
        # Long double keeps the digits of places that are centimetres apart.
        latitude, longitude = space.points.T.astype(np.longdouble)
        ring = np.cos(latitude)
        places = np.c_[ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
        super().__init__(replace(space, points=places / 2), order, weights)

    def against(self, sources: Rows, scratch: Array) -> Measure:
        half_chords = super().against(sources, scratch)

        def measure(targets: Rows, same: SelfPairs) -> NDArray:
            tile = half_chords(targets, same)
            np.arcsin(np.minimum(tile, 1, out=tile), out=tile)
            tile *= 2
            return tile

        return measure
