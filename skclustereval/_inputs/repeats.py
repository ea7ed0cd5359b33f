"""Repeated rows and weights, which say the same thing: folding the first, expanding the second."""

import numpy as np
from numpy.typing import NDArray

from .sampling import WeightedRows
from .weights import Weights


def fold_repeats(hashes: NDArray, weights: Weights) -> WeightedRows:
    """The first copy of each row that has weight, with the weight of all its copies."""
    rows = weights.values.nonzero()[0]
    ordered = np.sort(hashes[rows])
    if (ordered[1:] != ordered[:-1]).all():
        return WeightedRows(rows, weights.take(rows))
    _, firsts, copies = np.unique(hashes[rows], return_index=True, return_inverse=True)
    totals, order = np.bincount(copies, weights.original[rows]), firsts.argsort()
    return WeightedRows(rows[firsts[order]], Weights(totals[order]))


def expand_weights(weights: NDArray, most: int, rng: np.random.Generator) -> NDArray:
    """At most `most` sorted row numbers, among which each row occurs as often as its weight says.

    Only the weights' ratios count, so data that has each row twice gives each row once.
    """
    present = weights[weights > 0]
    whole = present.max() < 2**53 and (present == np.rint(present)).all()
    unit = np.gcd.reduce(present.astype(np.int64)) if whole else present.min()
    shares = weights / present.max()
    size = round(shares.sum() / max(unit / present.max(), shares.sum() / most))
    # Evenly spaced through the shuffled rows, so that no row is drawn twice by mere chance.
    order = rng.permutation(shares.nonzero()[0])
    ends = shares[order].cumsum()
    return np.sort(order[ends.searchsorted((np.arange(size) + 0.5) * ends[-1] / size)])
