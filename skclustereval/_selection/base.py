"""What every selector has: one fit, the fitted attributes, and the winner's methods."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._clusterers.dissimilarity import takes_pairwise
from .._clusterers.labelling import predict_renaming
from .._clusterers.pipelines import Estimator, Params, can_transform, final_step, join, split
from .._clusterers.routing import head_params, requested
from .._distances.interface import PreparedData
from .._inputs.arrays import Seed, TableLike, VectorLike
from .._inputs.fingerprint import checksums
from .._inputs.labels import check_length
from .._inputs.names import check_columns, remember_columns
from .._inputs.tables import as_table, count_rows, take_rows
from .._inputs.weights import Weights, read_weights
from .._metrics.contingency import Known, read_known
from .._metrics.estimate import SilhouetteEstimate
from .._metrics.rand import agreement
from .._runtime.notices import DoubtfulWinnerWarning, reemit_warnings, warn
from .._runtime.workers import check_n_jobs
from .._search.candidates import CandidateResult, param_columns, report_failures, tabulate
from .._search.criteria import Criterion, Results
from .._search.doubts import largest_k, outlier_split
from .._search.estimators import fit_steps
from .._search.fits import Deferred, Family, FitInputs
from .._search.record import CHOSEN, Record, Setup, fit_score_on, prepare_scored, stack_labels
from .._structure.repeats import count_distinct
from . import storage
from .notebook import results_html
from .prediction import apply_winner, predict_labels
from .scorers import SilhouetteScorer
from .training_data import TrainingData


class Outcome(NamedTuple):
    """What a selector's own search found."""

    candidates: Sequence[CandidateResult]
    values: NDArray
    ranks: NDArray
    criterion: Criterion
    family: Family
    winner: int | None = None  # if it need not be the first in rank
    exhaustive: bool = False
    levels: tuple[int, ...] = ()
    reason: str = ""


def winner_has(method: str) -> Callable[["BaseSelector"], bool]:
    def check(self: "BaseSelector") -> bool:
        wrapped = self.best_estimator_ if hasattr(self, "record_") else self._prototype()
        head, _ = split(wrapped, set())
        # A Pipeline claims a method whether or not its steps can serve it.
        return (
            hasattr(wrapped, method)
            and hasattr(final_step(wrapped)[1], method)
            and can_transform(head)
        )

    return check


