"""Choosing the algorithm as well as the number of clusters."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, cast

import numpy as np
from sklearn.base import clone
from sklearn.cluster import KMeans

from .._clusterers.pipelines import final_step
from .._distances.interface import PreparedData
from .._distances.table import metric_name
from .._features.encoder import TableEncoder
from .._features.treatments import AS_GIVEN, summary, treatments_html
from .._features.units import is_thin
from .._inputs.arrays import is_sparse, squared_lengths
from .._inputs.columns import check_table
from .._inputs.numbers import read_numbers
from .._inputs.sampling import sample_rows
from .._inputs.tables import take_rows
from .._inputs.weights import Weights
from .._metrics.labeling import Labeling
from .._metrics.scoring import ScoringOptions, score_all
from .._model.recipe import FitInputs
from .._model.record import Record, Results
from .._model.space import Space
from .._runtime.notices import warn
from .._runtime.types import Estimator, Params, Seed, TableLike
from .._search.candidates import CandidateResult
from .._search.strategies import read_k_values
from .._selection.base import BaseSelector, Outcome, Plan
from .._selection.encoded import Encoded, encode
from .portfolio import Portfolio, PortfolioRecipe
from .rule import MOST_LEVELS, REASONS, are_other_levels, run_portfolio

METRICS = ("auto", "euclidean", "cosine", "manhattan")


@dataclass(eq=False, repr=False)
class AutoClusterer(BaseSelector):
    """Find the groups in data of any kind: choose the algorithm and the number of clusters.

    Tries partitions of the neighbour graph and k-means, from 2 to several hundred
    clusters, beside HDBSCAN and Gaussian mixtures. One rule, which the manual lists,
    chooses among them. Every row gets a cluster.

    A `TableEncoder` reads X first. It scales the numbers unless they share a unit, encodes
    categories, fills missing values, and leaves out identifiers.
    The candidates are fitted and compared on at most 10,000 rows. To label new rows, a
    graph or HDBSCAN winner stores those rows, and so does a mixture that `choose` has taken.

    Parameters
    ----------
    k_values : iterable of int, default=None
        The numbers of clusters to try; None goes as far as the data allows. HDBSCAN
        finds its own.
    encoder : "auto", TableEncoder or None, default="auto"
        "auto" is ``TableEncoder()``. Pass your own to say what some columns mean, or None to
        cluster the numbers as they are.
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
        What was done with each column. Empty if all were clustered as they are.
    metric_ : str
        The metric of all reported scores.
    results_ : dict of ndarray
        As in `SilhouetteKSelector`, with `algorithm` in place of `k`, and with the
        rule's `modularity`, `agreement` and, on flat data, `isolation`. The winner has
        rank 1, though another candidate may have a higher silhouette.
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

    k_values: Iterable[int] | None = None
    _: KW_ONLY
    encoder: TableEncoder | str | None = "auto"
    metric: str = "auto"
    n_jobs: int | None = None
    random_state: Seed = None
    verbose: int = 0

    def _prototype(self) -> Estimator:
        return KMeans()

    def _plan(self, X: TableLike, weights: Weights, seed: int, fit_params: Params) -> Plan:
        check_table(X)
        if not (isinstance(self.metric, str) and (metric := metric_name(self.metric)) in METRICS):
            raise ValueError(
                f"metric must be one of {', '.join(map(repr, METRICS))}, not {self.metric!r}."
            )
        if fit_params:
            unknown = next(iter(fit_params))
            raise TypeError(f"AutoClusterer.fit got an unexpected argument {unknown!r}.")
        encoded = encode(self._encoder(), X, weights)
        if metric == "auto":
            metric = "cosine" if _is_directional(encoded) else "euclidean"
        ks = None if self.k_values is None else read_k_values(self.k_values)
        scoring = ScoringOptions(n_scored="auto", random_state=seed)
        space = Space(metric, steps=encoded.steps)
        return Plan(PortfolioRecipe(metric, ks), space, scoring, encoded=encoded)

    def _encoder(self) -> TableEncoder | None:
        if isinstance(self.encoder, str) and self.encoder == "auto":
            return TableEncoder()
        if not (self.encoder is None or isinstance(self.encoder, TableEncoder)):
            raise ValueError(
                f"encoder must be 'auto', a TableEncoder or None, not {self.encoder!r}. Put any "
                "other transformer before AutoClusterer(encoder=None), in a Pipeline."
            )
        return clone(self.encoder) if self.encoder else None

    def _search(self, plan: Plan, inputs: FitInputs, data: PreparedData) -> Outcome:
        recipe = cast(PortfolioRecipe, plan.recipe)
        portfolio, sample = recipe.family(inputs), data
        if len(portfolio.rows) < data.n:
            sample = replace(data.take(portfolio.rows), weights=portfolio.weights)
        sweep, rule, choice = run_portfolio(portfolio, sample, recipe.k_values, self.verbose)
        if choice is None:
            return Outcome(sweep)
        name = choice.winner.params["algorithm"]
        has_weights = not np.isin(data.weights.original, (0, 1)).all()
        if has_weights and name in ("HDBSCAN", "GaussianMixture"):
            warn(f"{name} won, and takes no sample_weight, so the weights reach only its score.")
        levels = tuple(map(sweep.candidates.index, rule.levels(sweep, choice.winner)))
        _extend_to_all_rows(sweep.candidates, portfolio, data.weights)
        if sample is not data:
            options = replace(plan.scoring, n_jobs=self.n_jobs)
            (choice.winner.estimate,) = score_all(data, [choice.winner.sound], options)
        reason, follows_gaps = REASONS[choice.reason], choice.reason == "apart"
        return Outcome(sweep, levels=levels, reason=reason, follows_gaps=follows_gaps)

    def _levels_with(self, index: int) -> tuple[int, ...]:
        counts = self.results_["n_clusters"]
        others = [i for i in self._record.levels if are_other_levels(counts[i], counts[index])]
        return (index, *others)[:MOST_LEVELS]

    def _leading_columns(self, grid: Sequence[Params]) -> Results:
        return {"algorithm": np.array([params["algorithm"] for params in grid])}

    def _keep(self, record: Record) -> None:
        super()._keep(record)
        steps = record.space.steps
        treatments = {} if steps is None else steps[0].treatments_
        self.preprocessing_ = {} if set(treatments.values()) == {AS_GIVEN} else dict(treatments)
        self.algorithm_, self.levels_ = record.best_params["algorithm"], np.array(record.levels)
        self.reason_ = f"{self.algorithm_} with {self.n_clusters_} clusters is {record.reason}."
        if others := [str(record.results["n_clusters"][i]) for i in record.levels[1:]]:
            self.reason_ += f" Other sound levels have {' and '.join(others)} clusters."
        if self.preprocessing_:
            self.reason_ += f" {summary(self.preprocessing_)}"
        else:  # the model takes the numbers as they are
            self.best_estimator_ = final_step(self.best_estimator_)

    def _results_html(self) -> str:
        treatments = getattr(self, "preprocessing_", None)
        return super()._results_html() + (treatments_html(treatments) if treatments else "")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.encoder is not None
        return tags


def _extend_to_all_rows(
    candidates: Sequence[CandidateResult], portfolio: Portfolio, weights: Weights
) -> None:
    """Give each its model, and the labels of the rows outside the sample too."""
    fits = portfolio.fit_all_rows([each.params for each in candidates])
    for candidate, fit in zip(candidates, fits, strict=True):
        candidate.fit = fit
        if not candidate.error and len(portfolio.rows) < len(weights):
            candidate.labeling = Labeling(fit.output, weights)
            candidate.scored.mark_as_sample_of(len(weights))


def _is_directional(encoded: Encoded) -> bool:
    """Whether the rows look like embeddings or like text, whichever container holds them."""
    some = sample_rows(encoded.weights, 500, np.random.default_rng(0)).rows
    rows = read_numbers(take_rows(encoded.rows, some)).rounded
    with np.errstate(all="ignore"):
        lengths = squared_lengths(rows)
    # Not all, since a filled value changes a row's length a little.
    is_unit = np.abs(lengths[lengths != 0] - 1) < 0.01
    if rows.shape[1] > 3 and is_unit.any() and is_unit.mean() > 0.9:
        return True
    return is_thin(rows) and (rows.data if is_sparse(rows) else rows).min(initial=0) >= 0
