"""AutoClusterer's candidates: four algorithms, fitted on one sample and one neighbour graph."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from .._algorithms.density import dense_groups
from .._algorithms.mixtures import fit_mixture
from .._clusterers.pipelines import setting
from .._distances.centres import indicators
from .._distances.merging import cut
from .._distances.table import prepare_points
from .._inputs.fingerprint import row_hashes
from .._inputs.numbers import read_numbers
from .._inputs.sampling import sample_rows
from .._model.recipe import FitInputs, FitResult, Recipe, Resample
from .._model.voting import Cells
from .._runtime.progress import Advance, silent
from .._runtime.types import Estimator, MetricLike, Params, Points
from .._runtime.workers import count_threads, map_threads
from .._search.fits import attempt, clustered
from .._search.kmeans import KMeansFamily
from .._structure.communities import CommunityTree
from .._structure.coordinates import NARROW, Projection, gross_outliers
from .._structure.graph import GRAPH_ROWS, NEIGHBORS, NeighborGraph, neighbor_graph
from .._structure.ties import spread_ties
from .model import PortfolioClusterer, label_all

# The principal axes that a mixture is fitted on.
MIXTURE_COLUMNS = 10
MOST_CELLS = 700
# A second, wider graph sees broad groups that the usual one splits.
MORE_NEIGHBORS = 40
# Unless the user asks for more, candidates go up to this many clusters, of this mean size.
MOST_CLUSTERS, ROWS_PER_CLUSTER = 500, 8


class Portfolio:
    """The family of all four algorithms. `rows` are the ones that it fits them on."""

    def __init__(self, inputs: FitInputs, metric: MetricLike) -> None:
        self.inputs, self.metric, self.threads = inputs, metric, count_threads(inputs.n_jobs)
        numbers, rng = read_numbers(inputs.X), np.random.default_rng([inputs.seed, 2])
        self._origins = numbers.origins()
        self._points: Points = numbers.exact(self._origins)
        rows, weights = sample_rows(inputs.weights, GRAPH_ROWS, rng)
        self._projection = Projection(self._points[rows], directional=metric == "cosine")
        recorded = self._projection(self._points[rows])
        # Left in, a few wild rows would set the scale of everything.
        kept = ~gross_outliers(recorded)
        self.rows, self.recorded = rows[kept], recorded[kept]
        self.weights = weights.take(kept)
        self.X = spread_ties(self.recorded, rng)
        self.has_ties = self.X is not self.recorded
        # Not by scikit-learn's PCA: the candidates for a seed depend on these axes' signs.
        centred = self.X - self.X.mean(axis=0)
        _, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
        self._axes = axes[:, ::-1][:, :NARROW].astype(self.X.dtype)
        self.reduced = self.X @ self._axes
        self.leading = self.reduced[:, :MIXTURE_COLUMNS].astype(np.float64)
        self.kmeans = KMeansFamily(
            FitInputs(self.reduced, self.weights, inputs.seed, self.threads),
            min(MOST_CLUSTERS, len(self.rows) // ROWS_PER_CLUSTER),
            folds_repeats=False,  # the other algorithms take the rows as they are, too
        )
        self._trees: dict[int, CommunityTree] = {}
        self._fits: dict[Hashable, FitResult] = {}

    @cached_property
    def graphs(self) -> dict[int, NeighborGraph]:
        """By their numbers of neighbours. One search serves both."""
        metric = "manhattan" if self.metric == "manhattan" else "euclidean"
        data = prepare_points(self.X, metric, self.weights)
        wide = neighbor_graph(data, self.threads, MORE_NEIGHBORS)
        return {NEIGHBORS: wide.narrowed(NEIGHBORS), MORE_NEIGHBORS: wide}

    @property
    def graph(self) -> NeighborGraph:
        return self.graphs[NEIGHBORS]

    def trees(self, wanted: Sequence[int]) -> list[CommunityTree]:
        """Of the graphs with these numbers of neighbours."""
        graphs, new = self.graphs, sorted(set(wanted) - self._trees.keys())
        seed = self.inputs.seed
        grown = map_threads(lambda k: CommunityTree(graphs[k], seed + k), new, self.threads)
        self._trees.update(zip(new, grown, strict=True))
        return [self._trees[k] for k in wanted]

    def fit(self, grid: Sequence[Params], advance: Advance = silent) -> Iterator[list[FitResult]]:
        """With the labels of `rows` alone."""
        new = [params for params in grid if setting(params) not in self._fits]
        for name in dict.fromkeys(params["algorithm"] for params in new):
            own = [params for params in new if params["algorithm"] == name]
            for params, fit in zip(own, self._fit_algorithm(name, own), strict=True):
                self._fits[setting(params)] = self._settle_ties(fit)
            advance(len(own) / len(new))
        yield [self._fits[setting(params)] for params in grid]

    def _fit_algorithm(self, name: str, grid: Sequence[Params]) -> list[FitResult]:
        if name == "KMeans":
            return [fit for batch in self.kmeans.fit(grid) for fit in batch]
        if name != "GaussianMixture":  # what the threads share is made before they start
            self.trees([params["n_neighbors"] for params in grid if name == "Graph"])
        fits = [partial(ALGORITHMS[name], self, params) for params in grid]
        return list(map_threads(attempt, fits, self.threads))

    @cached_property
    def _copies(self) -> NDArray:
        return np.unique(row_hashes(self.recorded), return_inverse=True)[1]

    def _settle_ties(self, fit: FitResult) -> FitResult:
        """Give equal rows one label: their model's, or else that of most of them."""
        if fit.error or not self.has_ties:
            return fit
        if fit.model is not None:
            recorded = (self.recorded @ self._axes)[:, : fit.model.n_features_in_]
            return fit._replace(output=fit.model.predict(recorded))
        counts = (indicators(self._copies).T @ indicators(fit.output)).toarray()
        return fit._replace(output=counts.argmax(axis=1).astype(fit.output.dtype)[self._copies])

    @cached_property
    def _cells(self) -> Cells:
        (tree,) = self.trees([NEIGHBORS])
        return Cells(self.recorded, cut(tree.children, min(tree.most, MOST_CELLS))[tree.leaves])

    def fit_all_rows(self, grid: Sequence[Params]) -> list[FitResult]:
        """With the models, and the labels of the rows outside the sample too."""
        (fits,), n = self.fit(grid), len(self.inputs.weights)
        sound = [i for i, fit in enumerate(fits) if not fit.error]
        models = [self._model(grid[i], fits[i].model, fits[i].output) for i in sound]
        labels = np.empty((len(sound), n), np.int16)
        labels[:, self.rows] = np.reshape([fits[i].output for i in sound], (-1, len(self.rows)))
        if sound and len(rest := np.setdiff1d(np.arange(n), self.rows, assume_unique=True)):
            labels[:, rest] = label_all(models, self._projection(self._points[rest]), self.threads)
        for i, model, own in zip(sound, models, labels, strict=True):
            model.labels_ = clustered(model, own, n).output
            fits[i] = fits[i]._replace(model=model, output=model.labels_)
        return fits

    def model_for(self, params: Params, labels: NDArray) -> PortfolioClusterer:
        """From any fit's labels. Only KMeans' model follows from those, so the others vote."""
        own, fitted = labels[self.rows], None
        if params["algorithm"] == "KMeans":
            fitted = self.kmeans.model_for(params["n_clusters"], own)
        model = self._model(params, fitted, own)
        model.labels_ = labels
        return model

    def _model(
        self, params: Params, fitted: Estimator | None, labels: NDArray
    ) -> PortfolioClusterer:
        model = PortfolioClusterer(dict(params), self.metric, self.inputs.seed)
        model.origins_, model.projection_, model.model_ = self._origins, self._projection, fitted
        if fitted is None:
            model.cells_, model.sample_labels_ = self._cells, labels
        else:
            model.axes_ = self._axes
        return model


