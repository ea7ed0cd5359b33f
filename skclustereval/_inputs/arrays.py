"""What the readers share: arrays of other libraries, sparse matrices and missing values."""

import sys
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# What a user may pass as X: an array, a sparse matrix, a data frame or a list.
TableLike: TypeAlias = Any
# What a user may pass with one value for each row: an array, a series or a list.
VectorLike: TypeAlias = Any
# A NumPy array or a CSR matrix, with one row for each point.
Points: TypeAlias = Any
Seed: TypeAlias = int | np.random.RandomState | None


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance`, for a class of an optional package, without importing that."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def shape_of(X: object) -> tuple[int, ...]:
    """Empty for what has no shape, such as a list."""
    return tuple(getattr(X, "shape", ()))


def to_host(array: TableLike) -> TableLike:
    """A PyTorch or CuPy array as NumPy's; anything else as it is."""
    if is_instance(array, "torch", "Tensor"):
        tensor = array.detach().cpu()
        half = tensor.is_floating_point() and tensor.element_size() < 4
        return (tensor.double() if half else tensor).numpy()
    return array.get() if is_instance(array, "cupy", "ndarray") else array


def canonical_csr(X: Points) -> Points:
    """A CSR copy with no duplicate entries, and the 32-bit indices that scikit-learn needs."""
    matrix = X.tocsr(copy=True)
    matrix.sum_duplicates()
    if max(matrix.nnz, *matrix.shape) < 2**31:
        matrix.indices = matrix.indices.astype(np.int32, copy=False)
        matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix


def columns_in_use(X: Points) -> NDArray | None:
    """Of a CSR matrix whose columns are mostly empty, as after hashing; otherwise None."""
    if not sparse.issparse(X):
        return None
    used = np.bincount(X.indices, minlength=1).nonzero()[0]
    return used if 0 < len(used) < X.shape[1] / 2 else None


def used_columns(X: Points) -> Points:
    used = columns_in_use(X)
    return X if used is None else X[:, used]


def dense(X: Points) -> NDArray:
    return X.toarray() if sparse.issparse(X) else X


def squared_lengths(X: Points) -> NDArray:
    """Of each row. A CSR matrix must have no duplicate entries."""
    if not sparse.issparse(X):
        return np.einsum("ij,ij->i", X, X)
    lengths, starts = np.zeros(X.shape[0]), X.indptr[:-1]
    filled = starts < X.indptr[1:]
    lengths[filled] = np.add.reduceat(np.square(X.data), starts[filled])
    return lengths


def scale_rows(X: Points, factors: NDArray) -> Points:
    if not sparse.issparse(X):
        return X * factors[:, None]
    values = X.data * np.repeat(factors, np.diff(X.indptr))
    return sparse.csr_array((values, X.indices, X.indptr), X.shape)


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
