"""Each cluster's most typical rows."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._distances.centres import group_means
from .._inputs.arrays import dense, unit_rows
from .._inputs.fingerprint import row_hashes
from .._inputs.sampling import turns
from .._inputs.tables import take_rows
from .._metrics.labeling import Labeling
from .._runtime.memory import pieces
from .._runtime.types import Points, TableLike


def sparse_oddness(X: Points, groups: Labeling) -> NDArray:
    """Minus the product of each row's direction with its cluster's mean direction."""
    X, oddness = sparse.csr_array(X, dtype=np.float64, copy=True), np.zeros(X.shape[0])
    if not X.nnz:
        return oddness
    X.data = np.nan_to_num(X.data, posinf=0, neginf=0)
    unit = unit_rows(X)
    means = group_means(unit, groups.codes, groups.weights.values)
    for cut in pieces(groups.count, 2**22 / X.shape[1]):
        rows = ((groups.codes >= cut.start) & (groups.codes < cut.stop)).nonzero()[0]
        entries = unit[rows].tocoo()
        own = groups.codes[rows].astype(np.intp)[entries.row] - cut.start
        products = entries.data * dense(means[cut])[own, entries.col]
        oddness[rows] = -np.bincount(entries.row, products, len(rows))
    return oddness


def typical_rows(
    X: TableLike, rows: NDArray, codes: NDArray, oddness: NDArray, count: int
) -> list[NDArray]:
    """The `count` least odd distinct rows of each cluster. `codes` and `oddness` are of `rows`."""
    # Rounded, so that the order of a sum does not decide between equally typical rows.
    order = np.lexsort((oddness.round(9), codes))
    rows, codes = rows[order], codes[order].astype(np.intp)
    sizes = np.bincount(codes)
    places = turns(codes)
    depth, short = count, np.ones(len(sizes), bool)
    tried = np.zeros(len(rows), bool)
    while short.any():  # reading only the leading rows is quick, and nearly always enough
        tried |= short[codes] & (places < depth)
        hashes = row_hashes(take_rows(X, rows[tried])) + codes[tried].astype(np.uint64)
        firsts = tried.nonzero()[0][np.sort(np.unique(hashes, return_index=True)[1])]
        found = np.bincount(codes[firsts], minlength=len(sizes))
        short, depth = (found < count) & (sizes > depth), 8 * depth
    return [each[:count] for each in np.split(rows[firsts], found.cumsum()[:-1])]
