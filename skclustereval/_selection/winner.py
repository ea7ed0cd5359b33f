"""A fitted selector: its attributes, the winner's methods, and the choice of another winner."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._clusterers.dissimilarity import takes_pairwise
from .._clusterers.labelling import predict_renaming
from .._clusterers.pipelines import final_step, join, serves
from .._clusterers.routing import requested
from .._distances.interface import PreparedData
from .._features.by_name import check_new_columns
from .._inputs.tables import as_table, count_rows, take_rows
from .._metrics.estimate import SilhouetteEstimate
from .._metrics.rand import agreement
from .._metrics.result import SilhouetteResult
from .._model.fitted import FittedClustering
from .._model.labeller import Labeller
from .._model.recipe import FitInputs, Recipe
from .._model.record import KeepsRecord, Record
from .._model.sources import read_clustering
from .._runtime.notices import warn
from .._runtime.types import Estimator, Params, TableLike, VectorLike
from .notebook import results_html
from .scorers import SilhouetteScorer


def winner_has(method: str) -> Callable[[FittedSelector], bool]:
    def check(self: FittedSelector) -> bool:
        is_fitted = self.__sklearn_is_fitted__()
        return serves(self.best_estimator_ if is_fitted else self._prototype(), method)

    return check


def fitted_again(recipe: Recipe, params: Params, labels: NDArray, inputs: FitInputs) -> Estimator:
    """The model that gave these labels, if its fit repeats itself."""
    fit = recipe.fit_one(params, inputs)
    if fit.error:
        raise ValueError(f"Fitting the chosen candidate again failed with {fit.error}")
    if agreement(labels, fit.output) < 1:
        warn(
            "A new fit of the chosen candidate gave other labels, since it has randomness "
            "that no seed controls. best_estimator_ and predict come from that new fit."
        )
    return fit.model


def winners_labeller(
    recipe: Recipe,
    steps: Pipeline | None,
    model: Estimator,
    received: TableLike,
    estimate: SilhouetteEstimate,
) -> Labeller:
    """`model` was fitted on the rows `received` from the steps, and `estimate` has its labels."""
    whole, renaming = join(steps, model), None
    if hasattr(model, "predict") and not takes_pairwise(final_step(model)):
        rows = estimate.typical_rows()
        labels = estimate.labeling.labels[rows]
        renaming = predict_renaming(model, take_rows(received, rows), labels)
    return Labeller(whole, recipe.call_params(whole), renaming)


def winners_result(estimate: SilhouetteEstimate, data: PreparedData) -> SilhouetteResult:
    """With wide labels, as compact ones would overflow in the user's arithmetic."""
    result = estimate.result(data.metric)
    names = ("labels", "clusters", "neighbors")
    return replace(result, **{name: getattr(result, name).astype(np.int64) for name in names})


class FittedSelector(KeepsRecord, ClusterMixin, BaseEstimator):
    n_jobs: int | None

    def _prototype(self) -> Estimator:
        """An unfitted estimator that has the methods which the winner will have."""
        raise NotImplementedError

    def _table(self, X: TableLike) -> TableLike:
        return as_table(X)

    def _keep(self, record: Record) -> None:
        """Keep the record, and give its parts their public names."""
        super()._keep(record)
        self.results_ = record.results
        self.candidate_labels_ = record.candidate_labels
        self.metric_ = record.space.metric
        self.metric_params_ = dict(record.space.metric_params)
        self.best_index_ = record.best_index
        self.best_params_ = record.best_params
        self.best_estimator_: Any = record.labeller.model
        self.silhouette_ = record.silhouette
        self.best_score_ = record.silhouette.score
        self.labels_ = record.silhouette.labels
        self.sample_scores_ = record.silhouette.samples
        self.n_clusters_ = int(np.count_nonzero(record.silhouette.cluster_sizes))

    def _levels_with(self, index: int) -> tuple[int, ...]:
        """The levels, once another candidate has been chosen."""
        return ()

    def choose(self, X: TableLike, *, k: int | None = None, index: int | None = None) -> Self:
        """Return a fitted copy that has another candidate as its winner.

        The copy keeps `results_` and `candidate_labels_`, so plots and `diagnose` still
        see every candidate. Your own estimator is fitted again. For the default clusterer
        and AutoClusterer, a model is built from the candidate's stored labels.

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
        record = self._record
        index = record.check_sound(index if k is None else record.find(k))
        # X may come from the `transform` of the steps that stood before this selector.
        fitted = read_clustering(self, X, n_jobs=self.n_jobs, may_be_rounded=True)
        if index != record.best_index:
            record = self._with_winner(fitted, index)
        chosen = copy.copy(self)
        chosen._keep(replace(record, reason="your choice"))
        return chosen

    def _with_winner(self, fitted: FittedClustering, index: int) -> Record:
        record, recipe, received = self._record, self._record.recipe, fitted.received
        params, labels = record.results["params"][index], record.candidate_labels[index]
        (estimate,) = fitted.estimates([index])
        seed = cast(int, record.scoring.random_state)
        inputs = FitInputs(received, fitted.weights, seed, self.n_jobs)
        from_labels = recipe.model_for(params, labels, inputs)
        model = fitted_again(recipe, params, labels, inputs) if from_labels is None else from_labels
        labeller = winners_labeller(recipe, record.space.steps, model, received, estimate)
        if model is from_labels:
            labeller = labeller.repeating(fitted.entered, labels)
        return replace(
            record,
            best_index=index,
            silhouette=winners_result(estimate, fitted.data),
            labeller=labeller,
            levels=self._levels_with(index),
            follows_gaps=False,
        )

    def _checked(self, X: TableLike) -> TableLike:
        check_is_fitted(self)
        X = self._table(X)
        check_new_columns(self, self._record.labeller.model, X)
        return X

    def _delegate(self, method: str, X: TableLike, params: Params) -> Any:
        X = self._checked(X)
        routed = requested(self.best_estimator_, method, params)
        return self._record.labeller.apply(method, X, routed)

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
        if not count_rows(X):
            return np.empty(0, np.int64)
        routed = requested(self.best_estimator_, "predict", params)
        return self._record.labeller.predict(X, routed).astype(np.int64)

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
        X, record = self._checked(X), self._record
        scorer = SilhouetteScorer(
            average=record.scoring.average,
            noise_label=record.noise[0],
            n_scored=record.scoring.n_scored,
            random_state=record.scoring.random_state,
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
        return results_html(self._record) if self.__sklearn_is_fitted__() else ""
