"""Squared Euclidean distances in O(nkd), from each cluster's centroid and spread.

The mean squared distance from x to a cluster is |x|^2 - 2 x.centroid + mean |y|^2.
Where that cancels, it is taken again relative to a member of the cluster.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._inputs.arrays import dense, is_sparse, squared_lengths, used_columns
from ..._runtime.memory import budget, pieces
from ..._runtime.types import Points
from ..._runtime.workers import map_threads
from ..interface import ClusterSumsQuery, PreparedData, Rows
from ..kernels.euclidean import middle
from ..membership import RUNS, Membership

# A result under this share of its terms may have lost more than 1e-10 of itself.
RISK = 1e-3
RUN = RUNS[8]


class CenteredPoints:
    """Float64 coordinates near the origin, in which to take moments."""

    def __init__(self, points: Points, weights: NDArray) -> None:
        self.are_sparse = is_sparse(points)
        self.points, self.weights = used_columns(points) if self.are_sparse else points, weights
        self.coordinates = self.place()
        self.lengths = squared_lengths(self.coordinates)

    def place(self) -> Points:
        return self.points if self.are_sparse else self.relative(self.points, middle(self.points))

    def relative(self, rows: NDArray, anchor: NDArray) -> NDArray:
        """Coordinates of dense rows from an anchor, accurate however near they are."""
        anchor = anchor.astype(np.promote_types(anchor.dtype, np.float64))
        return (rows - anchor).astype(np.float64, copy=False)

    def moments(self, codes: NDArray, count: int) -> tuple[NDArray, NDArray, NDArray]:
        """The weight, centroid and mean squared length of clusters 0..count-1."""
        totals = np.bincount(codes + 1, self.weights, count + 1)[1:]
        centroids, squares = np.zeros((count, self.points.shape[1])), np.zeros((count, 1))
        for run in pieces(len(codes), RUN):
            members = Membership(codes[None, run], self.weights[run], np.float64)
            if self.are_sparse:
                members.matrix = sparse.csr_array(members.matrix)
            members.add(self.coordinates[run], centroids)
            members.add(self.lengths[run, None], squares)
        divisor = np.where(totals > 0, totals, 1)[:, None]
        return totals, centroids / divisor, squares / divisor

    def mean_squares(
        self, rows: Rows, centroids: NDArray, squares: NDArray
    ) -> tuple[NDArray, NDArray]:
        """Mean squared distances (clusters, rows), and the size of their terms."""
        if self.are_sparse:
            means = np.ascontiguousarray((self.coordinates[rows] @ centroids.T).T)
        else:
            means = centroids @ self.coordinates[rows].T
        terms = squares + self.lengths[rows]
        means *= -2
        means += terms
        return means, terms

    def exact_means(self, members: NDArray, rows: NDArray, memory: int) -> NDArray:
        """Mean squared distances from `rows` to one cluster, free of cancellation."""
        points, weights = self.points, self.weights[members]
        anchor = members[weights.argmax(keepdims=True)]
        if self.are_sparse:  # only the columns in use need to be dense
            points = points[np.concatenate([members, rows])]
            points = points[:, np.unique(points.indices)]
            anchor = weights.argmax(keepdims=True)
            members, rows = np.split(np.arange(points.shape[0]), [len(members)])
        origin = dense(points[anchor])[0]
        run = min(RUN, memory / (256 * (points.shape[1] + 1)))
        shares, shift, square = weights / weights.sum(), np.zeros(len(origin)), 0.0
        for cut in pieces(len(members), run):
            offsets = self.relative(dense(points[members[cut]]), origin)
            shift += shares[cut] @ offsets
            square += shares[cut] @ squared_lengths(offsets)
        # The heaviest member is within sqrt(n) spreads of the centroid.
        spread = max(square - (shift * shift).sum(), 0.0)
        means = np.empty(len(rows))
        for cut in pieces(len(rows), run):
            means[cut] = squared_lengths(self.relative(dense(points[rows[cut]]), origin) - shift)
        return means + spread

    def finish(self, sums: NDArray, totals: NDArray, codes: NDArray, rows: Rows) -> None:
        """Turn sums of squared distances into the metric's sums, in place."""


@dataclass
class MomentMethod:
    """The method, for a metric whose `center` gives its rows as CenteredPoints."""

    center: Callable[[PreparedData], CenteredPoints]
    QUADRATIC = False

    def cost(self, data: PreparedData, counts: Sequence[int], n_targets: int) -> float:
        width = 10 * data.width if is_sparse(data.points) else data.width
        return len(counts) * data.n * (20 + width) + n_targets * sum(counts) * (5 + width / 30)

    def run(self, data: PreparedData, query: ClusterSumsQuery) -> None:
        centered = self.center(data)
        # Several labelings go to a thread each, and a single one shares its rows among threads.
        heavy = query.n_targets * (sum(query.counts) + centered.points.shape[1]) > 2**20
        apart = query.threads if heavy and len(query.counts) >= query.threads else 1
        each = replace(query, threads=query.threads // apart if heavy else 1)
        memory = budget() // query.threads

        def serve(labeling: int) -> float:
            for group in pieces(query.counts[labeling], memory / (96 * centered.points.shape[1])):
                _sum_group(centered, data.weights.values, each, labeling, group, memory)
            return query.counts[labeling] / sum(query.counts)

        for share in map_threads(serve, range(len(query.counts)), apart):
            query.advance(share)


def _sum_group(
    centered: CenteredPoints,
    weights: NDArray,
    query: ClusterSumsQuery,
    labeling: int,
    group: slice,
    memory: int,
) -> None:
    """Serve a query for some consecutive clusters of one labeling."""
    count = group.stop - group.start
    codes = query.codes[labeling].astype(np.intp) - group.start
    codes[(codes < 0) | (codes >= count)] = -1
    totals, centroids, squares = centered.moments(codes, count)
    if centered.are_sparse:
        centroids = np.asfortranarray(centroids)
    all_totals = np.bincount(codes + 1, weights, count + 1)[1:]

    def block(cut: slice, sums: NDArray) -> NDArray:
        means, terms = centered.mean_squares(query.target_rows(cut), centroids, squares)
        terms *= RISK
        sums[:, cut.start - band.start : cut.stop - band.start] = means
        return means < terms

    def deliver(cut: slice, sums: NDArray) -> None:
        part = sums[:, cut.start - band.start : cut.stop - band.start] * totals[:, None]
        centered.finish(part, all_totals, codes, query.target_rows(cut))
        query.sink(labeling, group.start, cut, part)

    step, threads = min(memory / 256, 2**18) / count, query.threads
    # Repairs wait for a whole band, as each needs a pass over its cluster.
    for band in pieces(query.n_targets, memory / (32 * count)):
        cuts = pieces(band.stop - band.start, step, band.start)
        sums = np.empty((count, band.stop - band.start))
        risky = np.hstack(list(map_threads(partial(block, sums=sums), cuts, threads)))
        for cluster in (risky.any(axis=1) & (totals > 0)).nonzero()[0]:
            places = risky[cluster].nonzero()[0]
            rows = places + band.start
            rows = rows if query.targets is None else query.targets[rows]
            members = ((codes == cluster) & (centered.weights > 0)).nonzero()[0]
            sums[cluster, places] = centered.exact_means(members, rows, memory)
        for _ in map_threads(partial(deliver, sums=sums), cuts, threads):
            pass
