"""What the readers share: arrays of other libraries, sparse matrices and missing values."""

import sys
from numbers import Integral, Real
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.types import Points


def is_sparse(X: object) -> TypeGuard[sparse.csr_array]:
    return sparse.issparse(X)


def is_instance(value: object, module: str, name: str) -> TypeGuard[Any]:
    """`isinstance`, for a class of an optional package, without importing that."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def shape_of(X: object) -> tuple[int, ...]:
    """Empty for what has no shape, such as a list."""
    return tuple(getattr(X, "shape", ()))


def to_host(array: Any) -> Any:
    """A PyTorch or CuPy array as NumPy's; anything else as it is."""
    if is_instance(array, "torch", "Tensor"):
        tensor = array.detach().cpu()
        half = tensor.is_floating_point() and tensor.element_size() < 4
        return (tensor.double() if half else tensor).numpy()
    return array.get() if is_instance(array, "cupy", "ndarray") else array


def canonical_csr(X: sparse.sparray) -> sparse.csr_array:
    """A CSR copy with no duplicate entries, and the 32-bit indices that scikit-learn needs."""
    matrix = X.tocsr(copy=True)
    matrix.sum_duplicates()
    if max(matrix.nnz, *matrix.shape) < 2**31:
        matrix.indices = matrix.indices.astype(np.int32, copy=False)
        matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix


def columns_in_use(X: Points) -> NDArray | None:
    """Of a CSR matrix whose columns are mostly empty, as after hashing; otherwise None."""
    if not is_sparse(X):
        return None
    used = np.bincount(X.indices, minlength=1).nonzero()[0]
    return used if 0 < len(used) < X.shape[1] / 2 else None


def used_columns(X: Points) -> Points:
    used = columns_in_use(X)
    return X if used is None else X[:, used]


def dense(X: Any) -> NDArray:
    return X.toarray() if is_sparse(X) else X


def rows_for_origin(X: Any, most: int = 64) -> Any:
    """Some rows from which to take a point to measure from. Any would do, so this is no sample."""
    return X[:: 1 + X.shape[0] // most]


def squared_lengths(X: Points) -> NDArray:
    """Of each row. A CSR matrix must have no duplicate entries."""
    if not is_sparse(X):
        return np.einsum("ij,ij->i", X, X)
    lengths, starts = np.zeros(X.shape[0]), X.indptr[:-1]
    filled = starts < X.indptr[1:]
    lengths[filled] = np.add.reduceat(np.square(X.data), starts[filled])
    return lengths


def scale_rows(X: Points, factors: NDArray) -> Points:
    if not is_sparse(X):
        return X * factors[:, None]
    values = X.data * np.repeat(factors, np.diff(X.indptr))
    return sparse.csr_array((values, X.indices, X.indptr), X.shape)


def bounded_rows(X: Points) -> Points:
    """Each divided by its largest magnitude, so that its squares stay in range."""
    sizes = dense(abs(X).max(axis=1)).ravel()
    return scale_rows(X, 1 / np.where(sizes > 0, sizes, 1))


def unit_rows(X: Points) -> Points:
    lengths = np.sqrt(squared_lengths(X := bounded_rows(X)))
    return scale_rows(X, 1 / np.where(lengths > 0, lengths, 1))


def is_missing(value: object) -> bool:
    """None, or a value that is not equal to itself: NaN, NaT and pandas' NA."""
    same = value == value
    return value is None or (same is not True and same is not np.True_ and not np.ndim(same))


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, bool)


def is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_count(value: Any) -> bool:
    return is_integer(value) and bool(value >= 1)


def check_count(name: str, value: object, or_none: bool = False) -> None:
    if not (is_count(value) or (or_none and value is None)):
        allowed = "None or an integer >= 1" if or_none else "an integer >= 1"
        raise ValueError(f"{name} must be {allowed}, not {value!r}.")
