"""Squared Euclidean distances in O(nkd), from each cluster's centroid and spread.

The mean squared distance from x to a cluster is |x|^2 - 2 x.centroid + mean |y|^2.
Where that cancels, it is taken again relative to a member of the cluster.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.device import HOST, Array, Device
from .._runtime.memory import budget, pieces
from .._runtime.workers import map_threads
from .euclidean import EuclideanKernel, middle
from .interface import Kernel, Measure, Request, Rows, Space
from .membership import RUNS, Membership
from .sparse_euclidean import SparseEuclideanKernel, squared_lengths

# A result under this share of its terms may have lost more than 1e-10 of itself.
RISK = 1e-3
RUN = RUNS[8]


class Cloud:
    """Float64 coordinates near the origin, in which to take moments."""

    def __init__(self, points: Array, device: Device, weights: NDArray) -> None:
        self.points, self.device, self.weights = points, device, weights
        self.is_sparse = sparse.issparse(points)
        self.coordinates = self.place()
        if self.is_sparse:
            self.lengths = squared_lengths(self.coordinates)
        else:
            self.lengths = device.row_dots(self.coordinates, self.coordinates)

    def place(self) -> Array:
        if self.is_sparse:
            return self.points
        return self.relative(self.points, middle(self.points))

    def relative(self, rows: Array, anchor: Array) -> Array:
        """Coordinates of dense rows from an anchor, accurate however near they are."""
        xp = self.device.xp
        if anchor.dtype == xp.float32:
            anchor = self.device.cast(anchor, xp.float64)
        return self.device.cast(rows - anchor, xp.float64)

    def moments(self, codes: NDArray, count: int) -> tuple[NDArray, Array, Array]:
        """The weight, centroid and mean squared length of clusters 0..count-1."""
        device = self.device
        totals = np.bincount(codes + 1, self.weights, count + 1)[1:]
        centroids = device.zeros((count, self.points.shape[1]))
        squares = device.zeros((count, 1))
        # Off the host a piece's indicators are dense.
        most = RUN if device is HOST else min(RUN * device.bulk, budget() / (16 * count))
        for run in pieces(len(codes), most):
            members = Membership(codes[None, run], self.weights[run], device, squares.dtype)
            if self.is_sparse:
                members.matrix = sparse.csr_array(members.matrix)
            members.add(self.coordinates[run], centroids)
            members.add(self.lengths[run, None], squares)
        divisor = device.put(np.where(totals > 0, totals, 1)[:, None])
        return totals, centroids / divisor, squares / divisor

    def mean_squares(self, rows: Rows, centroids: Array, squares: Array) -> tuple[Array, Array]:
        """Mean squared distances (clusters, rows), and the size of their terms."""
        at = rows if isinstance(rows, slice) else self.device.put(rows)
        if self.is_sparse:
            means = np.ascontiguousarray((self.coordinates[at] @ centroids.T).T)
        else:
            means = centroids @ self.coordinates[at].T
        terms = squares + self.lengths[at]
        means *= -2
        means += terms
        return means, terms

    def exact_means(self, members: NDArray, rows: NDArray) -> NDArray:
        """Mean squared distances from `rows` to one cluster, free of cancellation."""
        device, points, weights = self.device, self.points, self.weights[members]
        anchor = members[weights.argmax(keepdims=True)]
        if self.is_sparse:  # only the columns in use need to be dense
            points = points[np.concatenate([members, rows])]
            points = points[:, np.unique(points.indices)]
            anchor = weights.argmax(keepdims=True)
            members, rows = np.split(np.arange(points.shape[0]), [len(members)])

        def dense(which: NDArray) -> Array:
            return points[which].toarray() if self.is_sparse else points[device.put(which)]

        origin = dense(anchor)[0]
        run = min(RUN, budget() / (256 * (points.shape[1] + 1)))
        shares = device.put(weights / weights.sum())
        shift = square = 0
        for cut in pieces(len(members), run):
            offsets = self.relative(dense(members[cut]), origin)
            shift = shift + shares[cut] @ offsets
            square = square + shares[cut] @ device.row_dots(offsets, offsets)
        # The heaviest member is within sqrt(n) spreads of the centroid.
        spread = max(float(square - (shift * shift).sum()), 0.0)  # type: ignore[attr-defined]
        means = np.empty(len(rows))
        for cut in pieces(len(rows), run):
            offsets = self.relative(dense(rows[cut]), origin) - shift
            means[cut] = device.get(device.row_dots(offsets, offsets))
        return means + spread

    def finish(self, sums: NDArray, totals: NDArray, codes: NDArray, rows: Rows) -> None:
        """Turn sums of squared distances into the metric's sums, in place."""


