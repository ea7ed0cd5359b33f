"""Keeping a limit on stored rows, when fitted steps and models hold training rows too."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from joblib import parallel_config
from numpy.typing import NDArray

from .._clusterers.pipelines import leading_steps, steps_of, transformed
from .._inputs.arrays import shape_of
from .._inputs.fingerprint import row_hashes
from .._inputs.numbers import read_numbers
from .._runtime.types import TableLike
from .fitted import FittedClustering
from .labeller import Labeller
from .space import Space
from .voting import Cells


def copy_within_limit(
    fitted: FittedClustering, max_rows: int | None
) -> tuple[Space, Labeller | None, int | None]:
    """Copies of what labels new rows, and the room that they leave for stored rows.

    The steps and the model may take up to half. Without a labeller, the stored rows must vote.
    """
    labeller = fitted.labeller if fitted.labeller and fitted.labeller.can_predict else None
    (space, labeller), parts = _copy_with_parts((fitted.space, labeller))
    if max_rows is None or max_rows >= fitted.n:
        return space, labeller, max_rows
    for part in parts:
        if hasattr(part, "forget_rare_levels"):  # a stored encoder of version 0.2
            part.forget_rare_levels()
        elif hasattr(part, "predict"):
            vars(part).pop("labels_", None)
    steps = [*steps_of(space.outer), *steps_of(space.steps), *steps_of(space.score_on)]
    count = _RowCounter(fitted.n, _tables_seen(space, labeller, fitted.X))
    for kept in (labeller, None):
        if 2 * (held := count((steps, kept))) <= max_rows:
            return space, kept, max_rows - held
    step = max(steps, key=count)
    raise ValueError(
        f"max_rows={max_rows} cannot hold, since the step {type(step).__name__} keeps "
        f"{count(step):,} training rows of its own. Cluster again without that step, or pass "
        "max_rows=None."
    )


def _copy_with_parts(whole: Any) -> tuple[Any, list]:
    """A deep copy, and every object within it."""
    memo: dict[int, Any] = {}
    copied = deepcopy(whole, memo)
    return copied, [part for key, part in memo.items() if key != id(memo)]


def _tables_seen(space: Space, labeller: Labeller | None, X: TableLike) -> list[TableLike]:
    """The training rows as each step, however deeply nested, and the model receive them."""
    (space, labeller), parts = _copy_with_parts((space, labeller))
    tables: list[TableLike] = []

    def record(transform: Callable, rows: TableLike, **params: Any) -> TableLike:
        tables.append(rows)
        return transform(rows, **params)

    for part in parts:
        if hasattr(part, "fit") and hasattr(part, "transform"):
            vars(part)["transform"] = partial(record, part.transform)
    with parallel_config(backend="sequential"):
        entered = space.enter(X)
        tables.append(space.scored(entered))
        tables.append(transformed(labeller and leading_steps(labeller.model), entered))
    return tables


class _RowCounter:
    """Counts the training rows within a fitted object."""

    def __init__(self, n: int, tables: list[TableLike]) -> None:
        self.n, self.tables = n, tables
        self.widths = {shape[1] for table in self.tables if len(shape := _shape(table)) > 1}

    def __call__(self, fitted: Any) -> int:
        return min(self.n, sum(map(self._rows_in, _copy_with_parts(fitted)[1])))

    def _rows_in(self, part: Any) -> int:
        if isinstance(part, Cells):
            return len(part.rows)
        if isinstance(part, Labeller):
            return len(part.exceptions[0]) if part.exceptions else 0
        shape = _shape(part)
        if shape[:1] == (self.n,) and self.n not in self.widths and not _is_ladder(part):
            return self.n  # it has something of every row
        if len(shape) != 2 or shape[1] not in self.widths:
            return 0
        known = [_hashes(table) for table in self.tables if _shape(table)[1:] == shape[1:]]
        return int(np.isin(_hashes(part), np.concatenate(known)).sum())


def _is_ladder(part: Any) -> bool:
    """Whether it is numbers that only rise, as quantiles do. Those say nothing of any one row."""
    is_floats = isinstance(part, np.ndarray) and part.dtype.kind == "f"
    return is_floats and bool((part[1:] >= part[:-1]).all())


def _shape(part: Any) -> tuple[int, ...]:
    return (len(part),) if isinstance(part, list) else shape_of(part)


def _hashes(table: TableLike) -> NDArray:
    """In float32, to which some estimators round the rows that they keep."""
    with suppress(ValueError), np.errstate(over="ignore"):  # a table with text stays as it is
        table = read_numbers(table).rounded.astype(np.float32)
    return row_hashes(table)