class BaseSelector(ClusterMixin, BaseEstimator):
    __metadata_request__fit: ClassVar = {"sample_weight": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    random_state: Seed
    n_jobs: int | None
    record_: Record

    def _prototype(self) -> Estimator:
        """An unfitted estimator that has the methods which the winner will have."""
        raise NotImplementedError

    def _plan(self, X: TableLike, setup: Setup) -> Setup:
        """Check the parameters, and complete the setup with its unfitted steps."""
        raise NotImplementedError

    def _search(self, setup: Setup, inputs: FitInputs, data: PreparedData) -> Outcome:
        raise NotImplementedError

    def _table(self, X: TableLike) -> TableLike:
        return as_table(X)

    def _prepare(self, Z: TableLike, setup: Setup, weights: Weights) -> PreparedData:
        return prepare_scored(Z, len(weights), setup.metric, setup.metric_params, weights)

    def _leading_columns(self, grid: Sequence[Params]) -> Results:
        return {}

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
        setup = self._plan(X, Setup(seed=self._seed(), fit_params=params, weights=weights.given))
        received = Z = X
        if (steps := setup.shared_steps) is not None:
            received = Z = fit_steps(steps, head_params(steps, params, weights.given), X).output
        if setup.score_on is not None:
            score_on, Z = fit_score_on(
                setup.score_on, X, None if self.random_state is None else setup.seed
            )
            setup = replace(setup, score_on=score_on)
        data = self._prepare(Z, setup, weights)
        if count_distinct(data, 2) == 1:
            raise ValueError(
                f"All {data.n} rows of X are equal: 1 distinct row makes only 1 cluster."
            )
        outcome = self._search(
            setup, FitInputs(received, weights, setup.seed, params, self.n_jobs), data
        )

        candidates = outcome.candidates
        reemit_warnings(notice for each in candidates for notice in each.fit.notices)
        report_failures(candidates, quiet=setup.estimator == "portfolio")
        results, best = self._results(outcome, known)
        winner = candidates[best]
        assert winner.estimate is not None
        sums = checksums(X)
        record = Record(
            setup=setup
            if setup.metric != "gower"
            else replace(setup, metric_params=data.metric.fixed_params()),
            results=results,
            candidate_labels=stack_labels([each.fit.output for each in candidates], data.n),
            values=outcome.values,
            near=outcome.criterion.near,
            best_index=best,
            best_estimator=None,
            silhouette=winner.estimate.result(data.metric),
            exhaustive=outcome.exhaustive,
            fingerprint=sums.in_order,
            contents=sums.in_any_order,
            columns=tuple(sums.columns),
            levels=outcome.levels,
            reason=outcome.reason,
        )
        self._set_best(record, winner.estimate, winner.fit.model, outcome.family, received)
        for doubt in (largest_k(record), outlier_split(record)):
            if doubt:
                warn(doubt, DoubtfulWinnerWarning)
        return self

    def _seed(self) -> int:
        """Even without a `random_state` there is one, so that `choose` can repeat a fit."""
        state = check_random_state(self.random_state)
        return int(
            self.random_state
            if isinstance(self.random_state, Integral)
            else state.randint(2**31 - 1)
        )

    def _start(
        self, X: TableLike, y: VectorLike, sample_weight: VectorLike
    ) -> tuple[Weights, Known | None]:
        for name in [
            name for name in vars(self) if name.endswith("_") and not name.startswith("_")
        ]:
            delattr(self, name)
        remember_columns(self, X)
        if (n := count_rows(X)) < 3:
            raise ValueError(f"X has {n} sample(s), but choosing clusters needs at least 3.")
        known = None
        # A supervised Pipeline may hand over several target columns: not labels.
        if y is not None and getattr(y, "shape", (0, 1))[1:] in ((), (1,)):
            known = read_known(y, None, "y")
            check_length(n, known.codes, "y")
        return read_weights(sample_weight, n), known

    def _results(self, outcome: Outcome, known: Known | None) -> tuple[Results, int]:
        candidates, ranks = outcome.candidates, outcome.ranks
        grid = [dict(each.params) for each in candidates]
        results = {
            "params": np.fromiter(grid, object, len(grid)),
            **self._leading_columns(grid),
            **tabulate(candidates, ranks, known),
            **outcome.criterion.columns(candidates),
            **param_columns(grid),
        }
        best = outcome.criterion.winner(results) if outcome.winner is None else outcome.winner
        if best is None:
            return results, int(ranks.argmin())
        results["rank"] = np.where(np.arange(len(grid)) == best, 1, ranks + (ranks <= ranks[best]))
        return results, best

    def _set_best(
        self,
        record: Record,
        estimate: SilhouetteEstimate,
        model: Estimator,
        family: Family,
        received: TableLike,
    ) -> None:
        """Complete a record with the winner's model, fitting that again if it was not kept."""
        # Compact labels would overflow in the user's arithmetic.
        result = record.silhouette
        wide = {
            name: getattr(result, name).astype(np.int64)
            for name in ("labels", "clusters", "neighbors")
        }
        labels, renaming = wide["labels"], None
        if model is None:
            ((fit,),) = family.fit([record.best_params])
            if fit.error:
                raise ValueError(f"Fitting the chosen candidate again failed with {fit.error}")
            if agreement(labels, fit.output) < 1:
                warn(
                    "A new fit of the chosen candidate gave other labels, since it has randomness "
                    "that no seed controls. best_estimator_ and predict come from that new fit."
                )
            model = fit.model
        if isinstance(model, Deferred):
            model = model.build()
        ours = isinstance(record.setup.estimator, str)
        if not ours and hasattr(model, "predict") and not takes_pairwise(final_step(model)[1]):
            rows = estimate.typical_rows()
            renaming = predict_renaming(model, take_rows(received, rows), labels[rows])
        model = join(record.setup.shared_steps, model)
        self._show(
            replace(
                record, silhouette=replace(result, **wide), best_estimator=model, renaming=renaming
            )
        )

    def _show(self, record: Record) -> None:
        """Keep the record, and give its parts their public names."""
        self.record_, self.results_, self.candidate_labels_ = (
            record,
            record.results,
            record.candidate_labels,
        )
        self.metric_, self.metric_params_ = record.setup.metric, dict(record.setup.metric_params)
        self.best_index_, self.best_params_ = record.best_index, record.best_params
        self.best_estimator_, self.silhouette_ = record.best_estimator, record.silhouette
        self.best_score_, self.labels_ = record.silhouette.score, record.silhouette.labels
        self.sample_scores_ = record.silhouette.samples
        self.n_clusters_ = int(np.count_nonzero(record.silhouette.cluster_sizes))

    def choose(self, X: TableLike, *, k: int | None = None, index: int | None = None) -> Self:
        """Return a fitted copy that has another candidate as its winner.

        The copy keeps `results_` and `candidate_labels_`, so plots and `diagnose` still
        see every candidate. Only the chosen one is fitted again.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The training data, which a selector does not keep.
        k : int, default=None
            The k to take. In a search, the best candidate with that many clusters.
        index : int, default=None
            Instead, a place in `results_`.

        Returns
        -------
        selector
            A new selector. This one is unchanged.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from skclustereval import SilhouetteKSelector
        >>> X = load_iris().data
        >>> selector = SilhouetteKSelector(random_state=0).fit(X)
        >>> selector.best_k_, selector.choose(X, k=3).best_k_
        (2, 3)
        """
        check_is_fitted(self)
        if (k is None) == (index is None):
            raise ValueError("Pass either k or index.")
        if (record := self.record_).setup.estimator is None:
            raise ValueError(
                "This AutoClusterer was stored by version 0.1. Fit it again to use choose."
            )
        index = record.check_sound(index if k is None else record.find(k))
        training = TrainingData(self, X, self.n_jobs)
        (estimate,) = training.estimates([index])
        result = estimate.result(training.data.metric)
        chosen = copy.copy(self)
        levels = tuple(dict.fromkeys((index, *record.levels)))[:3] if record.levels else ()
        record = replace(record, best_index=index, silhouette=result, levels=levels, reason=CHOSEN)
        chosen._set_best(record, estimate, None, training.family(), training.received)
        return chosen

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "record_")

    def __getstate__(self) -> dict[str, Any]:
        return storage.pack(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(storage.unpack(state, type(self)))

    def _checked(self, X: TableLike) -> TableLike:
        check_is_fitted(self)
        X = self._table(X)
        check_columns(self, X)
        return X

    def _delegate(self, method: str, X: TableLike, params: Params) -> TableLike:
        X = self._checked(X)
        return apply_winner(
            self.record_, method, X, requested(self.best_estimator_, method, params)
        )

    @available_if(winner_has("predict"))
    def predict(self, X: TableLike, **params: Any) -> NDArray:
        """Assign rows to the winner's clusters, numbered as in `labels_`.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows with the same columns as in `fit`.
        **params
            Passed to the winner's `predict`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The cluster of each row.
        """
        X = self._checked(X)
        return predict_labels(self.record_, X, requested(self.best_estimator_, "predict", params))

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

    def score(
        self, X: TableLike, y: VectorLike = None, sample_weight: VectorLike = None, **params: Any
    ) -> float:
        """Return the silhouette of the winner's labels for X, with the metric and options of `fit`.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows to label and score.
        y : ignored
            Present for scikit-learn's conventions.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights.
        **params
            Passed to `predict`.

        Returns
        -------
        float
            The average silhouette.
        """
        X, setup = self._checked(X), self.record_.setup
        scorer = SilhouetteScorer(
            average=setup.average,
            noise_label=setup.noise[0],
            n_scored=setup.n_scored,
            random_state=setup.seed,
            n_jobs=self.n_jobs,
            predict_params=params,
        )
        return scorer(self, X, sample_weight=sample_weight)

    @property
    def _repr_html_(self) -> Callable[[], str]:
        diagram = super()._repr_html_  # which is absent if scikit-learn is set to show text
        return lambda: diagram() + self._results_html()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**options)
        if "text/html" in bundle:
            bundle["text/html"] += self._results_html()
        return bundle

    def _results_html(self) -> str:
        return results_html(self.record_) if hasattr(self, "record_") else ""