def cost(space: Space, counts: Sequence[int], n_targets: int) -> float:
    points = space.points
    width = 10 * points.nnz / space.n if sparse.issparse(points) else points.shape[1]
    return len(counts) * space.n * (20 + width) + n_targets * sum(counts) * (5 + width / 30)


def run(space: Space, request: Request) -> None:
    sum_squares(Cloud(space.points, space.device, request.weights), request)


def sum_squares(cloud: Cloud, request: Request) -> None:
    most = budget() / (96 * cloud.points.shape[1])
    for labeling, count in enumerate(request.counts):
        for group in pieces(count, most):
            _sum_group(cloud, request, labeling, group)
            request.advance((group.stop - group.start) / sum(request.counts))


def _sum_group(cloud: Cloud, request: Request, labeling: int, group: slice) -> None:
    """Serve a request for some consecutive clusters of one labeling."""
    device, count = cloud.device, group.stop - group.start
    codes = request.codes[labeling].astype(np.intp) - group.start
    codes[(codes < 0) | (codes >= count)] = -1
    totals, centroids, squares = cloud.moments(codes, count)
    if cloud.is_sparse:
        centroids = np.asfortranarray(centroids)
    all_totals = np.bincount(codes + 1, request.weights, count + 1)[1:]

    def block(cut: slice, sums: NDArray) -> NDArray:
        means, terms = cloud.mean_squares(request.target_rows(cut), centroids, squares)
        terms *= RISK
        sums[:, cut.start - band.start : cut.stop - band.start] = device.get(means)
        return device.get(means < terms)

    def deliver(cut: slice, sums: NDArray) -> None:
        part = sums[:, cut.start - band.start : cut.stop - band.start] * totals[:, None]
        cloud.finish(part, all_totals, codes, request.target_rows(cut))
        request.sink(labeling, group.start, cut, part)

    step = min(budget() / (256 * request.threads), 2**18) / count
    heavy = request.n_targets * (count + cloud.points.shape[1]) > 2**20
    threads = request.threads if heavy and device is HOST else 1
    # Repairs wait for a whole band, as each needs a pass over its cluster.
    for band in pieces(request.n_targets, budget() / (32 * count)):
        cuts = pieces(band.stop - band.start, step, band.start)
        sums = np.empty((count, band.stop - band.start))
        risky = np.hstack(list(map_threads(partial(block, sums=sums), cuts, threads)))
        for cluster in (risky.any(axis=1) & (totals > 0)).nonzero()[0]:
            places = risky[cluster].nonzero()[0]
            rows = places + band.start
            members = ((codes == cluster) & (cloud.weights > 0)).nonzero()[0]
            sums[cluster, places] = cloud.exact_means(
                members, rows if request.targets is None else request.targets[rows]
            )
        for _ in map_threads(partial(deliver, sums=sums), cuts, threads):
            pass


class SquaredKernel(Kernel):
    """Tiles of squared distances, for the density tree."""

    def __init__(self, space: Space, order: NDArray | None, weights: NDArray) -> None:
        super().__init__(space, None, weights)
        is_sparse = sparse.issparse(space.points)
        kernel = SparseEuclideanKernel if is_sparse else EuclideanKernel
        self.roots = kernel(space, order, weights)
        self.roots.dtype = self.dtype  # squares need float64's range

    nanoseconds = staticmethod(EuclideanKernel.nanoseconds)

    def against(self, sources: Rows, scratch: Array) -> Measure:
        measure = self.roots.against(sources, scratch)
        return lambda targets, same: measure(targets, same) ** 2
