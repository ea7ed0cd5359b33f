"""Gower's distance for mixed tables, as R's `cluster::daisy` computes it.

It is the weighted mean, over the columns that both rows have, of a number's difference
divided by its range, and of 0 or 1 for a category. Two rows that share no column are at the
largest distance, 1. Transformed rows hold the numbers in their own units and the categories as
codes, with NaN where a value is missing.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..._inputs.categories import as_categories, codes_as_fitted
from ..._inputs.columns import Column, read_columns
from ..._inputs.meaning import meaning_of, measured_as_fitted
from ..._inputs.numbers import faults_of, from_columns
from ..._inputs.refusals import check_not_empty
from ..._inputs.spelling import numbers_in, text_of
from ..._inputs.weights import Weights
from ..._runtime.memory import pieces
from ..._runtime.types import Points, TableLike
from ..interface import ClusterSumsQuery, Metric, PreparedData
from ..kernels.general import GeneralKernel, column_gaps
from ..methods import manhattan, tiles


class _Terms(NamedTuple):
    """How each column enters the distance."""

    nominal: NDArray  # marks the categories that have no order
    weights: NDArray
    factors: NDArray  # a number's weight over its range


def _terms(data: PreparedData) -> _Terms:
    assert isinstance(data.metric, Gower)
    return data.metric.terms


def _is_complete(data: PreparedData) -> bool:
    return data.cached("complete", lambda: not np.isnan(data.points).any())


class _Linear:
    """Without missing values: Manhattan distance on the numbers, and counts of categories."""

    QUADRATIC = False

    def cost(self, data: PreparedData, counts: Sequence[int], n_targets: int) -> float:
        return manhattan.cost(data, counts, n_targets) if _is_complete(data) else np.inf

    def run(self, data: PreparedData, query: ClusterSumsQuery) -> None:
        (nominal, weights, factors), targets = _terms(data), query.target_rows()
        categories = data.points.T[nominal].astype(np.intp) + 1  # a new category is -1

        def add_mismatches(labeling: int, group: slice, sums: NDArray) -> None:
            codes = query.codes[labeling].astype(np.intp) - group.start
            for column, weight in zip(categories, weights[nominal] / weights.sum(), strict=True):
                size = int(column.max()) + 1
                for cut in pieces(len(sums), 2**20 / max(size, query.n_targets)):
                    rows = ((codes >= cut.start) & (codes < cut.stop)).nonzero()[0]
                    cells = (codes[rows] - cut.start) * size + column[rows]
                    count = cut.stop - cut.start
                    held = np.bincount(cells, data.weights.values[rows], count * size)
                    held = held.reshape(count, size)
                    others = weight * (held.sum(axis=1, keepdims=True) - held)
                    sums[cut] += others.take(column[targets], axis=1)

        numbers, shares = data.points[:, ~nominal], factors[~nominal] / weights.sum()
        manhattan.sum_columns(numbers, shares, data.weights.values, query, add_mismatches)


class GowerKernel(GeneralKernel):
    def __init__(self, data: PreparedData, order: NDArray | None) -> None:
        super().__init__(data, order)
        self.terms = _terms(data)
        self.gappy = np.isnan(data.points).any(axis=0)

    @staticmethod
    def nanoseconds(data: PreparedData) -> float:
        return 3 + 0.6 * data.points.shape[1]

    def pairs(self, left: Points, right: Points) -> NDArray:
        nominal, weights, factors = self.terms
        # SciPy is quickest, but knows neither missing values nor long doubles.
        plain = ~nominal & ~self.gappy & (left.dtype == np.float64)
        total = np.zeros((len(left), len(right)))
        if plain.any():
            total = cdist(left[:, plain], right[:, plain], "cityblock", w=factors[plain])
        rest = ~nominal & ~plain
        differences = column_gaps(left[:, rest], right[:, rest])
        for factor, gaps in zip(factors[rest], differences, strict=True):
            gaps *= factor
            total += np.fmax(np.abs(gaps, out=gaps), 0, out=gaps)  # NaN becomes 0
        has_left, has_right = ~np.isnan(left), ~np.isnan(right)
        if nominal.any():
            # A pair differs where the left row has a category and the right row has another.
            columns = nominal.nonzero()[0]
            levels = [np.unique(left[has_left[:, j], j]) for j in columns]
            where, level = columns.repeat(list(map(len, levels))), np.concatenate(levels)
            for cut in pieces(len(level), len(left)):
                j, value = where[cut], level[cut]
                other = (right[:, j] != value) & has_right[:, j]
                total += ((left[:, j] == value) * weights[j]) @ other.T.astype(float)
        if not self.gappy.any():
            return np.divide(total, weights.sum(), out=total)
        shared = (has_left * weights) @ has_right.T.astype(float)
        return np.divide(total, shared, out=np.ones(total.shape), where=shared > 0)


class Gower(Metric):
    parameters = ("weights", "categorical", "ranges", "parse")
    methods = (_Linear(), tiles)
    kernel = GowerKernel
    _first: list[Column] | None = None  # the reference columns, for their kinds and categories
    _with_words: frozenset[Hashable] = frozenset()  # among their numbers

    def read(self, X: TableLike) -> Points:
        columns = read_columns(X)
        if self._first is None:
            forced = _chosen([c.name for c in columns], self.params.get("categorical", ()))
            columns = [self._meant(c, j in forced) for j, c in enumerate(columns)]
            self._first, self._origins = [column.header() for column in columns], None
            columns = [replace(column, kind="number", categories=None) for column in columns]
        else:
            columns = [self._like(*pair) for pair in zip(columns, self._first, strict=True)]
        numbers = from_columns(columns)
        self._origins = numbers.origins() if self._origins is None else self._origins
        rows = numbers.exact(self._origins)
        check_not_empty(rows)
        if (infinite := np.isinf(rows).any(axis=0)).any():
            raise faults_of([columns[j] for j in infinite.nonzero()[0]])
        return rows

    def _meant(self, column: Column, is_categorical: bool) -> Column:
        if not self.params.get("parse", True):
            return column.as_category() if is_categorical else column
        if is_categorical or column.kind == "boolean":
            return as_categories(column)
        meaning = meaning_of(column)
        if meaning.doubt:
            meaning.doubt.report(column.name, "They are compared as categories.")
        if meaning.unread is not None and meaning.unread.any():
            self._with_words |= {column.name}
        return meaning.column

    def _like(self, column: Column, first: Column) -> Column:
        """A column of new rows as numbers, read as the reference column was."""
        parses = self.params.get("parse", True)
        if first.categories is None:
            had_words = first.name in self._with_words
            return measured_as_fitted(column, first.kind, had_words) if parses else column
        codes = (codes_as_fitted if parses else Column.codes_among)(column, first.categories)
        if first.kind == "ordered":  # a new level has no place in the order
            codes[codes < 0] = np.nan
        return Column(column.name, "number", np.nan_to_num(codes), np.isnan(codes))

    def fit(self, rows: Points, weights: Weights) -> Points:
        assert self._first is not None
        reference = rows if weights.given is None else rows[weights.values > 0]
        spans = (np.fmax.reduce(reference) - np.fmin.reduce(reference)).astype(float)
        self.ranges = self._by_column("ranges", np.where(spans > 0, spans, 1))
        column_weights = self._by_column("weights", np.ones(len(spans))) * ~np.isnan(spans)
        if not (column_weights.any() and self.ranges.all()):
            raise ValueError("Gower's ranges must be above 0, and so must one column's weight.")
        self._used = column_weights > 0
        nominal = np.array([column.kind == "category" for column in self._first])
        terms = nominal, column_weights, column_weights / self.ranges
        self.terms = _Terms(*(values[self._used] for values in terms))
        return self.place(rows)

    def place(self, rows: Points) -> Points:
        return np.ascontiguousarray(rows[:, self._used])

    def coordinates(self, points: Points) -> Points:
        """Scaled numbers, with their means where they are missing, and one-hot categories."""
        blocks = []
        for column, nominal, weight, factor in zip(points.T, *self.terms, strict=True):
            present = column[~np.isnan(column)]
            if nominal:
                levels, counts = np.unique(present, return_counts=True)
                commonest = levels[counts.argsort()[-50:]]
                blocks.append((column[:, None] == commonest) * weight * 0.5**0.5)
            elif len(present):
                blocks.append(np.nan_to_num(column - present.mean())[:, None] * factor)
        return np.hstack(blocks).astype(np.float64)

    def fixed_params(self) -> dict[str, Any]:
        assert self._first is not None
        # Among other rows, levels such as "1", "2" and "3+" might all be numbers.
        nominal = [column for column in self._first if column.kind == "category"]
        fixed: dict[str, Any] = {"ranges": self.ranges}
        if any(map(_has_numbers, nominal)):
            fixed["categorical"] = [each.name for each in nominal]
        return self.params | fixed

    def _by_column(self, name: str, default: NDArray) -> NDArray:
        """A parameter given as a list, or as a dict from some columns' names."""
        assert self._first is not None
        given = self.params.get(name, default)
        if hasattr(given, "items"):
            given = dict(given.items())
            places = _places([column.name for column in self._first], list(given))
            default[places] = list(given.values())
            given = default
        values = np.asarray(given, np.float64)
        if values.shape != default.shape or not ((values >= 0) & (values < np.inf)).all():
            raise ValueError(
                f"Gower's {name} must hold {len(default)} non-negative numbers, one for each "
                "column, or be a dict from column names to such numbers."
            )
        return values


