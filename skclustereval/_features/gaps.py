"""Telling ordinary missing values from rows that are empty, and from a column that was lost."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from .._inputs.columns import Column
from .._inputs.roles import Role

# A column may lack all its values in a batch of this many rows. If the fitted rows had more gaps
# in it, so may a batch, up to the second number. If this share of them had one, any batch may.
FEW_ROWS, MOST_GAPS, OFTEN_MISSING = 2, 20, 0.25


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
    """Raise if a column has no value in a batch. A few wholly empty rows are no such batch."""
    n = len(gaps[0])
    count = n if n > MOST_GAPS else np.count_nonzero(~rows_without_values(gaps, n))
    triples = zip(names, gaps, limits, strict=True)
    if lost := [name for name, missing, limit in triples if count > limit and missing.all()]:
        which = f"Column {lost[0]!r} has" if len(lost) == 1 else f"The columns {lost} have"
        raise ValueError(
            f"{which} no value in any of these {n:,} rows, unlike in fit. Check where "
            "the rows come from. If the values are truly unknown, pass these rows together with "
            "some that have them."
        )
