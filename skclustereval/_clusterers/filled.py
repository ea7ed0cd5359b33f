"""HDBSCAN that leaves no row unassigned."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import HDBSCAN

from .._distances.neighbours import search_for
from .._metrics.spaces import make_space
from .._runtime.threads import native_threads, one_blas_thread


def nearest_among(X: NDArray, rows: NDArray, among: NDArray) -> NDArray:
    """For each of `rows`, the nearest of the rows `among`; both are sorted."""
    search = search_for(make_space(X, "euclidean", None, None)[0], native_threads())
    with one_blas_thread():
        return search.nearest(rows, among, 1)[1][:, 0]


class FilledHDBSCAN(HDBSCAN):
    """HDBSCAN, with each noise row given to the cluster of its nearest clustered row.

    Most such rows are true members at a cluster's thin edge. `probabilities_` is
    still 0 for them.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        labels = super().fit(X).labels_
        noise, clustered = (labels < 0).nonzero()[0], (labels >= 0).nonzero()[0]
        if len(noise) and len(clustered):
            labels[noise] = labels[nearest_among(np.asarray(X), noise, clustered)]
        return self
