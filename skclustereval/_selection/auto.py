"""Choosing the algorithm as well as the number of clusters."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._clusterers.filled import nearest_among
from .._clusterers.parameters import K_NAMES
from .._distances.interface import Space
from .._distances.neighbours import uses_tree
from .._metrics.scores import Score
from .._metrics.scoring import Options
from .._metrics.spaces import make_space
from .._runtime.memory import budget
from .._runtime.notices import warn
from .._runtime.progress import progress_bar
from . import portfolio
from .base import BaseSelector, report_failures
from .data import as_table, check_varied, random_rows
from .fits import fit_all, pass_on
from .k_values import allowed_clusters, check_k_values, is_exhaustive
from .recipe import Recipe
from .shape_rule import Judge, Verdict, density_space
from .sweep import Outcome, ranks, score_outcomes, screen

# HDBSCAN's time is quadratic, so larger data is clustered through a sample.
MOST_ROWS = 5000
# Beyond this many rows, the reported scores come from a sample too.
MOST_EXACT = 200_000
# Mixtures grow until this many in a row have failed to improve.
PATIENCE = 3

_REASONS = {
    "apart": "the finest partition tried in which every cluster is set apart from the "
    "others by a gap or a valley in the density",
    "valleys": "the best by silhouette, and most of its clusters have a valley in the "
    "density toward every other",
    "faint gaps": "the best by density silhouette, though its gaps are faint",
    "blobs": "the best by silhouette, and the data looks like round blobs, some of which overlap",
    "mixture": "the best mixture by ICL, as no gap or valley sets any clusters apart. "
    "They overlap, or there are none",
    "nothing": "the best by silhouette, though no gap or valley sets any clusters "
    "apart. They overlap, or there are none",
}


class _Trials:
    """The candidates tried so far, on one sample of rows."""

    def __init__(self, X: NDArray, weights: NDArray, seed: int | None, n_jobs: int | None) -> None:
        self.X, self.seed, self.n_jobs = X, seed, n_jobs
        self.space, self.weights = make_space(X, "euclidean", None, weights)
        self.grid: list[dict] = []
        self.outcomes: list[Outcome] = []
        self.notices: list = []

    def add(self, grid: list[dict], verbose: int = 0) -> range:
        """Fit more candidates, and return their places."""
        start = len(self.grid)
        if grid:
            tried = portfolio.candidates(grid, self.seed, self.weights)
            with progress_bar(grid[0]["algorithm"], verbose) as advance:
                fits, notices = fit_all(tried, self.X, self.n_jobs, advance)
            self.grid += grid
            self.outcomes += [screen(fit, self.weights, -1, 1) for fit in fits]
            self.notices += notices
        return range(start, len(self.grid))

    def best_mixture(self, ks: Sequence[int], at_least: int) -> int | None:
        """The mixture with the lowest ICL, trying every k up to `at_least`."""
        best, lowest, waited = None, np.inf, 0
        for params in portfolio.mixture_grid(ks, self.X):
            if waited >= PATIENCE and params["n_components"] > at_least:
                break
            (i,) = self.add([params])
            outcome, waited = self.outcomes[i], waited + 1
            if not outcome.error and (icl := _icl(outcome.fit.model, self.X)) < lowest:
                best, lowest, waited = i, icl, 0
        return best


def _icl(mixture: Any, X: NDArray) -> float:
    """BIC, plus a penalty for overlap (Biernacki, Celeux and Govaert, 2000).

    BIC alone counts components, of which a cluster that is not Gaussian takes several.
    """
    return mixture.bic(X) - 2 * np.log(mixture.predict_proba(X).max(axis=1)).sum()


class AutoClusterer(BaseSelector):
    """Cluster data of unknown shape: choose the algorithm and the number of clusters.

    Tries KMeans for each k, and HDBSCAN with a few settings. It keeps the finest
    partition in which every cluster is set apart by a gap or a valley in the density.
    If there is none, it takes HDBSCAN's best by density silhouette or, failing that,
    the Gaussian mixture with the best ICL. Round blobs that overlap are left to
    KMeans. The manual gives the whole rule.

    Distances are Euclidean, so scale the columns first if their units differ. Every
    row gets a cluster. Over 5,000 rows, the models are fitted on a sample of that
    size, and their labels extended to the rest.

    Parameters
    ----------
    k_values : iterable of int, default=None
        The numbers of clusters for KMeans and the mixtures; None is 2 to 10. HDBSCAN
        finds its own.
    n_jobs : int, default=None
        Parallel fits and scoring threads, as joblib counts them.
    random_state : int, RandomState or None, default=None
        Seeds the clusterers and the sample.
    verbose : int, default=0
        1 shows progress bars, and needs tqdm.

    Attributes
    ----------
    algorithm_ : {"KMeans", "HDBSCAN", "GaussianMixture"}
        The algorithm that won.
    reason_ : str
        Why, in a sentence.
    metric_ : {"euclidean", "density"}
        The metric of all reported scores: "density" if HDBSCAN won, unless X has
        over 200,000 rows and over 5 columns, where that would take long.
    results_ : dict of ndarray
        As in `SilhouetteKSelector`, with `algorithm` in place of `k`. The winner has
        rank 1, though another candidate may score higher. Over 200,000 rows, Euclidean
        scores come from a sample.
    n_clusters_, best_score_, best_index_, best_params_, best_estimator_, labels_, \
