"""One labeling, checked and counted."""

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import PreparedData
from .._inputs.labels import check_length, compact_dtype, encode, read_labels, set_aside
from .._inputs.weights import Weights
from .._runtime.types import NoiseLabels, VectorLike


class Labeling:
    """Labels, their codes (-1 for noise), and what each cluster holds.

    `totals` are summed weights, `members` count the rows that have weight, and
    `sizes` count a row of weight w > 1 as w rows.
    """

    def __init__(
        self, labels: VectorLike, weights: Weights, noise: NoiseLabels = (-1,), name: str = "labels"
    ) -> None:
        self.labels, self.noise, self.weights = read_labels(labels, name), noise, weights
        check_length(len(weights), self.labels, name)
        self.clusters, codes = encode(self.labels, name)
        for label in noise:
            self.clusters, codes = set_aside(self.clusters, codes, label)
        self.count = len(self.clusters)
        self.codes = codes.astype(compact_dtype(0, self.count))
        bins = codes + 1

        def tally(values: NDArray | None) -> NDArray:
            return np.bincount(bins, values, self.count + 1)

        totals = members = sizes = tally(None)
        if weights.given is not None:
            totals, sizes = tally(weights.values), tally(weights.counts)
            members = tally(weights.values > 0)
        self.totals, self.members, self.sizes = totals[1:].astype(float), members[1:], sizes[1:]
        self.noise_share = float(totals[0] / (totals.sum() or 1))
        self.n_clusters = int(np.count_nonzero(self.members))

    @property
    def clustered(self) -> NDArray:
        """Marks the rows that have weight and are not noise."""
        return (self.codes >= 0) & (self.weights.values > 0)

    def take(self, rows: NDArray, weights: Weights | None = None) -> Labeling:
        return Labeling(self.labels[rows], weights or self.weights.take(rows), self.noise)

    def fault(self) -> str | None:
        """Why the silhouette is not defined for this labeling, if it is not."""
        found = f"Number of labels is {self.n_clusters}"
        if self.n_clusters < 2:
            clusters = "1 cluster" if self.n_clusters else "0 clusters"
            if not self.noise_share:
                return f"{found}: there is {clusters}, and a silhouette needs at least 2."
            return (
                f"{found} beside noise: there is {clusters}, and a silhouette needs at "
                f"least 2. Rows labelled {self.noise[0]!r} are noise; pass "
                "noise_label=None to count them as a cluster."
            )
        if not self.noise_share and self.sizes.max() <= 1:
            return (
                f"{found}, one cluster a row. A silhouette needs from 2 to n_samples - 1 clusters."
            )
        return None


def with_gaps_as_noise(labeling: Labeling, data: PreparedData) -> Labeling:
    """In the user's labels, HDBSCAN's -3 is noise too, if only rows with missing values have it."""
    points, clusters = data.points, labeling.clusters
    if clusters.dtype.kind in "if" and -3 in clusters[:2] and points.dtype.kind == "f":
        marked = data.metric.take(points, (labeling.labels == -3).nonzero()[0])
        if np.isnan(marked.reshape(marked.shape[0], -1).sum(axis=1)).all():
            return Labeling(labeling.labels, data.weights, (*labeling.noise, -3))
    return labeling
