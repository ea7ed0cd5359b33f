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


def _pieces(knots: NDArray, weights: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The linear pieces before, between and after a cluster's sorted values.

    Each has its end nearer the median, the summed distance there, and a slope.
    """
    slopes = np.zeros(len(knots) + 1)
    np.cumsum(weights, out=slopes[1:])
    slopes[:-1] -= weights[::-1].cumsum()[::-1]  # the weight below, less that above
    median = int((slopes[1:] >= 0).argmax())
    steps = np.abs(slopes[1:-1]) * (knots[1:] - knots[:-1]).astype(np.float64, copy=False)
    heights = np.zeros(len(slopes))
    np.cumsum(steps[median:], out=heights[median + 2 :])
    np.cumsum(steps[:median][::-1], out=heights[:median][::-1])
    heights += float(weights @ np.abs(knots - knots[median]))
    return np.concatenate([knots[: median + 1], knots[median:]]), heights, slopes


def _sum_columns(space: Space, request: Request, groups: Batch, columns: slice) -> list[NDArray]:
    totals = [np.zeros((g.stop - g.start, request.n_targets)) for _, g in groups]
    n, targets = space.n, request.target_rows(slice(None))
    for column in space.points.T[columns]:
        values = column.astype(np.promote_types(column.dtype, np.float64))
        order, rank = values.argsort(), np.empty(n, np.intp)
        rank[order] = np.arange(n)
        ordered, weights = values.take(order), request.weights.take(order)
        values, rank = values[targets], rank[targets]
        for (labeling, group), total in zip(groups, totals, strict=True):
            codes = request.codes[labeling].take(order)
            for cluster, row in enumerate(total, group.start):
                places = (codes == cluster).nonzero()[0]
                ends, heights, slopes = _pieces(ordered[places], weights[places])
                lengths = np.concatenate([places, [n]])
                lengths[1:] -= places
                piece = np.arange(len(lengths)).repeat(lengths).take(rank)
                sums = values - ends.take(piece)
                sums *= slopes.take(piece)
                sums += heights.take(piece)
                row += sums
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
