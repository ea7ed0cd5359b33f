"""Euclidean tiles, without the clusters that provably cannot be a row's nearest.

Let m and V be the mean and variance of a row's squared distances to a cluster. The
mean distance is at most sqrt(m) (Jensen), and at least both the distance to the
centroid and m**1.5 / sqrt(m**2 + V) (Hoelder).
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.device import HOST
from .._runtime.memory import budget, pieces
from .._runtime.workers import map_threads
from . import tiles
from .interface import Request, Space, as_rows
from .jobs import Job
from .layout import Layout, sorted_order
from .moments import Cloud

# Far above the rounding error of a moment, as a share of its terms.
SLACK = 1e-10
# A row needs its own cluster, measured once a pair, and a little over one other.
CLUSTERS_NEEDED = 1.7
# Nanoseconds to bound one cluster for one row, and to set up one cluster's jobs.
BOUND_COST = 8
CLUSTER_COST = 2.5e5


def cost(space: Space, counts: Sequence[int], n_targets: int) -> float:
    if sparse.issparse(space.points) or n_targets < space.n:
        return np.inf
    n, d = space.points.shape
    if 64 * max(counts) * d > budget():
        return np.inf
    pair = tiles.pair_cost(space, 1)
    return sum(
        n * n * pair * min(0.5, CLUSTERS_NEEDED / k)
        + n * k * (BOUND_COST + pair)
        + k * CLUSTER_COST
        for k in counts
    )


def run(space: Space, request: Request) -> None:
    for single in request.one_by_one():
        _run_one(space, single)


def _run_one(space: Space, request: Request) -> None:
    layout = sorted_order(space, request)
    tiled = tiles.TiledPass(space, request, layout)
    cloud = Cloud(tiled.tiler.kernel.points, space.device, layout.weights)
    threads = request.threads if space.device is HOST else 1
    tiled.run(partial(_plan, _Bounds(cloud, layout, request.counts[0], threads)))


class _Bounds:
    def __init__(self, cloud: Cloud, layout: Layout, count: int, threads: int) -> None:
        self.cloud, self.threads = cloud, threads
        self.codes = layout.codes[0].astype(np.intp)
        self.edges = self.codes.searchsorted(np.arange(count + 1))
        self.totals, self.centroids, self.squares = cloud.moments(self.codes, count)
        shapes = [self._shape(cluster) for cluster in range(count)]
        self.spread, self.widest, self.radial = cloud.device.put(np.array(shapes).T.copy())

    def _shape(self, cluster: int) -> tuple[float, float, float]:
        """A cluster's total variance, a bound on its standard deviation in any one
        direction, and the standard deviation of its members' squared radii."""
        if not self.totals[cluster]:
            return 0, 0, 0
        device = self.cloud.device
        rows = slice(*self.edges[cluster : cluster + 2])
        shares = self.cloud.weights[rows] / self.totals[cluster]
        offsets = self.cloud.coordinates[rows] - self.centroids[cluster]
        radii = device.get(device.row_dots(offsets, offsets))
        spread = float(shares @ radii)
        if not spread:
            return 0, 0, 0
        widest = 1.0
        if 16 * offsets.shape[1] <= len(offsets):  # else it costs more than it saves
            offsets *= device.put(np.sqrt(shares / spread))[:, None]
            covariance = offsets.T @ offsets
            # The 4-norm of the eigenvalues bounds the largest.
            widest = float(((covariance @ covariance) ** 2).sum()) ** 0.25
        radial = float(((np.sqrt(shares) * (radii / spread - 1)) ** 2).sum()) ** 0.5
        return spread, (spread * widest) ** 0.5, spread * radial

    def needed(self, positions: NDArray) -> NDArray:
        """Which other clusters may be nearest, as (clusters, positions)."""
        device, rows, width = self.cloud.device, as_rows(positions), len(positions)
        xp = device.xp
        means, slack = self.cloud.mean_squares(rows, self.centroids, self.squares)
        slack *= SLACK
        means.reshape(-1)[device.put(self.codes[rows] * width + np.arange(width))] = np.inf
        if not self.totals.all():
            means[device.put(self.totals == 0)] = np.inf
        ceiling = xp.amin(means + slack, 0)
        means -= slack
        needed = (means <= ceiling + self.spread[:, None]).reshape(-1)
        (cells,) = xp.where(needed)
        cluster = cells // width
        low, error = means.reshape(-1)[cells], 2 * slack.reshape(-1)[cells]
        radius = xp.sqrt((low + error - self.spread[cluster]).clip(0, None))
        deviation = 2 * self.widest[cluster] * radius + self.radial[cluster]
        with np.errstate(all="ignore"):  # a NaN or infinity rules nothing out
            beaten = low / (1 + (deviation / low) ** 2) > ceiling[cells - cluster * width]
        needed[cells] = ~beaten
        return device.get(needed).reshape(-1, width)


def _plan(bounds: _Bounds, band: NDArray) -> tuple[list[Job], NDArray]:
    edges, count, device = bounds.edges, len(bounds.totals), bounds.cloud.device
    step = min(device.budget() / (512 * bounds.threads), 2**17 * device.bulk) / count
    parts = [band[cut] for cut in pieces(len(band), step)]
    threads = bounds.threads if len(parts) > 2 else 1
    needed = np.hstack(list(map_threads(bounds.needed, parts, threads)))
    everything = np.arange(len(bounds.codes))
    members = [everything[edges[c] : edges[c + 1]] for c in range(count)]
    if len(band) < len(everything):
        needed[bounds.codes[band], np.arange(len(band))] = True
        jobs = [Job(members[c], band[needed[c]], "one way") for c in range(count)]
        return jobs, ~needed
    # Two clusters that mostly need each other are cheaper measured whole, once.
    share = np.array([np.add.reduceat(row, edges[:-1], dtype=np.intp) for row in needed])
    sizes = np.diff(edges)
    share = share / sizes
    mutual = share + share.T > 1
    jobs = []
    for c in range(count):
        whole = mutual[c].repeat(sizes)
        later = slice(edges[c + 1], None)
        jobs += [
            Job(members[c], members[c], "triangle"),
            Job(members[c], band[later][whole[later]], "mirrored"),
            Job(members[c], band[needed[c] & ~whole], "one way"),
        ]
        needed[c, edges[c] : edges[c + 1]] = True
    return jobs, ~needed
