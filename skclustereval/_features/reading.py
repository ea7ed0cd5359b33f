"""How one column was read in `fit`, so that new rows are read alike."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._inputs.arrays import dense, is_number
from .._inputs.categories import as_categories, codes_as_fitted
from .._inputs.columns import Column, Kind
from .._inputs.meaning import MOST_LEVELS, meaning_of, measured_as_fitted
from .._inputs.numbers import faults_of, from_columns
from .._inputs.roles import Role
from .._inputs.spelling import key_of
from .._runtime.notices import warn
from .._runtime.stored import Stored
from .gaps import most_gaps


@dataclass(frozen=True, eq=False)
class Reading(Stored):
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
            return _finite(measured_as_fitted(column, self.kind, self.had_words), self.origin)
        codes = codes_as_fitted(column, self.levels)
        if self.role == "measurement" and (codes < 0).any():
            warn(f"Column {self.name!r} has a level with no place in its order: it is missing.")
            codes[codes < 0] = np.nan
        elif self.role == "two-valued" and (codes < 0).any():
            codes = np.where(codes < 0, self._third_values(column), codes)
        return codes

    def _third_values(self, column: Column) -> NDArray | float:
        """A number lies in line with two that are numbers. Anything else lies midway."""
        assert self.levels is not None
        low, high = map(key_of, self.levels.tolist())
        column = meaning_of(column).column
        if column.kind != "number" or not (is_number(low) and is_number(high)):
            return 0.5
        return (_finite(column, 0) - low) / (high - low)


def _finite(column: Column, origin: int) -> NDArray:
    """The values less `origin`, with NaN where they are missing."""
    if np.isinf(column.values).any():
        raise faults_of([column])
    if not origin:
        return column.floats()
    values = from_columns([column]).exact({0: origin})
    return dense(values)[:, 0].astype(np.float64)


def reading_of(
    column: Column, place: int, role: Role, weights: NDArray, had_words: bool
) -> Reading:
    levels, origin = None, 0
    if role != "measurement":
        levels = _commonest_levels(column, weights)
    elif column.kind == "ordered":
        levels = column.categories
    elif column.kind == "number" and column.values.dtype.kind in "iu":
        origin = from_columns([column]).origins().get(0, 0)
    limit = most_gaps(column, role)
    return Reading(column.name, place, role, column.kind, levels, origin, had_words, limit)


def _commonest_levels(column: Column, weights: NDArray) -> NDArray:
    column = as_categories(column) if column.kind == "category" else column.as_category()
    assert column.categories is not None
    held = np.bincount(column.places() + 1, weights, len(column.categories) + 1)[1:]
    commonest = np.argsort(-held, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(held))]
    return column.categories[np.sort(commonest)]
