"""The selectors that wrap the user's clusterer."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray
from sklearn.base import MetaEstimatorMixin, TransformerMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._clusterers.dissimilarity import categorical_columns, common_metric, takes_pairwise
from .._clusterers.labelling import noise_labels
from .._clusterers.parameters import check_clusterer, configured, needs_table
from .._clusterers.pipelines import (
    Estimator,
    Params,
    final_step,
    is_bare,
    join,
    split,
    steps_of,
    varying_names,
)
from .._clusterers.routing import routing_enabled, takes_weights
from .._distances.interface import MetricLike, MetricParams, PreparedData
from .._inputs.arrays import TableLike, VectorLike, is_count
from .._inputs.columns import check_table
from .._inputs.refusals import advising
from .._inputs.tables import as_table
from .._inputs.weights import Weights
from .._metrics.scoring import warn_if_slow
from .._runtime.notices import warn
from .._search.candidates import check_smallest
from .._search.criteria import read_criterion
from .._search.fits import FitInputs
from .._search.record import Setup
from .._search.strategies import Strategy
from .._search.sweep import Sweep
from .base import BaseSelector, Outcome, winner_has
from .training_data import square_if_condensed


class WrappingSelector(MetaEstimatorMixin, TransformerMixin, BaseSelector):
    criterion: str | Callable
    metric: MetricLike
    metric_params: MetricParams | None
    score_on: Estimator | Callable | None
    average: str
    noise_label: Hashable
    reject_smaller_than: float | str
    n_scored: int | str | None
    verbose: int

    def _grid(self, seed: int) -> Sequence[Params]:
        """The candidates, or the first of them if the strategy goes on by itself."""
        raise NotImplementedError

    def _strategy(self, grid: Sequence[Params]) -> Strategy:
        raise NotImplementedError

    def _k_name(self, estimators: Sequence[Estimator]) -> str | None:
        """The parameter that sets the number of clusters, if there is one."""
        raise NotImplementedError

    def _table(self, X: TableLike) -> TableLike:
        check_clusterer(estimator := self._prototype())
        X = square_if_condensed(as_table(X), estimator)
        if needs_table(estimator):
            check_table(X)
        return X

    def _plan(self, X: TableLike, setup: Setup) -> Setup:
        check_smallest(self.reject_smaller_than)
        read_criterion(self.criterion)
        estimator, grid = self._prototype(), self._grid(setup.seed)
        varying = varying_names(grid)
        # Shared steps are fitted only once, so they need no seed that the user did not give.
        seed = None if self.random_state is None else setup.seed
        # Candidates that differ only in k are alike in all that is checked here.
        some = grid[:1] if varying <= {self._k_name([estimator])} else grid
        heads, tails = zip(
            *(split(configured(estimator, each, seed), varying) for each in some), strict=True
        )
        for tail in tails:
            check_clusterer(tail)
        self._check_bic(tails)
        self._check_metadata(tails, setup)
        metric, params = common_metric(
            [join(heads[0], tail) for tail in tails], X, self.metric, self.metric_params
        )
        if (
            metric == "gower"
            and self.score_on is None
            and (columns := categorical_columns(tails[0], setup.fit_params, X))
        ):
            params.setdefault("categorical", columns)
        setup = replace(
            setup,
            estimator=clone(estimator),
            grid=grid,
            varying=frozenset(varying),
            k_name=self._k_name(tails),
            shared_steps=heads[0],
            score_on=self.score_on,
            metric=metric,
            metric_params=params,
            noise=noise_labels(tails, self.noise_label),
            average=self.average,
            n_scored=self.n_scored,
        )
        setup.options()
        return setup

    def _check_bic(self, tails: Sequence[Estimator]) -> None:
        if self.criterion != "bic":
            return
        for tail in tails:
            if not hasattr(final := final_step(tail)[1], "bic"):
                raise ValueError(
                    f"criterion='bic' needs a clusterer that has a BIC, such as GaussianMixture, "
                    f"but {type(final).__name__} has none."
                )
            if not is_bare(tail):
                raise ValueError(
                    "criterion='bic' cannot compare candidates whose preprocessing differs, since "
                    "each BIC is of other data. Vary only the clusterer, or use the silhouette."
                )

    def _check_metadata(self, tails: Sequence[Estimator], setup: Setup) -> None:
        if routing_enabled():
            process_routing(self, "fit", **setup.fit_params)
        elif setup.weights is not None:
            unweighted = {
                type(final_step(tail)[1]).__name__ for tail in tails if not takes_weights(tail)
            }
            if unweighted:
                warn(
                    f"{' and '.join(sorted(unweighted))} takes no sample_weight, "
                    "so the weights reach only the score."
                )

    def _prepare(self, Z: TableLike, setup: Setup, weights: Weights) -> PreparedData:
        advice = (
            "Or pass metric='gower', with the default clusterer or one that takes text and "
            "missing values."
        )
        try:
            with advising(gower=advice):
                return super()._prepare(Z, setup, weights)
        except ValueError as error:
            if setup.score_on is not None or is_bare(split(setup.estimator, set(setup.varying))[1]):
                raise
            raise ValueError(
                f"{error} The grid varies the preprocessing, so candidates are scored on the "
                "data before those steps. Pass score_on, a transformer that makes it fit to score."
            ) from error

    def _search(self, setup: Setup, inputs: FitInputs, data: PreparedData) -> Outcome:
        ks = [each.get(setup.k_name or "") for each in setup.grid]
        options = setup.options(self.n_jobs)
        warn_if_slow(data, [min(k, data.n) if k and is_count(k) else 2 for k in ks], options)
        criterion, family = (
            read_criterion(self.criterion)(data, setup.seed, self.n_jobs),
            setup.family(inputs),
        )
        sweep = Sweep(
            data, family, criterion, options, setup.noise, self.reject_smaller_than, self.verbose
        )
        exhaustive = self._strategy(setup.grid)(sweep)
        return Outcome(
            sweep.candidates, sweep.values, sweep.ranks, criterion, family, exhaustive=exhaustive
        )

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
        if hasattr(first := next(steps_of(wrapped), None), "__sklearn_tags__"):
            tags.input_tags.sparse = get_tags(wrapped).input_tags.sparse
            tags.input_tags.pairwise = takes_pairwise(first)
        if not hasattr(self, "transform"):
            tags.transformer_tags = None
        return tags


# TransformerMixin wraps these two as the class is made, which would hide a guard.
for _method in ("transform", "fit_transform"):
    _guard = available_if(winner_has("transform"))
    setattr(WrappingSelector, _method, _guard(getattr(WrappingSelector, _method)))
