"""Where Euclidean tiles are computed and summed. This is the CPU; `gpu.py` has the others.

Rows, plans and results always stay on the host. A back end receives the rows once, and
returns each job's sums.
"""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._inputs.arrays import squared_lengths
from .._runtime.memory import budget
from . import tuning
from .membership import Membership

type Array = Any  # of the back end's own library


class Backend:
    """The operations that NumPy, PyTorch and CuPy spell differently. `xp` has the rest."""

    xp: Any = np
    tile_side = tuning.TILE_SIDE
    speedup = 1
    # Whether jobs may be shared among threads, processes or machines.
    shares_jobs = True

    def budget(self) -> int:
        """Bytes that running jobs may use."""
        return budget()

    def active(self) -> AbstractContextManager:
        """A context in which to run jobs."""
        return nullcontext()

    def put(self, array: NDArray | slice) -> Array:
        return array

    def get(self, array: Array) -> NDArray:
        return array

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return np.empty(shape, dtype)

    def zeros(self, shape: tuple[int, ...]) -> Array:
        array = self.empty(shape, np.float64)
        array[...] = 0
        return array

    def cast(self, array: Array, dtype: DTypeLike) -> Array:
        return array.astype(dtype, copy=False)

    def squared_lengths(self, rows: Array) -> Array:
        return squared_lengths(rows)

    def may_be_under(self, tile: Array, limit: Array) -> bool:
        """False if that is quicker to rule out for a whole tile than row by row."""
        return tile.min() < limit

    def has_true_float32(self) -> bool:
        """Whether matrix products keep all 24 bits, as TF32 and bfloat16 do not."""
        return True

    def membership(self, slots: NDArray, weights: NDArray, dtype: DTypeLike) -> Membership:
        return Membership(slots, weights, dtype)


CPU = Backend()
