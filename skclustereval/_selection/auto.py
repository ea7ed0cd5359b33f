"""Choosing the algorithm as well as the number of clusters."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.pipeline import Pipeline

from .._clusterers.pipelines import Estimator, Params
from .._distances.interface import PreparedData
from .._distances.table import metric_name
from .._inputs.arrays import Seed, TableLike, squared_lengths
from .._inputs.columns import check_table
from .._inputs.numbers import read_numbers
from .._inputs.tables import count_rows, take_rows
from .._metrics.scoring import score_all
from .._runtime.notices import warn
from .._runtime.workers import map_threads
from .._search.candidates import CandidateResult, reject_invalid
from .._search.criteria import Results
from .._search.fits import FitInputs
from .._search.portfolio import Portfolio
from .._search.portfolio_rule import REASONS, run_portfolio
from .._search.record import Record, Setup
from .._search.strategies import read_k_values
from .._structure.coordinates import NARROW
from .base import BaseSelector, Outcome
from .encoding import TableEncoder, needs_encoding

METRICS = ("auto", "euclidean", "cosine", "manhattan")


class AutoClusterer(BaseSelector):
    """Find the groups in data of any kind: choose the algorithm and the number of clusters.

    Tries partitions of the neighbour graph and k-means, from 2 to several hundred
    clusters, beside HDBSCAN and Gaussian mixtures. One rule, which the manual lists,
    chooses among them. Every row gets a cluster.

    A table with text, dates or missing values is encoded and scaled for you. Purely
    numeric input keeps its own units, so scale its columns first if their units differ.
    The candidates are fitted and compared on at most 10,000 rows. To label new rows, a
    graph or HDBSCAN winner stores those rows.

    Parameters
    ----------
    k_values : iterable of int, default=None
        The numbers of clusters to try; None goes as far as the data allows. HDBSCAN
        finds its own.
    metric : {"auto", "euclidean", "cosine", "manhattan"}, default="auto"
        "auto" is cosine for rows of unit length, such as embeddings, and for wide
        non-negative rows that are mostly zeros, such as text. Otherwise it is Euclidean.
    n_jobs : int, default=None
        Threads, as joblib counts them. None uses as many as BLAS may.
    random_state : int, RandomState or None, default=None
        Seeds the clusterers and the sample.
    verbose : int, default=0
        1 shows progress bars, and needs tqdm.

    Attributes
    ----------
    algorithm_ : {"Graph", "KMeans", "HDBSCAN", "GaussianMixture"}
        The algorithm that won.
    reason_ : str
        Why it won, what the other levels are, and what was done with a raw table.
    levels_ : ndarray of int
        Places in `results_` of up to three sound partitions whose numbers of clusters
        clearly differ, the winner first. `choose` takes any of them.
    preprocessing_ : dict
        For a raw table, what was done with each column. Empty for numeric input.
    metric_ : str
        The metric of all reported scores.
    results_ : dict of ndarray
        As in `SilhouetteKSelector`, with `algorithm` in place of `k`, and with the
        rule's `modularity` and `agreement`. The winner has rank 1, though another
        candidate may have a higher silhouette.
    sample_scores_ : ndarray of shape (n_samples,)
        Each row's silhouette. Where scoring all rows would take over a few seconds,
        only a sample is scored, as with ``n_scored="auto"``, and the rest are NaN.
    n_clusters_, best_score_, best_index_, best_params_, best_estimator_, labels_, \