@dataclass(frozen=True)
class PortfolioRecipe(Recipe):
    metric: MetricLike
    # The numbers of clusters that the user asked for, if any.
    k_values: list[int] | None = None
    k_name = "k"

    def family(self, inputs: FitInputs) -> Portfolio:
        return Portfolio(inputs, self.metric)

    def fit_one(self, params: Params, inputs: FitInputs) -> FitResult:
        return self.family(inputs).fit_all_rows([params])[0]

    def model_for(self, params: Params, labels: NDArray, inputs: FitInputs) -> PortfolioClusterer:
        return self.family(inputs).model_for(params, labels)

    def fit_resample(self, params: Params, inputs: FitInputs, resample: Resample) -> FitResult:
        """Copies would pass for dense spots, so each drawn row is taken once."""
        rows, n = resample.rows, len(inputs.weights)
        if "min_cluster_size" in params:
            smallest = params["min_cluster_size"] * len(rows) // min(n, GRAPH_ROWS)
            params = {**params, "min_cluster_size": max(2, smallest)}
        return super().fit_resample(params, inputs, Resample(rows, inputs.weights.counts[rows]))

    def settings(self, params: Params) -> Params:
        k = params.get("n_clusters", params.get("n_components"))
        return {} if k is None else {"k": k}

    def advice_to_find(self, n_clusters: int) -> str:
        if self.k_values is not None:
            return "Fit again with k_values=None to get them."
        return f"Fit again with k_values=[{n_clusters}] to look for them."


def _hdbscan(portfolio: Portfolio, params: Params) -> FitResult:
    labels = dense_groups(portfolio.graph, params["min_samples"], params["min_cluster_size"])
    return clustered(None, labels, len(labels))


def _communities(portfolio: Portfolio, params: Params) -> FitResult:
    (tree,) = portfolio.trees([params["n_neighbors"]])
    return clustered(None, tree.partition(params["n_clusters"]), len(portfolio.rows))


def _mixture(portfolio: Portfolio, params: Params) -> FitResult:
    X = portfolio.leading
    mixture = fit_mixture(X, params["n_components"], portfolio.inputs.seed)
    return clustered(mixture, mixture.predict(X), len(X), mixture.bic(X))


# Beside KMeans, whose candidates are fitted together.
ALGORITHMS = {"HDBSCAN": _hdbscan, "Graph": _communities, "GaussianMixture": _mixture}
