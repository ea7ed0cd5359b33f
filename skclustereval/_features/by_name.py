"""Steps that find their columns by name, and the one that only leaves out identifiers."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from .._clusterers.pipelines import steps_of
from .._inputs.arrays import is_sparse, shape_of, to_host
from .._inputs.columns import read_columns, read_places
from .._inputs.meaning import meaning_of
from .._inputs.names import check_columns, find_columns, remember_columns
from .._inputs.numbers import complete_floats, sparse_if_frame
from .._inputs.refusals import NestedCellError
from .._inputs.roles import NAMES_ROWS, SAYS_NOTHING, role_of
from .._inputs.tables import column_names, count_rows, take_columns
from .._runtime.stored import Stored
from .._runtime.types import TableLike
from .gaps import check_not_lost, most_gaps, rows_without_values


class NamedColumnsStep(Stored, TransformerMixin, BaseEstimator):
    """New rows may have their columns in any order, others beside them, and none that is unused."""

    def _gaps(self, X: TableLike) -> Sequence[NDArray]:
        """Marks on the missing values of each column that is used."""
        raise NotImplementedError


def rows_unknown_to(step: NamedColumnsStep | None, X: TableLike) -> NDArray:
    """Mark the rows that have no value in any column that the step uses, or else in any at all."""
    if step is not None:
        return rows_without_values(step._gaps(X), count_rows(X))
    if not is_sparse(X) and len(shape_of(X)) == 2 and complete_floats(X := to_host(X)) is None:
        with suppress(NestedCellError):  # lists are values too
            gaps = [column.missing for column in read_columns(X)]
            return rows_without_values(gaps, count_rows(X))
    return np.zeros(count_rows(X), bool)


def check_new_columns(estimator: Any, model: Any, X: TableLike) -> None:
    """Raise unless X has the fitted columns, or the estimator's model finds its own by name."""
    if not isinstance(next(steps_of(model)), NamedColumnsStep):
        check_columns(estimator, X)


class WithoutIdentifiers(NamedColumnsStep):
    """The other columns as they are. Identifiers stay if nothing else tells the rows apart."""

    def fit(self, X: TableLike, y: None = None) -> Self:
        remember_columns(self, X)
        meanings = list(map(meaning_of, read_columns(X)))
        columns = [each.column for each in meanings]
        roles = list(map(role_of, columns))
        unused = NAMES_ROWS if set(roles) - {*NAMES_ROWS, *SAYS_NOTHING} else ()
        self.places_ = [j for j, role in enumerate(roles) if role not in unused]
        for (column, _, doubt), role in zip(meanings, roles, strict=True):
            if doubt and role in unused:
                doubt.report(column.name, "The column is left out.")
        self._most_gaps = [most_gaps(columns[j], roles[j]) for j in self.places_]
        return self

    def _gaps(self, X: TableLike) -> list[NDArray]:
        columns = read_places(X, find_columns(self, X, self.places_))
        return [meaning_of(column).column.missing for column in columns]

    def transform(self, X: TableLike) -> TableLike:
        used = take_columns(X, find_columns(self, X, self.places_))
        check_not_lost(column_names(used), self._gaps(X), self._most_gaps)
        return used


def default_space(X: TableLike, may_drop: bool) -> tuple[Pipeline | None, str]:
    """The steps and the metric for rows of which nothing else is known.

    Identifiers are left out. The distance is Euclidean if the rest is all numbers, or else Gower's.
    """
    if is_sparse(sparse_if_frame(X)) or len(shape_of(X)) != 2 or 0 in shape_of(X):
        return None, "euclidean"
    X = to_host(X)
    floats = complete_floats(X)
    if floats is not None and (floats[:100] % 1).any(axis=0).all():  # no column is whole numbers
        return None, "euclidean"
    step = WithoutIdentifiers().fit(X)
    used = take_columns(X, step.places_) if may_drop else X
    is_plain = floats is not None or all(
        column.kind in ("number", "boolean") and not column.missing.any()
        for column in read_columns(used)
    )
    needs_step = may_drop and not (is_plain and used is X)
    steps = Pipeline([("columns", step)]) if needs_step else None
    return steps, "euclidean" if is_plain else "gower"
