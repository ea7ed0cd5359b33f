"""Reading X, in any ordinary form, into an array without losing a digit."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.device import HOST, Array, device_of

# Integers beyond this are not all representable in float64.
EXACT_INTEGERS = 2**53
# Sparse data fuller than this is quicker to handle densely.
DENSE_ENOUGH = 0.25


class TextError(ValueError):
    """X holds values that are not numbers."""


def read_numbers(X: Any, *, centre_integers: bool = False) -> Array:
    """X as float32, float64 or, if that would round large integers, long double.

    With `centre_integers`, such columns are first moved to start at 0.
    """
    device = device_of(X)
    if device is not HOST:
        if X.dtype in (device.xp.float32, device.xp.float64):
            return device.cast(X, X.dtype)
        if "float" in str(X.dtype):
            return device.cast(X, device.xp.float64)
        numbers = read_numbers(device.get(X), centre_integers=centre_integers)
        return device.put(numbers.astype(np.float64))
    if sparse.issparse(X):
        return _read_sparse(X, centre_integers)
    array = read_array(X)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: split X into real columns.")
    if array.dtype.kind in "mM":
        if np.isnat(array).any():
            raise ValueError(f"X has NaT in {place(X, np.isnat(array))}. Drop or fill it.")
        array = array.astype(np.int64)
    numbers = _as_floats(array, X)
    # Frames and lists mix types, and NumPy has already rounded their integers.
    may_round = array.dtype.kind != "f" or not isinstance(X, np.ndarray)
    if may_round and numbers.ndim == 2 and numbers.size:
        large = np.maximum(numbers.max(), -numbers.min()) >= EXACT_INTEGERS
        if large:
            return _keep_integers(X if array.dtype.kind == "f" else array, numbers, centre_integers)
    return numbers


def read_array(X: Any) -> NDArray:
    if np.ma.is_masked(X):
        raise ValueError(f"X is masked in {place(X, X.mask)}. Drop or fill it.")
    try:
        return np.asarray(X)
    except ValueError as error:
        raise ValueError(f"The rows of X must have equal lengths: {error}") from None


def _as_floats(array: NDArray, X: Any) -> NDArray:
    if array.dtype.kind == "f" and array.dtype.itemsize >= 4:
        return array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.kind in "biuf":
        return array.astype(np.float64)
    cells = array.astype(object, copy=False)
    kinds = set(map(type, cells.flat))
    if not any(issubclass(kind, str | bytes) for kind in kinds):
        try:
            return cells.astype(np.float64)
        except (TypeError, ValueError):
            pass
    if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        cells = np.array(X, object)  # a list's numbers were turned into text too
    missing = np.frompyfunc(is_missing, 1, 1)(cells).astype(bool)
    odd = ~missing & ~np.frompyfunc(_is_number, 1, 1)(cells).astype(bool)
    if not odd.any():
        return np.where(missing, np.nan, cells).astype(np.float64)
    value = cells[odd][0]
    if isinstance(value, dict | list | set | tuple):
        float(value)  # type: ignore[arg-type]  # raises the TypeError that users know
    raise TextError(
        f"X must be numeric, but {place(X, odd)} is {value!r}. Encode or drop that "
        "column, or use metric='hamming' for categories."
    )


def is_missing(value: Any) -> bool:
    """None, or a value that is not equal to itself: NaN, NaT and pandas' NA."""
    same = value == value
    return value is None or (same is not True and same is not np.True_)


def _is_number(value: Any) -> bool:
    return hasattr(value, "__float__") and not isinstance(value, str | bytes)


def _keep_integers(source: Any, rounded: NDArray, centre: bool) -> NDArray:
    exact = rounded.astype(np.longdouble)
    if hasattr(source, "columns"):
        table = getattr(source, "iloc", source)
        columns = [np.asarray(table[:, j]) for j in range(rounded.shape[1])]
    else:
        columns = list((source if isinstance(source, np.ndarray) else np.array(source, object)).T)
    for j, column in enumerate(columns):
        if column.dtype == object and all(isinstance(v, Integral) for v in column):
            column = np.array([int(value) for value in column], object)
        elif column.dtype.kind not in "iu":
            continue
        if centre:
            column = column - column.min()
            if column.dtype == np.int64:  # a range over 2**63 has wrapped around
                column = column.view(np.uint64)
        exact[:, j] = column
    narrow = exact.astype(np.float64)
    return narrow if (narrow == exact).all() else exact


def canonical_csr(X: Any) -> Any:
    """A CSR copy with no duplicate entries, and the 32-bit indices that scikit-learn needs."""
    matrix = X.tocsr(copy=True)
    matrix.sum_duplicates()
    if max(matrix.nnz, *matrix.shape) < 2**31:
        matrix.indices = matrix.indices.astype(np.int32, copy=False)
        matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix


def _read_sparse(X: Any, centre_integers: bool) -> Array:
    if X.ndim != 2:
        return read_numbers(X.toarray())
    matrix = sparse.csr_array(canonical_csr(X))
    huge = matrix.dtype.kind in "iu" and np.abs(matrix.data).max(initial=0) >= EXACT_INTEGERS
    if huge or matrix.dtype.kind == "c" or matrix.nnz > DENSE_ENOUGH * X.shape[0] * X.shape[1]:
        return read_numbers(matrix.toarray(), centre_integers=centre_integers)
    return matrix.astype(np.float64, copy=False)


def largest_magnitude(points: Array, X: Any) -> float:
    """The largest absolute value; raises if any value is NaN or infinite."""
    values = points.data if sparse.issparse(points) else points
    if 0 in values.shape:
        return 0.0
    low, high = float(values.min()), float(values.max())
    if -np.inf < low <= high < np.inf:
        return max(-low, high)
    if sparse.issparse(points):
        entries = points.tocoo()
        first = (~np.isfinite(entries.data)).argmax()
        value, where = (
            entries.data[first],
            f"row {entries.row[first]}, column {entries.col[first]}",
        )
    else:
        points = device_of(points).get(points)
        value, where = points[~np.isfinite(points)][0], place(X, ~np.isfinite(points))
    kind = "NaN" if np.isnan(value) else "infinity"
    raise ValueError(f"X contains {kind} in {where}. Drop that row or impute the value.")


def place(X: Any, mask: NDArray) -> str:
    """Name the first cell that `mask` marks, by X's own column names if it has any."""
    row, *rest = map(int, np.unravel_index(mask.argmax(), mask.shape or (1,)))
    if not rest:
        return f"row {row}"
    column = list(X.columns)[rest[0]] if hasattr(X, "columns") else rest[0]
    return f"row {row}, column {column!r}"
