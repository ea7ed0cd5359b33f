"""Which rows to score, and how much of its cluster each one stands for.

Rows are put in one random order, heavier ones sooner (priority sampling: Duffield,
Lund and Thorup, J. ACM 54(6), 2007). A sample is the start of that order. A cluster
that is short of rows there takes its own next ones, so that none is missed and no
labeling's sample depends on another's. Rows that look unusual for their cluster are also
taken from further down the order, and stand for fewer others.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from .._distances.interface import PreparedData
from .._inputs.arrays import Seed
from .clustering import Clustering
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
        self.data, weights = data, data.weights.values
        present = weights.nonzero()[0]
        # Through a fresh generator: data made with the same seed must not echo here.
        seed = check_random_state(random_state).randint(2**31 - 1)
        keys = np.random.default_rng(seed).random(len(present)) / weights[present]
        rank = keys.argsort()
        self.order, self.keys = present[rank], keys[rank]

    def sample(self, clustering: Clustering, size: int, average: str) -> Sample:
        k = clustering.count
        codes = clustering.codes.take(self.order)
        members = clustering.members.astype(np.intp)
        least = max(2, size // clustering.n_clusters)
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
        boost = boosts(self.data, clustering, self.order[: MOST_BOOST * size])
        (unusual,) = (boost > 1).nonzero()
        keys, bar = self.keys[unusual], cutoff[codes[unusual]]
        unusual = unusual[(keys >= bar) & (keys < bar * boost[unusual])]
        places, cluster = np.r_[places, unusual], np.r_[cluster, codes[unusual]]
        boost = np.append(boost, 1).take(places, mode="clip")

        # A row that could not be missed stands for itself; the rest share what is left.
        weights = self.data.weights.values[self.order[places]]
        certain = weights * boost * cutoff[cluster] >= 1
        left = clustering.totals - np.bincount(cluster, weights * certain, k)
        by_chance, shares = np.bincount(cluster, ~certain, k), ~certain / boost
        each = (left / np.maximum(np.bincount(cluster, shares, k), 1 / MOST_BOOST))[cluster]
        stands_for = np.maximum(each * shares, weights)
        bessel = (by_chance / np.maximum(by_chance - 1, 1))[cluster]
        uncertainty = (1 - weights / stands_for) * bessel

        noise = (codes[:size] < 0).nonzero()[0]
        places, padding = np.concatenate([places, noise]), (0, len(noise))
        by_row = self.order[places].argsort()
        return Sample(
            self.order[places][by_row],
            (places < size)[by_row],
            np.pad(stands_for, padding)[by_row],
            np.pad(uncertainty, padding)[by_row],
        )
