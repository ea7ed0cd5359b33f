"""From summed distances to each row's a, b and s."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import ClusterSumsQuery, PreparedData, Rows
from .._distances.table import sum_distances
from .._runtime.progress import Advance, silent
from .._runtime.workers import count_threads
from .labeling import Labeling


class Widths(NamedTuple):
    """Per-row values, in the prepared data's own unit of distance."""

    s: NDArray
    a: NDArray
    b: NDArray
    neighbor: NDArray  # a cluster code

    def take(self, rows: Rows) -> Widths:
        return Widths(*(column[rows] for column in self))


def measure(
    data: PreparedData,
    labelings: Sequence[Labeling],
    targets: NDArray | None,
    n_jobs: int | None = None,
    advance: Advance = silent,
) -> list[Widths]:
    """Score the target rows (None: all) under each labeling, in one pass."""
    rows = slice(None) if targets is None else targets
    nearest = [_Nearest(labeling, rows) for labeling in labelings]
    query = ClusterSumsQuery(
        codes=np.array([labeling.codes for labeling in labelings]),
        counts=[labeling.count for labeling in labelings],
        targets=targets,
        sink=lambda place, *block: nearest[place].read(*block),
        threads=count_threads(n_jobs),
        n_jobs=n_jobs,
        advance=advance,
    )
    sum_distances(data, query)
    return [found.widths(rows) for found in nearest]


class _Nearest:
    """Keeps, for each target row, the sum over its own cluster and the best other."""

    def __init__(self, labeling: Labeling, rows: Rows) -> None:
        self.labeling, self.codes = labeling, labeling.codes[rows]
        self.own = np.zeros(len(self.codes))
        self.b = np.full(len(self.codes), np.inf)
        self.neighbor = self.codes.copy()

    def read(self, first: int, rows: Rows, sums: NDArray) -> None:
        count = len(sums)
        totals = self.labeling.totals[first : first + count]
        own = self.codes[rows].astype(np.intp) - first
        inside = ((own >= 0) & (own < count)).nonzero()[0]
        cells = own[inside], inside
        self.own[inside + rows.start if isinstance(rows, slice) else rows[inside]] = sums[cells]
        sums[cells] = np.inf
        if self.labeling.n_clusters < self.labeling.count:
            sums[totals == 0] = np.inf
        means = np.divide(sums, totals[:, None], out=sums)
        b = means.min(axis=0)
        # The first cluster that attains b; argmin is slow along this axis.
        countdown = np.arange(count, 0, -1, dtype=self.codes.dtype)[:, None]
        neighbor = first + count - ((means == b) * countdown).max(axis=0)
        if count < self.labeling.count:
            old_b, old_neighbor = self.b[rows], self.neighbor[rows]
            closer = (b < old_b) | ((b == old_b) & (neighbor < old_neighbor))
            b, neighbor = np.minimum(b, old_b), np.where(closer, neighbor, old_neighbor)
        self.b[rows], self.neighbor[rows] = b, neighbor

    def widths(self, rows: Rows) -> Widths:
        codes, b = self.codes, self.b
        others, presence = _company(self.labeling, rows)
        a = np.divide(self.own, others, out=self.own, where=others > 0)
        larger = np.maximum(a, b)
        defined = (codes >= 0) & (others > 0) & (larger > 0)
        # The silhouette itself.
        s = np.divide(b - a, larger, out=np.zeros(len(a)), where=defined)
        if presence is not None:
            s *= presence
        if not defined.all():
            noise = codes < 0
            a[others <= 0] = 0
            a[noise] = b[noise] = np.nan
            self.neighbor[noise] = -1
        return Widths(s, a, b, self.neighbor)


def _company(labeling: Labeling, rows: Rows) -> tuple[NDArray, NDArray | None]:
    """The weight of each row's fellow members, and the share of s that it keeps.

    A cluster's only row moves from scoring 0, as a singleton, to scoring in full, as
    one of two equal rows, while its weight goes from 1 to 2.
    """
    codes = labeling.codes[rows]
    weights, unit = labeling.weights.values, labeling.weights.unit
    if labeling.weights.given is None:
        return (labeling.totals - 1).take(codes), None
    every = labeling.codes.astype(np.intp)
    # Subtracting a row that outweighs the rest of its cluster would cancel.
    dominant = weights > 0.75 * labeling.totals[every]
    rest = np.bincount(every + 1, weights * ~dominant, labeling.count + 1)[1:]
    weights, copies = weights[rows], labeling.weights.copies[rows]
    fellows = np.where(dominant[rows], rest[codes], labeling.totals[codes] - weights)
    alone = (labeling.members[codes] == 1) & (weights > 0)
    return fellows + copies, np.where(alone, np.minimum(copies, unit) / unit, 1)
