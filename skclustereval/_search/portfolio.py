"""AutoClusterer's candidates: four algorithms, fitted on one sample and one neighbour graph."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.mixture import GaussianMixture

from .._clusterers.pipelines import Estimator, Params, setting
from .._distances.centres import indicators, nearest_centre
from .._distances.interface import MetricLike
from .._distances.merging import cut
from .._distances.table import prepare_points
from .._inputs.arrays import Points, TableLike
from .._inputs.fingerprint import row_hashes
from .._inputs.numbers import largest_magnitude, read_numbers
from .._inputs.tables import count_rows, random_rows
from .._inputs.weights import read_weights
from .._runtime.progress import Advance, silent
from .._runtime.threads import native_threads, one_blas_thread
from .._runtime.workers import count_threads, map_threads
from .._structure.communities import CommunityTree
from .._structure.coordinates import NARROW, Projection, gross_outliers, leading_axes
from .._structure.graph import MOST_ROWS, NEIGHBORS, NeighborGraph, neighbor_graph
from .._structure.hdbscan import dense_groups
from .._structure.ties import spread_ties
from .._structure.voting import Cells
from .fits import FitInputs, FitResult, attempt, clustered
from .kmeans import KMeansFamily

# The principal axes that a mixture is fitted on.
MIXTURE_COLUMNS = 10
MOST_CELLS = 700
# A second, wider graph sees broad groups that the usual one splits.
MORE_NEIGHBORS = 40
# Unless the user asks for more, candidates go up to this many clusters, of this mean size.
MOST_CLUSTERS, ROWS_PER_CLUSTER = 500, 8


class PortfolioClusterer(ClusterMixin, BaseEstimator):
    """One of AutoClusterer's candidates.

    `model_` is the KMeans or GaussianMixture, which works along the principal `axes_` of
    rescaled rows. The other algorithms store their sample of rows in `cells_`, to label new
    rows by those nearby.
    """

    def __init__(self, params: Params, metric: MetricLike, random_state: int) -> None:
        self.params, self.metric, self.random_state = params, metric, random_state

    def fit(self, X: TableLike, y: None = None, sample_weight: TableLike = None) -> Self:
        inputs = FitInputs(X, read_weights(sample_weight, count_rows(X)), self.random_state)
        ((fit,),) = Portfolio(inputs, self.metric).fit([self.params])
        if fit.error:
            raise ValueError(fit.error)
        self.__dict__.update(fit.model.__dict__)
        return self

    def predict(self, X: TableLike) -> NDArray:
        points = read_numbers(X).exact(self.origins_)
        largest_magnitude(points, X)
        return _label_all([self], self.projection_(points), native_threads())[0].astype(np.int64)

    origins_: dict[int, int]
    projection_: Projection
    model_: Estimator
    axes_: NDArray
    cells_: Cells
    sample_labels_: NDArray
    labels_: NDArray


def _label_all(models: Sequence[PortfolioClusterer], X: NDArray, threads: int) -> list[NDArray]:
    """The labels of projected rows under models of one Portfolio, which share the work."""
    voting = [model for model in models if model.model_ is None]
    labels = {}
    with one_blas_thread():
        if voting:
            ballots = np.array([model.sample_labels_ for model in voting])
            labels = dict(
                zip(map(id, voting), voting[0].cells_.vote(X, ballots, threads), strict=True)
            )
        if others := [model for model in models if model.model_ is not None]:
            reduced = X @ others[0].axes_
        for model in others:
            if isinstance(fitted := model.model_, GaussianMixture):
                labels[id(model)] = fitted.predict(reduced[:, :MIXTURE_COLUMNS])
            else:
                labels[id(model)] = nearest_centre(reduced, fitted.cluster_centers_, threads)[
                    0
                ].astype(np.int16)
    return [labels[id(model)] for model in models]


class Portfolio:
    """The family of all four algorithms. `rows` are the ones that it fits them on."""

    def __init__(self, inputs: FitInputs, metric: MetricLike) -> None:
        self.inputs, self.metric, self.threads = inputs, metric, count_threads(inputs.n_jobs)
        numbers, rng = read_numbers(inputs.X), np.random.default_rng([inputs.seed, 2])
        self._origins = numbers.origins()
        self._points: Points = numbers.exact(self._origins)
        rows = random_rows(inputs.weights.values, MOST_ROWS, rng)
        self._projection = Projection(self._points[rows], directional=metric == "cosine")
        recorded = self._projection(self._points[rows])
        # Left in, a few wild rows would set the scale of everything.
        kept = ~gross_outliers(recorded)
        self.rows, self.recorded = rows[kept], recorded[kept]
        self.weights = inputs.weights.take(self.rows)
        self.X = spread_ties(self.recorded, rng)
        self.has_ties = self.X is not self.recorded
        self._axes = leading_axes(self.X, NARROW)
        self.reduced = self.X @ self._axes
        self.kmeans = KMeansFamily(
            replace(inputs, X=self.reduced, weights=self.weights, n_jobs=self.threads),
            min(MOST_CLUSTERS, len(self.rows) // ROWS_PER_CLUSTER),
            folds_repeats=False,  # the other algorithms take the rows as they are, too
        )
        self._trees: dict[int, CommunityTree] = {}
        self._fits: dict[Hashable, FitResult] = {}

    @cached_property
    def graphs(self) -> dict[int, NeighborGraph]:
        """By their numbers of neighbours. One search serves both."""
        metric = "manhattan" if self.metric == "manhattan" else "euclidean"
        wide = neighbor_graph(
            prepare_points(self.X, metric, self.weights), self.threads, MORE_NEIGHBORS
        )
        return {NEIGHBORS: wide.narrowed(NEIGHBORS), MORE_NEIGHBORS: wide}

    @property
    def graph(self) -> NeighborGraph:
        return self.graphs[NEIGHBORS]

    def trees(self, wanted: Sequence[int]) -> list[CommunityTree]:
        """Of the graphs with these numbers of neighbours."""
        graphs, new = self.graphs, sorted(set(wanted) - self._trees.keys())
        grown = map_threads(
            lambda k: CommunityTree(graphs[k], self.inputs.seed + k), new, self.threads
        )
        self._trees.update(zip(new, grown, strict=True))
        return [self._trees[k] for k in wanted]

    def fit_sample(self, grid: Sequence[Params], advance: Advance = silent) -> list[FitResult]:
        """Each candidate's fit, with the labels of `rows` alone."""
        new = [params for params in grid if setting(params) not in self._fits]
        for name, algorithm in ALGORITHMS.items():
            if own := [params for params in new if params["algorithm"] == name]:
                fits = algorithm(
                    self, [{k: v for k, v in params.items() if k != "algorithm"} for params in own]
                )
                self._fits.update(zip(map(setting, own), map(self._settle_ties, fits), strict=True))
                advance(len(own) / len(new))
        return [self._fits[setting(params)] for params in grid]

    @cached_property
    def _copies(self) -> NDArray:
        return np.unique(row_hashes(self.recorded), return_inverse=True)[1]

    def _settle_ties(self, fit: FitResult) -> FitResult:
        """Give equal rows one label: their model's, or else that of most of them."""
        if fit.error or not self.has_ties:
            return fit
        if fit.model is not None:
            return fit._replace(
                output=fit.model.predict(
                    (self.recorded @ self._axes)[:, : fit.model.n_features_in_]
                )
            )
        counts = (indicators(self._copies).T @ indicators(fit.output)).toarray()
        return fit._replace(output=counts.argmax(axis=1).astype(fit.output.dtype)[self._copies])

    @cached_property
    def _cells(self) -> Cells:
        (tree,) = self.trees([NEIGHBORS])
        return Cells(self.recorded, cut(tree.children, min(tree.most, MOST_CELLS))[tree.leaves])

    def fit(self, grid: Sequence[Params], advance: Advance = silent) -> Iterator[list[FitResult]]:
        """Each candidate's fit, with the labels of all rows."""
        fits, n = list(self.fit_sample(grid, advance)), len(self.inputs.weights)
        sound = [i for i, fit in enumerate(fits) if not fit.error]
        models = [self._model(grid[i], fits[i]) for i in sound]
        labels = np.empty((len(sound), n), np.int16)
        labels[:, self.rows] = np.reshape([fits[i].output for i in sound], (-1, len(self.rows)))
        if sound and len(rest := np.setdiff1d(np.arange(n), self.rows, assume_unique=True)):
            labels[:, rest] = _label_all(models, self._projection(self._points[rest]), self.threads)
        for i, model, own in zip(sound, models, labels, strict=True):
            model.labels_ = clustered(model, own, n).output
            fits[i] = fits[i]._replace(model=model, output=model.labels_)
        yield fits

    def _model(self, params: Params, fit: FitResult) -> PortfolioClusterer:
        model = PortfolioClusterer(dict(params), self.metric, self.inputs.seed)
        model.origins_, model.projection_, model.model_ = self._origins, self._projection, fit.model
        if fit.model is None:
            model.cells_, model.sample_labels_ = self._cells, fit.output
        else:
            model.axes_ = self._axes
        return model

    def in_threads(self, fit: Callable[..., FitResult], grid: Sequence[Params]) -> list[FitResult]:
        return list(map_threads(lambda params: attempt(partial(fit, **params)), grid, self.threads))


