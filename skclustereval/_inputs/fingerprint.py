"""Recognising rows by their values, whichever container holds them."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.memory import pieces
from .._runtime.stored import Stored
from .._runtime.types import Points, TableLike
from .arrays import dense, is_sparse, shape_of
from .columns import Column, read_columns
from .numbers import Numbers, TextError, read_numbers

# A shuffle shows in any few columns, so only this many have checksums of their own.
CHECKED_COLUMNS, CHECKED_SPARSE_COLUMNS = 100, 32
# No other column has the same values by chance as one with more distinct values than this.
VARIED = 10


@dataclass(frozen=True, eq=False)
class ColumnChecksums(Stored):
    in_order: NDArray
    in_any_order: NDArray
    is_varied: NDArray


@dataclass(frozen=True, eq=False)
class Checksums(Stored):
    """Of the rows in their order and in any order, and likewise of each column."""

    in_order: int
    # Earlier versions stored neither of these.
    in_any_order: int | None = None
    columns: ColumnChecksums | None = None
    # Version 0.1 summed some tables otherwise.
    is_reliable: bool = True


def _read(X: TableLike) -> Numbers:
    """Any X as numbers: text by its checksum."""
    kind = getattr(getattr(X, "dtype", None), "kind", "O")
    if len(shape_of(X)) < 2 and kind in "OUST":
        return Numbers(_text_codes(X))
    if is_sparse(X):
        return Numbers(X.tocsr())
    try:
        return read_numbers(X, any_shape=True)
    except TextError:
        return Numbers(np.column_stack(list(map(_as_numbers, read_columns(X)))))
    except TypeError, ValueError:  # cells such as lists, for a transformer to read
        return Numbers(_text_codes(X if len(shape_of(X)) < 2 else np.asarray(X, object)))


def row_hashes(X: TableLike) -> NDArray:
    """A number for each row. Stored selectors rest on these, so they must not change."""
    return _row_hashes(_read(X))


def rounded_row_hashes(X: TableLike) -> NDArray:
    """Likewise, but the same in any batch: huge integers are rounded, and not shifted."""
    return _row_hashes(Numbers(_read(X).rounded))


def _row_hashes(numbers: Numbers) -> NDArray:
    cells = numbers.exact(numbers.origins())
    if is_sparse(cells):
        hashed = (_mixed(cells.data), cells.indices, cells.indptr)
        return sparse.csr_array(hashed, cells.shape) @ _factors(cells.shape[1])
    if not cells.size:
        return np.zeros(len(cells), np.uint64)
    cells = cells.reshape(len(cells), -1)
    factors, cuts = _factors(cells.shape[1]), pieces(len(cells), 2**16 / cells.shape[1])
    return np.concatenate([_mixed(cells[cut]) @ factors for cut in cuts])


def checksums(X: TableLike, most_columns: int = CHECKED_COLUMNS) -> Checksums:
    hashes = _row_hashes(numbers := _read(X))
    in_any_order = int(_scrambled(hashes).sum())
    columns = _of_columns(numbers.rounded, most_columns)
    return Checksums(zlib.crc32(hashes.tobytes()), in_any_order, columns)


def fingerprint(X: TableLike) -> int:
    """Recognises the training data, which a selector does not keep."""
    return zlib.crc32(row_hashes(X).tobytes())


def _of_columns(cells: Points, most: int) -> ColumnChecksums:
    """Of the first columns, or the fullest of sparse rows."""
    if is_sparse(cells):
        fullest = np.argsort(-np.bincount(cells.indices), kind="stable")
        cells = dense(cells[:, fullest[:CHECKED_SPARSE_COLUMNS]])
    cells = cells.reshape(len(cells), -1)[:, :most]
    n, d = cells.shape
    factors, (in_order, in_any_order) = _factors(n), np.zeros((2, d), np.uint64)
    for cut in pieces(n, 2**16 / max(d, 1)):
        mixed = _mixed(cells[cut])
        in_order += factors[cut] @ mixed
        in_any_order += _scrambled(mixed).sum(axis=0)
    ordered = np.sort(cells[:500], axis=0)
    is_varied = (ordered[1:] > ordered[:-1]).sum(axis=0) >= VARIED
    return ColumnChecksums(in_order, in_any_order, is_varied)


def _scrambled(hashes: NDArray) -> NDArray:
    """So that a sum depends on each term, and not only on their total."""
    return hashes * (hashes >> np.uint64(29))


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


def _text_codes(cells: Any) -> NDArray:
    # As text, a long array is abbreviated.
    texts = (str(cell.tolist() if isinstance(cell, np.ndarray) else cell) for cell in cells)
    return np.array([zlib.crc32(text.encode(errors="replace")) for text in texts], np.float64)
