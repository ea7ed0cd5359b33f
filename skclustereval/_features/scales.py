"""Bringing one column of numbers to a common scale, whatever its unit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from .._runtime.stored import Stored

# With more skewness than this, a column's tail would form clusters of its own.
SKEWNESS = 0.8
# The share of the distinct values that is set aside at each end, but for those that the second
# share of the rows have.
TRIMMED, COMMON = 0.01, 0.05
# No more distinct values than this are ratings or small counts, whose steps stay equal.
FEW_VALUES = 10
QUANTILES = (np.arange(200) + 0.5) / 200


class Distribution:
    """A column's distinct values, and the share of the rows that has each."""

    def __init__(self, values: NDArray, weights: NDArray | None) -> None:
        is_known = ~np.isnan(values)
        known = values if is_known.all() else values[is_known]
        held: NDArray
        if weights is None:
            self.values, held = np.unique(known, return_counts=True)
        else:
            self.values, places = np.unique(known, return_inverse=True)
            held = np.bincount(places, weights[is_known])
        self._below = held.cumsum()
        self.shares = held / self._below[-1]

    def quantiles(self, levels: NDArray | list[float]) -> NDArray:
        return self.values[self._below.searchsorted(np.multiply(levels, self._below[-1]))]

    @cached_property
    def core(self) -> tuple[float, float]:
        """The range without its few wildest values."""
        count = len(self.values)
        cut = max(1, int(TRIMMED * count)) if count > 3 else 0
        # In a short column every value has a large share, even a wild one.
        least = COMMON if count <= FEW_VALUES else max(COMMON, 2 * self.shares.min())
        is_common = self.shares >= least
        kept = np.r_[self.values[[cut, -1 - cut]], self.values[is_common]]
        return float(kept.min()), float(kept.max())

    def fences(self) -> tuple[float, float]:
        """Values beyond these are wild, and count as lying on them."""
        low, high = self.core
        return low - (high - low), high + (high - low)


@dataclass(frozen=True, eq=False)
class Scale(Stored):
    """Values become shares of the way from `start` to `end`, which is the side of any long tail."""

    start: float
    end: float
    # The fitted extremes. A value beyond them goes on at the mean slope, and so stays unusual.
    least: float
    most: float
    # The share of the way at which a logarithm takes over; None for a straight scale.
    knee: float | None = None
    centre: float = 0.0
    spread: float = 1.0

    def bent(self, values: NDArray) -> NDArray:
        shares = np.subtract(values, self.start)
        shares /= self.end - self.start
        shares.clip(0, 1, out=shares)
        if self.knee is not None:
            shares /= self.knee
            np.log1p(shares, out=shares)
            shares /= np.log1p(1 / self.knee)
        return shares

    def __call__(self, values: NDArray) -> NDArray:
        scaled = self.bent(values)
        if ((values < self.least) | (values > self.most)).any():
            scaled += (values - values.clip(self.least, self.most)) / (self.end - self.start)
        scaled -= self.centre
        scaled /= self.spread
        return scaled


def fit_scale(column: Distribution, may_bend: bool) -> Scale:
    """Two rows that differ in the column then differ by as much as in any other, on average.

    For a continuous column that is the standard deviation. A column that is mostly one value
    keeps its small share of the differences, where standardising would blow it up.
    """
    least, most = column.values[[0, -1]]
    low, high = np.clip(column.fences(), least, most)
    scale = Scale(low, high, least, most)
    quantiles = column.quantiles(QUANTILES)
    may_bend &= len(column.values) > FEW_VALUES
    if may_bend and abs(skewness := _skewness(scale.bent(quantiles))) > SKEWNESS:
        scale = scale if skewness > 0 else replace(scale, start=high, end=low)
        scale = replace(scale, knee=_knee(scale.bent(quantiles)))
    bent = scale.bent(column.values)
    centre = column.shares @ bent
    variance = column.shares @ np.square(bent - centre)
    chance_to_differ = column.shares @ (1 - column.shares)
    spread = np.sqrt(variance / chance_to_differ) * np.sign(scale.end - scale.start)
    return replace(scale, centre=float(centre), spread=float(spread))


def _skewness(values: NDArray) -> float:
    offsets = values - values.mean()
    return float(np.mean(offsets**3) / (np.mean(offsets**2) ** 1.5 or 1))


def _knee(shares: NDArray) -> float:
    """The mildest bend that brings the skewness within bounds. Unlike ranks, it keeps gaps."""

    def excess(log_knee: float) -> float:
        return _skewness(np.log1p(shares / np.exp(log_knee))) - SKEWNESS

    # A sharper bend would only open a gap between the smallest value and the next.
    sharpest, mildest = np.log(np.quantile(shares[shares > 0], 0.25)), 20
    if excess(sharpest) * excess(mildest) >= 0:
        return float(np.exp(sharpest if excess(sharpest) >= 0 else mildest))
    return float(np.exp(brentq(excess, sharpest, mildest)))