class OnSample(NamedTuple):
    """A Portfolio as the family of its sampled rows alone."""

    portfolio: Portfolio

    def fit(self, grid: Sequence[Params], advance: Advance = silent) -> Iterator[list[FitResult]]:
        yield self.portfolio.fit_sample(grid, advance)


def _kmeans(portfolio: Portfolio, grid: Sequence[Params]) -> list[FitResult]:
    return [fit for batch in portfolio.kmeans.fit(grid) for fit in batch]


def _hdbscan(portfolio: Portfolio, grid: Sequence[Params]) -> list[FitResult]:
    graph, n = portfolio.graph, len(portfolio.rows)
    return portfolio.in_threads(
        lambda **params: clustered(None, dense_groups(graph, **params), n), grid
    )


def _communities(portfolio: Portfolio, grid: Sequence[Params]) -> list[FitResult]:
    portfolio.trees([params["n_neighbors"] for params in grid])

    def fit(n_clusters: int, n_neighbors: int) -> FitResult:
        return clustered(
            None, portfolio.trees([n_neighbors])[0].partition(n_clusters), len(portfolio.rows)
        )

    return portfolio.in_threads(fit, grid)


def _mixtures(portfolio: Portfolio, grid: Sequence[Params]) -> list[FitResult]:
    X = portfolio.reduced[:, :MIXTURE_COLUMNS].astype(np.float64)
    # scikit-learn's own ridge is absolute, so its result would follow the unit.
    options = {
        "reg_covar": 1e-4 * X.var(axis=0).mean(),
        "max_iter": 40,
        "random_state": portfolio.inputs.seed,
    }

    def fit(n_components: int) -> FitResult:
        mixture = GaussianMixture(n_components, **options).fit(X)
        return clustered(mixture, mixture.predict(X), len(X), mixture.bic(X))

    # A mixture that has not quite converged is still a fair candidate.
    return [each._replace(notices=()) for each in portfolio.in_threads(fit, grid)]


# Of equal partitions, the one from the first algorithm here is reported.
ALGORITHMS = {
    "KMeans": _kmeans,
    "HDBSCAN": _hdbscan,
    "Graph": _communities,
    "GaussianMixture": _mixtures,
}
