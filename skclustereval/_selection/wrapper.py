"""The selectors that wrap the user's clusterer: their fit, and what they delegate."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import MetaEstimatorMixin, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._clusterers.dissimilarity import common_metric, takes_pairwise
from .._clusterers.labelling import call, predict_renaming
from .._clusterers.parameters import check_clusterer
from .._clusterers.pipelines import final_step, is_bare, join
from .._clusterers.routing import requested, routing_enabled, takes_weights
from .._metrics.metric_names import is_count
from .._metrics.scoring import Options, warn_if_slow
from .._metrics.weights import check_weights
from .._runtime.notices import warn
from .._runtime.progress import progress_bar
from .base import BaseSelector, report_failures
from .data import as_table, check_varied, count_rows, take_rows
from .fits import fit_all, pass_on
from .k_values import allowed_clusters
from .recipe import Recipe, fit_view, scoring_space, square_if_condensed
from .scorers import SilhouetteScorer
from .sweep import check_smallest, score_outcomes, screen

Grid = Sequence[Mapping[str, Any]]


def _wrapped_has(method: str) -> Callable[["WrappingSelector"], bool]:
    def check(self: "WrappingSelector") -> bool:
        fitted = hasattr(self, "best_estimator_")
        wrapped = self.best_estimator_ if fitted else self._estimator()
        # A Pipeline claims feature names whether or not its last step has them.
        return hasattr(wrapped, method) and hasattr(final_step(wrapped)[1], method)

    return check


class WrappingSelector(MetaEstimatorMixin, TransformerMixin, BaseSelector):
    metric: Any
    metric_params: Any
    score_on: Any
    average: str
    n_scored: int | str | None
    verbose: int

    def _estimator(self) -> Any:
        raise NotImplementedError

    def _grid(self, most_clusters: int) -> Grid:
        """Each candidate's parameters, given how many clusters the data allows."""
        raise NotImplementedError

    def _options(self, seed: int | None) -> Options:
        return Options(self.average, self.n_scored, seed, self.n_jobs)

    def _recipe(self, grid: Grid, seed: int | None) -> Recipe:
        return Recipe.of(self._estimator(), grid, seed)

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None, **params: Any) -> Self:
        """Fit every candidate, score all in one space, and keep the best.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Whatever the wrapped estimator takes.
        y : array-like of shape (n_samples,), default=None
            Known labels, with missing values where unknown. They fill the `ari`
            column of `results_`, and affect neither the fits nor the choice.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights. They reach the score, and the clusterer if it takes them.
        **params
            Passed to the wrapped estimator's fit.

        Returns
        -------
        self
            The fitted selector.
        """
        check_smallest(self.reject_smaller_than)
        check_clusterer(self._estimator())
        X = square_if_condensed(as_table(X), self._estimator())
        distinct, known = self._start(X, y)
        n, seed = count_rows(X), self._fitted_seed
        options = self._options(seed)
        grid = self._grid(allowed_clusters(n, distinct))
        recipe = self._recipe(grid, seed)
        metric, metric_params = common_metric(recipe.tails, self.metric, self.metric_params)
        given = None if sample_weight is None else check_weights(sample_weight, n)
        self._check_metadata(recipe, params, given)

        received = Z = recipe.prepare(X, params, given)
        self._head, self._view = recipe.head, None
        if self.score_on is not None:
            self._view, Z = fit_view(self.score_on, X, seed)
        try:
            space, weights = scoring_space(Z, n, metric, metric_params, given)
        except ValueError as error:
            if self.score_on is not None or all(map(is_bare, recipe.tails)):
                raise
            raise ValueError(
                f"{error} The grid varies the preprocessing, so candidates are scored on the "
                "data before those steps. Pass score_on, a transformer that makes it fit to score."
            ) from error
        check_varied(distinct, n)
        k_name = self._k_name() or ""
        counts = [own[k_name] if is_count(own.get(k_name)) else 2 for own in grid]
        warn_if_slow(space, counts, options)

        with progress_bar("Fitting", self.verbose) as advance:
            fits, notices = fit_all(
                recipe.candidates(params, given), received, self.n_jobs, advance
            )
        pass_on(notices)
        outcomes = [
            screen(fit, weights, self.noise_label, self.reject_smaller_than) for fit in fits
        ]
        report_failures(outcomes, lambda i: ", ".join(f"{k}={v!r}" for k, v in grid[i].items()))
        with progress_bar("Scoring", self.verbose) as advance:
            score_outcomes(outcomes, space, weights, options, advance)

        self.metric_, self.metric_params_ = metric, metric_params
        self._record(grid, outcomes, weights, known, params)
        best = int(self.results_["rank"].argmin())
        score, model = outcomes[best].score, outcomes[best].fit.model
        assert score is not None
        self._crown(best, outcomes, join(recipe.head, model), space.exponent)
        self._renaming = None
        if hasattr(model, "predict") and not takes_pairwise(final_step(model)[1]):
            rows = score.typical_rows()
            self._renaming = predict_renaming(model, take_rows(received, rows), self.labels_[rows])
        self._warn_doubts()
        return self

    def _check_metadata(self, recipe: Recipe, params: Mapping[str, Any], weights: Any) -> None:
        if routing_enabled():
            process_routing(self, "fit", **params)
        elif weights is not None:
            unweighted = {
                type(final_step(tail)[1]).__name__
                for tail in recipe.tails
                if not takes_weights(tail)
            }
            if unweighted:
                warn(
                    f"{' and '.join(sorted(unweighted))} takes no sample_weight, so the "
                    "weights reach only the score."
                )

    def _scorer(self) -> SilhouetteScorer:
        return SilhouetteScorer(
            average=self.average,
            noise_label=self.noise_label,
            n_scored=self.n_scored,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )

    def _delegate(self, method: str, X: Any, params: Mapping[str, Any]) -> Any:
        X, winner = self._checked(X), self.best_estimator_
        return call(winner, method, X, requested(winner, method, params))

    @available_if(_wrapped_has("predict"))
    def predict(self, X: Any, **params: Any) -> NDArray:
        """Assign rows to the winner's clusters, numbered as in `labels_`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.
        **params
            Passed to the winner's `predict`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The cluster of each row.
        """
        labels = np.asarray(self._delegate("predict", X, params))
        if self._renaming:
            names, places = np.unique(labels, return_inverse=True)
            labels = np.array([self._renaming.get(name, name) for name in names.tolist()])[places]
        return labels.astype(np.int64)

    @available_if(_wrapped_has("predict_proba"))
    def predict_proba(self, X: Any, **params: Any) -> NDArray:
        """Return the winner's probability of each cluster, for each row of X."""
        return self._delegate("predict_proba", X, params)

    def transform(self, X: Any, **params: Any) -> Any:
        """Return the winner's transform of X, such as distances to the centres."""
        return self._delegate("transform", X, params)

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Fit as `fit` does, and return the winner's transform of X."""
        return self.fit(X, y, **params).transform(X)

    @available_if(_wrapped_has("get_feature_names_out"))
    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        """Return the names of the columns that `transform` gives."""
        check_is_fitted(self)
        return self.best_estimator_.get_feature_names_out(input_features)

    def get_metadata_routing(self) -> MetadataRouter:
        """Return how metadata reaches this selector and the wrapped estimator."""
        mapping = MethodMapping().add(caller="score", callee="predict")
        for method in ("fit", "predict", "predict_proba", "transform"):
            mapping.add(caller=method, callee=method)
        for caller in ("fit_predict", "fit_transform"):
            mapping.add(caller=caller, callee="fit")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(estimator=self._estimator(), method_mapping=mapping)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        wrapped = first = self._estimator()
        while isinstance(first, Pipeline):
            first = first.steps[0][1]
        if hasattr(first, "__sklearn_tags__"):
            tags.input_tags.sparse = get_tags(wrapped).input_tags.sparse
            tags.input_tags.pairwise = takes_pairwise(first)
        if not hasattr(self, "transform"):
            tags.transformer_tags = None
        return tags


# TransformerMixin wraps these two as the class is made, which would hide a guard.
for _method in ("transform", "fit_transform"):
    _guard = available_if(_wrapped_has("transform"))
    setattr(WrappingSelector, _method, _guard(getattr(WrappingSelector, _method)))
