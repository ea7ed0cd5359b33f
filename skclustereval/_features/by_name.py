"""Steps that find their columns by name."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from .._clusterers.pipelines import steps_of
from .._inputs.arrays import is_sparse, shape_of, to_host
from .._inputs.columns import read_columns
from .._inputs.names import check_columns
from .._inputs.numbers import complete_floats
from .._inputs.refusals import NestedCellError
from .._inputs.tables import count_rows
from .._runtime.stored import Stored
from .._runtime.types import TableLike
from .gaps import rows_without_values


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
