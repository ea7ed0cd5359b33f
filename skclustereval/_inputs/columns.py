"""A table's columns, each with its kind, whichever library holds them."""

import datetime
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Literal

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .._runtime.memory import pieces
from .._runtime.types import TableLike
from .arrays import dense, is_missing, shape_of
from .labels import factorize
from .refusals import NESTED, check_container, check_two_dimensional, nested_cells
from .series import Categories, read_categories, read_present, read_texts, read_vector
from .tables import as_frame, column_names, is_frame, take_columns

Kind = Literal["number", "date", "duration", "boolean", "category", "ordered"]
# More distinct texts than this are names or timestamps, which are slow to sort.
MOST_SORTED = 10_000


@dataclass(frozen=True, eq=False)
class Column:
    """One column. `values` hold 0 where it is `missing`.

    Dates and durations are nanoseconds, and booleans 0 and 1. Categories are places in
    `categories`, which are sorted unless the column has an order of its own, or a great many.
    """

    name: Hashable
    kind: Kind
    values: NDArray
    missing: NDArray
    categories: NDArray | None = None
    # Whether the user gave it a categorical type.
    is_declared: bool = False

    def places(self) -> NDArray:
        """Among the categories, with -1 where a value is missing."""
        return np.where(self.missing, -1, self.values) if self.missing.any() else self.values

    def level_counts(self) -> NDArray:
        assert self.categories is not None
        return np.bincount(self.places() + 1, minlength=len(self.categories) + 1)[1:]

    def floats(self) -> NDArray:
        """The values as float64, with NaN where they are missing."""
        floats = self.values.astype(np.float64)
        floats[self.missing] = np.nan
        return floats

    def take(self, rows: NDArray) -> Column:
        return replace(self, values=self.values[rows], missing=self.missing[rows])

    def header(self) -> Column:
        """The name, kind and categories, without any rows."""
        return self.take(np.empty(0, np.intp))

    def as_category(self) -> Column:
        if self.categories is not None:
            return replace(self, kind="category")
        cells = self.values.astype(bool) if self.kind == "boolean" else self.values
        categories, codes = factorize(cells[~self.missing])
        return _spread(self.name, "category", codes, self.missing, categories)

    def as_number(self) -> Column | None:
        """None for categories, unless those are themselves numbers."""
        if self.categories is None:
            return self
        if any(isinstance(level, str) for level in self.categories[:1]):
            return None
        levels = _from_array(self.name, self.categories)
        if levels.categories is not None:
            return None
        values = np.append(levels.values, levels.values.dtype.type(0))
        return replace(levels, values=values[self.places()], missing=self.missing)

    def codes_among(self, categories: NDArray) -> NDArray:
        """Each row's place among other categories: -1 if it is new, and NaN if missing."""
        column, places = self.as_category(), {key: i for i, key in enumerate(_keys(categories))}
        assert column.categories is not None
        codes = np.array([*(places.get(key, -1) for key in _keys(column.categories)), np.nan])
        return codes[column.places()]


def _keys(categories: NDArray) -> list[Hashable]:
    """Categories that compare equal across libraries: dates and durations as nanoseconds."""
    if any(isinstance(each, datetime.date | datetime.timedelta) for each in categories[:100]):
        times = _from_array(None, categories)
        return (times.values if times.categories is None else categories).tolist()
    return categories.tolist()


def read_columns(X: TableLike, local_time: bool = False) -> list[Column]:
    """Times with a zone are read in UTC, or with `local_time` as its clocks show them."""
    if is_frame(X):
        frame = as_frame(X)
        series = (frame[:, place] for place in range(frame.shape[1]))
        series = (_local(each) if local_time else each for each in series)
        return list(map(_from_series, column_names(X), series, strict=True))
    cells = read_cells(dense(X))
    check_two_dimensional(cells, X)
    columns = np.empty(cells.shape[::-1], cells.dtype)
    for cut in pieces(len(cells), 256):  # a strided pass is several times slower
        columns[:, cut] = cells[cut].T
    return [_from_array(j, column) for j, column in enumerate(columns)]


def read_places(X: TableLike, places: Sequence[int]) -> list[Column]:
    """Other columns are not touched, and may hold anything."""
    names = column_names(X)
    columns = read_columns(take_columns(X, places)) if len(places) else []
    return [replace(column, name=names[j]) for j, column in zip(places, columns, strict=True)]


def check_table(X: TableLike) -> None:
    """Raise unless X has rows and columns."""
    if len(shape_of(X)) != 2:
        check_two_dimensional(read_cells(dense(X)), X)


def read_cells(X: TableLike) -> NDArray:
    """X as an array in which numbers beside text stay numbers, and masked cells are NaN."""
    check_container(X)
    X = X if is_frame(X) else read_vector(X)
    if isinstance(X, np.ma.MaskedArray) and X.mask.any():
        return np.where(X.mask, np.nan, X.data if X.dtype.kind in "biuf" else X.data.astype(object))
    try:
        cells = np.asarray(X)
    except ValueError as error:
        raise ValueError(
            f"The rows of X must have equal lengths, unless metric is a function: {error}"
        ) from None
    return np.array(X, object) if cells.dtype.kind in "US" and not hasattr(X, "dtype") else cells


