"""Choosing each column's code, so that none outweighs the others by accident."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .._distances.table import prepare_points
from .._inputs.fingerprint import row_hashes
from .._inputs.repeats import fold_repeats
from .._inputs.sampling import WeightedRows, sample_rows
from .._inputs.weights import Weights
from .._structure.evidence import has_clusters
from .coding import Code, Coding, coordinates_of, spans_of
from .filling import fit_filler
from .reading import Reading
from .scales import Distribution, fit_scale
from .survey import Survey
from .units import WIDE, common_unit

# What involves several columns is learned from at most this many rows, and about this many values.
SAMPLE_ROWS, FEWEST_ROWS, SAMPLE_VALUES = 10_000, 500, 500_000
# A category leaves a perfect gap, which would override any groups in the numbers. Where the
# numbers show groups, it gets this weight.
MINOR_WEIGHT = 0.2
# In a number, a value that this share of the rows have would pass for a group. So would the gaps,
# from the second share.
COMMON_VALUE, MANY_GAPS = 0.1, 0.25
# A category that this share of the rows have says little of what kind of table it is.
NEARLY_ALL = 0.95


def fit_coding(
    table: Survey, weights: Weights, scale: bool | str, factors: Sequence[float]
) -> Coding:
    """`weights` are of the survey's rows, and `factors` the user's weights for its columns."""
    most = min(SAMPLE_ROWS, max(FEWEST_ROWS, SAMPLE_VALUES // len(table.values)))
    rows, drawn = sample_rows(weights, most, np.random.default_rng(0))
    sample = [values[rows] for values in table.values]
    unit = None if scale is True else _unit(table.readings, sample, drawn.values, scale is False)
    is_wide = sum(map(_is_number, table.readings)) >= WIDE
    columns = list(zip(table.readings, table.values, strict=True))
    codes = [_code(reading, values, weights, unit, is_wide) for reading, values in columns]

    points = coordinates_of(codes, sample)
    rows, drawn = _in_own_order(points, drawn)
    if show_groups := _numbers_show_groups(codes, points[rows], drawn):
        codes = [replace(c, unit=c.unit * MINOR_WEIGHT) if c.is_categorical else c for c in codes]
        points = coordinates_of(codes, sample)
    spans = spans_of(codes)
    categories = [(span, c.one) for c, span in zip(codes, spans, strict=True) if c.is_categorical]
    filler = fit_filler(points[rows], drawn.original, _bounds(codes, points), categories)

    for j, (reading, values) in enumerate(columns):
        codes[j] = replace(codes[j], weight=factors[j] * _trust(reading, values, weights))
    return Coding(codes, filler, show_groups)


def _is_number(reading: Reading) -> bool:
    return reading.role == "measurement" and reading.kind == "number"


def _unit(
    readings: list[Reading], sample: list[NDArray], weights: NDArray, insist: bool
) -> float | None:
    """That the numbers share, if they do."""
    numbers, n_categories = [], 0
    for reading, values in zip(readings, sample, strict=True):
        if _is_number(reading):
            numbers.append(values)
        elif reading.role != "measurement":
            levels = Distribution(np.nan_to_num(values, nan=-2), weights)
            n_categories += levels.shares.max() < NEARLY_ALL
    return common_unit(np.transpose(numbers), weights, n_categories, insist) if numbers else None


def _code(
    reading: Reading, values: NDArray, weights: Weights, shared: float | None, is_wide: bool
) -> Code:
    unit, row_weights = shared or 1.0, None if weights.given is None else weights.values
    if shared and _is_number(reading):
        return Code(reading)
    if reading.role == "measurement":
        scale = fit_scale(Distribution(values, row_weights), may_bend=reading.kind != "ordered")
        return Code(reading, scale, unit=unit)
    if shared and is_wide and reading.role == "two-valued":
        assert reading.levels is not None
        low, high = map(float, reading.levels if reading.kind == "number" else (0, 1))
        # One that varies less than the numbers is one of them, such as a pixel at the edge.
        if (high - low) * np.sqrt(Distribution(values, row_weights).shares.prod()) <= unit:
            return Code(reading, ends=(low, high))
    return Code(reading, has_others=bool((values < 0).any()), unit=unit)


def _in_own_order(points: NDArray, weights: Weights) -> WeightedRows:
    """The distinct rows, in an order that follows from their values alone.

    So what is drawn from them does not depend on the order of the table's rows or columns.
    """
    low, high = np.fmin.reduce(points), np.fmax.reduce(points)
    shares = (points - low) / np.where(high > low, high - low, 1)
    known = weights.values @ ~np.isnan(shares)
    means = weights.values @ np.nan_to_num(shares) / np.where(known > 0, known, 1)
    # Any score will do that is blind to the columns' order and direction, and seldom ties.
    terms = np.nan_to_num(np.sqrt(np.abs(shares - means) + 0.1))
    scores = terms.sum(axis=1)
    # Flags that are equally common still differ in which rows have them.
    scores += terms @ np.average(terms * np.sin(9 * scores)[:, None], 0, weights.values)
    order = scores.round(9).argsort(kind="stable")
    firsts, folded = fold_repeats(row_hashes(points[order]), weights.take(order))
    return WeightedRows(order[firsts], folded)


def _numbers_show_groups(codes: list[Code], points: NDArray, weights: Weights) -> bool:
    """Asked only where there are categories too."""

    def is_measured(values: NDArray) -> bool:
        if np.average(np.isnan(values), weights=weights.values) >= MANY_GAPS:
            return False
        return Distribution(values, weights.values).shares.max() <= COMMON_VALUE

    if not any(code.is_categorical for code in codes):
        return False
    spans = zip(codes, spans_of(codes), strict=True)
    numbers = [span.start for code, span in spans if not code.is_categorical]
    if not (places := [j for j in numbers if is_measured(points[:, j])]):
        return False
    n_gaps = np.isnan(points[:, places]).sum(axis=1)
    (fullest,) = (n_gaps <= np.median(n_gaps)).nonzero()
    offsets = np.nan_to_num(points[:, places] - np.nanmean(points[:, places], axis=0))[fullest]
    offsets /= np.abs(offsets).max() or 1
    own_order = np.abs(offsets).sum(axis=0).argsort()
    return has_clusters(prepare_points(offsets[:, own_order], weights=weights.take(fullest)))


def _bounds(codes: list[Code], points: NDArray) -> NDArray:
    """Of each coordinate, without its wild values."""
    bounds = np.nan_to_num([np.fmin.reduce(points), np.fmax.reduce(points)])
    for code, span in zip(codes, spans_of(codes), strict=True):
        if _is_number(code.reading) and code.scale is None and np.ptp(bounds[:, span]):
            bounds[:, span.start] = Distribution(points[:, span.start], None).fences()
    return bounds


def _trust(reading: Reading, values: NDArray, weights: Weights) -> float:
    """Filled values may add no more spread than the known ones have."""
    if reading.role == "value or blank" or not (is_missing := np.isnan(values)).any():
        return 1.0
    missing = np.average(is_missing, weights=weights.values)
    return float(np.sqrt(min(1, (1 - missing) / missing)))
