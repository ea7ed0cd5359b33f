"""The density clusterer that an AutoClusterer stored by version 0.1 may hold."""

from typing import Self

from sklearn.cluster import HDBSCAN

from .._distances.neighbors import search_for
from .._distances.table import prepare
from .._inputs.arrays import TableLike


class FilledHDBSCAN(HDBSCAN):
    """HDBSCAN, with each noise row given to the cluster of its nearest clustered row.

    Most such rows are true members at a cluster's thin edge. `probabilities_` is
    still 0 for them.
    """

    def fit(self, X: TableLike, y: None = None) -> Self:
        labels = super().fit(X).labels_
        noise, clustered = (labels < 0).nonzero()[0], (labels >= 0).nonzero()[0]
        if len(noise) and len(clustered):
            labels[noise] = labels[search_for(prepare(X), 1).nearest(noise, clustered, 1)[1][:, 0]]
        return self