def _local(series: nw.Series) -> nw.Series:
    return series.dt.replace_time_zone(None) if getattr(series.dtype, "time_zone", None) else series


def _from_series(name: Hashable, series: nw.Series) -> Column:
    if series.dtype.is_nested():
        raise nested_cells(name, series.dtype == nw.Struct)
    if (categories := read_categories(series)) is not None:
        return _from_categories(name, categories)
    if (texts := read_texts(series)) is not None:
        return _from_texts(name, texts)
    present, null = read_present(series)
    column = _from_array(name, present)
    if not null.any():
        return column
    missing = null.copy()
    missing[~null] = column.missing
    return _spread(name, column.kind, column.values[~column.missing], missing, column.categories)


def _from_categories(name: Hashable, categories: Categories) -> Column:
    levels, places, ordered = categories
    if levels.dtype.kind in "mM":  # as objects, nanoseconds would be integers
        levels = levels.astype(f"{levels.dtype.kind}8[us]")
    levels = levels.astype(object)
    if not ordered:  # only the levels that occur, sorted
        used = np.bincount(places + 1, minlength=len(levels) + 1)[1:] > 0
        levels, codes = factorize(np.where(used, levels, np.array(None)))
        places = np.append(codes, -1)[places]
    kind: Kind = "ordered" if ordered else "category"
    return Column(name, kind, places.clip(0), places < 0, levels, is_declared=True)


def _from_texts(name: Hashable, texts: Categories) -> Column:
    levels, places, _ = texts
    if len(levels) <= MOST_SORTED:
        levels, codes = factorize(levels)
        places = np.append(codes, -1)[places]
    return Column(name, "category", places.clip(0), places < 0, levels)


def _from_array(name: Hashable, cells: NDArray) -> Column:
    kind = cells.dtype.kind
    if kind == "c":
        raise ValueError("Complex data not supported: split X into real columns.")
    if kind == "b":
        return Column(name, "boolean", cells.astype(np.int8), np.zeros(len(cells), bool))
    if kind in "iu":
        return Column(name, "number", cells, np.zeros(len(cells), bool))
    if kind == "f":
        missing = np.isnan(cells)
        values = np.where(missing, 0, cells) if missing.any() else cells
        return Column(name, "number", values, missing)
    if kind in "mM":
        missing = np.isnat(cells)
        times = _nanoseconds(cells[~missing])
        return _spread(name, "date" if kind == "M" else "duration", times, missing)
    cells = cells.astype(object, copy=False)
    types = set(map(type, cells))
    if any(issubclass(each, NESTED) for each in types):
        raise nested_cells(name, dict in types)
    if not any(issubclass(each, str | bytes) for each in types):
        missing = np.fromiter(map(is_missing, cells), bool, len(cells))
        if (typed := _typed(cells[~missing])) is not None:
            column = _from_array(name, typed)
            return _spread(name, column.kind, column.values, missing)
    categories, codes = factorize(cells)
    return Column(name, "category", codes.clip(0), codes < 0, categories)


def _typed(cells: NDArray) -> NDArray | None:
    """Python objects as an array of their common type, if they have one."""
    types = set(map(type, cells))

    def every(base: type | tuple[type, ...]) -> bool:
        return bool(types) and all(issubclass(each, base) for each in types)

    if every((bool, np.bool_)):
        return cells.astype(bool)
    if every((datetime.date, np.datetime64)):
        return np.array([_naive(cell) for cell in cells], "M8[us]")
    if every((datetime.timedelta, np.timedelta64)):
        return cells.astype("m8[us]")
    if every(Integral):
        low, high = min(cells), max(cells)
        if low >= -(2**63) and high < (2**63 if low < 0 else 2**64):
            return cells.astype(np.int64 if high < 2**63 else np.uint64)
    return cells.astype(float) if all(hasattr(each, "__float__") for each in types) else None


def _naive(moment: datetime.date) -> datetime.date:
    if isinstance(moment, datetime.datetime) and moment.tzinfo:
        return moment.astimezone(datetime.UTC).replace(tzinfo=None)
    return moment


def _nanoseconds(times: NDArray) -> NDArray:
    """As integers, or as floats for dates such as 9999-12-31 that would overflow."""
    kind = times.dtype.kind
    rough = times.astype(f"{kind}8[us]").astype(np.int64) * 1e3
    fits = np.abs(rough).max(initial=0) < 9.2e18
    return times.astype(f"{kind}8[ns]").astype(np.int64) if fits else rough


def _spread(
    name: Hashable,
    kind: Kind,
    present: NDArray,
    missing: NDArray,
    categories: NDArray | None = None,
) -> Column:
    """A column from the values of the rows that are not missing."""
    values = present
    if len(present) < len(missing):
        values = np.zeros(len(missing), present.dtype)
        values[~missing] = present
    return Column(name, kind, values, missing, categories)
