"""Summing a tile's rows by cluster, for all labelings at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.device import HOST, Array, Device

# A sparse product costs about this many dense rows for each labeling.
SPARSE_COST = 10


class Membership:
    """The weighted indicators of the clusters that one block of rows meets."""

    def __init__(self, slots: NDArray, weights: NDArray, device: Device, dtype: Any) -> None:
        """`slots` (labelings, rows) numbers the clusters in common; noise is -1."""
        n_labelings, n_rows = slots.shape
        low = max(int(slots.min()), 0)
        # Noise lands in an extra last place, which is then dropped.
        met = np.zeros(int(slots.max()) - low + 2, bool)
        places = np.where(slots < 0, -1, slots - low)
        met[places] = True
        present = met[:-1].nonzero()[0]
        local = (met.cumsum() - 1)[places]
        self.spread = None
        if device is HOST and len(present) > SPARSE_COST * n_labelings:
            values = np.repeat(weights.astype(dtype), n_labelings)
            starts = np.arange(0, slots.size + 1, n_labelings)
            shape = (len(present) + 1, n_rows)
            matrix = sparse.csc_array((values, local.T.ravel(), starts), shape=shape)
            self.matrix = matrix.tocsr()[:-1]
        else:
            member = np.zeros((len(present) + 1, n_rows), bool)
            member[local, np.arange(n_rows)] = True
            member = member[:-1]
            if n_labelings > 1:  # labelings often agree on a block: sum it once
                distinct: dict[bytes, int] = {}
                spread = [distinct.setdefault(row.tobytes(), len(distinct)) for row in member]
                if len(distinct) < len(member):
                    member = member[np.unique(spread, return_index=True)[1]]
                    self.spread = device.put(np.array(spread))
            self.matrix = device.cast(device.put(member), dtype)
            self.matrix *= device.cast(device.put(weights), dtype)
        unbroken = len(present) == len(met) - 1
        self.slots = slice(low, low + len(present)) if unbroken else device.put(present + low)

    def add(self, tile: Array, totals: Array) -> None:
        """Add the sums of `tile`'s rows to their clusters' rows in `totals`."""
        sums = self.matrix @ tile
        if sparse.issparse(sums):
            sums = sums.toarray()
        totals[self.slots] += sums if self.spread is None else sums[self.spread]
