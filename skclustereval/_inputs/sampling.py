"""The sampler. Rows are put in a random order, heavier ones sooner, and a sample is its start.

That is priority sampling (Duffield, Lund and Thorup, J. ACM 54(6), 2007). A stride would not do:
of a table whose rows alternate, it may see only one kind.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from .._runtime.types import Seed
from .weights import Weights

# Every cluster keeps this many rows in a sample that knows the clusters, if it has them.
ROWS_PER_CLUSTER = 20


class WeightedRows(NamedTuple):
    rows: NDArray  # their numbers, in order
    weights: Weights


class RandomOrder:
    """Of the rows that have weight."""

    def __init__(self, weights: NDArray, rng: np.random.Generator) -> None:
        present = weights.nonzero()[0]
        keys = rng.random(len(present)) / weights[present]
        rank = keys.argsort()
        self.weights, self.rows, self.keys = weights, present[rank], keys[rank]

    def chances(self, rows: NDArray, size: int) -> NDArray:
        """The chance that each of these rows had to be among the first `size`."""
        return np.minimum(1, self.weights[rows] * self.keys[size])


def draw_seed(random_state: Seed) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def random_rows(n: int, most: int, seed: np.random.Generator | int = 0) -> NDArray:
    """At most `most` of n rows of equal weight, in order."""
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(seed).choice(n, most, replace=False))


def sample_rows(
    weights: Weights, most: int, rng: np.random.Generator, codes: NDArray | None = None
) -> WeightedRows:
    """At most `most` rows, with weights under which they are like the whole.

    With `codes`, up to half of them go to give each cluster its first few rows, and there is at
    least one for each. Noise is -1.
    """
    present = weights.values.nonzero()[0]
    is_even = len(present) <= most or np.ptp(weights.values[present]) == 0
    if len(present) <= most or (is_even and codes is None):
        rows = present[random_rows(len(present), most, rng)]
        return WeightedRows(rows, weights.take(rows))
    order = RandomOrder(weights.values, rng)
    places = slice(most) if codes is None else _covering(codes[order.rows], most)
    rows = np.sort(order.rows[places])
    if is_even:
        return WeightedRows(rows, weights.take(rows))
    # A heavy row was likelier to be drawn, which must not count twice.
    adjusted = weights.values[rows] / order.chances(rows, most)
    mean_weight = (weights.original[present] / len(present)).sum()
    return WeightedRows(rows, Weights(adjusted / adjusted.mean() * mean_weight))


def _covering(codes: NDArray, most: int) -> NDArray:
    """The places of each cluster's first few rows, and then of the first among the others."""
    n_clusters = int(np.count_nonzero(np.bincount(codes[codes >= 0])))
    least = np.clip(most // (2 * max(n_clusters, 1)), 1, ROWS_PER_CLUSTER)
    is_early = (turns(codes) < least) & (codes >= 0)
    return (~is_early).argsort(kind="stable")[: max(most, n_clusters)]


def turns(codes: NDArray) -> NDArray:
    """How many rows of its own cluster come before each row."""
    order = codes.argsort(kind="stable")
    sizes = np.bincount(codes.astype(np.intp) + 1)
    places = np.empty(len(codes), np.intp)
    places[order] = np.arange(len(codes)) - (sizes.cumsum() - sizes).repeat(sizes)
    return places


def share_out(values: NDArray, codes: NDArray, sample: WeightedRows) -> NDArray:
    """Each cluster's sum of `values`, shared among its sampled rows.

    A small cluster is over-represented, so each of its rows stands for fewer.
    """
    strata = codes.astype(np.intp) + 1
    own, weights = strata[sample.rows], sample.weights.values
    return weights / np.bincount(own, weights)[own] * np.bincount(strata, values)[own]