sample_scores_, silhouette_, candidate_labels_, metric_params_
        As in `SilhouetteKSelector`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skclustereval import AutoClusterer, adjusted_rand_score
    >>> X, y = make_moons(400, noise=0.05, random_state=0)
    >>> auto = AutoClusterer(random_state=0).fit(X)
    >>> auto.algorithm_, auto.n_clusters_, adjusted_rand_score(y, auto.labels_)
    ('HDBSCAN', 2, 1.0)
    """

    def __init__(
        self,
        k_values: Iterable[int] | None = None,
        *,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.k_values = k_values
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Try the portfolio, and keep its best clustering.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Numeric rows. A sparse matrix must fit in `working_memory` when dense.
        y : array-like of shape (n_samples,), default=None
            Known labels, for the `ari` column of `results_` only.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights. They reach KMeans and every score.

        Returns
        -------
        self
            The fitted clusterer.
        """
        n_jobs, X = Options(n_jobs=self.n_jobs).n_jobs, as_table(X)
        distinct, known = self._start(X, y)
        seed = self._fitted_seed
        space, weights = make_space(_dense(X), "euclidean", None, sample_weight)
        check_varied(distinct, space.n)
        if sample_weight is not None:
            warn(
                "HDBSCAN and GaussianMixture take no sample_weight, so the weights "
                "reach only KMeans and the scores."
            )
        points = np.asarray(space.points, np.float64)
        rows = random_rows(weights, MOST_ROWS, np.random.default_rng(seed))
        most = allowed_clusters(len(rows), distinct)
        ks = check_k_values(self.k_values, most)
        self._exhaustive = is_exhaustive(self.k_values, most)
        trials = _Trials(points[rows], weights[rows], seed, n_jobs)
        (best, ground), density = self._choose(trials, ks)

        self.algorithm_ = trials.grid[best]["algorithm"]
        self.metric_, self.metric_params_ = "euclidean", dict[str, Any]()
        outcomes = trials.outcomes
        if len(rows) < space.n:
            outcomes = _extended(outcomes, points, rows, weights)
        if self.algorithm_ == "HDBSCAN" and (space.n <= MOST_EXACT or uses_tree(space)):
            self.metric_, space = "density", density_space(space)
            for i, outcome in enumerate(outcomes):
                outcome.score = density.get(i) if len(rows) == space.n else None
        self._score_rest(outcomes, space, weights, seed)

        self._record(trials.grid, outcomes, weights, known, {})
        values = self.results_["score"].copy()
        values[best] = np.inf
        self.results_["rank"] = ranks(values)
        algorithms = np.array([params["algorithm"] for params in trials.grid])
        self.results_ = {
            "params": self.results_["params"],
            "algorithm": algorithms,
            **self.results_,
        }
        self._crown(best, outcomes, outcomes[best].fit.model, space.exponent)
        self.reason_ = f"{self.algorithm_} with {self.n_clusters_} clusters is {_REASONS[ground]}."
        pass_on(list(dict.fromkeys(trials.notices)))
        self._warn_doubts()
        return self

    def _choose(self, trials: _Trials, ks: list[int]) -> tuple[Verdict, dict[int, Score]]:
        """The verdict, and the density scores that it rests on."""
        trials.add(portfolio.kmeans_grid(ks), self.verbose)
        report_failures(trials.outcomes, lambda i: f"KMeans, k={ks[i]}")
        score_outcomes(trials.outcomes, trials.space, trials.weights, Options(n_jobs=self.n_jobs))
        favourite = int(ranks(np.array([outcome.value for outcome in trials.outcomes])).argmin())
        by_density = trials.add(portfolio.hdbscan_grid(len(trials.X)), self.verbose)
        judge = Judge(
            trials.space, trials.weights, trials.outcomes, favourite, by_density, self.n_jobs
        )
        verdict = judge.verdict()
        if verdict.ground == "nothing":
            mixture = trials.best_mixture(ks, ks[favourite] + 1)
            verdict = verdict if mixture is None else Verdict(mixture, "mixture")
        return verdict, judge.density

    def _score_rest(
        self, outcomes: list[Outcome], space: Space, weights: NDArray, seed: int | None
    ) -> None:
        options = Options(n_scored=self._n_scored(space.n), random_state=seed, n_jobs=self.n_jobs)
        unscored = [outcome for outcome in outcomes if outcome.score is None]
        with progress_bar("Scoring", self.verbose) as advance:
            score_outcomes(unscored, space, weights, options, advance)

    def _n_scored(self, n: int) -> int | None:
        return MOST_ROWS if n > MOST_EXACT and self.metric_ == "euclidean" else None

    def _options(self, seed: int | None) -> Options:
        return Options("micro", self._n_scored(len(self.labels_)), seed, self.n_jobs)

    def _k_name(self) -> str | None:
        return next((name for name in K_NAMES if name in self.best_params_), None)

    def _recipe(self, grid: Sequence[Mapping[str, Any]], seed: int | None) -> Recipe:
        return Recipe(None, [portfolio.build(params, seed) for params in grid], grid)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _dense(X: Any) -> Any:
    if not sparse.issparse(X):
        return X
    if 8 * X.shape[0] * X.shape[1] > budget():
        raise ValueError(
            f"AutoClusterer needs dense rows, and a sparse matrix of shape {X.shape} "
            "would not fit in working_memory. Reduce it first, such as by TruncatedSVD."
        )
    return X.toarray()


def _extended(
    outcomes: list[Outcome], X: NDArray, rows: NDArray, weights: NDArray
) -> list[Outcome]:
    """Outcomes for all rows, from ones fitted on some."""
    nearest = rows.searchsorted(nearest_among(X, np.arange(len(X)), rows))
    extended = []
    for outcome in outcomes:
        fit = outcome.fit
        if fit.labels is not None:
            labels = fit.model.predict(X) if hasattr(fit.model, "predict") else fit.labels[nearest]
            fit = fit._replace(labels=labels.astype(fit.labels.dtype))
        extended.append(screen(fit, weights, -1, 1))
    return extended
