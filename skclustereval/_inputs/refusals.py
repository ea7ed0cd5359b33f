"""Input that is not a table of single values: what it is, and how to mend it."""

import reprlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import narwhals.stable.v2 as nw
import numpy as np

from .._runtime.types import Points, TableLike
from .arrays import is_missing

NESTED = (list, tuple, set, frozenset, dict, np.ndarray)


class InputError(ValueError):
    """X cannot be measured. `metric` names one that could measure it, if there is one."""

    metric: str | None = None

    def solved_by(self, metric: str | None) -> InputError:
        self.metric = metric
        return self


class NestedCellError(TypeError, ValueError):
    """A column holds lists or records. scikit-learn's users expect a TypeError."""


@contextmanager
def advising(**advice: str) -> Iterator[None]:
    """Add to an error the advice for its metric. Only the caller knows which it can take."""
    try:
        yield
    except InputError as error:
        if error.metric in advice:
            error.args, error.metric = (f"{error} {advice[error.metric]}",), None
        raise


USE_GOWER = "Or pass metric='gower', which takes text and missing values."
USE_PRECOMPUTED = "If it holds condensed distances, pass metric='precomputed'."


def check_container(X: TableLike) -> None:
    """Refuse the objects that hold a table, but are none."""
    if hasattr(type(X), "obsm"):
        raise ValueError(
            "X is an AnnData, which holds several tables. Pass one of them, such as "
            "X.obsm['X_pca'] or X.X."
        )
    if isinstance(X, dict) and not hasattr(X, "shape"):  # a sparse format is one too
        raise TypeError(
            "X is a dict. Pass pandas.DataFrame(X) if it holds columns, or pandas.DataFrame([X]) "
            "if it is one row."
        )
    if type(X).__name__ == "LazyFrame":
        raise ValueError("X is a LazyFrame, which has no rows yet. Pass X.collect().")


def check_two_dimensional(rows: Points, X: TableLike | None = None) -> None:
    """`rows` is X as an array."""
    if rows.ndim == 2:
        return
    problem = f"X must be 2-D, with one row for each point, but its shape is {rows.shape}."
    if rows.ndim == 0:
        raise TypeError(f"X must be a table with one row for each point, not {reprlib.repr(X)}.")
    if rows.ndim > 2:
        raise ValueError(f"{problem} Flatten each point with numpy.reshape(X, (len(X), -1)).")
    cells = [cell for cell in rows[:100].tolist() if not is_missing(cell)]
    if any(isinstance(cell, dict) for cell in cells):
        raise ValueError(f"{problem} Its cells are records: pass pandas.DataFrame(list(X)).")
    if any(isinstance(cell, NESTED) for cell in cells):
        raise ValueError(f"{problem} Its cells are rows: pass numpy.stack(numpy.asarray(X)).")
    if nw.dependencies.is_pandas_like_series(X):
        advice = (
            "If this Series is one row, select it as a table, with table.iloc[[i]]. If it is "
            "one column, pass X.to_frame()."
        )
    else:
        advice = (
            "Reshape your data with numpy.reshape(X, (1, -1)) if it is one row, or with "
            "numpy.reshape(X, (-1, 1)) if it is one column."
        )
    if cells and all(isinstance(cell, str) for cell in cells):
        raise ValueError(
            f"{problem} If it is a list of texts, turn them into numbers first, as with "
            f"TfidfVectorizer().fit_transform(X). {advice}"
        )
    raise InputError(f"{problem} {advice}").solved_by("precomputed")


def check_not_empty(rows: Points) -> None:
    for size, what in zip(rows.shape, ("sample", "feature"), strict=False):
        if not size:
            raise ValueError(
                f"X has 0 {what}(s) (shape={rows.shape}) while a minimum of 1 is required."
            )


def nested_cells(name: Hashable, are_records: bool) -> NestedCellError:
    if are_records:
        what = "records (structs or dicts)"
        advice = (
            "give each field a column of its own, with "
            f"pandas.json_normalize(X[{name!r}].tolist()), polars' "
            f"X.unnest({name!r}) or Arrow's X.flatten()"
        )
    else:
        what = "lists"
        advice = (
            f"turn it into columns: with numpy.stack(X[{name!r}].to_numpy()) if the lists are "
            "vectors of one length, or with MultiLabelBinarizer if they are tags"
        )
    return NestedCellError(
        f"Column {name!r} holds {what}, but each cell of the X argument must be one string, "
        f"date or number. Drop that column, or {advice}."
    )
