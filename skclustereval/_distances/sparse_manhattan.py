"""Manhattan distances between sparse rows, in O(k) for each stored value.

|x - y| is |x| + |y|, less twice the smaller of the two where both have the same sign.
With each column's values sorted, those overlaps are prefix sums. Where the
subtraction cancels, the distances are taken directly.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics.pairwise import manhattan_distances

from .._runtime.device import Array
from .._runtime.memory import budget, pieces
from .interface import Request, Space

# A result under this share of its terms may show the prefix sums' rounding.
RISK = 0.05


def cost(space: Space, counts: Sequence[int], n_targets: int) -> float:
    if not sparse.issparse(space.points):
        return np.inf
    return (space.points.nnz + space.n) * (200 + 20 * sum(counts)) + 1e5 * sum(counts)


def run(space: Space, request: Request) -> None:
    n, entries = space.n, space.points.tocoo()
    runs = 2 * entries.col.astype(np.intp) + (entries.data < 0)
    order = np.lexsort((np.abs(entries.data), runs))
    rows, sizes, runs = entries.row[order], np.abs(entries.data[order]), runs[order]
    start, stop = runs.searchsorted(runs), runs.searchsorted(runs, side="right")
    lengths = np.bincount(rows, sizes, n)
    targets = np.arange(n) if request.targets is None else request.targets
    for labeling, codes in enumerate(request.codes):
        for cluster in range(request.counts[labeling]):
            weights = request.weights * (codes == cluster)
            held = weights[rows]
            mass, count = (np.r_[0, np.cumsum(values)] for values in (held * sizes, held))
            overlaps = mass[:-1] - mass[start] + sizes * (count[stop] - count[:-1])
            terms = (mass[-1] + weights.sum() * lengths)[targets]
            sums = terms - 2 * np.bincount(rows, overlaps, n)[targets]
            if len(risky := (sums < RISK * terms).nonzero()[0]):
                sums[risky] = _directly(space.points, targets[risky], weights)
            request.sink(labeling, cluster, slice(0, len(targets)), sums[None])
            request.advance(1 / sum(request.counts))


def _directly(points: Array, rows: NDArray, weights: NDArray) -> NDArray:
    members = weights.nonzero()[0]
    cluster, cuts = points[members], pieces(len(rows), min(budget() / 32, 2**22) / len(members))
    return np.concatenate(
        [manhattan_distances(points[rows[cut]], cluster) @ weights[members] for cut in cuts]
    )
