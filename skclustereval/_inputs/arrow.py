"""Arrow's containers and types, brought to the forms that Arrow can select rows from."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._runtime.types import TableLike, VectorLike
from .arrays import is_instance


def arrow_column(values: VectorLike) -> Any:
    """The chunked array behind an Arrow or Arrow-backed pandas column; otherwise None."""
    pa = sys.modules.get("pyarrow")
    if pa is None:
        return None
    if is_instance(getattr(values, "dtype", None), "pandas", "ArrowDtype"):
        values = pa.array(values)
    if isinstance(values, pa.Array):
        values = pa.chunked_array([values])
    if not isinstance(values, pa.ChunkedArray):
        return None
    return pa.chunked_array(map(_without_views, values.chunks)) if _is_view(values.type) else values


def plain_arrow(X: Any) -> TableLike:
    """A RecordBatch as a Table, and any table's string views as strings."""
    if is_instance(X, "pyarrow", "RecordBatch"):
        X = sys.modules["pyarrow"].Table.from_batches([X])
    if is_instance(X, "pyarrow", "Table"):
        for place, field in enumerate(X.schema):
            if _is_view(field.type):
                X = X.set_column(place, field.name, arrow_column(X.column(place)))
    elif is_instance(X, "pandas", "DataFrame"):
        for place, dtype in enumerate(X.dtypes):
            if hasattr(dtype, "pyarrow_dtype") and _is_view(dtype.pyarrow_dtype):
                X = with_arrow_column(X, place, arrow_column(X.iloc[:, place]))
    return X


def with_arrow_column(frame: Any, place: int, column: Any) -> Any:
    """A pandas frame with one column replaced. The given frame is unchanged."""
    frame = frame.copy(deep=False)
    frame.isetitem(place, sys.modules["pandas"].arrays.ArrowExtensionArray(column))
    return frame


def read_dictionary(column: Any) -> tuple[NDArray, NDArray]:
    """A dictionary column's levels, and each row's place among them (-1: null)."""
    whole = column.unify_dictionaries().combine_chunks()
    places = whole.indices.cast("int64").fill_null(-1).to_numpy()
    is_level = whole.dictionary.is_valid().to_numpy(zero_copy_only=False)  # a null may be listed
    renumbered = np.append(np.where(is_level, is_level.cumsum() - 1, -1), -1)
    return whole.dictionary.drop_null().to_numpy(zero_copy_only=False), renumbered[places]


def _is_view(kind: Any) -> bool:
    types = str(kind), str(getattr(kind, "value_type", ""))
    return "string_view" in types and not kind.num_fields


def _without_views(chunk: Any) -> Any:
    pa = sys.modules["pyarrow"]
    if isinstance(chunk, pa.DictionaryArray):
        levels = _without_views(chunk.dictionary)
        return pa.DictionaryArray.from_arrays(chunk.indices, levels, ordered=chunk.type.ordered)
    return chunk.cast(pa.large_string())