silhouette_, candidate_labels_, metric_params_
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
        metric: str = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.k_values = k_values
        self.metric = metric
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _prototype(self) -> Estimator:
        return KMeans()

    def _plan(self, X: TableLike, setup: Setup) -> Setup:
        check_table(X)
        if not (isinstance(self.metric, str) and (metric := metric_name(self.metric)) in METRICS):
            raise ValueError(
                f"metric must be one of {', '.join(map(repr, METRICS))}, not {self.metric!r}."
            )
        if setup.fit_params:
            raise TypeError(
                f"AutoClusterer.fit got an unexpected argument {next(iter(setup.fit_params))!r}."
            )
        steps = Pipeline([("encode", TableEncoder())]) if needs_encoding(X) else None
        if metric == "auto":
            metric = "cosine" if steps is None and _is_directional(X) else "euclidean"
        ks = [] if self.k_values is None else read_k_values(self.k_values)
        setup = replace(setup, grid=[{"n_clusters": k} for k in ks])
        return replace(
            setup, estimator="portfolio", shared_steps=steps, metric=metric, n_scored="auto"
        )

    def _search(self, setup: Setup, inputs: FitInputs, data: PreparedData) -> Outcome:
        ks = [params["n_clusters"] for params in setup.grid] or None
        portfolio = Portfolio(inputs, setup.metric)
        sample = data.take(portfolio.rows) if len(portfolio.rows) < data.n else data
        sweep, rule, choice = run_portfolio(portfolio, sample, ks, self.verbose)
        outcome = Outcome(sweep.candidates, sweep.values, sweep.ranks, rule, portfolio)
        if choice is None:
            return outcome
        if setup.weights is not None and choice.winner.params["algorithm"] in (
            "HDBSCAN",
            "GaussianMixture",
        ):
            warn(
                f"{choice.winner.params['algorithm']} won, and takes no sample_weight, "
                "so the weights reach only its score."
            )
        levels = [sweep.candidates.index(each) for each in rule.levels(sweep, choice.winner)]
        (fits,) = portfolio.fit([each.params for each in sweep.candidates])

        def on_all_rows(i: int) -> CandidateResult:
            each = sweep.candidates[i]
            if each.error or sample is data:
                return replace(each, fit=fits[i])
            clustering = reject_invalid(
                each.params, fits[i], data.weights, setup.noise, 1
            ).clustering
            assert each.estimate is not None
            each.estimate.mark_as_sample_of(data.n)
            return replace(each, fit=fits[i], clustering=clustering)

        candidates = list(map_threads(on_all_rows, range(len(fits)), portfolio.threads))
        if sample is not data:
            winner = candidates[levels[0]]
            (winner.estimate,) = score_all(data, [winner.sound], setup.options(self.n_jobs))
        return outcome._replace(
            candidates=candidates,
            winner=levels[0],
            levels=tuple(levels),
            reason=REASONS[choice.reason],
        )

    def _leading_columns(self, grid: Sequence[Params]) -> Results:
        return {"algorithm": np.array([params["algorithm"] for params in grid])}

    def _show(self, record: Record) -> None:
        super()._show(record)
        steps = record.setup.shared_steps
        self.preprocessing_ = {} if steps is None else dict(steps[0].treatments_)
        self.algorithm_, self.levels_ = record.best_params["algorithm"], np.array(record.levels)
        self.reason_ = f"{self.algorithm_} with {self.n_clusters_} clusters is {record.reason}."
        if others := [str(record.results["n_clusters"][i]) for i in record.levels[1:]]:
            self.reason_ += f" Other sound levels have {' and '.join(others)} clusters."
        if steps is not None:
            self.reason_ += f" {steps[0].summary()}"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _is_directional(X: TableLike) -> bool:
    """Whether the rows look like embeddings or like text, whichever container holds them."""
    n = count_rows(X)
    rows = read_numbers(take_rows(X, np.arange(0, n, 1 + n // 500))).rounded
    if rows.shape[1] < 2:
        return False
    values = rows.data if sparse.issparse(rows) else rows
    with np.errstate(all="ignore"):
        lengths = squared_lengths(rows)
        if rows.shape[1] > 3 and lengths.any() and (np.abs(lengths[lengths != 0] - 1) < 0.01).all():
            return True
    thin = np.count_nonzero(values) < 0.1 * np.prod(rows.shape)
    return bool(rows.shape[1] > 2 * NARROW and thin and values.min(initial=0) >= 0)
