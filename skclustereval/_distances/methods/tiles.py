"""The general method: every distance, in tiles, each pair once for all labelings."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._runtime.memory import budget, pieces
from ..._runtime.workers import map_joblib, map_threads, on_a_cluster
from .. import tuning
from ..interface import ClusterSumsQuery, PreparedData, as_rows
from .jobs import Job, PartialSums, Tiler
from .layout import Layout, given_order, sorted_order

QUADRATIC = True

# For a band of target positions: its jobs, and which (cluster, target) sums they
# leave out, if any.
Plan = Callable[[NDArray], tuple[list[Job], NDArray | None]]


class Sizes(NamedTuple):
    side: int  # rows along a tile
    span: int  # rows along a job
    band: int  # targets whose sums are held at once
    threads: int  # that have room


def pair_cost(data: PreparedData, n_labelings: int) -> float:
    return (data.kernel.nanoseconds(data) + 0.1 + 0.12 * n_labelings) / data.backend.speedup


def cost(data: PreparedData, counts: Sequence[int], n_targets: int) -> float:
    return _passes(data, counts, n_targets)[1]


def run(data: PreparedData, query: ClusterSumsQuery) -> None:
    worth_sorting = data.kernel.sortable and data.n > tuning.TILE_SIDE
    passes = [slice(0, 1)]
    if len(query.counts) > 1:
        passes, _ = _passes(data, query.counts, query.n_targets)
    for some in map(query.only, passes):
        layout = sorted_order(data, some) if worth_sorting else given_order(data, some)
        TiledPass(data, some, layout).run(partial(every_pair, some, layout))


def _passes(data: PreparedData, counts: Sequence[int], n_targets: int) -> tuple[list[slice], float]:
    """The labelings that go in each pass, and the time for all.

    One pass measures each pair once. But in little memory the sums of many clusters leave room
    only for tiny tiles, and then it is quicker to measure the pairs again.
    """
    groups, most, plans = [slice(0, len(counts))], sum(counts), []
    while True:
        sizes = [_sizes(data, counts[group], data.n) for group in groups]
        times = [
            _pass_cost(data, counts[group], n_targets, own)
            for group, own in zip(groups, sizes, strict=True)
        ]
        # With room for a second thread, a pass is over that much sooner.
        wait = sum(time / min(own.threads, 1.6) for time, own in zip(times, sizes, strict=True))
        plans.append((wait, groups, sum(times)))
        roomy = all(own.threads > 1 and own.band >= n_targets for own in sizes)
        if roomy or len(groups) == len(counts):
            return min(plans, key=lambda plan: plan[0])[1:]
        most //= 2
        groups = _grouped(counts, most)


def _grouped(counts: Sequence[int], most: int) -> list[slice]:
    """Runs of labelings with at most `most` clusters together, or of one labeling."""
    starts, held = [0], 0
    for i, count in enumerate(counts):
        if held and held + count > most:
            starts.append(i)
            held = 0
        held += count
    return [slice(*ends) for ends in pairwise([*starts, len(counts)])]


def _pass_cost(data: PreparedData, counts: Sequence[int], n_targets: int, sizes: Sizes) -> float:
    n = data.n
    # Only pairs within a band are measured once for both rows.
    mirrored = min(n, sizes.band) / 2 if n_targets == n else 0
    pairs = n_targets * (n - mirrored)
    # Beyond what the full-sized tiles would cost, which `pair_cost` includes.
    more_tiles = pairs * (sizes.side**-2 - tile_side(data, np.inf) ** -2) * (sizes.side < n)
    time = pairs * pair_cost(data, len(counts)) + tuning.TILE_TIME * more_tiles
    return time + tuning.SUM_TIME * n_targets * sum(counts)


def every_pair(query: ClusterSumsQuery, layout: Layout, band: NDArray) -> tuple[list[Job], None]:
    """The plan that leaves nothing out."""
    everything = np.arange(len(layout))
    if query.targets is not None:
        return [Job(layout.weights.nonzero()[0], band, "one way")], None
    outside = (everything[: band[0]], everything[band[-1] + 1 :])
    jobs = [Job(rows, band, "one way") for rows in outside if len(rows)]
    return [Job(band, band, "triangle"), *jobs], None


def tile_side(data: PreparedData, share: float) -> int:
    """The side of a tile that, with its temporaries, takes at most `share` bytes."""
    side = min(data.backend.tile_side, int((tuning.JOB_TIME / pair_cost(data, 1)) ** 0.5))
    row_bytes = data.kernel.row_bytes(data)
    while side > 8 and side * (32 * side + row_bytes) > share:
        side = side * 7 // 8
    return side


def _sizes(data: PreparedData, counts: Sequence[int], n: int) -> Sizes:
    """Half the budget holds a band's sums, and half the running jobs.

    No size follows `n_jobs`, so sums are rounded alike under any.
    """
    total, n_clusters, n_labelings = data.backend.budget(), sum(counts), len(counts)
    band = max(1, budget() // (2 * 10 * n_clusters))

    def job_bytes(span: int, sum_bytes: int) -> int:
        return span * (sum_bytes * min(n_clusters, n_labelings * span) + 300 * n_labelings)

    def fitted(share: float, sum_bytes: int) -> tuple[int, int]:
        side = tile_side(data, share)
        longest = (tuning.JOB_TIME / pair_cost(data, n_labelings)) ** 0.5 / side
        # A few jobs to share out on small data, and some dozens on large.
        shared_out = 0.8 * (n / side) ** 0.5 if data.backend.shares_jobs else np.inf
        span = side * int(max(1, min(tuning.MOST_TILES_ALONG_JOB, longest, shared_out)))
        while span > 8 and job_bytes(min(span, n), sum_bytes) > share:
            span = span // 2 if span >= 2 * side else span * 7 // 8
        return min(side, span), span

    # A job has two arrays of sums and the indicators; on threads, as much again waits to be read.
    side, span = fitted(total / 9, 48)
    if side >= min(n, 0.7 * tile_side(data, np.inf)):
        threads = total / 2.5 / (job_bytes(span, 48) + 40 * side * side)
        return Sizes(side, span, band, int(max(1, threads)))
    # Threads with small tiles only wait for the GIL, so one thread gets all the room.
    return Sizes(*fitted(total / 3.5, 24), band, 1)


class TiledPass:
    """Runs a plan band by band, and hands each band's sums to the sink."""

    def __init__(self, data: PreparedData, query: ClusterSumsQuery, layout: Layout) -> None:
        self.data, self.query, self.layout = data, query, layout
        self.sizes = _sizes(data, query.counts, len(layout))
        self.offsets = query.offsets
        kernel = data.kernel(data, layout.order)
        self.tiler = Tiler(kernel, data.backend, layout, self.offsets, self.sizes.side)

    def run(self, plan: Plan) -> None:
        query, position = self.query, self.layout.position
        wanted, column = np.arange(len(self.layout)), position
        if query.targets is not None:
            position = position[query.targets]
            wanted = np.unique(position[position >= 0])
            column = np.where(position < 0, -1, wanted.searchsorted(position))
        for cut in pieces(len(wanted), self.sizes.band):
            band = wanted[cut]
            jobs, skipped = plan(band)
            sums = self._sum(jobs, band, len(band) / len(wanted))
            if skipped is not None:
                sums[skipped] = np.inf
            rows = ((column >= cut.start) & (column < cut.stop)).nonzero()[0]
            self._deliver(sums, rows, column[rows] - cut.start)
            del sums, skipped

    def _sum(self, plan: list[Job], band: NDArray, share: float) -> NDArray:
        """The sums of a band, which is this `share` of the query."""
        jobs = [part for job in plan for part in job.split(self.sizes.span)]
        sums, pairs = np.zeros((int(self.offsets[-1]), len(band))), sum(job.pairs for job in jobs)
        unbroken = isinstance(as_rows(band), slice)
        for job, results in zip(jobs, self._map(jobs, pairs), strict=True):
            for clusters, positions, more in results:
                if len(clusters):
                    places = positions - band[0] if unbroken else band.searchsorted(positions)
                    across = as_rows(places)
                    down = as_rows(clusters) if isinstance(across, slice) else clusters[:, None]
                    sums[down, across] += more
            self.query.advance(share * job.pairs / pairs)
        return sums

    def _map(self, jobs: list[Job], pairs: float) -> Iterator[list[PartialSums]]:
        work = pairs * pair_cost(self.data, len(self.query.counts))
        worth_sharing = work > tuning.THREAD_TIME + tuning.HANDOVER_TIME * len(jobs)
        if not (worth_sharing and self.data.backend.shares_jobs):
            return map(self.tiler.run, jobs)
        holds_gil = self.data.kernel.holds_gil
        if on_a_cluster(self.query.n_jobs) or (holds_gil and work > tuning.PROCESS_TIME):
            return map_joblib(Tiler.run, self.tiler, jobs, self.query.n_jobs)
        threads = 1 if holds_gil else min(self.query.threads, self.sizes.threads)
        return map_threads(self.tiler.run, jobs, threads)

    def _deliver(self, sums: NDArray, rows: NDArray, columns: NDArray) -> None:
        """Hand over the sums in `columns` as those of the targets `rows`."""
        most = min(budget() / 64, 2**19)
        if folded := len(rows) > sums.shape[1]:
            order = columns.argsort()
        else:
            order = np.empty_like(columns)
            order[columns] = np.arange(len(columns))
        for cut in pieces(len(rows), most / 8):
            where = rows[order[cut]]
            picked = columns[order[cut]] if folded else cut
            for labeling, count in enumerate(self.query.counts):
                own = sums[self.offsets[labeling] : self.offsets[labeling + 1]]
                for group in pieces(count, most / len(where)):
                    self.query.sink(labeling, group.start, where, own[group, picked])
