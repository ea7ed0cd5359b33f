"""The selectors that wrap the user's clusterer."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray
from sklearn.base import MetaEstimatorMixin, TransformerMixin, clone
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._clusterers.dissimilarity import (
    categorical_columns,
    common_metric,
    square_if_condensed,
    takes_pairwise,
)
from .._clusterers.labelling import noise_labels
from .._clusterers.parameters import check_clusterer, configured, is_scikit_learns
from .._clusterers.pipelines import final_step, is_bare, join, split, steps_of, varying_names
from .._clusterers.routing import routing_enabled, takes_weights
from .._distances.interface import PreparedData
from .._inputs.arrays import is_count
from .._inputs.columns import check_table
from .._inputs.refusals import advising
from .._inputs.tables import as_table
from .._inputs.weights import Weights
from .._metrics.scoring import ScoringOptions, warn_if_slow
from .._model.recipe import FitInputs
from .._model.space import ScoreOn, Space
from .._runtime.notices import DoubtfulWinnerWarning, warn
from .._runtime.types import Estimator, MetricLike, Params, Seed, TableLike, VectorLike
from .._search.candidates import check_smallest
from .._search.criteria import read_criterion
from .._search.doubts import largest_k
from .._search.estimators import EstimatorRecipe
from .._search.sweep import Sweep
from .base import BaseSelector, Outcome, Plan
from .winner import winner_has


@dataclass(eq=False, repr=False, kw_only=True)
class WrappingSelector(MetaEstimatorMixin, TransformerMixin, BaseSelector):
    criterion: str | Callable = "silhouette"
    metric: MetricLike = "auto"
    metric_params: Params | None = None
    score_on: ScoreOn | None = None
    average: str = "micro"
    noise_label: Hashable = -1
    reject_smaller_than: float | str = "auto"
    n_scored: int | str | None = None
    n_jobs: int | None = None
    random_state: Seed = None
    verbose: int = 0

    def _grid(self, seed: int) -> Sequence[Params]:
        """The candidates, or the first of them if `_explore` goes on by itself."""
        raise NotImplementedError

    def _explore(self, sweep: Sweep, grid: Sequence[Params]) -> None:
        sweep.evaluate(grid)

    def _k_name(self, estimators: Sequence[Estimator]) -> str | None:
        """The parameter that sets the number of clusters, if there is one."""
        raise NotImplementedError

    def _table(self, X: TableLike) -> TableLike:
        check_clusterer(estimator := self._prototype())
        X = square_if_condensed(as_table(X), estimator)
        if is_bare(estimator) and is_scikit_learns(final_step(estimator)):
            check_table(X)
        return X

    def _plan(self, X: TableLike, weights: Weights, seed: int, fit_params: Params) -> Plan:
        check_smallest(self.reject_smaller_than)
        read_criterion(self.criterion)
        scoring = ScoringOptions(self.average, self.n_scored, seed)
        estimator, grid = self._prototype(), self._grid(seed)
        varying = varying_names(grid)
        # Candidates that differ only in k are alike in all that is checked here.
        some = grid[:1] if varying <= {self._k_name([estimator])} else grid
        candidates = [configured(estimator, each, self._own_seed(seed)) for each in some]
        halves = [split(each, varying) for each in candidates]
        steps, tails = halves[0][0], [tail for _, tail in halves]
        for tail in tails:
            check_clusterer(tail)
        self._check_bic(tails)
        self._check_metadata(tails, weights, fit_params)
        wholes = [join(steps, tail) for tail in tails]
        metric, params = common_metric(wholes, X, self.metric, self.metric_params)
        is_gower_on_x = metric == "gower" and self.score_on is None
        if is_gower_on_x and (columns := categorical_columns(tails[0], fit_params, X)):
            params.setdefault("categorical", columns)
        k_name = self._k_name(tails)
        recipe = EstimatorRecipe(clone(estimator), k_name, frozenset(varying), fit_params)
        space = Space(metric, params, steps, self.score_on)
        return Plan(recipe, space, scoring, grid, noise_labels(tails, self.noise_label))

    def _check_bic(self, tails: Sequence[Estimator]) -> None:
        if self.criterion != "bic":
            return
        for tail in tails:
            if not hasattr(final := final_step(tail), "bic"):
                raise ValueError(
                    f"criterion='bic' needs a clusterer that has a BIC, such as GaussianMixture, "
                    f"but {type(final).__name__} has none."
                )
            if not is_bare(tail):
                raise ValueError(
                    "criterion='bic' cannot compare candidates whose preprocessing differs, since "
                    "each BIC is of other data. Vary only the clusterer, or use the silhouette."
                )

    def _check_metadata(
        self, tails: Sequence[Estimator], weights: Weights, fit_params: Params
    ) -> None:
        if routing_enabled():
            process_routing(self, "fit", **fit_params)
        elif weights.given is not None:
            unweighted = [final_step(tail) for tail in tails if not takes_weights(tail)]
            if names := " and ".join(sorted({type(each).__name__ for each in unweighted})):
                warn(f"{names} takes no sample_weight, so the weights reach only the score.")

    def _prepare(self, plan: Plan, scored: TableLike, weights: Weights) -> PreparedData:
        advice = (
            "Or pass metric='gower', with the default clusterer or one that takes text and "
            "missing values."
        )
        try:
            with advising(gower=advice):
                return super()._prepare(plan, scored, weights)
        except ValueError as error:
            _, unshared = split(self._prototype(), varying_names(plan.grid))
            if self.score_on is not None or is_bare(unshared):
                raise
            raise ValueError(
                f"{error} The grid varies the preprocessing, so candidates are scored on the "
                "data before those steps. Pass score_on, a transformer that makes it fit to score."
            ) from error

    def _search(self, plan: Plan, inputs: FitInputs, data: PreparedData) -> Outcome:
        ks = [each.get(plan.recipe.k_name or "") for each in plan.grid]
        options = replace(plan.scoring, n_jobs=self.n_jobs)
        warn_if_slow(data, [min(k, data.n) if k and is_count(k) else 2 for k in ks], options)
        criterion = read_criterion(self.criterion)(data, inputs.seed, self.n_jobs)
        family = plan.recipe.family(inputs)
        sweep = Sweep(
            data, family, criterion, options, plan.noise, self.reject_smaller_than, self.verbose
        )
        self._explore(sweep, plan.grid)
        return Outcome(sweep)

    def _warn_of_search(self, data: PreparedData, failures: str | None) -> None:
        if failures:
            warn(failures, FitFailedWarning)
        if doubt := largest_k(self._record, data):
            warn(doubt, DoubtfulWinnerWarning)

    @available_if(winner_has("predict_proba"))
    def predict_proba(self, X: TableLike, **params: Any) -> NDArray:
        """Return the winner's probability of each cluster, for each row of X."""
        return self._delegate("predict_proba", X, params)

    def transform(self, X: TableLike, **params: Any) -> TableLike:
        """Return the winner's transform of X, such as distances to the centres."""
        return self._delegate("transform", X, params)

    def fit_transform(self, X: TableLike, y: VectorLike = None, **params: Any) -> TableLike:
        """Fit as `fit` does, and return the winner's transform of X."""
        return self.fit(X, y, **params).transform(X)

    @available_if(winner_has("get_feature_names_out"))
    def get_feature_names_out(self, input_features: VectorLike = None) -> NDArray:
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
        return router.add(estimator=self._prototype(), method_mapping=mapping)

    def __sklearn_tags__(self) -> Any:
        tags, wrapped = super().__sklearn_tags__(), self._prototype()
        first = next(steps_of(wrapped), wrapped)
        if hasattr(first, "__sklearn_tags__"):
            tags.input_tags.sparse = get_tags(wrapped).input_tags.sparse
            tags.input_tags.pairwise = takes_pairwise(first)
        if not hasattr(self, "transform"):
            tags.transformer_tags = None
        return tags


# TransformerMixin wraps these two as the class is made, which would hide a guard.
for _method in ("transform", "fit_transform"):
    _guard = available_if(winner_has("transform"))
    setattr(WrappingSelector, _method, _guard(getattr(WrappingSelector, _method)))
