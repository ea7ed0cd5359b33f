"""The model of one of AutoClusterer's candidates, which labels new rows by what it stores."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from .._distances.centres import nearest_centre
from .._inputs.numbers import largest_magnitude, read_numbers
from .._inputs.tables import count_rows
from .._inputs.weights import read_weights
from .._model.recipe import FitInputs
from .._model.voting import Cells
from .._runtime.stored import Stored
from .._runtime.threads import native_threads, one_blas_thread
from .._runtime.types import MetricLike, Params, TableLike, VectorLike
from .._structure.coordinates import Projection


class PortfolioClusterer(Stored, ClusterMixin, BaseEstimator):
    """One of AutoClusterer's candidates.

    `model_` is the KMeans or GaussianMixture, which works along the principal `axes_` of
    rescaled rows. The other algorithms, and a chosen mixture, store their sample of rows in
    `cells_`, to label new rows by those nearby.
    """

    origins_: dict[int, int]
    projection_: Projection
    model_: KMeans | GaussianMixture | None
    axes_: NDArray
    cells_: Cells
    sample_labels_: NDArray
    labels_: NDArray

    def __init__(self, params: Params, metric: MetricLike, random_state: int) -> None:
        self.params, self.metric, self.random_state = params, metric, random_state

    def fit(self, X: TableLike, y: None = None, sample_weight: VectorLike = None) -> Self:
        from .portfolio import PortfolioRecipe  # which imports this class

        inputs = FitInputs(X, read_weights(sample_weight, count_rows(X)), self.random_state)
        fit = PortfolioRecipe(self.metric).fit_one(self.params, inputs)
        if fit.error:
            raise ValueError(fit.error)
        self.__dict__.update(vars(fit.model))
        return self

    def predict(self, X: TableLike) -> NDArray:
        points = read_numbers(X).exact(self.origins_)
        largest_magnitude(points, X)
        (labels,) = label_all([self], self.projection_(points), native_threads())
        return labels.astype(np.int64)


def label_all(models: Sequence[PortfolioClusterer], X: NDArray, threads: int) -> NDArray:
    """The labels of projected rows under models of one Portfolio, which share the work."""
    labels = np.empty((len(models), len(X)), np.int16)
    voting = [i for i, each in enumerate(models) if each.model_ is None]
    others = {i: each.model_ for i, each in enumerate(models) if each.model_ is not None}
    with one_blas_thread():
        if voting:
            ballots = np.array([models[i].sample_labels_ for i in voting])
            labels[voting] = models[voting[0]].cells_.vote(X, ballots, threads)
        if others:
            reduced = X @ models[min(others)].axes_
        for i, model in others.items():
            if isinstance(model, GaussianMixture):
                labels[i] = model.predict(reduced[:, : model.n_features_in_])
            else:
                labels[i], _ = nearest_centre(reduced, model.cluster_centers_, threads)
    return labels
