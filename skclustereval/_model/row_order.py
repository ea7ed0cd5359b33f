"""Noticing that a table's rows are not in the order in which they were clustered.

The table may have other columns than were clustered, so only evidence of a shuffle counts.
"""

from collections.abc import Hashable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from .._clusterers.held_out import SAME_ROWS
from .._inputs.fingerprint import Checksums, checksums
from .._inputs.labels import check_length
from .._inputs.names import fitted_names
from .._inputs.sampling import random_rows
from .._inputs.tables import column_names, count_rows, is_frame, select_columns, take_rows
from .._metrics.rand import agreement
from .._runtime.notices import recorded_warnings
from .._runtime.types import TableLike
from .fitted import FittedClustering
from .labeller import Labeller

# Rows that show whether `predict` repeats the labels.
TRIAL_ROWS = 1000
# The training data's columns are looked for among this many.
SEARCHED_COLUMNS = 2000


def check_row_order(fitted: FittedClustering) -> None:
    check_length(count_rows(fitted.X), fitted.labeling.labels, "the clustering")
    if fitted.labeller is not None and _is_shuffled(fitted, fitted.labeller):
        raise ValueError(
            "X is not the training data in its own order: its rows have been shuffled. Pass "
            "them in the order that they had in fit."
        )


def _is_shuffled(fitted: FittedClustering, labeller: Labeller) -> bool:
    record, outer = fitted.record, fitted.space.outer
    verdict = _by_checksums(record.checksums, fitted.columns, fitted.X) if record else None
    if verdict is not None:
        return verdict
    # The steps may be unable to read a table with other columns, which is no evidence.
    with suppress(Exception), recorded_warnings():
        entered = fitted.space.enter(_fitted_columns(fitted))
        if labeller.can_predict:
            return _by_prediction(labeller, entered, fitted.labeling.labels)
        if record and outer is not None:
            return bool(_by_checksums(record.checksums, fitted.columns, entered))
    return False


def _fitted_columns(fitted: FittedClustering) -> TableLike:
    """Those with the fitted names or, if there were none, the first ones."""
    X, first = fitted.X, fitted.first_step
    if (names := fitted_names(first)) is not None:
        return select_columns(X, names) if is_frame(X) else X
    if (count := getattr(first, "n_features_in_", None)) is None:  # it takes texts
        return X
    return select_columns(X, column_names(X)[:count])


def _by_checksums(stored: Checksums, names: list[Hashable] | None, X: TableLike) -> bool | None:
    """None where they do not tell."""
    found = checksums(X, SEARCHED_COLUMNS)
    if found.in_any_order == stored.in_any_order:
        return found.in_order != stored.in_order
    fitted, theirs = stored.columns, found.columns
    if fitted is None or theirs is None:
        return None
    kept = np.isin(fitted.in_order, theirs.in_order)
    is_new = ~np.isin(theirs.in_order, fitted.in_order)
    # For each fitted column, the columns of X that have its values in another order.
    pairs = (fitted.in_any_order[:, None] == theirs.in_any_order) & ~kept[:, None] & is_new
    unmoved = (kept & fitted.is_varied).sum()
    if names and is_frame(X):
        own = column_names(X)
        if sum(names[i] == own[j] for i, j in np.argwhere(pairs)) > unmoved:
            return True
    # Without a name, one match may be chance: ranks are an ID in another order.
    is_unique = (fitted.in_any_order[:, None] == fitted.in_any_order).sum(axis=1) == 1
    moved = pairs.any(axis=1) & is_unique
    if (moved & fitted.is_varied).sum() >= max(min(2, len(moved)), unmoved + 1):
        return True
    if unmoved:
        return False
    return True if 2 * moved.sum() > max(len(moved), 2) else None


def _by_prediction(labeller: Labeller, X: TableLike, labels: NDArray) -> bool:
    """Whether the rows get the clusters' very sizes, but not their own labels."""
    rows = random_rows(len(labels), TRIAL_ROWS)
    if agreement(labels[rows], labeller.predict(take_rows(X, rows))) >= SAME_ROWS:
        return False
    return np.array_equal(np.sort(labeller.predict(X)), np.sort(labels))
