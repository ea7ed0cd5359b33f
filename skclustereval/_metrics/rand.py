"""The adjusted Rand index."""

from collections.abc import Hashable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from .._inputs.labels import check_length, encode, read_labels
from .._inputs.weights import given_weights
from .._runtime.types import VectorLike
from .contingency import Known, cross_tabulate, read_known


def adjusted_rand_score(
    labels_true: VectorLike,
    labels_pred: VectorLike,
    *,
    sample_weight: VectorLike = None,
    unlabeled: Hashable = None,
) -> float:
    """Measure how far two labelings agree, corrected for chance.

    Pairs are counted in exact integers, in memory linear in the number of rows.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The known classes. Rows with a missing value (NaN, None, NA) are skipped.
    labels_pred : array-like of shape (n_samples,)
        The clusters. None may be missing; -1 is a group like any other.
    sample_weight : array-like of shape (n_samples,), default=None
        Integer weights act as repeated rows.
    unlabeled : label, default=None
        A value in `labels_true` that also marks rows to skip.

    Returns
    -------
    float
        1 for the same partition, and near 0 for unrelated ones.

    References
    ----------
    L. Hubert and P. Arabie (1985). Comparing partitions. J. Classif. 2, 193-218.

    Examples
    --------
    >>> from skclustereval import adjusted_rand_score
    >>> adjusted_rand_score(["a", "a", None, "b", "b"], [1, 1, 1, 0, 0])
    1.0
    >>> adjusted_rand_score([0, 0, 1, 1], [0, 1, 0, 1])
    -0.5
    """
    known = read_known(labels_true, unlabeled)
    return rand_index(known, labels_pred, given_weights(sample_weight, len(known.codes)))


def rand_index(known: Known, labels_pred: VectorLike, weights: NDArray | None) -> float:
    predicted = read_labels(labels_pred, "labels_pred")
    check_length(len(known.codes), predicted, "labels_pred", "labels_true")
    clusters, codes = encode(predicted, "labels_pred")
    # A group's pairs are those of its weight, less each row's pair with itself.
    tallies: list[NDArray | None] = [None]
    if weights is not None:
        if not weights[known.codes >= 0].any():
            raise ValueError("No row has both a known label and a weight above zero.")
        top = float(weights[known.codes >= 0].max())
        if top * len(weights) < 2**53 and (weights == np.rint(weights)).all():
            tallies = [weights]
        else:  # as shares of the largest, whose squares stay in range
            shares = np.minimum(weights, top) / top
            tallies = [shares, shares * np.minimum(shares, 1 / top)]
    table = cross_tabulate(known, codes, len(clusters), tallies)

    def pairs_within(groups: NDArray) -> Fraction:
        return _pairs([np.bincount(groups, count) for count in table.counts])

    true, pred = pairs_within(table.true), pairs_within(table.predicted)
    return _adjusted(_pairs(table.counts), true, pred, pairs_within(np.zeros_like(table.true)))


def agreement(first: NDArray, second: NDArray) -> float:
    """The index of two unweighted labelings."""
    return rand_index(read_known(first, None), second, None)


def pair_agreement(first: NDArray, second: NDArray) -> float:
    """The index of two arrays of codes from 0, with no checks, for comparing many."""
    width = int(second.max()) + 1
    cells = np.bincount(first.astype(np.intp) * width + second)
    sizes = cells, np.bincount(first), np.bincount(second), np.array([len(first)])
    return _adjusted(*(_pairs([each]) for each in sizes))


def _adjusted(both: Fraction, true: Fraction, pred: Fraction, every: Fraction) -> float:
    if true == pred == both:
        return 1.0
    chance = true * pred / every
    return float((both - chance) / ((true + pred) / 2 - chance))


def _pairs(tallies: list[NDArray]) -> Fraction:
    """Twice the pairs within groups, from their weights and any own-pair terms."""
    if len(tallies) == 2:
        sizes, own = tallies
        # Sorted, so that equal partitions give equal sums.
        return Fraction(float(np.sort((sizes * sizes - own)[sizes > 0]).sum()))
    sizes = tallies[0].astype(np.int64)
    if sizes.sum() > 2**31:
        sizes = sizes.astype(object)
    return Fraction(int(sizes @ (sizes - 1)))
