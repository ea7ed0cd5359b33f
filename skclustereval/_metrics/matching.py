"""Renaming clusters after the known classes that they match."""

from collections.abc import Hashable
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from .._inputs.arrays import canonical_csr, is_missing
from .._inputs.labels import check_length, encode, read_labels
from .._runtime.types import VectorLike
from .contingency import cross_tabulate, read_known


def match_labels(
    labels_true: VectorLike,
    labels_pred: VectorLike,
    *,
    unlabeled: Hashable = None,
    noise_label: Hashable = -1,
) -> NDArray:
    """Rename each cluster to the known class that it matches best.

    The matching is one to one, and makes as many rows agree as possible. So the
    partition is unchanged, and ``matched != labels_true`` marks the misassigned rows.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The known classes. Rows with a missing value do not count in the matching.
    labels_pred : array-like of shape (n_samples,)
        The clusters.
    unlabeled : label, default=None
        A value in `labels_true` that also marks rows that do not count.
    noise_label : label or None, default=-1
        Rows with this label in `labels_pred` keep it. None matches it like any other.

    Returns
    -------
    ndarray of shape (n_samples,)
        The new names. A cluster left without a class gets a name that no class has:
        the next free number, or "unmatched 1", "unmatched 2" and so on.

    Examples
    --------
    >>> from skclustereval import match_labels
    >>> match_labels(["cat", "cat", "dog", "dog", "dog"], [1, 1, 1, 0, 0]).tolist()
    ['cat', 'cat', 'cat', 'dog', 'dog']
    >>> match_labels([0, 0, 1, 1, 1], [7, 7, 5, 5, 6])
    array([0, 0, 1, 1, 2])
    """
    known = read_known(labels_true, unlabeled)
    predicted = read_labels(labels_pred, "labels_pred")
    check_length(len(known.codes), predicted, "labels_pred", "labels_true")
    clusters, codes = encode(predicted, "labels_pred")
    k, classes = len(clusters), known.classes.tolist()
    if not k:
        return known.classes
    true, pred, (overlap,) = cross_tabulate(known, codes, k, [None])
    names: dict[int, Hashable] = {}
    if not is_missing(noise_label) and noise_label in clusters.tolist():
        noise = clusters.tolist().index(noise_label)
        names[noise] = noise_label
        free = pred != noise
        if noise_label in classes:
            free &= true != classes.index(noise_label)
        true, pred, overlap = true[free], pred[free], overlap[free]
    # A spare class for each cluster, worth the least, lets every cluster be matched.
    spare = np.arange(k)
    cells = np.r_[pred, spare], np.r_[true, len(classes) + spare]
    gains = sparse.csr_array((np.r_[overlap + 1, np.ones(k)], cells))
    _, partners = min_weight_full_bipartite_matching(canonical_csr(gains), maximize=True)
    names |= {i: classes[j] for i, j in enumerate(partners) if j < len(classes)}
    taken = {*classes, *names.values(), unlabeled, noise_label}
    numeric = all(isinstance(name, int | float) for name in classes)
    fresh = count(int(max(classes)) + 1) if numeric else map("unmatched {}".format, count(1))
    unused = (name for name in fresh if name not in taken)
    renamed = [names[i] if i in names else next(unused) for i in range(k)]
    if len(names) == k and noise_label not in renamed:
        return np.fromiter(renamed, object, k).astype(known.classes.dtype)[codes]
    return read_labels(renamed, "labels")[codes]
