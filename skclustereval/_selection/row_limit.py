"""Keeping a limit on stored rows, when fitted steps and models hold training rows too."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from joblib import parallel_config
from numpy.typing import NDArray

from .._clusterers.pipelines import split, steps_of, transformed
from .._inputs.arrays import TableLike
from .._inputs.fingerprint import row_hashes
from .._inputs.numbers import read_numbers
from .._structure.voting import Cells
from .encoding import TableEncoder
from .route import Route
from .training_data import TrainingData


def within_limit(route: Route, training: TrainingData, max_rows: int) -> tuple[Route, int]:
    """A copy of the route that keeps to the limit, and the number of rows that it holds."""
    route, parts = _copy_with_parts(route)
    for part in parts:
        if isinstance(part, TableEncoder):
            part.forget_rare_levels()
        elif hasattr(part, "predict"):
            vars(part).pop("labels_", None)
    count = _RowCounter(training.n, _tables_seen(route, training.raw))
    steps = [*steps_of(route.outer), *steps_of(route.shared_steps), *steps_of(route.score_on)]
    if 2 * (held := count(route)) <= max_rows:
        return route, held
    if 2 * (held := count(steps)) <= max_rows:  # the stored rows vote in the model's place
        return replace(route, model=None), held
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


def _tables_seen(route: Route, X: TableLike) -> list[TableLike]:
    """The training rows as each step, however deeply nested, and the model receive them."""
    route, parts = _copy_with_parts(route)
    tables: list[TableLike] = []

    def record(transform: Callable, rows: TableLike, **params: Any) -> TableLike:
        tables.append(rows)
        return transform(rows, **params)

    for part in parts:
        if hasattr(part, "fit") and hasattr(part, "transform"):
            vars(part)["transform"] = partial(record, part.transform)
    with parallel_config(backend="sequential"):
        last = (
            route.scored(X),
            transformed(split(route.model, set())[0], transformed(route.outer, X)),
        )
    return [*tables, *last]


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
    return (len(part),) if isinstance(part, list) else tuple(getattr(part, "shape", ()))


def _hashes(table: TableLike) -> NDArray:
    """In float32, to which some estimators round the rows that they keep."""
    with suppress(ValueError), np.errstate(over="ignore"):  # a table with text stays as it is
        table = read_numbers(table).rounded.astype(np.float32)
    return row_hashes(table)
