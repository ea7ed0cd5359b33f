"""Whether columns of numbers share a unit, as embeddings, pixels and coordinates do."""

import math

import numpy as np
from numpy.typing import NDArray

from .._inputs.arrays import is_sparse
from .._runtime.types import Points
from .scales import Distribution

# Columns in one unit have ranges within this ratio of each other.
RANGE_RATIO = 8
# From this many columns, the narrowest quarter may be idle, as an image's edge is.
WIDE = 16
# Columns are records of different things if this share of them are categories.
CATEGORY_SHARE = 0.25
# Prepared columns have means and correlations under this, or deviations within the ratio.
NEAR_ZERO, DEVIATION_RATIO = 0.05, 1.5
# Correlations are taken among this many columns.
CORRELATED = 100
# Counts of words have over this many columns, and under this share of them is not zero.
VOCABULARY, THIN = 100, 0.1


def is_thin(rows: Points) -> bool:
    """Whether the rows are wide and mostly zeros, like counts of words."""
    filled = np.count_nonzero(rows.data if is_sparse(rows) else rows)
    return bool(rows.shape[1] > VOCABULARY and filled < THIN * rows.shape[0] * rows.shape[1])


def common_unit(
    numbers: NDArray, weights: NDArray, n_categories: int, insist: bool
) -> float | None:
    """A column's typical deviation. None if the columns do not share a unit, unless we `insist`.

    `numbers` is a sample of the rows, with NaN for missing values.
    """
    numbers = numbers[:, np.fmin.reduce(numbers) < np.fmax.reduce(numbers)]
    if not numbers.size:
        return 1.0 if insist else None
    columns = [Distribution(each, weights) for each in numbers.T]
    ranges = [np.ptp(each.core) for each in columns]
    # Groups that lie far apart widen a column, and that is no sign of another unit.
    are_alike = _are_alike(ranges) or _are_alike(list(map(_range_without_gaps, columns)))
    are_records = n_categories >= CATEGORY_SHARE * (n_categories + len(columns))
    if not (insist or (are_alike and not are_records) or _are_prepared(numbers, weights)):
        low, high = np.transpose([each.fences() for each in columns])
        if not _are_prepared(np.where((numbers < low) | (numbers > high), 0, numbers), weights):
            return None
    return math.hypot(*map(_deviation, columns)) / math.sqrt(len(columns))


def _are_alike(ranges: list[float]) -> bool:
    narrowest = np.quantile(ranges, 0.25 if len(ranges) >= WIDE else 0, method="lower")
    return bool(max(ranges) <= RANGE_RATIO * narrowest)


def _range_without_gaps(column: Distribution) -> float:
    """A gap is wider than the stretch of values on either side of it."""
    low, high = column.core
    values = column.values[(column.values >= low) & (column.values <= high)]
    side = max(5, len(values) // 20)
    stretches, steps = values[side:] - values[:-side], np.diff(values)[side:-side]
    is_gap = steps > np.maximum(stretches[: len(steps)], stretches[side + 1 :])
    return high - low - steps[is_gap].sum()


def _deviation(column: Distribution) -> float:
    low, high = column.fences()
    shares = (column.values.clip(low, high) - low) / (high - low)  # whose squares cannot overflow
    return (high - low) * math.sqrt(column.shares @ (shares - column.shares @ shares) ** 2)


def _are_prepared(numbers: NDArray, weights: NDArray) -> bool:
    """Whether they are principal components, or have been standardised."""
    sizes = np.fmax.reduce(np.abs(numbers))
    bounded, shares = np.nan_to_num(numbers / sizes), weights / weights.sum()
    spreads = np.sqrt(shares @ bounded**2)
    standard = bounded / spreads
    # Few columns may be near zero by chance, so theirs must be exact but for a cell or two.
    near_zero = NEAR_ZERO if len(sizes) >= WIDE else min(NEAR_ZERO, 4 / len(numbers))
    if len(sizes) < 2 or np.abs(shares @ standard).max() > near_zero:
        return False
    deviations = spreads * sizes
    if deviations.max() <= DEVIATION_RATIO * deviations.min():
        return True
    widest = standard[:, np.argsort(-deviations)[:CORRELATED]]
    correlations = (widest.T * shares @ widest)[np.triu_indices(widest.shape[1], 1)]
    return bool(np.sqrt(np.mean(correlations**2)) < near_zero)
