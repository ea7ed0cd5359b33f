"""Each row's exact nearest rows, under any metric: the one way to find neighbours.

It takes a k-d tree for few columns, a shortlist that is found in float32 for a few Euclidean
neighbours, and otherwise the tiles. Each is over twice as quick as the tiles where it is taken.
"""

import numpy as np
from numpy.typing import NDArray

from .._inputs.arrays import dense, is_sparse, squared_lengths
from .._runtime.memory import budget, pieces
from .._runtime.threads import one_blas_thread
from .._runtime.workers import map_threads
from .interface import PreparedData
from .neighbors import search_for, smallest_in_tiles, uses_tree

# The shortlist has this many more rows than are asked for.
SPARE = 3
# It measures each of its rows again, which stops paying beyond this many.
LONGEST_SHORTLIST = 10


def nearest_rows(
    data: PreparedData, rows: NDArray, among: NDArray, k: int, threads: int = 1
) -> tuple[NDArray, NDArray]:
    """The distances to, and the numbers of, each row's k nearest `among`, the nearest first."""
    data, points = data.direct, data.points
    is_plain = not is_sparse(points) and points.dtype.itemsize <= 8
    is_short = k + SPARE <= min(LONGEST_SHORTLIST, len(among) - 1)
    with one_blas_thread():
        if data.metric.tree_power == 2 and is_plain and is_short and not uses_tree(data):
            return _by_shortlist(data, rows, among, k, threads)
        return search_for(data, threads).nearest(rows, among, k)


def nearest_others(
    data: PreparedData, rows: NDArray, among: NDArray, k: int, threads: int = 1
) -> tuple[NDArray, NDArray]:
    """Likewise, but no row is its own neighbour."""
    lengths, found = nearest_rows(data, rows, among, k + 1, threads)
    # A row is among its own nearest, unless it has more than k copies or is not `among`.
    others = found != rows[:, None]
    others[others.all(axis=1), -1] = False
    return lengths[others].reshape(-1, k), found[others].reshape(-1, k)


def _by_shortlist(
    data: PreparedData, rows: NDArray, among: NDArray, k: int, threads: int
) -> tuple[NDArray, NDArray]:
    """The tiles settle the rows that rounding leaves in doubt."""
    points = dense(data.points)
    stored = points[among]
    origin = stored.mean(axis=0, dtype=np.float64)
    unit = float(np.ptp(stored, axis=0).max()) or 1.0
    stored = (stored - origin) / unit
    # Its product with (query, 1) is the squared distance, less the query's squared length.
    stored = np.column_stack([-2 * stored, squared_lengths(stored)]).astype(np.float32)
    side = int(np.clip((budget() / (128 * threads)) ** 0.5, 16, 512))
    width = 8 * side

    def search(cut: slice) -> tuple[NDArray, NDArray, NDArray]:
        own = points[rows[cut]].astype(np.float64)
        centred = ((own - origin) / unit).clip(-1e15, 1e15)
        queries = np.column_stack([centred, np.ones(len(own))]).astype(np.float32)
        scratch = np.empty(len(own) * width, np.float32)

        def tile_of(some: NDArray) -> NDArray:
            tile = scratch[: len(own) * len(some)].reshape(len(own), -1)
            return np.matmul(queries, stored.take(some, axis=0).T, out=tile)

        every = np.arange(len(among))
        rough, places = smallest_in_tiles(len(own), tile_of, every, k + SPARE, width)
        found = among[places]
        gaps = ((points[each] - own) / unit for each in found.T)
        lengths = np.column_stack([np.linalg.norm(each, axis=1) for each in gaps])
        keep = lengths.argsort(axis=1, kind="stable")[:, :k]
        lengths, found = (np.take_along_axis(each, keep, axis=1) for each in (lengths, found))
        # A nearer row lies within `reach` of the origin, which bounds its rounding error.
        reach = np.linalg.norm(centred, axis=1) + lengths[:, -1]
        error = 2 * (stored.shape[1] + 3) * np.finfo(np.float32).eps * reach**2
        sure = lengths[:, -1] ** 2 + error < rough[:, -1] + squared_lengths(centred)
        return lengths * unit, found, sure

    parts = zip(*map_threads(search, pieces(len(rows), side), threads), strict=True)
    lengths, found, sure = map(np.concatenate, parts)
    if not sure.all():
        lengths[~sure], found[~sure] = search_for(data, threads).nearest(rows[~sure], among, k)
    return lengths, found