def _chosen(names: list[Hashable], choice: Any) -> list[int]:
    """The places of the columns that a name, a list of names or a boolean mask picks."""
    if hasattr(choice, "items") and _is_mask([flag for _, flag in choice.items()]):
        return _places(names, [name for name, flag in choice.items() if flag])
    is_name = isinstance(choice, str) or (isinstance(choice, tuple) and choice in names)
    wanted = [choice] if is_name or not np.iterable(choice) else list(choice)
    if not _is_mask(wanted):
        return _places(names, wanted)
    if len(wanted) != len(names):
        raise ValueError(
            f"A mask in categorical needs one entry for each of the {len(names)} columns, "
            f"but has {len(wanted)}. Or list the columns' names."
        )
    return np.flatnonzero(wanted).tolist()


def _is_mask(entries: list) -> bool:
    return bool(entries) and all(isinstance(entry, bool | np.bool_) for entry in entries)


def _places(names: list[Hashable], wanted: Sequence[Hashable]) -> list[int]:
    """The places of columns that are given by name or by number."""
    places: dict[Hashable, int] = {j: j for j in range(len(names))}
    places |= {name: j for j, name in enumerate(names)}
    if unknown := [name for name in wanted if name not in places]:
        raise ValueError(f"X has no column {unknown[0]!r}. Its columns are {names}.")
    return [places[name] for name in wanted]


def _has_numbers(column: Column) -> bool:
    assert column.categories is not None
    return bool(np.isfinite(numbers_in(list(map(text_of, column.categories)))).any())
