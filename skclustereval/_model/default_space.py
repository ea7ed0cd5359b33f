"""The space for plain labels, of which nothing says how they were made."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from .._distances.table import prepare
from .._features.by_name import NamedColumnsStep
from .._features.gaps import check_not_lost, most_gaps
from .._features.units import common_unit
from .._inputs.arrays import dense, is_sparse, shape_of, to_host
from .._inputs.categories import as_categories
from .._inputs.columns import Column, read_columns, read_places
from .._inputs.meaning import meaning_of, measured_as_fitted
from .._inputs.names import find_columns, remember_columns
from .._inputs.numbers import complete_floats, read_numbers, sparse_if_frame
from .._inputs.roles import NAMES_ROWS, SAYS_NOTHING, role_of
from .._inputs.sampling import sample_rows
from .._inputs.tables import column_names, take_columns, take_rows
from .._metrics.labeling import Labeling
from .._metrics.scoring import ScoringOptions, score_all
from .._runtime.types import MetricLike, Params, TableLike
from .space import Space

# The rows on which Euclidean distance and Gower's are compared.
TRIAL_ROWS = 500


class UsefulColumns(NamedColumnsStep):
    """The columns as they are, without identifiers, and without text that is empty or constant.

    All stay if the user `keeps_all`, or if nothing else tells the rows apart.
    """

    def __init__(self, keeps_all: bool = False) -> None:
        self.keeps_all = keeps_all

    def fit(self, X: TableLike, y: None = None) -> Self:
        remember_columns(self, X)
        meanings = list(map(meaning_of, read_columns(X)))
        roles = [role_of(each.column) for each in meanings]
        keeps_all = self.keeps_all or set(roles) <= {*NAMES_ROWS, *SAYS_NOTHING}
        self.places_, self._kinds, self._most_gaps = [], [], []
        for place, ((column, _, doubt), role) in enumerate(zip(meanings, roles, strict=True)):
            is_idle = role in NAMES_ROWS or (role in SAYS_NOTHING and not _is_plain(column))
            if keeps_all or not is_idle:
                self.places_.append(place)
                self._kinds.append(column.kind)
                self._most_gaps.append(most_gaps(column, role))
            elif doubt:
                doubt.report(column.name, "The column is left out.")
        return self

    def _gaps(self, X: TableLike) -> list[NDArray]:
        gaps, columns = [], read_places(X, find_columns(self, X, self.places_))
        for column, kind in zip(columns, self._kinds, strict=True):
            if column.kind == "category" and kind in ("number", "date"):
                column = measured_as_fitted(column, kind, expects_words=True)
            gaps.append((as_categories(column) if column.kind == "category" else column).missing)
        return gaps

    def transform(self, X: TableLike) -> TableLike:
        used = take_columns(X, find_columns(self, X, self.places_))
        check_not_lost(column_names(used), self._gaps(X), self._most_gaps)
        return used


def _is_plain(column: Column) -> bool:
    return column.kind in ("number", "boolean") and not column.missing.any()


def default_space(X: TableLike, labeling: Labeling, metric: MetricLike, params: Params) -> Space:
    """The metric "auto" is Euclidean where the useful columns suit that, and else Gower's."""
    is_table = len(shape_of(X)) == 2 and 0 not in shape_of(X) and not is_sparse(sparse_if_frame(X))
    if not (is_table and metric in ("auto", "gower")):
        return Space("euclidean" if metric == "auto" else metric, params)
    floats = complete_floats(X := to_host(X))
    # The user's parameters may give the columns by their places.
    step = UsefulColumns(keeps_all=bool(params))
    steps = Pipeline([("columns", step)])
    # Fractions, as in embeddings, are no identifiers, so Euclidean distance needs no step there.
    are_fractions = floats is not None and (floats[:100] % 1).any(axis=0).all()
    used = X if are_fractions else take_columns(X, step.fit(X).places_)
    is_plain = metric == "auto" and (floats is not None or all(map(_is_plain, read_columns(used))))
    if is_plain and (params or _suits_euclidean(used, labeling)):
        return Space("euclidean", params, None if used is X else steps)
    if are_fractions:
        step.fit(X)
    return Space("gower", params, steps)


def _suits_euclidean(X: TableLike, labeling: Labeling) -> bool:
    """Whether the numbers share a unit, or the labels show that they were clustered unscaled."""
    rows, weights = sample_rows(labeling.weights, TRIAL_ROWS, np.random.default_rng(0))
    some, numbers = labeling.take(rows), dense(read_numbers(take_rows(X, rows)).rounded)
    if not np.isfinite(numbers).all() or not np.ptp(numbers, axis=0).any() or some.fault():
        return True
    if common_unit(numbers.astype(np.float64), weights.values, 0, insist=False):
        return True
    euclidean, gower = (
        score_all(prepare(numbers, name, {}, some.weights), [some], ScoringOptions())[0].value
        for name in ("euclidean", "gower")
    )
    return euclidean >= gower
