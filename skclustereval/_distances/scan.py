"""A square matrix of distances, read once from top to bottom.

Tiles compare each entry with its mirror image, which costs more than summing it. Here
the matrix is multiplied by one random vector from each side, and the products must
agree. A matrix with any flaw is left to the tiles, which mend it or name the entry.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .._runtime.device import HOST
from .._runtime.memory import budget, pieces
from .._runtime.workers import map_threads
from . import tiles
from .interface import Request, Space, numbered
from .membership import Membership

# Rows in one task, and the entries of a panel, which is read four times from the cache.
TASK, PANEL = 512, 640_000
# The two products' own rounding. Whether a larger gap is rounding too, the tiles judge.
AGREEMENT = 1e-13


def _panel_rows(n: int) -> int:
    return min(max(PANEL // n, 32), TASK)


def cost(space: Space, counts: Sequence[int], n_targets: int) -> float:
    n, clusters = space.n, sum(counts)
    if space.points.ndim == 1 or n_targets < n or _task_bytes(n, clusters) > budget() / 3:
        return np.inf
    return n * n * (0.6 + 0.3 * len(counts) + clusters / _panel_rows(n))


def _task_bytes(n: int, clusters: int) -> int:
    return 8 * n * (_panel_rows(n) + 4 * clusters)


def run(space: Space, request: Request) -> None:
    sums = _checked_sums(space, request)
    if sums is None:
        tiles.run(space, request)
        return
    for labeling, own in enumerate(np.split(sums, request.offsets[1:-1])):
        request.sink(labeling, 0, slice(0, space.n), own)


def _checked_sums(space: Space, request: Request) -> NDArray | None:
    n, clusters = space.n, sum(request.counts)
    matrix = space.points.T if space.points.flags.f_contiguous else space.points
    if matrix.diagonal().any():
        return None
    slots = numbered(request.codes, request.offsets)
    probe = np.random.default_rng(0).uniform(1, 2, n)
    threads = min(request.threads, budget() // (2 * _task_bytes(n, clusters)))
    tasks = pieces(n, TASK if cost(space, request.counts, n) > tiles.THREAD_NANOSECONDS else n)
    read = partial(_read, matrix, slots, clusters, request.weights, probe)
    sums, along = np.zeros((clusters + 1, n)), np.empty(n)
    for task, (more, across) in zip(tasks, map_threads(read, tasks, threads), strict=True):
        sums += more
        along[task] = across
        if not np.isfinite(across).all():
            return None
        request.advance((task.stop - task.start) / n)
    return sums[:-1] if (np.abs(sums[-1] - along) <= AGREEMENT * along).all() else None


def _read(
    matrix: NDArray, slots: NDArray, clusters: int, weights: NDArray, probe: NDArray, task: slice
) -> tuple[NDArray, NDArray]:
    """Some rows' sums down the columns, by cluster and then by the probe; and each row's
    own product with the probe, which is NaN where a panel has a negative entry."""
    sums, along = np.zeros((clusters + 1, len(matrix))), []
    for rows in pieces(task.stop - task.start, _panel_rows(len(matrix)), task.start):
        panel = np.ascontiguousarray(matrix[rows], np.float64)
        members = Membership(slots[:, rows], weights[rows], HOST, np.float64, len(matrix))
        with np.errstate(all="ignore"):
            # Unlike @, dot releases the GIL for so short a result.
            along.append(panel.dot(probe) * (1 if panel.min() >= 0 else np.nan))
            sums[-1] += probe[rows].dot(panel)
            members.add(panel, sums)
    return sums, np.concatenate(along)
