"""The memory budget, and cutting work into pieces that fit it."""

import math
from functools import cache

import numpy as np
from sklearn import get_config

# Below this, Python's own objects outweigh the arrays.
SMALLEST_BUDGET = 2**15


def budget() -> int:
    """scikit-learn's `working_memory`, in bytes. Worker threads do not inherit it."""
    return max(int(get_config()["working_memory"] * 2**20), SMALLEST_BUDGET)


@cache
def reuse_freed_memory(size: int) -> None:
    """Have the C allocator keep freed arrays of up to `size` bytes for the next ones.

    glibc gives a block back to the system if it is larger than any freed before. Each
    tile would then fault its pages in anew, which can take longer than its arithmetic.
    """
    np.empty(size, np.uint8)


def pieces(length: int, most: float, start: int = 0) -> list[slice]:
    """Cut `length` items from `start` into near-equal slices of at most `most`."""
    count = math.ceil(length / max(int(most), 1))
    return [
        slice(start + length * i // count, start + length * (i + 1) // count) for i in range(count)
    ]
