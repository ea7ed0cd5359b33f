"""Tiles for a great many clusters, whose sums are handed over as they are made.

Rows are sorted by cluster, and cut into jobs between clusters. So only a cluster that
is longer than a job needs a table of sums, and each pair is measured once however
little memory there is.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .._runtime.device import HOST
from .._runtime.memory import budget, pieces
from . import tiles
from .interface import Request, Space
from .jobs import PartialSums, all_pairs
from .layout import Layout, sorted_order

# With fewer clusters, a table of all their sums costs little.
FEWEST = 256
# Longer jobs' sums would leave the cache.
SPAN = 1024
# Nanoseconds to hand over one sum.
SUM_COST = 2


def cost(space: Space, counts: Sequence[int], n_targets: int) -> float:
    n = space.n
    if min(counts) < FEWEST or n_targets < n or space.device is not HOST:
        return np.inf
    return sum(n * n / 2 * tiles.pair_cost(space, 1) + SUM_COST * n * k for k in counts)


def run(space: Space, request: Request) -> None:
    for single in request.one_by_one():
        _run_one(space, single)


def _parts(codes: NDArray, span: int) -> Iterator[NDArray]:
    """Runs of at most `span` positions, which end where a cluster does if they can."""
    start = 0
    while start < len(codes):
        stop = min(start + span, len(codes))
        if stop < len(codes) and codes[stop] != codes[start]:
            stop = int(codes.searchsorted(codes[stop]))
        yield np.arange(start, stop)
        start = stop


def _sums(tiled: tiles.TiledPass, span: int) -> Iterator[PartialSums]:
    jobs = all_pairs(list(_parts(tiled.layout.codes[0], span)))
    while batch := list(islice(jobs, budget() // 1024)):  # even a list of jobs may not fit
        share = sum(job.pairs for job in batch) / (len(tiled.layout) ** 2 / 2)
        yield from tiled.sum_jobs(batch, share)


def _run_one(space: Space, request: Request) -> None:
    layout = sorted_order(space, request)
    tiled, n = tiles.TiledPass(space, request, layout), len(layout)
    span = min(SPAN, tiled.sizes.span)
    (long,) = (np.bincount(layout.codes[0]) > span).nonzero()
    if 8 * n * len(long) > budget() / 2:
        tiled.run(partial(tiles.every_pair, request, n))
        return
    held = {cluster: np.zeros((1, n)) for cluster in long.tolist()}
    courier = _Courier(layout, request)
    for clusters, positions, sums in _sums(tiled, span):
        where, first = slice(positions[0], positions[-1] + 1), int(clusters[0])
        if first in held:  # a long cluster starts each part that it is in
            held[first][0, where] += sums[0]
            first, sums = first + 1, sums[1:]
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
