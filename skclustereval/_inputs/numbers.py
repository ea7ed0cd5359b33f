"""Reading X as numbers without losing a digit, and naming the cells that are not."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.types import Points, TableLike
from .arrays import canonical_csr, dense, is_instance, is_sparse
from .columns import Column, read_cells, read_columns
from .refusals import InputError, check_two_dimensional
from .tables import as_frame, column_names, is_frame

# Integers beyond this are not all representable in float64.
EXACT_INTEGERS = 2**53
# Sparse data fuller than this is quicker to handle densely.
DENSE_ENOUGH = 0.25
MOST_COLUMNS_NAMED = 20


class TextError(InputError):
    """X holds values that are not numbers."""


class Numbers(NamedTuple):
    """X as floats, with the integer columns that those floats have rounded."""

    rounded: Points
    integers: Mapping[int, NDArray] = {}

    def origins(self) -> dict[int, int]:
        """The values to subtract from those columns, where a shift does no harm."""
        return {j: int(column.max()) for j, column in self.integers.items()}

    def exact(self, origins: Mapping[int, int] | None = None) -> Points:
        """The numbers less `origins`, as long doubles if float64 would still round them."""
        origins = origins or {}
        if not (self.integers or origins):
            return self.rounded
        wide = dense(self.rounded).astype(np.longdouble)
        for j in {*self.integers, *origins}:
            high, low = divmod(origins.get(j, 0), 2**32)
            if j not in self.integers:
                wide[:, j] -= origins[j]
                continue
            # In halves, since some platforms' long double is only float64.
            upper, lower = np.array(np.divmod(self.integers[j], 2**32), np.longdouble)
            shifted = (upper - high) * 2**32 + (lower - low)
            np.copyto(wide[:, j], shifted, where=~np.isnan(wide[:, j]))
        narrow = wide.astype(np.float64)
        return narrow if np.array_equal(narrow, wide, equal_nan=True) else wide


def read_numbers(X: TableLike, any_shape: bool = False) -> Numbers:
    """X as float32 or float64, with NaN for missing values. Sparse data stays sparse."""
    X = sparse_if_frame(X)
    if is_sparse(X) and X.ndim == 2:
        return _read_sparse(X)
    if is_frame(X):
        frame = as_frame(X)
        if {str(dtype) for dtype in frame.schema.values()} in ({"Float32"}, {"Float64"}):
            cells = frame.to_numpy()
            if cells.dtype.kind == "f":
                return Numbers(cells)
        return from_columns(read_columns(X))
    cells = read_cells(dense(X))
    if not any_shape:
        check_two_dimensional(cells, X)
    if cells.dtype.kind not in "biuf":
        table = cells.reshape(len(cells), -1) if cells.ndim and cells.size else np.empty((0, 0))
        numbers = from_columns(read_columns(table))
        return numbers if cells.ndim == 2 else Numbers(numbers.rounded.reshape(cells.shape))
    if cells.dtype.kind == "f" and cells.dtype.itemsize >= 4:
        floats = cells.astype(cells.dtype.newbyteorder("="), copy=False)
    else:
        floats = cells.astype(np.float64)
    # In a list, NumPy rounds the integers that stand beside floats.
    listed = not hasattr(X, "dtype")
    if (listed or cells.dtype.kind in "iu") and cells.ndim == 2 and _is_large(floats):
        return from_columns(read_columns(np.array(X, object) if listed else cells))
    return Numbers(floats)


def complete_floats(X: Any) -> NDArray | None:
    """A dense table as floats, if its types are all numbers and its values all finite."""
    if is_frame(X):
        is_numeric = all(dtype.is_numeric() for dtype in as_frame(X).schema.values())
    else:
        is_numeric = X.dtype.kind in "biuf"
    rows = read_numbers(X).rounded if is_numeric else None
    return rows if rows is not None and np.isfinite(rows).all() else None


def from_columns(columns: Sequence[Column]) -> Numbers:
    numeric = [number for column in columns if (number := column.as_number()) is not None]
    if len(numeric) < len(columns):
        raise faults_of(columns)
    if not numeric:
        return Numbers(np.empty((1, 0)))
    integers = {
        j: column.values
        for j, column in enumerate(numeric)
        if column.values.dtype.kind in "iu" and _is_large(column.values)
    }
    return Numbers(np.array([column.floats() for column in numeric]).T, integers)


def _is_large(values: NDArray) -> bool:
    return max(float(values.max(initial=0)), -float(values.min(initial=0))) >= EXACT_INTEGERS


def sparse_if_frame(X: Any) -> TableLike:
    """A pandas frame whose columns are all sparse around 0, as a sparse matrix."""
    dtypes = X.dtypes if is_instance(X, "pandas", "DataFrame") else ()
    fills = {getattr(dtype, "fill_value", None) for dtype in dtypes}
    return X.sparse.to_coo() if fills == {0} else X


def _read_sparse(X: Points) -> Numbers:
    matrix = sparse.csr_array(canonical_csr(X))
    huge = matrix.dtype.kind in "iu" and _is_large(matrix.data)
    if huge or matrix.dtype.kind == "c" or matrix.nnz > DENSE_ENOUGH * X.shape[0] * X.shape[1]:
        return read_numbers(matrix.toarray())
    return Numbers(matrix.astype(np.float64, copy=False))


def largest_magnitude(points: Points, X: TableLike | None = None) -> float:
    """The largest absolute value. Raises for NaN or infinity, naming X's own columns."""
    values = points.data if is_sparse(points) else points
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    if -np.inf < low <= high < np.inf:
        return max(-low, high)
    if is_sparse(points):
        bad = np.unique(points.indices[~np.isfinite(values)])[:MOST_COLUMNS_NAMED]
        points = points[:, bad]
    else:
        bad = np.arange(points[0].size)
        points = points.reshape(len(points), -1)
    names = column_names(X) if is_frame(X) else None
    columns = [
        Column(names[j] if names else j, "number", column.values, column.missing)
        for j, column in zip(bad.tolist(), read_columns(points), strict=True)
    ]
    raise faults_of(columns)


