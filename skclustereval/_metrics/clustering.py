"""One labeling, checked and counted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import multiplicity
from .labels import check_length, compact_dtype, encode, read_labels, set_aside


class Clustering:
    """Labels, their codes (-1 for noise), and what each cluster holds.

    `totals` are summed weights, `members` count the rows that have weight, and
    `sizes` count a row of weight w > 1 as w rows.
    """

    def __init__(
        self, labels: Any, weights: NDArray, noise_label: Any, name: str = "labels"
    ) -> None:
        self.labels, self.noise_label = read_labels(labels, name), noise_label
        check_length(len(weights), self.labels, name)
        self.clusters, codes = set_aside(*encode(self.labels, name), noise_label)
        self.count = len(self.clusters)
        self.codes = codes.astype(compact_dtype(0, self.count))
        bins = codes + 1
        self.weighted = bool((weights != 1).any())

        def tally(values: NDArray | None) -> NDArray:
            return np.bincount(bins, values, self.count + 1)

        totals = members = sizes = tally(None)
        if self.weighted:
            totals, members = tally(weights), tally(weights > 0)
            sizes = tally(multiplicity(weights))
        self.totals, self.members, self.sizes = (totals[1:].astype(float), members[1:], sizes[1:])
        self.noise_share = float(totals[0] / totals.sum())
        self.n_clusters = int(np.count_nonzero(self.members))

    def widen(self) -> None:
        """Hold compact integer labels as int64, in which users can do arithmetic."""
        self.labels, self.clusters = (self.labels.astype(np.int64), self.clusters.astype(np.int64))

    def fault(self) -> str | None:
        """Why the silhouette is not defined for this labeling, if it is not."""
        found = f"Number of labels is {self.n_clusters}"
        if self.n_clusters < 2:
            clusters = "1 cluster" if self.n_clusters else "0 clusters"
            if not self.noise_share:
                return f"{found}: there is {clusters}, and a silhouette needs at least 2."
            return (
                f"{found} beside noise: there is {clusters}, and a silhouette needs at "
                f"least 2. Rows labelled {self.noise_label!r} are noise; pass "
                "noise_label=None to count them as a cluster."
            )
        if not self.noise_share and self.sizes.max() <= 1:
            return (
                f"{found}, one cluster a row. A silhouette needs from 2 to n_samples - 1 clusters."
            )
        return None
