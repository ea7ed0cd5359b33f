"""How the columns of sparse rows differ between each cluster and the rest.

The effects are those of the dense form. A column that differs in how many rows have it is a
term, and is shown by those shares. Any other is a measurement, and is shown by its medians.
"""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._distances.centres import indicators
from .._inputs.arrays import dense
from .._inputs.columns import read_columns
from .._inputs.roles import role_of
from .._metrics.labeling import Labeling
from .._runtime.memory import pieces
from .._runtime.types import Points
from .effects import Effects, mid_ranks, of_column, strongest

# An effect under this is rounding.
NO_EFFECT = 1e-9
# Only an effect of this size can show that a column differs by its values.
CLEAR_EFFECT = 0.1


def of_sparse(
    X: Points, names: Sequence[Hashable], groups: Labeling, only_presence: bool
) -> list[Effects]:
    """With `only_presence`, every column is a term, and only those that a cluster has count."""
    X = sparse.csr_array(X, dtype=np.float64, copy=True)
    X.eliminate_zeros()
    used = np.bincount(X.indices, minlength=1).nonzero()[0]
    X, features = sparse.csc_array(X[:, used]), np.fromiter(names, object, len(names))[used]
    cells = _strongest_cells(X, groups, only_presence)
    measured = np.zeros(len(used), bool)
    if not only_presence:
        columns = np.arange(len(used)).repeat(np.diff(X.indptr))
        is_common = (cells.inside > 0.5) & (cells.outside > 0.5)
        # Where its values differ, and not how many rows have it, shares would mislead.
        by_shares = (cells.inside - cells.outside) / cells.effect
        is_by_value = (by_shares < 0.5) & (np.abs(cells.effect) >= CLEAR_EFFECT)
        measured[cells.feature[is_common | is_by_value]] = True
        measured[np.intersect1d(columns[X.data < 0], cells.feature)] = True
        measured[columns[np.isnan(X.data)]] = True
    terms = cells.take(~measured[cells.feature])
    effects = [terms._replace(feature=features[terms.feature])]
    for place in measured.nonzero()[0]:
        (column,) = read_columns(X[:, [place]])
        effects += of_column(column, role_of(column), features[place], groups)[0]
    return effects


def _strongest_cells(X: sparse.csc_array, groups: Labeling, only_higher: bool) -> Effects:
    """Each cluster's highest and lowest effects, with the columns' places as features."""
    weights, whole = groups.weights.values, groups.totals.sum()
    members = indicators(groups.codes, weights).T.tocsr()
    has = sparse.csc_array((np.ones(X.nnz), X.indices, X.indptr), X.shape).tocsr()
    overall = weights @ has
    ranks, zero_ranks = _ranks(X, weights, whole - overall)
    parts = []
    for cut in pieces(groups.count, 2**22 / max(X.shape[1], 1)):
        totals, held = groups.totals[cut, None], dense(members[cut] @ has)
        inside, outside = held / totals, (overall - held).clip(0) / (whole - totals)
        mean_ranks = dense(members[cut] @ ranks) / totals + zero_ranks
        deltas = ((2 * mean_ranks - whole) / (whole - totals)).clip(-1, 1)
        for signed in (deltas,) if only_higher else (deltas, -deltas):
            at = strongest(signed)
            at = tuple(side[signed[at] > NO_EFFECT] for side in at)
            shares = {"inside": inside[at], "outside": outside[at], "effect": deltas[at]}
            parts.append(Effects.of(at[0] + cut.start, feature=at[1], kind="term", **shares))
    return Effects(*map(np.concatenate, zip(*parts, strict=True)))


def _ranks(
    X: sparse.csc_array, weights: NDArray, zeros: NDArray
) -> tuple[sparse.csr_array, NDArray]:
    """Each entry's rank less that of 0 in its column, and those ranks of 0.

    A rank is the weight of the lower values, with half of that of the equal ones.
    `zeros` is the weight of each column's zeros.
    """
    columns = np.arange(X.shape[1]).repeat(np.diff(X.indptr))
    order = X.data.argsort()
    order = order[columns[order].astype(np.min_scalar_type(X.shape[1])).argsort(kind="stable")]
    values, rows = X.data[order], X.indices[order]
    below = np.r_[0, weights[rows].cumsum()]
    is_new = (values[1:] != values[:-1]) | (columns[1:] != columns[:-1])
    ranks = mid_ranks(is_new, below)
    ranks += (values > 0) * zeros[columns] - below[X.indptr[:-1]][columns]
    zero_ranks = np.bincount(columns, weights[rows] * (values < 0), X.shape[1]) + zeros / 2
    relative = sparse.csc_array((ranks - zero_ranks[columns], rows, X.indptr), X.shape)
    return relative.tocsr(), zero_ranks
