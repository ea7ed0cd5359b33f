"""Some rows of a table, in a table of their own that holds nothing of the others.

Selecting rows is not enough: a categorical column keeps every level, and so do some indexes.
"""

import sys
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .._runtime.types import TableLike
from .arrays import is_instance
from .arrow import arrow_column, with_arrow_column
from .series import read_categories
from .tables import as_frame, is_frame, take_rows


def detached_rows(X: TableLike, rows: NDArray, most_levels: int | None) -> TableLike:
    """An ordered column needs its unused levels, and loses its order if it has too many."""
    some: Any = take_rows(X, rows)
    if not is_frame(some):
        return some
    if is_pandas := is_instance(some, "pandas", "DataFrame"):
        some = some.reset_index(drop=True)
        some.attrs = {}
    columns = [_pruned(series, most_levels) for series in as_frame(some).iter_columns()]
    if not is_pandas:  # a new table, since Arrow's metadata may list the levels too
        names, library = as_frame(some).columns, nw.get_native_namespace(as_frame(some))
        build = library.table if library.__name__ == "pyarrow" else library.DataFrame
        return build(dict(zip(names, columns, strict=True)))
    for place, column in enumerate(columns):
        if is_instance(column, "pyarrow", "ChunkedArray"):
            some = with_arrow_column(some, place, column)
        else:
            some.isetitem(place, column)
    return some


def _pruned(series: Any, most_levels: int | None) -> Any:
    native, categories = series.to_native(), read_categories(series)
    if categories is None:
        return native
    if categories.ordered and len(categories.levels) <= (most_levels or np.inf):
        return native
    if (column := arrow_column(native)) is not None:
        return column.cast(column.type.value_type).dictionary_encode()
    if series.implementation.is_polars():
        return native.cast(sys.modules["polars"].String)
    return native.cat.remove_unused_categories().cat.as_unordered()
