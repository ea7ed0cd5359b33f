"""Manhattan distances in O(nd(log n + k)), from a sort of each column.

Along one column, the summed distance to a cluster is piecewise linear, with its
lowest point at the cluster's median. Summing outward from there adds only positive
terms, so nothing cancels.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..._inputs.arrays import is_sparse
from ..._runtime.memory import budget, pieces
from ..._runtime.workers import map_threads
from .. import tuning
from ..interface import Batch, ClusterSumsQuery, PreparedData, cluster_batches

QUADRATIC = False


def _block_width(n: int) -> int:
    return max(1, min(tuning.SORTED_BLOCK, budget() // 1024) // n)


def cost(data: PreparedData, counts: Sequence[int], n_targets: int) -> float:
    if is_sparse(data.points):
        return np.inf
    (n, d), clusters = data.points.shape, sum(counts)
    setup = tuning.SORTED_SETUP_TIME * math.ceil(d / _block_width(n))
    return d * n * (10 + tuning.SORTED_VALUE_TIME * clusters) + setup * clusters


def run(data: PreparedData, query: ClusterSumsQuery) -> None:
    sum_columns(data.points, None, data.weights.values, query)


def _slopes(weights: NDArray) -> NDArray:
    """Before, between and after sorted values: the weight below, less that above."""
    slopes = np.zeros((len(weights), weights.shape[1] + 1))
    np.cumsum(weights, axis=1, out=slopes[:, 1:])
    slopes[:, :-1] -= weights[:, ::-1].cumsum(axis=1)[:, ::-1]
    return slopes


def linear_pieces(knots: NDArray, weights: NDArray) -> tuple[NDArray, NDArray, NDArray]:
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


def _add_columns(
    block: NDArray,
    factors: NDArray | None,
    row_weights: NDArray,
    query: ClusterSumsQuery,
    groups: Batch,
    totals: list[NDArray],
) -> None:
    """Add the distances along some columns, which are the rows of `block`."""
    (width, n), targets = block.shape, query.target_rows()
    # Places run through the sorted columns, laid end to end.
    order, starts = block.argsort(axis=1), n * np.arange(width)[:, None]
    cells, rank = (order + starts).reshape(-1), np.empty(block.shape, np.intp)
    rank.reshape(-1)[cells] = np.arange(block.size)
    ordered, values, rank = block.take(cells), block[:, targets], rank[:, targets]
    equal = row_weights.min() == row_weights.max()
    for (labeling, group), total in zip(groups, totals, strict=True):
        codes = query.codes[labeling].take(order).reshape(-1)
        for cluster, row in enumerate(total, group.start):
            places = (codes == cluster).nonzero()[0].reshape(width, -1)
            weights = row_weights.take(order.take(places[:1] if equal else places))
            ends, heights, slopes = linear_pieces(ordered.take(places), weights)
            lengths = np.concatenate([places, starts + n], axis=1)
            lengths[:, 1:] -= places
            lengths[:, :1] -= starts
            piece = np.arange(lengths.size).repeat(lengths.reshape(-1)).take(rank)
            sums = values - ends.take(piece)
            sums *= slopes.take(piece)
            sums += heights.take(piece)
            if factors is not None:
                sums *= factors[:, None]
            row += sums.sum(axis=0) if width > 1 else sums[0]


def sum_columns(
    points: NDArray,
    factors: NDArray | None,
    weights: NDArray,
    query: ClusterSumsQuery,
    add_more: Callable[[int, slice, NDArray], None] | None = None,
) -> None:
    """Serve a query, with each column's distances times its factor.

    `add_more(labeling, clusters, sums)` may add other terms before the sums are handed over.
    """
    (n, d), wide = points.shape, np.promote_types(points.dtype, np.float64)
    width = _block_width(n)

    def sum_span(groups: Batch, span: slice) -> list[NDArray]:
        totals = [np.zeros((g.stop - g.start, query.n_targets)) for _, g in groups]
        for cut in pieces(span.stop - span.start, width, span.start):
            block = np.ascontiguousarray(points.T[cut], wide)
            own_factors = None if factors is None else factors[cut]
            _add_columns(block, own_factors, weights, query, groups, totals)
        return totals

    # A fixed split of the columns rounds alike under any number of threads.
    spans = pieces(d, max(math.ceil(d / 4), width)) or [slice(0, 0)]
    most = max(1, budget() // (16 * (len(spans) + 1) * query.n_targets))
    threads = min(query.threads, max(1, budget() // (256 * n)))
    for groups in cluster_batches(query.counts, most):
        parts = map_threads(partial(sum_span, groups), spans, threads)
        totals = next(parts)
        for part in parts:
            for total, more in zip(totals, part, strict=True):
                total += more
        for (labeling, group), total in zip(groups, totals, strict=True):
            if add_more is not None:
                add_more(labeling, group, total)
            for cut in pieces(query.n_targets, min(budget() / 128, 2**18) / len(total)):
                query.sink(labeling, group.start, cut, total[:, cut])
            query.advance(len(total) / sum(query.counts))
