"""Where arrays live: the few operations that NumPy, PyTorch and CuPy spell differently.

Everything else that the tile code needs has the same name in all three, and is
reached through `Device.xp`.
"""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .memory import budget

Array = Any  # of whichever library the Device stands for

# A GPU waits for the host between steps, so its steps must be few and large.
GPU_BULK = 64


class Device:
    """NumPy, on the host."""

    library = "numpy"
    is_gpu = False

    @property
    def xp(self) -> Any:
        return sys.modules[self.library]

    @property
    def bulk(self) -> int:
        """How many of the host's cache-sized pieces of work to take at once."""
        return GPU_BULK if self.is_gpu else 1

    def put(self, array: NDArray) -> Array:
        return self.xp.asarray(array)

    def get(self, array: Array) -> NDArray:
        return array

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype=dtype)

    def cast(self, array: Array, dtype: Any) -> Array:
        return array.astype(dtype, copy=False)

    def budget(self) -> int:
        """Bytes that a pass may use here."""
        return budget()

    def active(self) -> AbstractContextManager:
        """A context in which new arrays are made on this device."""
        return nullcontext()

    def zeros(self, shape: tuple[int, ...]) -> Array:
        array = self.empty(shape, self.xp.float64)
        array[...] = 0
        return array

    def row_dots(self, left: Array, right: Array) -> Array:
        return np.einsum("ij,ij->i", left, right)

    def has_true_float32(self) -> bool:
        """Whether matrix products keep all 24 bits, as TF32 and bfloat16 do not."""
        return True


class _Foreign(Device):
    def free_bytes(self) -> int:
        """A GPU's unused memory, with what the library only keeps for reuse."""
        raise NotImplementedError

    @cached_property
    def _gpu_budget(self) -> int:
        return self.free_bytes() // 2

    def budget(self) -> int:
        return self._gpu_budget if self.is_gpu else budget()

    def row_dots(self, left: Array, right: Array) -> Array:
        return (left * right).sum(1)

    def has_true_float32(self) -> bool:
        # Both libraries have several switches for this; a trial reads them all.
        probe = np.full((256, 256), 1 + 2.0**-20, np.float32)
        identity = self.put(np.eye(256, dtype=np.float32))
        product = self.cast(self.put(probe) @ identity, self.xp.float32)
        return bool((self.get(product) == probe).all())


class _Torch(_Foreign):
    library = "torch"

    def __init__(self, place: Any) -> None:
        if place.type not in ("cpu", "cuda"):
            raise ValueError(
                f"Tensors on {place.type!r} cannot be scored exactly, which needs "
                "float64. Pass X.cpu()."
            )
        self.place = place
        self.is_gpu = place.type == "cuda"

    def put(self, array: NDArray) -> Array:
        return self.xp.tensor(array, device=self.place)

    def get(self, array: Array) -> NDArray:
        return array.detach().cpu().numpy()

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype=dtype, device=self.place)

    def cast(self, array: Array, dtype: Any) -> Array:
        return array.detach().to(dtype)

    def free_bytes(self) -> int:
        cuda, place = self.xp.cuda, self.place
        kept = cuda.memory_reserved(place) - cuda.memory_allocated(place)
        return cuda.mem_get_info(place)[0] + kept

    def active(self) -> AbstractContextManager:
        return self.xp.autocast(self.place.type, enabled=False)


class _CuPy(_Foreign):
    library = "cupy"
    is_gpu = True

    def __init__(self, place: Any) -> None:
        self.place = place

    def get(self, array: Array) -> NDArray:
        return array.get()

    def free_bytes(self) -> int:
        with self.place:
            return self.place.mem_info[0] + self.xp.get_default_memory_pool().free_bytes()

    def active(self) -> AbstractContextManager:
        return self.place


HOST = Device()


def device_of(array: object) -> Device:
    """The device of an array, found without importing its library."""
    for kind, name in ((_Torch, "Tensor"), (_CuPy, "ndarray")):
        if isinstance(array, getattr(sys.modules.get(kind.library), name, ())):
            return kind(array.device)  # type: ignore[attr-defined]
    return HOST
