"""The PyTorch and CuPy back ends.

Each copy between host and device, and each result that Python reads, makes the device
wait. So tiles are large, and the loop over them reads one result unless an entry is at risk.
"""

import sys
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._inputs.arrays import dense, is_instance, to_host
from .._runtime.types import TableLike
from . import tuning
from .backend import CPU, Array, Backend
from .membership import RUNS, Membership


def backend_for(X: TableLike) -> Backend:
    """The back end of X's own device. Apple's GPUs lack float64, so the CPU serves them."""
    if is_instance(X, "torch", "Tensor") and X.device.type == "cuda":  # pragma: no cover (GPU)
        return TorchBackend(X.device)
    return CuPyBackend(X.device) if is_instance(X, "cupy", "ndarray") else CPU


class _GpuBackend(Backend):
    library: str
    tile_side = tuning.GPU_TILE_SIDE
    speedup = tuning.GPU_SPEEDUP
    shares_jobs = False

    def __init__(self, device: Any) -> None:
        self.device, self.xp = device, sys.modules[self.library]

    def free_bytes(self) -> int:
        """Unused memory, with what the library only keeps for reuse."""
        raise NotImplementedError

    @cached_property
    def _budget(self) -> int:
        return self.free_bytes() // 2

    def budget(self) -> int:
        return self._budget

    def get(self, array: Array) -> NDArray:
        return to_host(array)

    def squared_lengths(self, rows: Array) -> Array:
        return (rows * rows).sum(1)

    def may_be_under(self, tile: Array, limit: Array) -> bool:
        return True

    def has_true_float32(self) -> bool:
        # Both libraries have several switches for this; a trial reads them all.
        probe = np.full((256, 256), 1 + 2.0**-20, np.float32)
        product = self.put(probe) @ self.put(np.eye(256, dtype=np.float32))
        return bool((self.get(product) == probe).all())

    def membership(self, slots: NDArray, weights: NDArray, dtype: DTypeLike) -> Membership:
        return _GpuMembership(slots, weights, dtype, self)


class _GpuMembership(Membership):
    def __init__(self, slots: NDArray, weights: NDArray, dtype: DTypeLike, on: Backend) -> None:
        super().__init__(slots, weights, dtype)
        self.matrix, self.slots = on.put(dense(self.matrix)), on.put(self.slots)
        self.spread = None if self.spread is None else on.put(self.spread)
        self.run = RUNS[np.dtype(dtype).itemsize]

    def product(self, tile: Array) -> Array:
        """A sum of products over a short run of rows each, as these tiles are long."""
        runs = len(tile) // self.run
        whole = runs * self.run
        left = self.matrix[:, :whole].reshape(len(self.matrix), runs, self.run).swapaxes(0, 1)
        sums = (left @ tile[:whole].reshape(runs, self.run, tile.shape[1])).sum(0)
        return sums if whole == len(tile) else sums + self.matrix[:, whole:] @ tile[whole:]


class TorchBackend(_GpuBackend):
    library = "torch"

    def _dtype(self, dtype: DTypeLike) -> Any:
        return getattr(self.xp, np.dtype(dtype).name)

    def put(self, array: NDArray | slice) -> Array:
        if isinstance(array, slice):
            return array
        return self.xp.tensor(np.ascontiguousarray(array), device=self.device)

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return self.xp.empty(shape, dtype=self._dtype(dtype), device=self.device)

    def cast(self, array: Array, dtype: DTypeLike) -> Array:
        return array.to(self._dtype(dtype))

    def free_bytes(self) -> int:  # pragma: no cover (GPU)
        cuda, device = self.xp.cuda, self.device
        kept = cuda.memory_reserved(device) - cuda.memory_allocated(device)
        return cuda.mem_get_info(device)[0] + kept

    def active(self) -> AbstractContextManager:
        return self.xp.autocast(self.device.type, enabled=False)


class CuPyBackend(_GpuBackend):  # pragma: no cover (GPU)
    library = "cupy"

    def put(self, array: NDArray | slice) -> Array:
        return array if isinstance(array, slice) else self.xp.asarray(array)

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return self.xp.empty(shape, dtype)

    def free_bytes(self) -> int:
        with self.device:
            pool = self.xp.get_default_memory_pool()
            free, limit = self.device.mem_info[0] + pool.free_bytes(), pool.get_limit()
            # CUPY_GPU_MEMORY_LIMIT sets the pool's limit; 0 means none.
            return min(free, limit - pool.used_bytes()) if limit else free

    def active(self) -> AbstractContextManager:
        return self.device
