"""The distinct rows of the scored data, and samples in which repeats make no clusters."""

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import PreparedData
from .._distances.nearest import nearest_others
from .._inputs.fingerprint import row_hashes
from .._inputs.repeats import expand_weights, fold_repeats
from .._inputs.sampling import WeightedRows, random_rows, sample_rows
from .._inputs.weights import Weights

PROBED_ROWS = 3000
# A distance to the nearest row is a grid's step if this many rows have it, and it is at most
# this many times the shortest.
ROWS_AT_A_STEP, LONGEST_STEP = 4, 1.25


def hashes_of(data: PreparedData) -> NDArray:
    """A number for each row, equal for equal rows."""
    if data.points.shape[0] != data.n:  # condensed distances
        return np.arange(data.n, dtype=np.uint64)
    return data.cached("hashes", lambda: row_hashes(data.points))


def distinct_rows(data: PreparedData, codes: NDArray | None = None) -> WeightedRows:
    """Equal rows that have different `codes` stay apart."""
    if codes is not None:
        return fold_repeats(hashes_of(data) + codes.astype(np.uint64), data.weights)
    return data.cached("distinct rows", lambda: fold_repeats(hashes_of(data), data.weights))


def distinct_among(data: PreparedData, marked: NDArray | None) -> WeightedRows:
    """Of the marked rows; None is all."""
    if marked is None or marked.all():
        return distinct_rows(data)
    return fold_repeats(hashes_of(data), Weights(data.weights.original * marked))


def count_distinct(data: PreparedData, enough: int) -> int:
    """The number of distinct rows with weight, or any number from `enough` up."""
    if data.n > 4 * enough and data.points.shape[0] == data.n:
        rows = data.weights.values[: 2 * enough].nonzero()[0]
        if (count := len(np.unique(row_hashes(data.points[rows])))) >= enough:
            return count
    return len(distinct_rows(data).rows)


def most_clusters(data: PreparedData, wanted: int) -> int:
    """`wanted`, or fewer if that many clusters would have no silhouette."""
    return min(wanted, data.n - 1, count_distinct(data, wanted))


def sample_distinct(
    distinct: WeightedRows, most: int, rng: np.random.Generator, codes: NDArray | None = None
) -> WeightedRows:
    """`codes` are those of all the rows."""
    own_codes = None if codes is None else codes[distinct.rows]
    places, weights = sample_rows(distinct.weights, most, rng, own_codes)
    return WeightedRows(distinct.rows[places], weights)


def independent_sample(
    data: PreparedData, distinct: WeightedRows, most: int, rng: np.random.Generator
) -> WeightedRows:
    """Up to `most` rows that can be taken for independent draws.

    Equal measurements are copies of one draw, so each is taken once. Coarse values, such as
    ratings, are equal by chance, and how often is all the shape that they have.
    """
    rows, weights = distinct
    if weights.given is not None and _repeat_by_chance(data, distinct, rng):
        drawn = expand_weights(weights.original, most, rng)
        return WeightedRows(rows[drawn], Weights(np.ones(len(drawn))))
    return sample_distinct(distinct, most, rng)


def _repeat_by_chance(data: PreparedData, distinct: WeightedRows, rng: np.random.Generator) -> bool:
    """Where rows are equal by chance, about as many are just one step of a grid from another."""
    probed = random_rows(len(distinct.rows), PROBED_ROWS, rng)
    if len(probed) < ROWS_AT_A_STEP:
        return False
    rows, weights = distinct.rows[probed], distinct.weights.values[probed]
    nearest = nearest_others(data, rows, rows, 1)[0][:, 0]
    # Under Gower's distance, rows that differ only in their gaps are at distance 0.
    shortest = nearest.min(where=nearest > 0, initial=np.inf)
    sizes, counts = np.unique((nearest / shortest).round(4), return_counts=True)
    on_a_grid = counts[(counts >= ROWS_AT_A_STEP) & (sizes <= LONGEST_STEP)].sum()
    return bool(on_a_grid > 0 and 2 * on_a_grid >= np.count_nonzero(weights > weights.min()))
