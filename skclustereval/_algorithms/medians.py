"""k-medians and k-medoids, which pyclustering's search offers and scikit-learn lacks."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans

from .._distances.centres import nearest_centre
from .._inputs.arrays import dense
from .._inputs.numbers import read_numbers
from .._runtime.stored import Stored
from .._runtime.types import Seed, TableLike

MOST_STEPS = 100


class KMedians(Stored, BaseEstimator):
    """From k-means' clusters, alternates between centres and nearest rows."""

    def __init__(self, n_clusters: int = 2, random_state: Seed = None) -> None:
        self.n_clusters, self.random_state = n_clusters, random_state

    def centre(self, rows: NDArray) -> NDArray:
        return np.median(rows, axis=0)

    def fit(self, X: TableLike, y: None = None) -> Self:
        X = dense(read_numbers(X).rounded).astype(float)
        X = X - X[0]
        labels = KMeans(self.n_clusters, n_init=3, random_state=self.random_state).fit_predict(X)
        before, steps = np.empty(0), 0
        while steps < MOST_STEPS and not np.array_equal(labels, before):
            centres = np.array([self.centre(X[labels == label]) for label in np.unique(labels)])
            before, labels = labels, nearest_centre(X, centres)[0]
            steps += 1
        self.labels_ = labels
        return self


class KMedoids(KMedians):
    def centre(self, rows: NDArray) -> NDArray:
        """Under squared Euclidean distance, the medoid is the row nearest the mean."""
        return rows[((rows - rows.mean(axis=0)) ** 2).sum(axis=1).argmin()]
