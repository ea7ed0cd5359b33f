"""The general method: every distance, in tiles, each pair once for all labelings."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.device import HOST, Array
from .._runtime.memory import budget, pieces
from .._runtime.workers import map_joblib, map_threads, on_a_cluster
from .interface import Request, Space, as_rows
from .jobs import Job, PartialSums, Tiler
from .layout import Layout, given_order, sorted_order

# Smaller tiles leave threads waiting for the GIL; larger ones leave the cache.
SIDE = 512
GPU_SIDE = 16384
GPU_SPEEDUP = 100
# Jobs are short enough for Ctrl-C, and long enough to repay their set-up.
JOB_NANOSECONDS = 2e8
LONGEST_SPAN = 16
# Nanoseconds to hold one sum in a band's table, and hand it over.
SUM_COST = 5
# Less work than this is not worth starting threads, or processes, for.
THREAD_NANOSECONDS = 1e6
PROCESS_NANOSECONDS = 3e9
# What sharing one job costs, in waiting for the GIL.
HANDOVER_NANOSECONDS = 1.5e5

# For a band of target positions: its jobs, and which (cluster, target) sums they
# leave out, if any.
Plan = Callable[[NDArray], tuple[list[Job], NDArray | None]]


def pair_cost(space: Space, n_labelings: int) -> float:
    cost = space.kernel.nanoseconds(space) + 0.1 + 0.12 * n_labelings
    return cost / GPU_SPEEDUP if space.device.is_gpu else cost


def cost(space: Space, counts: Sequence[int], n_targets: int) -> float:
    n, n_clusters = space.n, sum(counts)
    # Only pairs within a band are measured once for both rows.
    mirrored = min(n, _band(space, n_clusters)) / 2 if n_targets == n else 0
    pairs = n_targets * (n - mirrored)
    return pairs * pair_cost(space, len(counts)) + SUM_COST * n_targets * n_clusters


def run(space: Space, request: Request) -> None:
    worth_sorting = space.kernel.sortable and space.n > SIDE
    layout = sorted_order(space, request) if worth_sorting else given_order(request)
    TiledPass(space, request, layout).run(partial(every_pair, request, len(layout)))


def every_pair(request: Request, n: int, band: NDArray) -> tuple[list[Job], None]:
    """The plan that leaves nothing out."""
    everything = np.arange(n)
    if request.targets is not None:
        return [Job(everything, band, "one way")], None
    outside = (everything[: band[0]], everything[band[-1] + 1 :])
    jobs = [Job(rows, band, "one way") for rows in outside if len(rows)]
    return [Job(band, band, "triangle"), *jobs], None


class Sizes(NamedTuple):
    side: int  # rows along a tile
    span: int  # rows along a job
    band: int  # targets whose sums are held at once
    threads: int


def tile_side(space: Space, share: float) -> int:
    """The side of a tile that, with its temporaries, takes at most `share` bytes."""
    side = GPU_SIDE if space.device.is_gpu else SIDE
    side = min(side, int((JOB_NANOSECONDS / pair_cost(space, 1)) ** 0.5))
    # Rows are copied, and sparse ones may be expanded, for each tile.
    row_bytes = 32 * space.points[:1].shape[-1] * space.kernel.sortable
    if sparse.issparse(space.points) and space.metric in ("euclidean", "manhattan"):
        row_bytes = 0
    while side > 8 and side * (32 * side + row_bytes) > share:
        side = side * 3 // 4
    return side


def _band(space: Space, n_clusters: int) -> int:
    return max(1, space.device.budget() // (2 * 10 * n_clusters))


def _sizes(space: Space, request: Request, n: int) -> Sizes:
    """Half the budget holds a band's sums, and half the running jobs.

    Only the thread count follows `n_jobs`, so sums are rounded alike under any.
    """
    total, n_clusters = space.device.budget(), sum(request.counts)
    n_labelings = len(request.counts)
    share = total / (4 if space.device.is_gpu else 9)
    side = tile_side(space, share)

    def job_bytes(span: int) -> int:
        # Two arrays of sums, twice as many waiting to be read, and the indicators.
        return span * (48 * min(n_clusters, n_labelings * span) + 300 * n_labelings)

    span = side * LONGEST_SPAN
    if not space.device.is_gpu:  # a GPU would wait for each job's set-up
        longest = (JOB_NANOSECONDS / pair_cost(space, n_labelings)) ** 0.5
        # A few jobs to share out on small data, and some dozens on large.
        span = side * int(max(1, min(LONGEST_SPAN, longest / side, 0.8 * (n / side) ** 0.5)))
    while span > 8 and job_bytes(min(span, n)) > share:
        span //= 2
    side = min(side, span)
    per_thread = job_bytes(span) + 40 * side * side
    threads = int(max(1, min(request.threads, total / 2.5 / per_thread)))
    return Sizes(side, span, _band(space, n_clusters), threads if space.device is HOST else 1)


class TiledPass:
    """Runs a plan band by band, and hands each band's sums to the sink."""

    def __init__(self, space: Space, request: Request, layout: Layout) -> None:
        self.space, self.request, self.layout = space, request, layout
        self.sizes = _sizes(space, request, len(layout))
        self.offsets = request.offsets
        kernel = space.kernel(space, layout.order, layout.weights)
        self.tiler = Tiler(kernel, layout, self.offsets, self.sizes.side)

    def run(self, plan: Plan) -> None:
        request, position = self.request, self.layout.position
        wanted, column = np.arange(len(self.layout)), position
        if request.targets is not None:
            position = position[request.targets]
            wanted = np.unique(position[position >= 0])
            column = np.where(position < 0, -1, wanted.searchsorted(position))
        for cut in pieces(len(wanted), self.sizes.band):
            band = wanted[cut]
            jobs, skipped = plan(band)
            sums = self._sum(jobs, band, len(band) / len(wanted))
            if skipped is not None:
                sums[self.space.device.put(skipped)] = np.inf
            rows = ((column >= cut.start) & (column < cut.stop)).nonzero()[0]
            self._deliver(sums, rows, column[rows] - cut.start)
            del sums, skipped

    def _sum(self, plan: list[Job], band: NDArray, share: float) -> Array:
        device = self.space.device
        jobs = [part for job in plan for part in job.split(self.sizes.span)]
        sums = device.zeros((int(self.offsets[-1]), len(band)))
        unbroken = isinstance(as_rows(band), slice)
        for clusters, positions, more in self.sum_jobs(jobs, share):
            columns = positions - band[0] if unbroken else band.searchsorted(positions)
            down, across = as_rows(clusters), as_rows(columns)
            if not isinstance(across, slice):
                down, across = clusters[:, None], device.put(across)
            sums[down if isinstance(down, slice) else device.put(down), across] += more
        return sums

    def sum_jobs(self, jobs: list[Job], share: float) -> Iterator[PartialSums]:
        """The sums of some jobs, in order; they are this `share` of the request."""
        pairs = sum(job.pairs for job in jobs)
        for job, results in zip(jobs, self._map(jobs, pairs), strict=True):
            yield from (result for result in results if len(result.clusters))
            self.request.advance(share * job.pairs / pairs)

    def _map(self, jobs: list[Job], pairs: float) -> Iterator[list[PartialSums]]:
        work = pairs * pair_cost(self.space, len(self.request.counts))
        worth_sharing = work > THREAD_NANOSECONDS + HANDOVER_NANOSECONDS * len(jobs)
        if not worth_sharing or self.space.device is not HOST:
            return map(self.tiler.run, jobs)
        holds_gil = self.space.kernel.holds_gil
        if on_a_cluster(self.request.n_jobs) or (holds_gil and work > PROCESS_NANOSECONDS):
            return map_joblib(Tiler.run, self.tiler, jobs, self.request.n_jobs)
        return map_threads(self.tiler.run, jobs, 1 if holds_gil else self.sizes.threads)

    def _deliver(self, sums: Array, rows: NDArray, columns: NDArray) -> None:
        """Hand over the sums in `columns` as those of the targets `rows`."""
        device, most = self.space.device, min(budget() / 64, 2**19)
        if folded := len(rows) > sums.shape[1]:
            order = columns.argsort()
        else:
            order = np.empty_like(columns)
            order[columns] = np.arange(len(columns))
        for cut in pieces(len(rows), most / 8):
            where = rows[order[cut]]
            picked = device.put(columns[order[cut]]) if folded else cut
            for labeling, count in enumerate(self.request.counts):
                own = sums[self.offsets[labeling] : self.offsets[labeling + 1]]
                for group in pieces(count, most / len(where)):
                    self.request.sink(labeling, group.start, where, device.get(own[group, picked]))
