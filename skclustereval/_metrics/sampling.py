"""Which rows to score, and how much of its cluster each one stands for.

A sample is the start of the sampler's random order, which all labelings share. A cluster
that is short of rows there takes its own next ones, so that none is missed and no
labeling's sample depends on another's. Rows that look unusual for their cluster are also
taken from further down the order, and stand for fewer others.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import PreparedData
from .._inputs.sampling import RandomOrder, draw_seed
from .._runtime.types import Seed
from .labeling import Labeling
from .screening import MOST_BOOST, boosts

# Rows that pin down a cluster's mean well enough for an average over rows.
ENOUGH_ROWS = 32


class Sample(NamedTuple):
    rows: NDArray  # sorted
    drawn: NDArray  # marks the rows of the common draw, as against a cluster's extras
    stands_for: NDArray  # weight
    # Multiplies a row's squared residual into its share of the variance.
    uncertainty: NDArray


class Draw:
    def __init__(self, data: PreparedData, random_state: Seed) -> None:
        # Through a fresh generator: data made with the same seed must not echo here.
        order = RandomOrder(data.weights.values, np.random.default_rng(draw_seed(random_state)))
        self.data, self.order, self.keys = data, order.rows, order.keys

    def sample(self, labeling: Labeling, size: int, average: str) -> Sample:
        k = labeling.count
        codes = labeling.codes.take(self.order)
        members = labeling.members.astype(np.intp)
        least = max(2, size // labeling.n_clusters)
        if average == "micro":
            least = min(least, ENOUGH_ROWS)
        drawn = np.bincount(codes[:size].astype(np.intp) + 1, minlength=k + 1)[1:]
        taken = np.maximum(drawn, np.minimum(members, least))
        # Places in the random order, cluster by cluster, after the noise.
        grouped = codes.argsort(kind="stable")
        starts = len(codes) - members.sum() + members.cumsum() - members
        cluster = np.repeat(np.arange(k), taken)
        places = grouped[np.arange(len(cluster)) + (starts - taken.cumsum() + taken)[cluster]]
        cutoff = np.full(k, np.inf)
        partly = taken < members
        cutoff[partly] = self.keys[grouped[(starts + taken)[partly]]]
        # No row further down could be boosted into the sample of an ordinary cluster.
        boost = boosts(self.data, labeling, self.order[: MOST_BOOST * size])
        (unusual,) = (boost > 1).nonzero()
        keys, bar = self.keys[unusual], cutoff[codes[unusual]]
        unusual = unusual[(keys >= bar) & (keys < bar * boost[unusual])]
        places, cluster = np.r_[places, unusual], np.r_[cluster, codes[unusual]]
        boost = np.append(boost, 1).take(places, mode="clip")

        # A row that could not be missed stands for itself; the rest share what is left.
        weights = self.data.weights.values[self.order[places]]
        certain = weights * boost * cutoff[cluster] >= 1
        left = labeling.totals - np.bincount(cluster, weights * certain, k)
        by_chance, shares = np.bincount(cluster, ~certain, k), ~certain / boost
        each = (left / np.maximum(np.bincount(cluster, shares, k), 1 / MOST_BOOST))[cluster]
        stands_for = np.maximum(each * shares, weights)
        bessel = (by_chance / np.maximum(by_chance - 1, 1))[cluster]
        uncertainty = (1 - weights / stands_for) * bessel

        noise = (codes[:size] < 0).nonzero()[0]
        places, padding = np.concatenate([places, noise]), (0, len(noise))
        by_row = self.order[places].argsort()
        stands_for, uncertainty = np.pad(stands_for, padding), np.pad(uncertainty, padding)
        columns = self.order[places], places < size, stands_for, uncertainty
        return Sample(*(column[by_row] for column in columns))
