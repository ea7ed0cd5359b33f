"""The one `fit` of every selector: from X, by way of a plan and a search, to a record."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._clusterers.routing import head_params
from .._distances.interface import PreparedData
from .._inputs.arrays import shape_of
from .._inputs.fingerprint import checksums
from .._inputs.labels import check_length
from .._inputs.names import remember_columns
from .._inputs.sampling import draw_seed
from .._inputs.tables import count_rows
from .._inputs.weights import Weights, read_weights
from .._metrics.contingency import Known, read_known
from .._metrics.scoring import ScoringOptions
from .._model.recipe import FitInputs, Recipe
from .._model.record import Record, Results
from .._model.space import Space, fit_score_on
from .._runtime.notices import DoubtfulWinnerWarning, reemit_warnings, warn
from .._runtime.types import NoiseLabels, Params, Seed, TableLike, VectorLike
from .._runtime.workers import check_n_jobs
from .._search.candidates import check_failures, param_columns, stack_labels, tabulate
from .._search.doubts import outlier_split
from .._search.estimators import fit_steps
from .._search.fits import built
from .._search.sweep import Sweep
from .._structure.repeats import count_distinct
from .encoded import Encoded
from .winner import FittedSelector, fitted_again, winners_labeller, winners_result


class Plan(NamedTuple):
    """What a selector's parameters ask for. The space's steps are fitted only if `encoded`."""

    recipe: Recipe
    space: Space
    scoring: ScoringOptions
    # The candidates, or the first of them.
    grid: Sequence[Params] = ()
    noise: NoiseLabels = (-1,)
    encoded: Encoded | None = None


class Outcome(NamedTuple):
    """What a selector's own search found."""

    sweep: Sweep
    # Where a rule decides, and not the ranks: as in a `Record`.
    levels: tuple[int, ...] = ()
    reason: str = ""
    follows_gaps: bool = False


