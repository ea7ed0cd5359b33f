"""Which rows to score, and how much of its cluster each one stands for.

Rows are put in one random order, heavier ones sooner (priority sampling: Duffield,
Lund and Thorup, J. ACM 54(6), 2007). A sample is the start of that order. A cluster
that is short of rows there takes its own next ones, so that none is missed and no
labeling's sample depends on another's.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from .clustering import Clustering

# Rows that pin down a cluster's mean well enough for an average over rows.
ENOUGH_ROWS = 32


class Sample(NamedTuple):
    rows: NDArray  # sorted
    drawn: NDArray  # marks the rows of the common draw, as against a cluster's extras
    stands_for: NDArray  # weight
    # Multiplies a row's squared residual into its share of the variance.
    uncertainty: NDArray


class Draw:
    def __init__(self, weights: NDArray, random_state: Any) -> None:
        self.weights = weights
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

        # A row too heavy to be missed stands for itself; the rest share what is left.
        weights = self.weights[self.order[places]]
        certain = weights * cutoff[cluster] >= 1
        left = clustering.totals - np.bincount(cluster, weights * certain, k)
        by_chance = np.bincount(cluster, ~certain, k)
        each = (left / np.maximum(by_chance, 1))[cluster]
        stands_for = np.where(certain, weights, np.maximum(each, weights))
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
