"""Reading a table's useful columns, and finding the same ones in new rows."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.columns import Column, Kind, read_columns
from .._inputs.layout import check_layout
from .._inputs.meaning import (
    MOST_LEVELS,
    Meaning,
    as_categories,
    codes_as_fitted,
    meaning_of,
    measured_as_fitted,
)
from .._inputs.numbers import faults_of
from .._inputs.roles import NAMES_ROWS, SAYS_NOTHING, Role, role_of
from .._inputs.spelling import key_of
from .._inputs.tables import column_names, take_columns, take_rows
from .._runtime.stored import Stored
from .._runtime.types import TableLike

# A column may lack all its values in a batch of this many rows. If the fitted rows had more gaps
# in it, so may a batch, up to the second number. If this share of them had one, any batch may.
FEW_ROWS, MOST_GAPS, OFTEN_MISSING = 2, 20, 0.25


@dataclass(frozen=True)
class Wishes:
    """What the user has said of the columns, by their names."""

    ignore: Collection[Hashable] = ()
    categorical: Collection[Hashable] = ()
    ordered: Mapping[Hashable, Sequence] = field(default_factory=dict)
    weights: Mapping[Hashable, float] = field(default_factory=dict)

    def ignores(self, name: Hashable) -> bool:
        return name in self.ignore or self.weights.get(name) == 0

    def insists_on(self, name: Hashable) -> bool:
        return name in self.categorical or name in self.ordered or name in self.weights

    def meaning_of(self, column: Column, local_time: bool = False) -> Meaning:
        if column.name in self.ordered:
            return Meaning(_in_order(column, self.ordered[column.name]))
        if column.name in self.categorical:
            return Meaning(as_categories(column))
        return meaning_of(column, local_time)

    def role_of(self, column: Column) -> Role:
        role = role_of(column)
        is_overruled = role in NAMES_ROWS and self.insists_on(column.name)
        if is_overruled:
            return "category" if column.kind == "category" else "measurement"
        return role


def _in_order(column: Column, order: Sequence) -> Column:
    levels = np.fromiter(order, object, len(order))
    codes = codes_as_fitted(column, levels)
    if (is_new := codes < 0).any():
        column = column.as_category()
        assert column.categories is not None
        (level,) = column.categories[column.values[is_new][:1]].tolist()
        raise ValueError(
            f"Column {column.name!r} has the value {level!r}, which its levels in ordered lack: "
            f"{list(order)}."
        )
    return Column(
        column.name, "ordered", np.nan_to_num(codes).astype(np.intp), np.isnan(codes), levels
    )


@dataclass(frozen=True, eq=False)
class Reading(Stored):
    """How one column was read in `fit`, so that new rows are read alike."""

    name: Hashable
    place: int
    role: Role
    kind: Kind
    levels: NDArray | None  # of a category, only the commonest
    origin: int  # taken from integers that floats would round
    had_words: bool  # among its numbers or dates
    # With no value in more rows than this, the column has been lost on the way.
    most_gaps: float

    def values(self, column: Column) -> NDArray:
        """Numbers, or places among the levels with -1 for any other. NaN where they are missing."""
        if self.levels is None:
            column = measured_as_fitted(column, self.kind, self.had_words)
            if np.isinf(values := _less(column, self.origin)).any():
                raise faults_of([column])
            return values
        codes = codes_as_fitted(column, self.levels)
        if self.role == "measurement":  # a new level has no place in the order
            codes[codes < 0] = np.nan
        elif self.role == "two-valued" and (codes < 0).any():
            codes = np.where(codes < 0, self._third_values(column), codes)
        return codes

    def _third_values(self, column: Column) -> NDArray | float:
        """A number lies in line with two that are numbers. Anything else lies midway."""
        assert self.levels is not None
        low, high = map(key_of, self.levels)
        column = meaning_of(column).column
        if (
            column.kind == "number"
            and isinstance(low, int | float)
            and isinstance(high, int | float)
        ):
            if np.isinf(column.values).any():
                raise faults_of([column])
            return (column.floats() - low) / (high - low)
        return 0.5


def _less(column: Column, origin: int) -> NDArray:
    if not origin or column.values.dtype.kind == "f":
        return column.floats() - origin if origin else column.floats()
    # In halves, so that neither rounds nor overflows.
    upper, lower = np.divmod(
        column.values.astype(np.promote_types(column.values.dtype, "u4")), 2**32
    )
    values = (upper - float(origin >> 32)) * 2**32 + (lower - float(origin % 2**32))
    return np.where(column.missing, np.nan, values)


class Survey(NamedTuple):
    """What a table's columns turned out to be."""

    readings: list[Reading]
    # For each reading, its values in the `rows` of X that have both weight and a value.
    values: list[NDArray]
    rows: NDArray
    # By the columns' places: why each is left out, and what is worth saying of one that is used.
    left_out: dict[int, str]
    remarks: dict[int, str]


