"""From a raw table to numbers that can be clustered."""

import re
from collections.abc import Hashable
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import skew
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, PowerTransformer, RobustScaler, StandardScaler

from .._distances.table import prepare_points
from .._inputs.arrays import is_sparse, shape_of
from .._inputs.columns import Column, is_complete_numbers, read_columns
from .._inputs.numbers import faults_of
from .._inputs.sampling import random_rows
from .._inputs.tables import count_rows, is_frame
from .._runtime.stored import Stored
from .._runtime.types import TableLike
from .._structure.evidence import has_clusters

# Beyond this skewness, a column's tail would form clusters of its own.
SKEWED = 2.0
MOST_CATEGORIES = 30
# Two rows that differ in a category are as far apart as by one standard deviation.
CATEGORY_WEIGHT = 0.5**0.5
# A category leaves a perfect gap, which would override any groups in the numbers. Where the
# numbers show groups, it gets this weight.
MINOR_WEIGHT = 0.15
# Transformers are fitted on at most this many rows.
FITTED_ROWS = 20_000
ONE_HOT = "one-hot encoded"
_ID_NAME = re.compile(r"(?i:^|[\W_])(?i:id|key|uuid|index|idx)$|[a-z](Id|ID)$|^Unnamed: 0$")


def needs_encoding(X: TableLike) -> bool:
    """Whether X is a table with anything but numbers, or with any missing value."""
    if is_sparse(X) or len(shape_of(X)) != 2:
        return False
    if is_frame(X) and is_complete_numbers(X):
        return False
    holds_objects = getattr(getattr(X, "dtype", None), "kind", "f") in "OUS"
    return (is_frame(X) or holds_objects) and _is_raw(read_columns(X))


def _is_raw(columns: list[Column]) -> bool:
    return any(each.kind not in ("number", "boolean") or each.missing.any() for each in columns)


