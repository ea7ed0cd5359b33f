"""Manhattan distances in O(nd(log n + k)), from a sort of each column.

Along one column, the summed distance to a cluster is piecewise linear, with its
lowest point at the cluster's median. Summing outward from there adds only positive
terms, so nothing cancels.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.device import HOST
from .._runtime.memory import budget, pieces
from .._runtime.workers import map_threads
from .interface import Batch, Request, Space, cluster_batches

# Nanoseconds for each row, and of set-up, for one cluster in one column.
ROW_COST = 4
SETUP_COST = 2e4


def cost(space: Space, counts: Sequence[int], n_targets: int) -> float:
    if sparse.issparse(space.points) or space.device is not HOST:
        return np.inf
    n, d = space.points.shape
    if space.metric == "euclidean" and d > 1:
        return np.inf
    return d * (30 * n + sum(counts) * (ROW_COST * n + SETUP_COST))


class _Column:
    def __init__(self, values: NDArray) -> None:
        values = values.astype(np.promote_types(values.dtype, np.float64))
        self.order = values.argsort()
        self.rank = np.empty_like(self.order)
        self.rank[self.order] = np.arange(len(values))
        self.values = values[self.order]
        self.gaps = np.diff(self.values).astype(np.float64, copy=False)

    def sums(self, places: NDArray, weights: NDArray) -> NDArray:
        """In sorted order, each row's summed distance to the rows at `places`."""
        below = weights.cumsum()
        above = weights[::-1].cumsum()[::-1]
        # Between two members, the slope is the weight below less the weight above.
        slopes = np.concatenate([-above[:1], below[:-1] - above[1:], below[-1:]])
        lengths = np.diff(places, prepend=0, append=len(self.gaps))
        steps = np.repeat(np.abs(slopes), lengths)
        steps *= self.gaps
        median = places[(slopes[1:] >= 0).argmax()]
        sums = np.empty(len(self.values))
        sums[median] = 0
        np.cumsum(steps[median:], out=sums[median + 1 :])
        np.cumsum(steps[:median][::-1], out=sums[:median][::-1])
        sums += float(weights @ np.abs(self.values[places] - self.values[median]))
        return sums


def _sum_columns(space: Space, request: Request, groups: Batch, columns: slice) -> list[NDArray]:
    totals = [np.zeros((g.stop - g.start, request.n_targets)) for _, g in groups]
    for values in space.points.T[columns]:
        column = _Column(values)
        rank = column.rank if request.targets is None else column.rank[request.targets]
        weights = request.weights[column.order]
        for (labeling, group), total in zip(groups, totals, strict=True):
            codes = request.codes[labeling].take(column.order)
            for cluster, row in enumerate(total, group.start):
                places = (codes == cluster).nonzero()[0]
                row += column.sums(places, weights[places]).take(rank)
    return totals


def run(space: Space, request: Request) -> None:
    n, d = space.points.shape
    # A fixed split of the columns rounds alike under any number of threads.
    spans = pieces(d, -(-d // 4))
    most = max(1, budget() // (16 * (len(spans) + 1) * request.n_targets))
    threads = min(request.threads, max(1, budget() // (256 * n)))
    for groups in cluster_batches(request.counts, most):
        parts = map_threads(partial(_sum_columns, space, request, groups), spans, threads)
        totals = next(parts)
        for part in parts:
            for total, more in zip(totals, part, strict=True):
                total += more
        for (labeling, group), total in zip(groups, totals, strict=True):
            for cut in pieces(request.n_targets, min(budget() / 128, 2**18) / len(total)):
                request.sink(labeling, group.start, cut, total[:, cut])
            request.advance(len(total) / sum(request.counts))
