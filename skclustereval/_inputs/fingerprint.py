"""Recognising rows by their values, whichever container holds them."""

import zlib

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.memory import pieces
from .arrays import Points, TableLike
from .columns import Column, read_columns
from .numbers import TextError, read_numbers


def row_hashes(X: TableLike) -> NDArray:
    """A number for each row. Stored selectors rest on these, so they must not change."""
    if (
        len(getattr(X, "shape", ())) < 2
        and getattr(getattr(X, "dtype", None), "kind", "O") in "OUST"
    ):
        cells: Points = _text_codes(X)
    elif sparse.issparse(X):
        cells = X.tocsr()
    else:
        try:
            numbers = read_numbers(X, any_shape=True)
            cells = numbers.exact(numbers.origins())
        except TextError:
            cells = np.column_stack(list(map(_as_numbers, read_columns(X))))
        except (TypeError, ValueError):  # cells such as lists, for a transformer to read
            cells = _text_codes(X if len(X.shape) < 2 else np.asarray(X, object))
    if sparse.issparse(cells):
        hashed = (_mixed(cells.data), cells.indices, cells.indptr)
        return sparse.csr_array(hashed, cells.shape) @ _factors(cells.shape[1])
    if not cells.size:
        return np.zeros(len(cells), np.uint64)
    cells = cells.reshape(len(cells), -1)
    factors, cuts = _factors(cells.shape[1]), pieces(len(cells), 2**16 / cells.shape[1])
    return np.concatenate([_mixed(cells[cut]) @ factors for cut in cuts])


def cell_hashes(cells: NDArray) -> NDArray:
    """A number for each cell of an array of numbers. A row's add up to its hash."""
    return _mixed(cells) * _factors(cells.shape[1])


def checksums(X: TableLike) -> tuple[int, int]:
    """Of the rows in their order, and in any order."""
    hashes = row_hashes(X)
    return zlib.crc32(hashes.tobytes()), int((hashes * (hashes >> np.uint64(29))).sum())


def fingerprint(X: TableLike) -> int:
    """Recognises the training data, which a selector does not keep."""
    return checksums(X)[0]


def _factors(count: int) -> NDArray:
    # Odd multiples of 2**64 over the golden ratio, scrambled so that no two cancel.
    steps = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return (steps ^ (steps >> np.uint64(31))) | np.uint64(1)


def _mixed(values: NDArray) -> NDArray:
    floats = np.add(values, 0.0, dtype=np.float64, casting="unsafe")  # also turns -0 into 0
    bits = floats.view(np.uint64)
    return bits ^ (bits >> np.uint64(32))


def _as_numbers(column: Column) -> NDArray:
    if (number := column.as_number()) is not None:
        return number.floats()
    return np.where(column.missing, np.nan, _text_codes(column.categories)[column.values])


def _text_codes(cells: TableLike) -> NDArray:
    # As text, a long array is abbreviated.
    texts = (str(cell.tolist() if isinstance(cell, np.ndarray) else cell) for cell in cells)
    return np.array([zlib.crc32(text.encode(errors="replace")) for text in texts], np.float64)