def is_identifier(column: Column) -> bool:
    """Whether a column names its rows, and does not describe them."""
    values = column.values[~column.missing]
    if len(values) < 20 or column.kind not in ("number", "category"):
        return False
    distinct = np.unique(values)
    if column.kind == "category":
        # Most rows have a value that hardly any other has: names, codes or free text.
        return bool(np.mean(np.bincount(values)[values] <= 2) > 0.5)
    if (distinct != distinct // 1).any():
        return False
    if _ID_NAME.search(str(column.name)):
        return len(distinct) > len(values) / 2
    is_rising = (values[1:] > values[:-1]).all()
    is_packed = int(distinct[-1]) - int(distinct[0]) < 1.5 * len(values)
    return len(distinct) == len(values) and bool(is_rising or is_packed)


class TableEncoder(Stored, TransformerMixin, BaseEstimator):
    """Scales, encodes and imputes each column by its kind, and leaves out the useless ones.

    `treatments_` says what was done with each column.
    """

    def fit(self, X: TableLike, y: None = None) -> Self:
        self.treatments_: dict[Hashable, str] = {}
        # For each column that is used: its place, any categories, and its transformer.
        self.steps_: list[tuple[int, NDArray | None, bool, Pipeline]] = []
        columns, some = read_columns(X), random_rows(count_rows(X), FITTED_ROWS)
        for place, column in enumerate(columns):
            if reason := _reason_to_leave_out(column):
                self.treatments_[column.name] = f"left out: {reason}"
                continue
            nominal = column.kind in ("category", "boolean")
            categories = column.as_category().categories if nominal else column.categories
            values = _values(column, categories, nominal)[some]
            transformer, treatment = _for_category() if nominal else _for_number(column, values)
            self.treatments_[column.name] = treatment
            self.steps_.append((place, categories, nominal, transformer.fit(values)))
        if not self.steps_:
            raise ValueError(f"X has no column to cluster on. {self.summary()}")
        self.n_features_in_, self.category_weight_ = len(columns), CATEGORY_WEIGHT
        numbers = [
            transformer.transform(_values(columns[place], categories, False)[some])
            for place, categories, nominal, transformer in self.steps_
            if not nominal
        ]
        if 0 < len(numbers) < len(self.steps_) and _show_groups(np.hstack(numbers)):
            self.category_weight_ = MINOR_WEIGHT
            for name, treatment in self.treatments_.items():
                if treatment == ONE_HOT:
                    self.treatments_[name] += " with little weight, as the numbers show groups"
        return self

    def transform(self, X: TableLike) -> NDArray:
        columns = read_columns(X)
        if len(columns) != self.n_features_in_:
            raise ValueError(
                f"X has {len(columns)} columns, but the fitted table had {self.n_features_in_}."
            )
        blocks = []
        for place, categories, nominal, transformer in self.steps_:
            block = transformer.transform(_values(columns[place], categories, nominal))
            blocks.append(block * self.category_weight_ if nominal else block)
        return np.hstack(blocks)

    def forget_rare_levels(self) -> None:
        """Drop the names of the categories that have no column of their own."""
        for _, categories, nominal, transformer in self.steps_:
            if nominal and (rare := transformer[0].infrequent_categories_[0]) is not None:
                assert categories is not None
                categories[rare[rare >= 0].astype(np.intp)] = None

    def summary(self) -> str:
        by_treatment: dict[str, list[str]] = {}
        for name, treatment in self.treatments_.items():
            by_treatment.setdefault(treatment, []).append(str(name))
        parts = (f"{', '.join(names)} ({what})" for what, names in by_treatment.items())
        return f"Columns: {'; '.join(parts)}."


def _show_groups(numbers: NDArray) -> bool:
    """Whether the measurements have clusters. A value that many rows share would pass for one."""
    commonest = np.array([np.unique(each, return_counts=True)[1].max() for each in numbers.T])
    measured = numbers[:, commonest <= len(numbers) / 10]
    return measured.size > 0 and has_clusters(prepare_points(measured))


def _reason_to_leave_out(column: Column) -> str | None:
    present = column.values[~column.missing]
    if not len(present):
        return "empty"
    if (present == present[0]).all():
        return "constant"
    if is_identifier(column):
        levels = [""] if column.categories is None else column.categories[:200]
        has_words = np.mean([" " in str(level) for level in levels]) > 0.5
        return "free text" if has_words else "an identifier"
    return None


def _values(column: Column, categories: NDArray | None, nominal: bool) -> NDArray:
    """One column of floats: numbers, or places among the fitted categories."""
    if categories is not None:
        values = column.codes_among(categories)
        # Having no value is a category too. An unseen level has no place in an order.
        values = np.nan_to_num(values, nan=-2) if nominal else np.where(values < 0, np.nan, values)
    elif (number := column.as_number()) is None and not column.missing.all():
        raise ValueError(f"Column {column.name!r} held numbers in fit, but now holds text.")
    elif np.isinf(values := (number or column).floats()).any():
        raise faults_of([column])
    return values[:, None]


def _for_category() -> tuple[Pipeline, str]:
    encoder = OneHotEncoder(
        handle_unknown="ignore", max_categories=MOST_CATEGORIES, sparse_output=False
    )
    return make_pipeline(encoder).set_output(transform="default"), ONE_HOT


def _for_number(column: Column, values: NDArray) -> tuple[Pipeline, str]:
    steps, words = [SimpleImputer(strategy="median", keep_empty_features=True)], ["scaled"]
    if column.missing.any():
        words.insert(0, "imputed")
    present = values[~np.isnan(values)]
    if len(np.unique(present)) > 2 and abs(skew(present - present[0])) > SKEWED:
        steps += [RobustScaler(), PowerTransformer(standardize=False)]
        words.insert(-1, "made symmetric")
    pipeline = make_pipeline(*steps, StandardScaler()).set_output(transform="default")
    return pipeline, " and ".join([", ".join(words[:-1]), words[-1]] if words[1:] else words)
