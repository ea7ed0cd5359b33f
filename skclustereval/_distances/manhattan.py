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

# Nanoseconds for one cluster: for each value, and of set-up for each block.
ROW_COST = 5
SETUP_COST = 5e4
# Values handled at once: enough that threads seldom wait for the GIL.
BLOCK = 80_000


def _block_width(n: int) -> int:
    return max(1, min(BLOCK, budget() // 1024) // n)


def cost(space: Space, counts: Sequence[int], n_targets: int) -> float:
    if sparse.issparse(space.points) or space.device is not HOST:
        return np.inf
    n, d = space.points.shape
    if space.metric == "euclidean" and d > 1:
        return np.inf
    blocks = -(-d // _block_width(n))
    return d * n * (10 + ROW_COST * sum(counts)) + SETUP_COST * blocks * sum(counts)


def _slopes(weights: NDArray) -> NDArray:
    """Before, between and after sorted values: the weight below, less that above."""
    slopes = np.zeros((len(weights), weights.shape[1] + 1))
    np.cumsum(weights, axis=1, out=slopes[:, 1:])
    slopes[:, :-1] -= weights[:, ::-1].cumsum(axis=1)[:, ::-1]
    return slopes


def _pieces(knots: NDArray, weights: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The linear pieces before, between and after a cluster's sorted values.

    Each has its end nearer the median, the summed distance there, and a slope. `knots`
    has a row for each column of X; one row of `weights` may serve them all.
    """
    slopes = _slopes(weights)
    median = (slopes[:, 1:] >= 0).argmax(axis=1)
    rising = np.arange(slopes.shape[1]) > median[:, None]
    ends = np.concatenate([knots, knots[:, -1:]], axis=1)
    np.copyto(ends[:, 1:], knots, where=rising[:, 1:])
    # The summed distance changes by a step along each inner piece.
    steps = slopes[:, 1:-1] * (knots[:, 1:] - knots[:, :-1]).astype(np.float64, copy=False)
    heights, low, high = np.zeros(ends.shape), median.min(), median.max()
    np.maximum(steps[:, low:], 0).cumsum(axis=1, out=heights[:, low + 2 :])
    heights[:, :high] -= np.minimum(steps[:, :high], 0)[:, ::-1].cumsum(axis=1)[:, ::-1]
    radii = np.abs(knots - knots[np.arange(len(knots)), median, None]) * weights
    heights += radii.sum(axis=1, keepdims=True)
    return ends, heights, np.broadcast_to(slopes, ends.shape)


def _add_columns(block: NDArray, request: Request, groups: Batch, totals: list[NDArray]) -> None:
    """Add the distances along some columns, which are the rows of `block`."""
    (width, n), targets = block.shape, request.target_rows(slice(None))
    # Places run through the sorted columns, laid end to end.
    order, starts = block.argsort(axis=1), n * np.arange(width)[:, None]
    cells, rank = (order + starts).reshape(-1), np.empty(block.shape, np.intp)
    rank.reshape(-1)[cells] = np.arange(block.size)
    ordered, values, rank = block.take(cells), block[:, targets], rank[:, targets]
    equal = request.weights.min() == request.weights.max()
    for (labeling, group), total in zip(groups, totals, strict=True):
        codes = request.codes[labeling].take(order).reshape(-1)
        for cluster, row in enumerate(total, group.start):
            places = (codes == cluster).nonzero()[0].reshape(width, -1)
            weights = request.weights.take(order.take(places[:1] if equal else places))
            ends, heights, slopes = _pieces(ordered.take(places), weights)
            lengths = np.concatenate([places, starts + n], axis=1)
            lengths[:, 1:] -= places
            lengths[:, :1] -= starts
            piece = np.arange(lengths.size).repeat(lengths.reshape(-1)).take(rank)
            sums = values - ends.take(piece)
            sums *= slopes.take(piece)
            sums += heights.take(piece)
            row += sums.sum(axis=0) if width > 1 else sums[0]


def _sum_columns(
    space: Space, request: Request, groups: Batch, width: int, columns: slice
) -> list[NDArray]:
    totals = [np.zeros((g.stop - g.start, request.n_targets)) for _, g in groups]
    wide = np.promote_types(space.points.dtype, np.float64)
    for cut in pieces(columns.stop - columns.start, width, columns.start):
        _add_columns(np.ascontiguousarray(space.points.T[cut], wide), request, groups, totals)
    return totals


def run(space: Space, request: Request) -> None:
    n, d = space.points.shape
    width = _block_width(n)
    # A fixed split of the columns rounds alike under any number of threads.
    spans = pieces(d, max(-(-d // 4), width))
    most = max(1, budget() // (16 * (len(spans) + 1) * request.n_targets))
    threads = min(request.threads, max(1, budget() // (256 * n)))
    for groups in cluster_batches(request.counts, most):
        parts = map_threads(partial(_sum_columns, space, request, groups, width), spans, threads)
        totals = next(parts)
        for part in parts:
            for total, more in zip(totals, part, strict=True):
                total += more
        for (labeling, group), total in zip(groups, totals, strict=True):
            for cut in pieces(request.n_targets, min(budget() / 128, 2**18) / len(total)):
                request.sink(labeling, group.start, cut, total[:, cut])
            request.advance(len(total) / sum(request.counts))
