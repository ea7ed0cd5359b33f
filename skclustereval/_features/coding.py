"""From the values that were read to coordinates: each column's code, and their balance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .._distances.table import prepare_points
from .._inputs.fingerprint import row_hashes
from .._inputs.repeats import fold_repeats
from .._inputs.sampling import sample_rows
from .._inputs.weights import Weights
from .._runtime.stored import Stored
from .._structure.evidence import has_clusters
from .filling import Filler, fit_filler
from .reader import Reading, Survey
from .scales import Distribution, Scale, fit_scale
from .units import WIDE, common_unit

# What involves several columns is learned from at most this many rows, and about this many values.
SAMPLE_ROWS, FEWEST_ROWS, SAMPLE_VALUES = 10_000, 500, 500_000
# A category leaves a perfect gap, which would override any groups in the numbers. Where the
# numbers show groups, it gets this weight.
MINOR_WEIGHT = 0.2
# A category that this share of the rows have says little of what kind of table it is.
NEARLY_ALL = 0.95


@dataclass(frozen=True, eq=False)
class Code(Stored):
    """One column's coordinates. Numbers without a `scale` stay as they are."""

    reading: Reading
    scale: Scale | None = None
    # Of two values that stay as they are: those values.
    ends: tuple[float, float] | None = None
    # Whether a category has a coordinate for its rare levels.
    has_others: bool = False
    # The distance between two levels, or the length of one deviation.
    unit: float = 1.0
    weight: float = 1.0

    @property
    def is_categorical(self) -> bool:
        return self.reading.role != "measurement" and self.ends is None

    @property
    def is_as_given(self) -> bool:
        is_plain = self.reading.kind == "number" and not self.reading.origin
        return is_plain and not self.is_categorical and self.scale is None and self.weight == 1

    @property
    def width(self) -> int:
        levels = self.reading.levels if self.reading.role == "category" else None
        return 1 if levels is None else len(levels) + self.has_others

    @property
    def one(self) -> float:
        """A category's coordinate where it applies."""
        return self.unit if self.width == 1 else self.unit * 0.5**0.5

    def write(self, values: NDArray, out: NDArray) -> None:
        """Into (rows, width) zeros, with NaN where a value is missing."""
        role = self.reading.role
        if role == "category":
            places = np.where(values < 0, self.width - 1, values) if self.has_others else values
            (rows,) = (places >= 0).nonzero()
            out[rows, places[rows].astype(np.intp)] = self.one
            out[np.isnan(values)] = np.nan
        elif self.ends is not None:
            out[:, 0] = self.ends[0] * (1 - values) + self.ends[1] * values
        elif role == "value or blank":
            out[:, 0] = ~np.isnan(values) * self.unit
        else:
            np.multiply(self.scale(values) if self.scale else values, self.unit, out=out[:, 0])


def spans_of(codes: Sequence[Code]) -> list[slice]:
    ends = np.cumsum([code.width for code in codes]).tolist()
    return [slice(end - code.width, end) for code, end in zip(codes, ends, strict=True)]


def coordinates_of(codes: Sequence[Code], values: Sequence[NDArray]) -> NDArray:
    """Before any filling, and without the weights."""
    spans = spans_of(codes)
    out = np.zeros((len(values[0]), spans[-1].stop), order="F")
    for code, own, span in zip(codes, values, spans, strict=True):
        code.write(own, out[:, span])
    return out


@dataclass(frozen=True, eq=False)
class Coding(Stored):
    codes: list[Code]
    filler: Filler
    numbers_show_groups: bool

    def __call__(self, values: Sequence[NDArray]) -> NDArray:
        out = coordinates_of(self.codes, values)
        has_gap = np.zeros(len(out), bool)
        for code, own in zip(self.codes, values, strict=True):
            if code.reading.role != "value or blank":
                has_gap |= np.isnan(own)
        self.filler.fill(out, has_gap.nonzero()[0])
        for code, span in zip(self.codes, spans_of(self.codes), strict=True):
            if code.weight != 1:
                out[:, span] *= code.weight
        return out


