"""X as the user gave it: an array, a data frame, a sparse matrix or a list."""

import reprlib
from collections.abc import Hashable, Sequence
from typing import Any, TypeGuard

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .._runtime.types import Params, TableLike
from .arrays import canonical_csr, is_instance, is_sparse, shape_of
from .arrow import plain_arrow
from .refusals import check_container


def as_table(X: Any) -> TableLike:
    """Lists of numbers, and bare array-likes, as arrays; anything else as it is."""
    check_container(X)
    if is_sparse(X):
        return canonical_csr(X)
    if isinstance(X, np.matrix) or (hasattr(X, "__array__") and not hasattr(X, "shape")):
        return np.asarray(X)
    if is_instance(getattr(X, "dtype", None), "polars", "Array"):  # a Series of equal vectors
        return X.to_numpy()
    if hasattr(X, "shape") and len(X.shape):
        return plain_arrow(X)
    if not hasattr(X, "__len__") or isinstance(X, str | np.ndarray):
        raise TypeError(f"X must be a table with one row for each point, not {reprlib.repr(X)}.")
    if len(X) and isinstance(next(iter(X)), str):
        return X
    try:
        array = np.asarray(X)
    except ValueError:  # rows of unequal length, for a transformer or a metric to deal with
        return X
    if array.dtype.kind in "biuf":
        return array
    return np.array(X, object) if array.ndim > 1 else X


def is_frame(X: object) -> TypeGuard[Any]:
    return nw.dependencies.is_into_dataframe(X) or is_instance(X, "pyarrow", "RecordBatch")


def as_frame(X: TableLike) -> nw.DataFrame:
    """Any library's data frame, to be read by position."""
    if is_instance(X, "pandas", "DataFrame") and not X.columns.is_unique:
        X = X.set_axis(range(X.shape[1]), axis=1)
    return nw.from_native(plain_arrow(X), eager_only=True)


def column_names(X: TableLike) -> list[Hashable]:
    """A frame's own names, or else the columns' numbers."""
    if is_instance(X, "pandas", "DataFrame"):
        return list(X.columns)
    return list(as_frame(X).columns if is_frame(X) else range(shape_of(X)[1]))


def count_rows(X: TableLike) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: NDArray) -> TableLike:
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if is_frame(X) or nw.dependencies.is_into_series(X):
        return nw.from_native(X, allow_series=True)[rows].to_native()
    return X[rows] if hasattr(X, "shape") else [X[row] for row in rows]


def select_columns(X: Any, names: list[Hashable]) -> TableLike:
    """By the names that `column_names` gives."""
    if not is_frame(X):
        return X[:, names]
    return X[names] if hasattr(X, "iloc") else X.select(names)


def take_columns(X: Any, places: Sequence[int]) -> TableLike:
    """X itself, if those are all its columns in their order."""
    if (places := list(places)) == list(range(shape_of(X)[1])):
        return X
    if hasattr(X, "iloc"):
        return X.iloc[:, places]
    return as_frame(X)[:, places].to_native() if is_frame(X) else X[:, places]


def take_square(X: TableLike, rows: NDArray) -> TableLike:
    """The same rows and columns of a matrix that has a column for each row."""
    return X[rows][:, rows] if is_sparse(X) else np.asarray(X)[np.ix_(rows, rows)]


def take_params(params: Params, n: int, rows: NDArray) -> Params:
    """Some rows of each fit parameter that has a value for each of n rows."""
    by_row = [name for name, value in params.items() if np.shape(value)[:1] == (n,)]
    return {**params, **{name: take_rows(params[name], rows) for name in by_row}}


def with_column_reordered(X: TableLike, place: int, order: NDArray) -> TableLike:
    """A copy of a table in which one column has its rows in another order."""
    if is_instance(X, "pandas", "DataFrame"):
        X = X.copy()
        X.isetitem(place, X.iloc[order, place].array)
        return X
    if is_frame(X):
        frame = as_frame(X)
        return frame.with_columns(frame.get_column(frame.columns[place])[order]).to_native()
    X = np.array(X)
    X[:, place] = X[order, place]
    return X
