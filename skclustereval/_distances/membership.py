"""Summing a tile's rows by cluster, for all labelings at once."""

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from .._inputs.arrays import dense
from . import tuning

# Rows summed in one run, by a float's bytes: longer sums of like terms drift too far.
RUNS = {4: 512, 8: 4096}


class Membership:
    """The weighted indicators of the clusters that one block of rows meets."""

    def __init__(self, slots: NDArray, weights: NDArray, dtype: DTypeLike) -> None:
        """`slots` (labelings, rows) numbers the clusters in common; noise is -1."""
        low, high, weights = int(slots.min()), int(slots.max()), weights.astype(dtype)
        self.spread: NDArray | None = None
        if low == high >= 0:
            self.slots: slice | NDArray = slice(low, low + 1)
            self.matrix = weights[None]
            return
        low = max(low, 0)
        # Noise lands in an extra last place, which is then dropped.
        met = np.zeros(high - low + 2, bool)
        places = np.where(slots < 0, -1, slots - low)
        met[places] = True
        present, local = met[:-1].nonzero()[0], (met.cumsum() - 1)[places]
        unbroken = len(present) == len(met) - 1
        self.slots = slice(low, low + len(present)) if unbroken else present + low
        if len(present) > tuning.MANY_CLUSTERS * len(slots):
            inside = len(present) > local.T
            entries = inside.sum(axis=1)
            parts = np.repeat(weights, entries), local.T[inside], np.append(0, entries.cumsum())
            self.matrix = sparse.csc_array(parts, shape=(len(present), len(weights)))
            return
        member = np.zeros((len(present) + 1, len(weights)), bool)
        member[local, np.arange(len(weights))] = True
        member = member[:-1]
        if len(slots) > 1:  # labelings often agree on a block: sum it once
            distinct: dict[bytes, int] = {}
            spread = [distinct.setdefault(row.tobytes(), len(distinct)) for row in member]
            if len(distinct) < len(member):
                member = member[np.unique(spread, return_index=True)[1]]
                self.spread = np.array(spread)
        filled = np.count_nonzero(member) / len(weights)
        if len(member) > tuning.SPARSE_ENTRY_COST * filled + tuning.SPARSE_SETUP_COST:
            columns = member.ravel().nonzero()[0] % len(weights)
            starts = np.append(0, member.sum(axis=1).cumsum())
            self.matrix = sparse.csr_array((weights[columns], columns, starts), member.shape)
        else:
            self.matrix = member * weights

    def product(self, tile: NDArray) -> NDArray:
        return dense(self.matrix @ tile)

    def add(self, tile: NDArray, totals: NDArray) -> None:
        """Add the sums of `tile`'s rows to their clusters' rows in `totals`."""
        sums = self.product(tile)
        totals[self.slots] += sums if self.spread is None else sums[self.spread]