def fit_coding(
    table: Survey, weights: Weights, scale: bool | str, factors: Sequence[float]
) -> Coding:
    """`weights` are of the survey's rows, and `factors` the user's weights for its columns."""
    most = min(SAMPLE_ROWS, max(FEWEST_ROWS, SAMPLE_VALUES // len(table.values)))
    rows, some_weights = sample_rows(weights, most, np.random.default_rng(0))
    sample = [values[rows] for values in table.values]
    codes = _codes(table, weights, sample, some_weights.values, scale)
    points = coordinates_of(codes, sample)
    rows, some_weights = _in_own_order(points, some_weights)
    show_groups = _numbers_show_groups(codes, points[rows], some_weights)
    if show_groups:
        codes = [replace(c, unit=c.unit * MINOR_WEIGHT) if c.is_categorical else c for c in codes]
        points = coordinates_of(codes, sample)
    points, spans = points[rows], spans_of(codes)
    categories = [(span, c.one) for c, span in zip(codes, spans, strict=True) if c.is_categorical]
    filler = fit_filler(points, some_weights.original, _bounds(codes, points), categories)
    for j, (code, values) in enumerate(zip(codes, table.values, strict=True)):
        codes[j] = replace(code, weight=factors[j] * _trust(code, values, weights))
    return Coding(codes, filler, show_groups)


def _codes(
    table: Survey,
    weights: Weights,
    sample: list[NDArray],
    sample_weights: NDArray,
    scale: bool | str,
) -> list[Code]:
    readings, shared = table.readings, None
    is_number = [each.role == "measurement" and each.kind == "number" for each in readings]
    numbers = [values for values, marked in zip(sample, is_number, strict=True) if marked]
    if numbers and scale is not True:
        n_categories = sum(
            each.role != "measurement" and _commonest_share(values, sample_weights) < NEARLY_ALL
            for each, values in zip(readings, sample, strict=True)
        )
        shared = common_unit(np.array(numbers).T, sample_weights, n_categories, scale is False)
    unit, codes = shared or 1.0, []
    for reading, values, marked in zip(readings, table.values, is_number, strict=True):
        if marked and shared:
            codes.append(Code(reading))
        elif reading.role == "measurement":
            column = Distribution(values, None if weights.given is None else weights.values)
            codes.append(Code(reading, fit_scale(column, reading.kind != "ordered"), unit=unit))
        elif (
            shared and len(numbers) >= WIDE and (ends := _idle_ends(reading, values, weights, unit))
        ):
            codes.append(Code(reading, ends=ends))
        else:
            codes.append(Code(reading, has_others=bool((values < 0).any()), unit=unit))
    return codes


def _commonest_share(codes: NDArray, weights: NDArray) -> float:
    return (
        np.bincount(np.nan_to_num(codes, nan=-2).astype(np.intp) + 2, weights).max() / weights.sum()
    )


def _idle_ends(
    reading: Reading, codes: NDArray, weights: Weights, unit: float
) -> tuple[float, float] | None:
    """The two values of a column that varies less than the others, such as a pixel at the edge."""
    if reading.role != "two-valued":
        return None
    assert reading.levels is not None
    low, high = reading.levels.astype(float) if reading.kind == "number" else (0, 1)
    is_known = ~np.isnan(codes)
    share = np.average(codes[is_known], weights=weights.values[is_known])
    return (
        (float(low), float(high)) if (high - low) * np.sqrt(share * (1 - share)) <= unit else None
    )


def _in_own_order(points: NDArray, weights: Weights) -> tuple[NDArray, Weights]:
    """The distinct rows, in an order that follows from their values alone.

    So what is drawn from them does not depend on the order of the table's rows or columns.
    """
    bounded = _standardised(points, weights)
    # Any function will do that is blind to the columns' order and direction, and seldom ties.
    scores = np.nan_to_num(np.sqrt(np.abs(bounded) + 0.1) + np.abs(bounded) * bounded**2 / 50).sum(
        axis=1
    )
    order = scores.round(9).argsort(kind="stable")
    firsts, folded = fold_repeats(row_hashes(points[order]), weights.take(order))
    return order[firsts], folded


def _standardised(points: NDArray, weights: Weights) -> NDArray:
    is_known = ~np.isnan(points)
    held = (weights.values @ is_known).clip(1e-300)
    bounded = points - np.nan_to_num(np.fmin.reduce(points))
    bounded /= np.where((top := np.fmax.reduce(bounded)) > 0, top, 1)
    return bounded - weights.values @ np.nan_to_num(bounded) / held


def _numbers_show_groups(codes: list[Code], points: NDArray, weights: Weights) -> bool:
    """Asked only beside categories. A value that many rows share would pass for a group."""
    if not any(code.is_categorical for code in codes):
        return False
    places = [
        span.start for c, span in zip(codes, spans_of(codes), strict=True) if not c.is_categorical
    ]
    places = [
        j for j in places if np.average(np.isnan(points[:, j]), weights=weights.values) < 0.25
    ]
    places = [j for j in places if Distribution(points[:, j], weights.values).shares.max() <= 0.1]
    if not places:
        return False
    n_gaps = np.isnan(points[:, places]).sum(axis=1)
    (rows,) = (n_gaps <= np.median(n_gaps)).nonzero()
    measured = points[np.ix_(rows, places)]
    measured = np.nan_to_num(measured - np.nanmean(points[:, places], axis=0))
    measured /= np.abs(measured).max() or 1
    by_shape = np.argsort(np.abs(measured).sum(axis=0))
    return has_clusters(prepare_points(measured[:, by_shape], weights=weights.take(rows)))


def _bounds(codes: list[Code], points: NDArray) -> NDArray:
    """Of each coordinate, without its wild values."""
    bounds = np.nan_to_num([np.fmin.reduce(points), np.fmax.reduce(points)])
    for code, span in zip(codes, spans_of(codes), strict=True):
        if code.reading.role == "measurement" and code.scale is None and np.ptp(bounds[:, span]):
            bounds[:, span.start] = Distribution(points[:, span.start], None).fences()
    return bounds


def _trust(code: Code, values: NDArray, weights: Weights) -> float:
    """Filled values may add no more spread than the known ones have."""
    if code.reading.role == "value or blank" or not (is_missing := np.isnan(values)).any():
        return 1.0
    missing = np.average(is_missing, weights=weights.values)
    return float(np.sqrt(min(1, (1 - missing) / missing)))
