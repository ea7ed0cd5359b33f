"""One column of pandas, polars or Arrow. The differences between them live here."""

import sys
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .._runtime.types import VectorLike
from .arrays import to_host
from .arrow import arrow_column, read_dictionary
from .tables import as_frame, is_frame


class Categories(NamedTuple):
    levels: NDArray
    places: NDArray  # of each row among the levels; -1 for a null
    ordered: bool


def as_series(values: VectorLike) -> nw.Series | None:
    """None for what is not one column of a table library."""
    if is_frame(values) and values.shape[1] == 1:
        values = as_frame(values)[:, 0].to_native()
    if (column := arrow_column(values)) is not None:
        values = column
    elif hasattr(getattr(values, "dtype", None), "na_value"):  # pandas' own arrays and indexes
        values = sys.modules["pandas"].Series(values)
    is_series = nw.dependencies.is_into_series(values)
    return nw.from_native(values, series_only=True) if is_series else None


def read_categories(series: nw.Series) -> Categories | None:
    """None unless the column has a categorical type."""
    if series.dtype not in (nw.Categorical, nw.Enum):
        return None
    native = series.to_native()
    if (column := arrow_column(native)) is not None:
        return Categories(*read_dictionary(column), column.type.ordered)
    if not series.implementation.is_polars():
        places = native.cat.codes.to_numpy().astype(np.intp)
        return Categories(native.cat.categories.to_numpy(), places, native.cat.ordered)
    if series.dtype == nw.Categorical:  # its levels are shared with other columns
        return None
    places = native.to_physical().cast(int).fill_null(-1).to_numpy().astype(np.intp)
    return Categories(native.dtype.categories.to_numpy(), places, True)


def read_texts(series: nw.Series) -> Categories | None:
    """By the library's own hash table, which is many times quicker than Python's.

    None unless the column is text. The levels are in no order.
    """
    if series.dtype not in (nw.String, nw.Categorical) or series.null_count() == len(series):
        return None
    native = series.to_native()
    if (column := arrow_column(native)) is not None:
        return Categories(*read_dictionary(column.dictionary_encode()), False)
    if series.implementation.is_polars():
        polars, native = sys.modules["polars"], native.cast(str)
        levels = native.drop_nulls().unique(maintain_order=True)
        places = native.cast(polars.Enum(levels)).to_physical().cast(int).fill_null(-1)
        return Categories(levels.to_numpy(), places.to_numpy().astype(np.intp), False)
    # Only the first cells of an object column were looked at.
    if sys.modules["pandas"].api.types.infer_dtype(native) != "string":
        return None
    places, levels = native.factorize()
    return Categories(levels.to_numpy(object), places, False)


def read_present(series: nw.Series) -> tuple[NDArray, NDArray]:
    """The values that are not null, and a mark on each row that is.

    Read apart from their nulls, integers and booleans keep their type.
    """
    if (categories := read_categories(series)) is not None:
        null = categories.places < 0
        return categories.levels[categories.places[~null]], null
    null = series.is_null().to_numpy() if series.null_count() else np.zeros(len(series), bool)
    present = series.drop_nulls() if null.any() else series
    if series.dtype in (nw.Int128, nw.UInt128):  # which NumPy lacks
        return np.array(present.to_list(), object), null
    return present.to_numpy(), null


def read_vector(values: Any) -> Any:
    """A table library's column as an array, with NaN, NaT or None for its nulls.

    Anything else is left for NumPy to read.
    """
    if isinstance(values, np.ndarray) or (series := as_series(values)) is None:
        return to_host(values)
    present, null = read_present(series)
    if not null.any():
        return present
    cells = np.full((len(null), *present.shape[1:]), None)
    cells = cells.astype(present.dtype) if present.dtype.kind in "fmM" else cells
    cells[~null] = present
    return cells
