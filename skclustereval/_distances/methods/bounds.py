"""Euclidean tiles, without the clusters that provably cannot be a row's nearest.

Let m and V be the mean and variance of a row's squared distances to a cluster. The
mean distance is at most sqrt(m) (Jensen), and at least both the distance to the
centroid and m**1.5 / sqrt(m**2 + V) (Hoelder).
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..._inputs.arrays import squared_lengths
from ..._runtime.memory import budget, pieces
from ..._runtime.workers import map_threads
from .. import tuning
from ..interface import ClusterSumsQuery, PreparedData, as_rows
from . import tiles
from .jobs import Job
from .layout import Layout, sorted_order
from .moments import CenteredPoints

QUADRATIC = True
# Far above the rounding error of a moment, as a share of its terms.
SLACK = 1e-10


def cost(data: PreparedData, counts: Sequence[int], n_targets: int) -> float:
    if n_targets < data.n:
        return np.inf
    n, d = data.points.shape
    if 64 * max(counts) * d > budget():
        return np.inf
    pair = tiles.pair_cost(data, 1)
    return sum(
        n * n * pair * min(0.5, tuning.CLUSTERS_NEEDED / k)
        + n * k * (tuning.BOUND_TIME + pair * data.backend.speedup)
        + k * tuning.BOUND_SETUP_TIME
        for k in counts
    )


def run(data: PreparedData, query: ClusterSumsQuery) -> None:
    for single in query.one_by_one():
        _run_one(data, single)


def _run_one(data: PreparedData, query: ClusterSumsQuery) -> None:
    layout = sorted_order(data, query)
    tiled = tiles.TiledPass(data, query, layout)
    centered = CenteredPoints(tiled.tiler.kernel.points, layout.weights)
    tiled.run(partial(_plan, _Bounds(centered, layout, query.counts[0], query.threads)))


class _Bounds:
    def __init__(self, centered: CenteredPoints, layout: Layout, count: int, threads: int) -> None:
        self.centered, self.threads = centered, threads
        self.codes = layout.codes[0].astype(np.intp)
        self.edges = self.codes.searchsorted(np.arange(count + 1))
        self.totals, self.centroids, self.squares = centered.moments(self.codes, count)
        shapes = [self._shape(cluster) for cluster in range(count)]
        self.spread, self.widest, self.radial = np.array(shapes).T.copy()

    def _shape(self, cluster: int) -> tuple[float, float, float]:
        """A cluster's total variance, a bound on its standard deviation in any one
        direction, and the standard deviation of its members' squared radii."""
        if not self.totals[cluster]:
            return 0, 0, 0
        rows = slice(*self.edges[cluster : cluster + 2])
        shares = self.centered.weights[rows] / self.totals[cluster]
        offsets = self.centered.coordinates[rows] - self.centroids[cluster]
        radii = squared_lengths(offsets)
        spread = float(shares @ radii)
        if not spread:
            return 0, 0, 0
        widest = 1.0
        if 16 * offsets.shape[1] <= len(offsets):  # else it costs more than it saves
            offsets *= np.sqrt(shares / spread)[:, None]
            covariance = offsets.T @ offsets
            # The 4-norm of the eigenvalues bounds the largest.
            widest = float(((covariance @ covariance) ** 2).sum()) ** 0.25
        radial = float(((np.sqrt(shares) * (radii / spread - 1)) ** 2).sum()) ** 0.5
        return spread, (spread * widest) ** 0.5, spread * radial

    def needed(self, positions: NDArray) -> NDArray:
        """Which other clusters may be nearest, as (clusters, positions)."""
        rows, width = as_rows(positions), len(positions)
        means, slack = self.centered.mean_squares(rows, self.centroids, self.squares)
        slack *= SLACK
        means[self.codes[rows], np.arange(width)] = np.inf
        means[self.totals == 0] = np.inf
        ceiling = (means + slack).min(axis=0)
        means -= slack
        needed = (means <= ceiling + self.spread[:, None]).reshape(-1)
        (cells,) = np.where(needed)
        cluster = cells // width
        low, error = means.reshape(-1)[cells], 2 * slack.reshape(-1)[cells]
        radius = np.sqrt((low + error - self.spread[cluster]).clip(0, None))
        deviation = 2 * self.widest[cluster] * radius + self.radial[cluster]
        with np.errstate(all="ignore"):  # a NaN or infinity rules nothing out
            beaten = low / (1 + (deviation / low) ** 2) > ceiling[cells - cluster * width]
        needed[cells] = ~beaten
        return needed.reshape(-1, width)


def _plan(bounds: _Bounds, band: NDArray) -> tuple[list[Job], NDArray]:
    edges, count = bounds.edges, len(bounds.totals)
    step = min(budget() / (512 * bounds.threads), 2**17) / count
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
