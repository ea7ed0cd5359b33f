"""Labelling rows with a clusterer that has no `predict`."""

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.cluster import DBSCAN

from .._distances.nearest import nearest_rows
from .._distances.table import prepare
from .._inputs.arrays import is_sparse, shape_of
from .._inputs.fingerprint import fingerprint
from .._inputs.tables import count_rows, take_rows
from .._metrics.rand import agreement
from .._runtime.types import Estimator, Params, TableLike
from .dissimilarity import metric_of, takes_pairwise
from .labelling import fit_labels
from .parameters import takes_k
from .routing import tail_params

# A refit on the training rows repeats at least this much of their labels, by ARI. On any
# other rows the index is near 0.
SAME_ROWS = 0.5


def is_fitted(model: Estimator) -> bool:
    """By its attributes, which also serves clusterers that do not inherit from scikit-learn's."""
    return any(name.endswith("_") and not name.startswith("_") for name in vars(model))


def label_rows(model: Estimator, X: TableLike, weights: NDArray | None, params: Params) -> NDArray:
    """Labels for X that describe `model`.

    `labels_` alone cannot serve: equal length does not mean that X is the training data.
    """
    if isinstance(model, DBSCAN) and hasattr(model, "labels_"):
        return _by_core_rows(model, X)
    fitted = getattr(model, "labels_", None)
    transfers = fitted is None or takes_k(model)
    is_square = not takes_pairwise(model) or len(set(shape_of(X))) == 1
    if is_square and (transfers or shape_of(fitted) == (count_rows(X),)):
        labels = fit_labels(clone(model), X, {**tail_params([], model, {}, weights), **params})
        if transfers or agreement(np.asarray(fitted), labels) >= SAME_ROWS:
            return labels
    raise ValueError(
        f"{type(model).__name__} cannot label rows that it was not fitted on, and a refit on "
        "them would be another model. Score it on its training rows: in a search, pass "
        "cv=NoSplit()."
    )


def _by_core_rows(model: DBSCAN, X: TableLike) -> NDArray:
    """DBSCAN's own rule: a row within `eps` of a core row joins its cluster."""
    core, n = model.core_sample_indices_, count_rows(X)
    if not len(core):
        return np.full(n, -1)
    has_own_length = n == len(model.labels_)
    if has_own_length and fingerprint(take_rows(X, core)) == fingerprint(model.components_):
        return model.labels_  # which also settles rows that two clusters reach
    if model.metric == "precomputed":
        lengths = _with_absent_as_infinite(X)[:, core]
        length, nearest = lengths.min(axis=1), lengths.argmin(axis=1)
    else:
        stored = prepare(model.components_, *metric_of(model, X))
        both = stored.with_new_rows(stored.metric.transform(X))
        lengths, found = nearest_rows(both, np.arange(stored.n, both.n), np.arange(stored.n), 1)
        length, nearest = np.ldexp(lengths[:, 0], stored.metric.exponent), found[:, 0]
    return np.where(length <= model.eps * (1 + 1e-9), model.labels_[core][nearest], -1)


def _with_absent_as_infinite(distances: TableLike) -> NDArray:
    """In a sparse matrix, an absent entry is beyond the radius."""
    if not is_sparse(distances):
        return np.asarray(distances, float)
    entries, lengths = distances.tocoo(), np.full(distances.shape, np.inf)
    lengths[entries.row, entries.col] = entries.data
    return lengths
