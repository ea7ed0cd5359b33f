"""Remembering a fitted table's columns, and checking that new rows have the same.

scikit-learn's own check sees only names that are text, and only in the libraries that it knows.
"""

import reprlib
from collections import Counter
from collections.abc import Hashable, Sequence
from copy import copy
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from .._runtime.notices import recorded_warnings
from .._runtime.types import TableLike
from .arrays import is_missing, shape_of
from .columns import check_table
from .tables import column_names, is_frame


def remember_columns(estimator: Any, X: TableLike) -> None:
    """Set `n_features_in_`, and keep any names of X's columns."""
    state = vars(estimator)
    for name in ("n_features_in_", "feature_names_in_", "_other_names"):
        state.pop(name, None)
    if len(shape_of(X)) > 1:
        state["n_features_in_"] = shape_of(X)[1]
    if is_frame(X):
        names = column_names(X)
        if all(isinstance(name, str) for name in names):
            state["feature_names_in_"] = np.array(names, object)
        else:  # by scikit-learn's conventions, that attribute holds only text
            state["_other_names"] = names


def fitted_names(estimator: Any) -> list[Hashable] | None:
    names = getattr(estimator, "feature_names_in_", getattr(estimator, "_other_names", None))
    return None if names is None else list(names)


def without_names(estimator: Any) -> Any:
    """A copy that takes an array with no warning, for rows whose columns have been checked."""
    nameless = copy(estimator)
    vars(nameless).pop("feature_names_in_", None)
    return nameless


def check_columns(estimator: Any, X: TableLike) -> None:
    """Raise unless X has the columns of the table that the estimator was fitted on."""
    if not hasattr(estimator, "n_features_in_"):  # it was fitted on texts or series
        return
    if len(shape_of(X)) < 2:
        check_table(X)
    fitted, names = fitted_names(estimator), column_names(X) if is_frame(X) else None
    if fitted is None or names is None or _only_numbered(fitted, names):
        validate_data(estimator, X, reset=False, skip_check_array=True)
    elif _comparable(names) != _comparable(fitted):
        with recorded_warnings():  # where scikit-learn sees the fault, its message is the known one
            validate_data(estimator, X, reset=False, skip_check_array=True)
        fault = "in another order" if set(names) == set(fitted) else "not the same"
        raise ValueError(
            f"The feature names should match those in fit, but X's columns are {fault}. "
            f"Pass these columns, in this order: {fitted}."
        )


def find_columns(estimator: Any, X: TableLike, places: Sequence[int]) -> list[int]:
    """Where X has some of the fitted columns: by name, or without names in the same places."""
    fitted, names = fitted_names(estimator), column_names(X) if is_frame(X) else None
    if fitted is None or names is None or _only_numbered(fitted, names):
        check_columns(estimator, X)
        return list(places)
    fitted, names = _comparable(fitted), _comparable(names)
    if fitted == names:
        return list(places)
    wanted, counts = [fitted[j] for j in places], Counter(names)
    if absent := [name for name in wanted if name not in counts]:
        raise ValueError(
            f"X lacks the columns {absent}, which were used in fit. The feature names should "
            f"match, but X has {reprlib.repr(names)}."
        )
    counts |= Counter(fitted)
    if repeated := [name for name in wanted if counts[name] > 1]:
        raise ValueError(
            f"Several columns are named {repeated[0]!r}, so they cannot be matched by name. Pass "
            "the columns of fit, in their order."
        )
    found = {name: j for j, name in enumerate(names)}
    return [found[name] for name in wanted]


def _comparable(names: list[Hashable]) -> list[Hashable]:
    """`get_dummies` may name a column NaN, which is not equal to itself."""
    return [None if is_missing(name) else name for name in names]


def _only_numbered(first: list[Hashable], second: list[Hashable]) -> bool:
    """Whether one table has just pandas' default 0, 1, 2, ... and the other has other names."""
    first, second = _comparable(first), _comparable(second)
    return list(range(len(first))) in (first, second) and set(first).isdisjoint(second)
