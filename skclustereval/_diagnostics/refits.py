"""Running a selector's candidates again, on a bounded sample of its data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._clusterers.dissimilarity import takes_pairwise
from .._clusterers.parameters import k_parameter
from .._clusterers.pipelines import final_step
from .._metrics.metric_names import is_precomputed
from .._metrics.points import read_numbers
from .._metrics.scoring import Options
from .._runtime.device import device_of
from .._selection.auto import MOST_ROWS, AutoClusterer
from .._selection.data import count_rows, random_rows, subset, take_rows
from .._selection.fits import Candidate, Fit, fit_all
from .._selection.revisit import Revisit
from .._selection.sweep import Outcome, score_outcomes, screen

SAMPLE_ROWS = 1000
# Every cluster keeps this many rows in a sample, if it has them.
ROWS_PER_CLUSTER = 20


class Skipped(Exception):
    """A check cannot apply; the message says why."""


def covering_rows(
    labels: NDArray, weights: NDArray, most: int, rng: np.random.Generator
) -> NDArray:
    """About `most` random rows, among which no cluster is lost."""
    rows = random_rows(weights, most, rng)
    clusters, sizes = np.unique(labels[weights > 0], return_counts=True)
    short = clusters[sizes * len(rows) < ROWS_PER_CLUSTER * sizes.sum()]
    if len(rows) == sizes.sum() or not len(short):
        return rows
    least = max(1, min(ROWS_PER_CLUSTER, most // len(short)))
    extra = [random_rows(weights * (labels == cluster), least, rng) for cluster in short]
    return np.sort(np.concatenate([rows[~np.isin(labels[rows], short)], *extra]))


def finite_numbers(X: Any, centre_integers: bool = False) -> Any:
    """X as a sparse matrix or a float64 array on the host; Skipped if it cannot be one."""
    try:
        points = read_numbers(X, centre_integers=centre_integers)
    except (TypeError, ValueError):
        raise Skipped("the data is not all numeric") from None
    if sparse.issparse(points):
        return points
    points = np.asarray(device_of(points).get(points), np.float64)
    if not np.isfinite(points).all():
        raise Skipped("the data has missing values")
    return points


def coordinates(case: Revisit, rows: NDArray) -> Any:
    """Some rows of the scoring space, as a table of numbers."""
    if is_precomputed(case.selector.metric_, case.selector.metric_params_):
        raise Skipped("precomputed distances have no coordinates")
    points = finite_numbers(take_rows(case.scored, rows), centre_integers=True)
    return points if sparse.issparse(points) else points.reshape(len(rows), -1)


class Refits:
    """The candidates, a sample to fit them on, and the means to do so."""

    def __init__(self, case: Revisit, rng: np.random.Generator, n_jobs: int | None) -> None:
        self.case, self.rng, self.n_jobs = case, rng, n_jobs
        selector, results = case.selector, case.selector.results_
        self.which = np.arange(len(results["score"]))
        if is_auto := isinstance(selector, AutoClusterer):  # its winner's algorithm only
            self.which = self.which[results["algorithm"] == selector.algorithm_]
        self.grid = list(results["params"][self.which])
        winner = self.recipe([selector.best_params_]).tails[0]
        self.has_k = all(k_parameter(tail) for tail in self.recipe(self.grid).tails)
        self.pairwise = takes_pairwise(final_step(winner)[1])
        most = max(SAMPLE_ROWS, ROWS_PER_CLUSTER * int(results["n_clusters"].max()))
        self.too_large = not (self.has_k or is_auto or case.n <= MOST_ROWS)
        most = min(most, MOST_ROWS) if self.has_k else MOST_ROWS
        self.rows = covering_rows(selector.labels_, case.weights, most, rng)
        self.weights = case.weights[self.rows]
        self.X, self.params = subset(case.received, selector._fit_params, self.rows, self.pairwise)

    def recipe(self, grid: Sequence[Any]) -> Any:
        return self.case.selector._recipe(grid, int(self.rng.integers(2**31 - 1)))

    def check_size(self) -> None:
        if self.too_large:
            raise Skipped(
                "a clusterer without a k would need other parameters on a sample, and "
                f"refits take at most {MOST_ROWS:,} rows"
            )

    def candidates(self, grid: Sequence[Any]) -> list[Candidate]:
        """Fresh clones with a fresh seed."""
        weights = None if self.case.selector._weights is None else self.weights
        return self.recipe(grid).candidates(self.params, weights)

    def fit(self, candidates: Sequence[Candidate], X: Any) -> list[Fit]:
        fits, _ = fit_all(candidates, X, self.n_jobs)  # the user has seen these warnings
        if all(fit.error for fit in fits):
            raise Skipped(f"the refits failed with {str(fits[0].error).rstrip('.')}")
        return fits

    def sweep(self, X: Any) -> list[Outcome]:
        """The whole sweep, on data with as many rows as the sample."""
        selector = self.case.selector
        smallest = selector.reject_smaller_than
        if not isinstance(smallest, float):
            smallest = max(1, round(smallest * count_rows(X) / self.case.n))
        fits = self.fit(self.candidates(self.grid), X)
        outcomes = [screen(fit, self.weights, selector.noise_label, smallest) for fit in fits]
        options = Options(selector._options(None).average, n_jobs=self.n_jobs)
        score_outcomes(outcomes, self.case.space_of(X, self.weights), self.weights, options)
        return outcomes