class BaseSelector(FittedSelector):
    __metadata_request__fit: ClassVar = {"sample_weight": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    random_state: Seed

    def _plan(self, X: TableLike, weights: Weights, seed: int, fit_params: Params) -> Plan:
        """Check the parameters, and say what they ask for."""
        raise NotImplementedError

    def _search(self, plan: Plan, inputs: FitInputs, data: PreparedData) -> Outcome:
        raise NotImplementedError

    def _prepare(self, plan: Plan, scored: TableLike, weights: Weights) -> PreparedData:
        return plan.space.prepare(scored, weights)

    def _leading_columns(self, grid: Sequence[Params]) -> Results:
        return {}

    def _warn_of_search(self, data: PreparedData, failures: str | None) -> None:
        """About the candidates, where it is the user who picks them."""

    def fit(
        self, X: TableLike, y: VectorLike = None, *, sample_weight: VectorLike = None, **params: Any
    ) -> Self:
        """Fit the candidates, score all in one space, and keep the best.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows to cluster.
        y : array-like of shape (n_samples,), default=None
            Known labels, with missing values where unknown. They fill the `ari`
            column of `results_`, and affect neither the fits nor the choice.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights. They reach the score, and the clusterer if it takes them.
        **params
            Passed to the fit of a wrapped estimator.

        Returns
        -------
        self
            The fitted selector.
        """
        check_n_jobs(self.n_jobs)
        X = self._table(X)
        weights, known = self._start(X, y, sample_weight)
        seed = self._seed()
        plan = self._plan(X, weights, seed, params)
        space = plan.space
        received = scored = X
        if plan.encoded is not None:
            received = scored = plan.encoded.rows
            weights = plan.encoded.weights
        elif space.steps is not None:
            routed = head_params(space.steps, params, weights.given)
            received = scored = fit_steps(space.steps, routed, X).output
        if space.score_on is not None:
            score_on, scored = fit_score_on(space.score_on, X, self._own_seed(seed))
            space = replace(space, score_on=score_on)
        data = self._prepare(plan, scored, weights)
        if space.metric == "gower":  # so that other rows are scored by the same ranges
            space = replace(space, metric_params=data.metric.fixed_params())
        if count_distinct(data, 2) == 1:
            raise ValueError(
                f"All {data.n} rows of X are equal: 1 distinct row makes only 1 cluster."
            )

        inputs = FitInputs(received, weights, seed, self.n_jobs)
        outcome = self._search(plan, inputs, data)
        candidates = outcome.sweep.candidates
        reemit_warnings(notice for each in candidates for notice in each.fit.notices)
        failures = check_failures(candidates)
        results, best = self._results(outcome, known)
        winner = candidates[best]
        model = winner.fit.model
        if model is None:  # it was not kept
            model = fitted_again(plan.recipe, winner.params, winner.sound.labels, inputs)
        labeller = winners_labeller(plan.recipe, space.steps, built(model), received, winner.scored)
        record = Record(
            recipe=plan.recipe,
            space=space,
            scoring=plan.scoring,
            noise=plan.noise,
            weights=weights.given,
            checksums=checksums(X),
            results=results,
            candidate_labels=stack_labels(candidates, data.n),
            values=outcome.sweep.values,
            near=outcome.sweep.criterion.near,
            best_index=best,
            silhouette=winners_result(winner.scored, data),
            labeller=labeller,
            levels=outcome.levels,
            reason=outcome.reason,
            follows_gaps=outcome.follows_gaps,
        )
        self._keep(record)
        self._warn_of_search(data, failures)
        if doubt := outlier_split(record.silhouette):
            warn(doubt, DoubtfulWinnerWarning)
        return self

    def fit_predict(self, X: TableLike, y: VectorLike = None, **params: Any) -> NDArray:
        """Fit as `fit` does, and return the winner's labels.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows to cluster.
        y : array-like of shape (n_samples,), default=None
            Known labels, for the `ari` column of `results_` only.
        **params
            Passed to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The cluster of each row.
        """
        return self.fit(X, y, **params).labels_.copy()

    def _seed(self) -> int:
        """Even without a `random_state` there is one, so that `choose` can repeat a fit."""
        drawn = draw_seed(self.random_state)  # which also checks it
        return int(self.random_state) if isinstance(self.random_state, Integral) else drawn

    def _own_seed(self, seed: int) -> int | None:
        """What is fitted only once needs no seed that the user did not give."""
        return None if self.random_state is None else seed

    def _start(
        self, X: TableLike, y: VectorLike, sample_weight: VectorLike
    ) -> tuple[Weights, Known | None]:
        for name in list(vars(self)):  # so that a fit that fails leaves none of an earlier one
            if name == "_record" or (name.endswith("_") and not name.startswith("_")):
                delattr(self, name)
        remember_columns(self, X)
        if (n := count_rows(X)) < 3:
            raise ValueError(f"X has {n} sample(s), but choosing clusters needs at least 3.")
        known = None
        # A supervised Pipeline may hand over several target columns: not labels.
        if y is not None and shape_of(y)[1:] in ((), (1,)):
            known = read_known(y, None, "y")
            check_length(n, known.codes, "y")
        return read_weights(sample_weight, n), known

    def _results(self, outcome: Outcome, known: Known | None) -> tuple[Results, int]:
        candidates, ranks = outcome.sweep.candidates, outcome.sweep.ranks
        grid = [dict(each.params) for each in candidates]
        results = {
            "params": np.fromiter(grid, object, len(grid)),
            **self._leading_columns(grid),
            **tabulate(candidates, ranks, known),
            **outcome.sweep.criterion.columns(candidates),
            **param_columns(grid),
        }
        best = outcome.levels[0] if outcome.levels else outcome.sweep.criterion.winner(results)
        if best is None:
            return results, int(ranks.argmin())
        results["rank"] = np.where(np.arange(len(grid)) == best, 1, ranks + (ranks <= ranks[best]))
        return results, best
