"""Noticing that a table's rows are not in the order in which they were clustered.

The table may have other columns than were clustered, so only evidence of a shuffle counts.
"""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from .._clusterers.held_out import SAME_ROWS
from .._clusterers.labelling import call
from .._clusterers.pipelines import can_transform, final_step, split, steps_of, transformed
from .._inputs.arrays import TableLike
from .._inputs.fingerprint import ColumnChecksums, checksums
from .._inputs.names import fitted_names
from .._inputs.tables import (
    as_table,
    column_names,
    is_frame,
    random_rows,
    select_columns,
    take_rows,
)
from .._metrics.rand import agreement
from .._runtime.notices import recorded_warnings
from .._search.record import Record
from .._selection.sources import Source
from .._selection.training_data import is_selector, record_of

# Rows that show whether `predict` repeats the labels.
TRIAL_ROWS = 1000
# The training data's columns are looked for among this many.
SEARCHED_COLUMNS = 2000


def check_row_order(source: Source, X: TableLike, labels: NDArray) -> None:
    if hasattr(final_step(source)[1], "fit") and _is_shuffled(source, X, labels):
        raise ValueError(
            "X is not the training data in its own order: its rows have been shuffled. Pass "
            "them in the order that they had in fit."
        )


def _is_shuffled(source: Source, X: TableLike, labels: NDArray) -> bool:
    record = record_of(source) if is_selector(source) else None
    if (
        record is not None
        and (verdict := _by_checksums(record, X, final_step(source)[1])) is not None
    ):
        return verdict
    # The source may be unable to read a table with other columns, which is no evidence.
    with suppress(Exception), recorded_warnings():
        X, outer = _fitted_columns(source, X), split(source, set())[0]
        if hasattr(source, "predict"):
            return _by_prediction(source, X, labels)
        if record is not None and outer is not None and can_transform(outer):
            return bool(
                _by_checksums(record, as_table(transformed(outer, X)), final_step(source)[1])
            )
    return False


def _fitted_columns(source: Source, X: TableLike) -> TableLike:
    """Those with the fitted names or, if there were none, the first ones."""
    first = next(steps_of(source))
    if (names := fitted_names(first)) is not None:
        return select_columns(X, names) if is_frame(X) else X
    if (count := getattr(first, "n_features_in_", None)) is None:  # it takes texts
        return X
    return select_columns(X, column_names(X)[:count]) if is_frame(X) else X[:, :count]


def _by_checksums(record: Record, X: TableLike, selector: Source) -> bool | None:
    """None where they do not tell."""
    found = checksums(X, SEARCHED_COLUMNS)
    if found.in_any_order == record.contents:
        return found.in_order != record.fingerprint
    if record.columns is None:
        return None
    fitted, theirs = ColumnChecksums(*record.columns), found.columns
    kept = np.isin(fitted.in_order, theirs.in_order)
    is_new = ~np.isin(theirs.in_order, fitted.in_order)
    # For each fitted column, the columns of X that have its values in another order.
    pairs = (fitted.in_any_order[:, None] == theirs.in_any_order) & ~kept[:, None] & is_new
    unmoved = (kept & fitted.is_varied).sum()
    if (names := fitted_names(selector)) and is_frame(X):
        own = column_names(X)
        if sum(names[i] == own[j] for i, j in np.argwhere(pairs)) > unmoved:
            return True
    # Without a name, one match may be chance: ranks are an ID in another order.
    moved = pairs.any(axis=1) & ((fitted.in_any_order[:, None] == fitted.in_any_order).sum(1) == 1)
    if (moved & fitted.is_varied).sum() >= max(min(2, len(moved)), unmoved + 1):
        return True
    if unmoved:
        return False
    return True if 2 * moved.sum() > max(len(moved), 2) else None


def _by_prediction(source: Source, X: TableLike, labels: NDArray) -> bool:
    """Whether the rows get the clusters' very sizes, but not their own labels."""
    rows = random_rows(np.ones(len(labels)), TRIAL_ROWS, np.random.default_rng(0))
    if agreement(labels[rows], call(source, "predict", take_rows(X, rows), {})) >= SAME_ROWS:
        return False
    return np.array_equal(np.sort(call(source, "predict", X, {})), np.sort(labels))
