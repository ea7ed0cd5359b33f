"""Handling X as the user gave it: arrays, frames, sparse matrices or lists of text."""

import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._metrics.points import canonical_csr, read_array
from .._runtime.memory import pieces


def as_table(X: Any) -> Any:
    """Lists of numbers, and bare array-likes, as arrays; anything else as it is."""
    if sparse.issparse(X):
        return canonical_csr(X)
    if isinstance(X, np.matrix) or (hasattr(X, "__array__") and not hasattr(X, "shape")):
        return np.asarray(X)
    if hasattr(X, "shape") and len(X.shape):
        return X
    if not hasattr(X, "__len__") or isinstance(X, str | dict | np.ndarray):
        raise TypeError(f"X must be a table with one row a point, not {X!r}.")
    try:
        array = np.asarray(X)
    except ValueError:  # rows of unequal length, for a transformer to deal with
        return X
    if array.dtype.kind in "biuf":
        return array
    return np.array(X, object) if array.ndim > 1 else X


def count_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: NDArray) -> Any:
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if hasattr(X, "take") and hasattr(X, "schema"):  # an Arrow table
        return X.take(rows)
    return X[rows] if hasattr(X, "shape") else [X[row] for row in rows]


def subset(X: Any, params: Mapping[str, Any], rows: NDArray, pairwise: bool) -> tuple[Any, dict]:
    """Some rows of X, and of each fit parameter that has a value for every row."""
    n = count_rows(X)
    params = {
        name: take_rows(value, rows) if np.ndim(value) and count_rows(value) == n else value
        for name, value in params.items()
    }
    if pairwise:
        return (
            X[rows][:, rows] if sparse.issparse(X) else np.asarray(X)[np.ix_(rows, rows)]
        ), params
    return take_rows(X, rows), params


def row_hashes(X: Any) -> NDArray:
    """A number for each row that depends on its values, and not on X's container."""
    if sparse.issparse(X):
        matrix = X.tocsr()
        hashed = (_mixed(matrix.data), matrix.indices, matrix.indptr)
        return sparse.csr_array(hashed, matrix.shape) @ _factors(matrix.shape[1])
    cells = read_array(X) if hasattr(X, "shape") else np.fromiter(X, object, len(X))
    cells = cells.reshape(len(cells), -1)
    if not cells.size:
        return np.zeros(len(cells), np.uint64)
    if cells.dtype.kind not in "biuf":
        cells = np.column_stack([_numbers_for(column) for column in cells.T])
    factors, cuts = _factors(cells.shape[1]), pieces(len(cells), 2**16 / cells.shape[1])
    return np.concatenate([_mixed(cells[cut]) @ factors for cut in cuts])


def _factors(count: int) -> NDArray:
    # Odd multiples of 2**64 over the golden ratio, scrambled so that no two cancel.
    steps = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return (steps ^ (steps >> np.uint64(31))) | np.uint64(1)


def _mixed(values: NDArray) -> NDArray:
    floats = np.add(values, 0.0, dtype=np.float64)  # which also turns -0 into 0
    bits = floats.view(np.uint64)
    return bits ^ (bits >> np.uint64(32))


def _numbers_for(column: NDArray) -> NDArray:
    if column.dtype == object:
        with suppress(TypeError, ValueError):
            return column.astype(np.float64)
    texts = (str(cell).encode(errors="replace") for cell in column)
    return np.fromiter(map(zlib.crc32, texts), np.float64, len(column))


def fingerprint(hashes: NDArray) -> int:
    """Recognises the training data, which a selector does not keep."""
    return zlib.crc32(hashes.tobytes())


def count_distinct(X: Any, hashes: NDArray, enough: int = 64) -> int:
    """The number of distinct rows, or any number over `enough`."""
    count = len(np.unique(hashes[: 4 * enough]))
    if count <= enough:
        count = len(np.unique(hashes))
    if (
        count <= enough
        and getattr(X, "dtype", None) in (np.int64, np.uint64)
        and not sparse.issparse(X)
    ):
        count = len(np.unique(X, axis=0))  # hashing rounds large integers
    return count


def check_varied(distinct: int, n: int) -> None:
    if distinct == 1:
        raise ValueError(f"All {n} rows of X are equal: 1 distinct row makes only 1 cluster.")


def random_rows(weights: NDArray, most: int, rng: np.random.Generator) -> NDArray:
    """At most `most` of the rows that have weight, in order."""
    rows = weights.nonzero()[0]
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))
