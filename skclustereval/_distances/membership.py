"""Summing a tile's rows by cluster, for all labelings at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.device import HOST, Array, Device

# In rows of a dense product: a sparse one's cost for each entry of a column, and fixed.
SPARSE_COST, SPARSE_SETUP = 4.5, 6000
# With more clusters than this for each labeling, it is not worth looking for repeats.
MANY = 16
# Rows summed in one run, by a float's bytes: longer sums of like terms drift too far.
RUNS = {4: 512, 8: 4096}


class Membership:
    """The weighted indicators of the clusters that one block of rows meets."""

    def __init__(
        self, slots: NDArray, weights: NDArray, device: Device, dtype: Any, width: int = 512
    ) -> None:
        """`slots` (labelings, rows) numbers the clusters in common; noise is -1.

        The tiles to be summed will have about `width` columns.
        """
        low, high = int(slots.min()), int(slots.max())
        self.spread = None
        if low == high >= 0:
            self.slots: Array = slice(low, low + 1)
            self.matrix = device.cast(device.put(weights[None]), dtype)
            return
        low = max(low, 0)
        # Noise lands in an extra last place, which is then dropped.
        met = np.zeros(high - low + 2, bool)
        places = np.where(slots < 0, -1, slots - low)
        met[places] = True
        present, local = met[:-1].nonzero()[0], (met.cumsum() - 1)[places]
        unbroken = len(present) == len(met) - 1
        self.slots = slice(low, low + len(present)) if unbroken else device.put(present + low)
        setup = SPARSE_SETUP / width
        many = MANY * len(slots) if len(slots) > 1 else SPARSE_COST + setup
        if device is HOST and len(present) > many:
            self.matrix = _sparse(local, len(present), weights.astype(dtype))
            return
        member = np.zeros((len(present) + 1, len(weights)), bool)
        member[local, np.arange(len(weights))] = True
        member = member[:-1]
        if len(slots) > 1:  # labelings often agree on a block: sum it once
            distinct: dict[bytes, int] = {}
            spread = [distinct.setdefault(row.tobytes(), len(distinct)) for row in member]
            if len(distinct) < len(member):
                member = member[np.unique(spread, return_index=True)[1]]
                self.spread = device.put(np.array(spread))
        entries = np.count_nonzero(member) / len(weights)
        if device is HOST and len(member) > SPARSE_COST * entries + setup:
            columns = member.ravel().nonzero()[0] % len(weights)
            starts = np.append(0, member.sum(axis=1).cumsum())
            self.matrix = sparse.csr_array(
                (weights.astype(dtype)[columns], columns, starts), member.shape
            )
        else:
            self.matrix = device.cast(device.put(member), dtype)
            self.matrix *= device.cast(device.put(weights), dtype)

    def add(self, tile: Array, totals: Array) -> None:
        """Add the sums of `tile`'s rows to their clusters' rows in `totals`."""
        run = RUNS[self.matrix.dtype.itemsize]
        sums = _in_runs(self.matrix, tile, run) if tile.shape[0] > run else self.matrix @ tile
        if sparse.issparse(sums):
            sums = sums.toarray()
        totals[self.slots] += sums if self.spread is None else sums[self.spread]


def _in_runs(matrix: Array, tile: Array, run: int) -> Array:
    """The product, as a sum of products over `run` rows each."""
    runs = len(tile) // run
    whole = runs * run
    left = matrix[:, :whole].reshape(len(matrix), runs, run).swapaxes(0, 1)
    sums = (left @ tile[:whole].reshape(runs, run, tile.shape[1])).sum(0)
    return sums if whole == len(tile) else sums + matrix[:, whole:] @ tile[whole:]


def _sparse(local: NDArray, count: int, weights: NDArray) -> sparse.csc_array:
    inside = count > local.T
    entries = inside.sum(axis=1)
    parts = np.repeat(weights, entries), local.T[inside], np.append(0, entries.cumsum())
    return sparse.csc_array(parts, shape=(count, len(weights)))
