"""Manhattan distances between sparse rows, in O(k) for each stored value.

|x - y| is |x| + |y|, less twice the smaller of the two where both have the same sign.
With each column's values sorted, those overlaps are prefix sums. That subtraction cancels
only in the few columns that most of a cluster uses, so those are summed as dense ones.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ..._inputs.arrays import dense, is_sparse
from ..._runtime.memory import pieces
from .. import tuning
from ..interface import ClusterSumsQuery, PreparedData
from .manhattan import linear_pieces

QUADRATIC = False


def cost(data: PreparedData, counts: Sequence[int], n_targets: int) -> float:
    if not is_sparse(data.points):
        return np.inf
    return (data.points.nnz + data.n) * (200 + 20 * sum(counts)) + 2e5 * sum(counts)


def run(data: PreparedData, query: ClusterSumsQuery) -> None:
    n, entries, by_column = data.n, sparse.coo_array(data.points), sparse.csc_array(data.points)
    runs = 2 * entries.col.astype(np.intp) + (entries.data < 0)
    order = np.lexsort((np.abs(entries.data), runs))
    rows, all_sizes, runs = entries.row[order], np.abs(entries.data[order]), runs[order]
    start, stop = runs.searchsorted(runs), runs.searchsorted(runs, side="right")
    columns, places = np.unique(runs // 2, return_inverse=True)
    targets = query.target_rows()
    for labeling, codes in enumerate(query.codes):
        for cluster in range(query.counts[labeling]):
            weights = data.weights.values * (codes == cluster)
            held, total = weights[rows], weights.sum()
            common = np.bincount(places, held) > total / 2
            sizes = np.where(common[places], 0, all_sizes) if common.any() else all_sizes
            mass, count = (np.r_[0, np.cumsum(values)] for values in (held * sizes, held))
            overlaps = mass[:-1] - mass[start] + sizes * (count[stop] - count[:-1])
            sums = (mass[-1] + np.bincount(rows, total * sizes - 2 * overlaps, n))[targets]
            members, full = weights.nonzero()[0], columns[common]
            for cut in pieces(len(full), tuning.SORTED_BLOCK / n):
                block = dense(by_column[:, full[cut]]).T
                ranked = members[block[:, members].argsort(axis=1)]
                knots = np.take_along_axis(block, ranked, axis=1)
                lines = block[:, targets], knots, *linear_pieces(knots, weights[ranked])
                for values, own, ends, heights, slopes in zip(*lines, strict=True):
                    piece = own.searchsorted(values, side="right")
                    sums += heights[piece] + slopes[piece] * (values - ends[piece])
            query.sink(labeling, cluster, slice(0, query.n_targets), sums[None])
            query.advance(1 / sum(query.counts))
