"""Tiles for a great many clusters, whose sums are handed over as they are made.

With rows sorted by cluster, most clusters lie whole within one job's rows. So only
the few that a job's edge cuts need a table of sums, and each pair is measured once
however little memory there is.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._runtime.device import HOST
from .._runtime.memory import budget, pieces
from . import tiles
from .interface import Request, Space
from .jobs import Job
from .layout import Layout, sorted_order

# With fewer clusters, a table of all their sums costs little.
FEWEST = 256
# Longer jobs' sums would leave the cache.
SPAN = 1024
# Nanoseconds to hand over one sum.
SUM_COST = 2


def _span(space: Space, count: int) -> int:
    return min(SPAN, tiles.sizes_for(space, [count], space.n).span)


def cost(space: Space, counts: Sequence[int], n_targets: int) -> float:
    n = space.n
    if min(counts) < FEWEST or n_targets < n or space.device is not HOST:
        return np.inf
    if 8 * n * n / _span(space, max(counts)) > budget() / 2:
        return np.inf
    return sum(n * n / 2 * tiles.pair_cost(space, 1) + SUM_COST * n * k for k in counts)


def run(space: Space, request: Request) -> None:
    for single in request.one_by_one():
        _run_one(space, single)


def _run_one(space: Space, request: Request) -> None:
    layout = sorted_order(space, request)
    codes, n, span = layout.codes[0], len(layout), _span(space, request.counts[0])
    edges = np.array([piece.start for piece in pieces(n, span)[1:]], np.intp)
    cut = set(codes[edges][codes[edges] == codes[edges - 1]].tolist())
    held = {cluster: np.zeros((1, n)) for cluster in cut}
    everything, courier = np.arange(n), _Courier(layout, request)
    jobs = list(Job(everything, everything, "triangle").split(span))
    for clusters, positions, sums in tiles.TiledPass(space, request, layout).sum_jobs(jobs, 1):
        where = slice(positions[0], positions[-1] + 1)
        first, stop = int(clusters[0]), int(clusters[-1]) + 1
        if first in held:
            held[first][0, where] += sums[0]
            first, sums = first + 1, sums[1:]
        if len(sums) and stop - 1 in held:
            held[stop - 1][0, where] += sums[-1]
            sums = sums[:-1]
        if len(sums):
            courier.deliver(first, where, sums)
    for cluster, sums in held.items():
        courier.deliver(cluster, slice(0, n), sums)


class _Courier:
    """Takes the sums of a range of positions to the rows that they stand for."""

    def __init__(self, layout: Layout, request: Request) -> None:
        self.sink, self.rows = request.sink, layout.position.argsort()
        self.positions = layout.position[self.rows]

    def deliver(self, first: int, where: slice, sums: NDArray) -> None:
        start, stop = self.positions.searchsorted((where.start, where.stop))
        width = sums.shape[1]
        if stop - start == width:
            self.sink(0, first, self.rows[start:stop], sums)
            return
        for cut in pieces(stop - start, width, start):  # equal rows share a position
            self.sink(0, first, self.rows[cut], sums[:, self.positions[cut] - where.start])