def faults_of(columns: Sequence[Column], allow_text: bool = False) -> InputError:
    """An error that names every column that is not finite numbers, and the fix for each kind."""
    faults, kinds = [], set()
    for column in columns:
        if (fault := _fault(column, allow_text)) is not None:
            kinds.add(fault[0])
            faults.append(f"{fault[1]} column {column.name!r}")
    listed = "; ".join(faults[:MOST_COLUMNS_NAMED])
    if len(faults) > MOST_COLUMNS_NAMED:
        listed += f"; and the like in {len(faults) - MOST_COLUMNS_NAMED} more"
    advice = " ".join(fix for kind, fix in _FIXES.items() if kind in kinds)
    error = (TextError if "text" in kinds else InputError)(f"X contains {listed}. {advice}")
    gower_takes_it = kinds & {"text", "missing"} and "infinite" not in kinds
    return error.solved_by("gower" if gower_takes_it else None)


_FIXES = {
    "empty": "Drop each empty column.",
    "text": "Encode or drop each column of text.",
    "infinite": "Replace each infinite value.",
    "missing": "Impute the missing values.",
}


def _fault(column: Column, allow_text: bool) -> tuple[str, str] | None:
    """A key of `_FIXES`, and what is where."""
    if column.missing.all():
        return "empty", "only NaN in"
    if column.as_number() is None and not allow_text:
        assert column.categories is not None
        cells = column.categories[column.values]
        words = (i for i, cell in enumerate(cells) if not hasattr(cell, "__float__"))
        row = next((i for i in words if not column.missing[i]), 0)
        return "text", f"text ({cells[row]!r}) in row {row},"
    if (infinite := np.isinf(column.floats())).any():
        return "infinite", f"infinity in row {infinite.argmax()},"
    if column.missing.any():
        return "missing", f"NaN in row {column.missing.argmax()},"
    return None