def survey(X: TableLike, weights: NDArray, wishes: Wishes) -> Survey:
    names, rows = column_names(X), weights.nonzero()[0]
    X = X if len(rows) == len(weights) else take_rows(X, rows)
    left_out = {j: "as you asked" for j, name in enumerate(names) if wishes.ignores(name)}
    places = [j for j in range(len(names)) if j not in left_out]
    cells = read_places(X, places)
    meanings = list(map(wishes.meaning_of, cells))
    check_layout(cells, meanings, rows)

    has_cell = ~rows_without_values([each.column.missing for each in meanings], len(rows))
    used: dict[int, tuple[Meaning, Role]] = {}
    for place, meaning in zip(places, meanings, strict=True):
        role = wishes.role_of(meaning.column if has_cell.all() else meaning.column.take(has_cell))
        if doubt := meaning.doubt:
            doubt.report(names[place], "The column is left out.")
            left_out[place] = f"dates written like {doubt.example!r}. {doubt.advice[:-1]}"
        elif role in NAMES_ROWS + SAYS_NOTHING:
            left_out[place] = role
        else:
            used[place] = meaning, role

    gaps = [meaning.column.missing for meaning, role in used.values() if role != "value or blank"]
    has_value = ~rows_without_values(gaps, len(rows)) if gaps else has_cell
    found = Survey([], [], rows[has_value], left_out, {})
    for place, (meaning, role) in used.items():
        column = meaning.column if has_value.all() else meaning.column.take(has_value)
        had_words = meaning.unread is not None and bool(meaning.unread.any())
        reading = _reading_of(column, place, role, weights[found.rows], had_words)
        found.readings.append(reading)
        found.values.append(reading.values(column))
        if meaning.unread is not None:
            found.remarks[place] = _parsing_remark(cells[places.index(place)], meaning)
    return found


def read_places(X: TableLike, places: Sequence[int]) -> list[Column]:
    """Other columns are not touched, and may hold anything."""
    names = column_names(X)
    columns = read_columns(take_columns(X, places)) if len(places) else []
    return [replace(column, name=names[j]) for j, column in zip(places, columns, strict=True)]


def _parsing_remark(cells: Column, meaning: Meaning) -> str:
    remark = f"{meaning.column.kind}s read from text"
    if count := np.count_nonzero(is_lost := meaning.column.missing & ~cells.missing):
        assert cells.categories is not None
        assert meaning.unread is not None
        row = (meaning.unread if meaning.unread.any() else is_lost).argmax()
        cell = f"{cells.categories[cells.values[row]]!s}"
        some = f"the cell {cell!r}" if count == 1 else f"{count:,} cells such as {cell!r}"
        remark += f", with {some} as missing"
    return remark


def _reading_of(
    column: Column, place: int, role: Role, weights: NDArray, had_words: bool
) -> Reading:
    levels, origin = None, 0
    if role != "measurement":
        levels = _commonest_levels(column, weights)
    elif column.kind == "ordered":
        levels = column.categories
    elif column.values.dtype.kind in "iu":
        known = column.values[~column.missing]
        origin = int(known.min()) if max(int(known.max()), -int(known.min())) > 2**53 else 0
    return Reading(
        column.name, place, role, column.kind, levels, origin, had_words, most_gaps(column, role)
    )


def _commonest_levels(column: Column, weights: NDArray) -> NDArray:
    column = column.as_category()
    assert column.categories is not None
    held = np.bincount(column.places() + 1, weights, len(column.categories) + 1)[1:]
    commonest = np.argsort(-held, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(held))]
    return column.categories[np.sort(commonest)]


def most_gaps(column: Column, role: Role) -> float:
    if role == "value or blank" or column.missing.mean() >= OFTEN_MISSING:
        return np.inf
    return float(np.clip(column.missing.sum(), FEW_ROWS, MOST_GAPS))


def rows_without_values(gaps: Sequence[NDArray], n: int) -> NDArray:
    """From each column's marks on its missing values."""
    is_empty = np.ones(n, bool)
    for missing in gaps:
        is_empty &= missing
    return is_empty


def check_not_lost(
    names: Sequence[Hashable], gaps: Sequence[NDArray], limits: Sequence[float]
) -> None:
    """Raise if a column has no value in a batch of rows that have others."""
    count = np.count_nonzero(~rows_without_values(gaps, len(gaps[0])))
    triples = zip(names, gaps, limits, strict=True)
    if lost := [name for name, missing, limit in triples if count > limit and missing.all()]:
        which = f"Column {lost[0]!r} has" if len(lost) == 1 else f"The columns {lost} have"
        raise ValueError(
            f"{which} no value in any of these {len(gaps[0]):,} rows, unlike in fit. Check where "
            "the rows come from. If the values are truly unknown, pass these rows together with "
            "some that have them."
        )
