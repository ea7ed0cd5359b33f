"""Choosing the number of clusters."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import FunctionTransformer

from .._clusterers.kmeans import kmeans_transform
from .._clusterers.parameters import k_parameter
from .._clusterers.pipelines import final_prefix, final_step, transformed
from .._clusterers.routing import routing_enabled
from .._features.encoder import TableEncoder
from .._inputs.weights import Weights
from .._model.record import Record, Results
from .._runtime.types import Estimator, Params, TableLike
from .._search.kmeans import KMeansRecipe
from .._search.strategies import LAST_DENSE_K, growing_steps, read_k_values, search_k
from .._search.sweep import Sweep
from .base import Plan
from .encoded import encode
from .wrapping import WrappingSelector


@dataclass(eq=False, repr=False)
class SilhouetteKSelector(WrappingSelector):
    """Choose a clusterer's number of clusters by the silhouette.

    Fits one clone for each k, and scores them together in one pass over the distances.
    The highest score wins; on a tie, the smallest k. `predict`, `predict_proba` and
    `transform` exist where the wrapped estimator has them.

    Parameters
    ----------
    estimator : clusterer or Pipeline, default=None
        Anything that clones and has `fit_predict`, or `fit` and `labels_`. A
        Pipeline's preprocessing is fitted once. None is KMeans, started from work
        that the k share: as good as ten starts, and much quicker.
    k_values : iterable of int, default=None
        The values to try. None tries 2 to 10, goes on in growing steps while a
        better k is plausible, and then tries the neighbours of the peak.
    param_name : str, default=None
        The parameter that takes k. None finds `n_clusters`, else `n_components`, on
        the estimator or on a Pipeline's last step.
    criterion : {"silhouette", "graph", "bic"} or callable, default="silhouette"
        What picks the winner. "graph" is the silhouette times the modularity on the
        neighbour graph, which finds finer groups in real data. "bic" needs a clusterer
        that has one. A function takes `results_` and returns an index.
    metric : str or callable, default="auto"
        "auto" is the clusterer's own metric, or Euclidean if it names none; where
        that cannot be right, `fit` raises. Otherwise as in `silhouette_analysis`.
    metric_params : dict, default=None
        Parameters of the metric.
    score_on : transformer or callable, default=None
        Maps X to the space to score in, or with ``metric="precomputed"`` to
        distances. None scores what the clusterer receives.
    average : {"micro", "macro"}, default="micro"
        The mean over rows, or over clusters.
    noise_label : int or None, default=-1
        Rows with this label belong to no cluster and score 0.
    reject_smaller_than : "auto", int or float, default="auto"
        "auto" passes over a candidate that only splits off a few outliers, or only
        lists repeated rows, if the rest of the data has clusters. With a number, or a
        float share, of rows, a candidate that has a smaller cluster fails; 1 gives the
        plain highest score.
    n_scored : int, "auto" or None, default=None
        Score only this many rows, from one draw. "auto" scores as many as it takes
        to find a k within 0.005 of the best. None is exact.
    n_jobs : int, default=None
        Parallel fits and scoring threads, as joblib counts them. None fits one k at
        a time, and scores with as many threads as BLAS may use.
    random_state : int, RandomState or None, default=None
        Seeds the draw of rows, and every clone that has no seed of its own.
    verbose : int, default=0
        1 shows progress bars, and needs tqdm.

    Attributes
    ----------
    best_k_ : int
        The winning k.
    n_clusters_ : int
        The number of clusters that the winner found.
    best_score_ : float
        The winner's silhouette.
    best_index_ : int
        The winner's place in `results_`.
    best_params_ : dict
        The parameters that were set on the winner.
    best_estimator_ : estimator
        The very model that was scored.
    labels_ : ndarray of shape (n_samples,)
        The winner's labels, in the clusterer's own numbering.
    sample_scores_ : ndarray of shape (n_samples,)
        Each row's silhouette under the winner.
    silhouette_ : SilhouetteResult
        The winner's full result.
    candidate_labels_ : ndarray of shape (n_candidates, n_samples)
        Every candidate's labels, in the smallest integer type that holds them; all
        -1 for a fit that raised.
    results_ : dict of ndarray
        One entry for each candidate, ready for `pandas.DataFrame`: `params`, `k`,
        `n_clusters`, `score`, `score_stderr`, `rank`, `smallest_cluster`,
        `noise_fraction`, `negative_fraction`, `fit_time`, `error` (None unless it
        failed), `passed_over` (None unless it ranks below lower scores) and a `param_`
        column for each parameter. Also `bic` if the clusterer has one, `modularity` and
        `graph` under that criterion, and `ari` if `fit` got a `y`.
    metric_ : str or callable
        The metric that was used.
    metric_params_ : dict
        Its parameters.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustereval import SilhouetteKSelector
    >>> X, _ = make_blobs(300, n_features=5, centers=4, random_state=0)
    >>> selector = SilhouetteKSelector(random_state=0).fit(X)
    >>> selector.best_k_, selector.sample_scores_.shape
    (4, (300,))
    """

    estimator: Estimator | None = None
    k_values: Iterable[int] | None = None
    _: KW_ONLY
    param_name: str | None = None

    def _prototype(self) -> Estimator:
        if self.estimator is not None:
            return self.estimator
        return KMeans().set_fit_request(sample_weight=True) if routing_enabled() else KMeans()

    def _k_name(self, estimators: Sequence[Estimator] = ()) -> str:
        estimator = self._prototype()
        prefix, final = final_prefix(estimator), final_step(estimator)
        name = k_parameter(estimator)
        if self.param_name is not None:
            names = (self.param_name, f"{prefix}{self.param_name}")
            name = next((each for each in names if each in estimator.get_params()), None)
        if name is None:
            wanted = repr(self.param_name) if self.param_name else "n_clusters or n_components"
            raise ValueError(
                f"{type(final).__name__} has no parameter {wanted}. Set param_name to "
                f"one of {sorted(final.get_params(deep=False))}, or use SilhouetteSearch "
                "for a clusterer that takes no k."
            )
        return name

    def _grid(self, seed: int) -> Sequence[Params]:
        ks = growing_steps(LAST_DENSE_K) if self.k_values is None else read_k_values(self.k_values)
        name = self._k_name()
        return [{name: k} for k in ks]

    def _explore(self, sweep: Sweep, grid: Sequence[Params]) -> None:
        return search_k(sweep, self._k_name()) if self.k_values is None else sweep.evaluate(grid)

    def _plan(self, X: TableLike, weights: Weights, seed: int, fit_params: Params) -> Plan:
        plan = super()._plan(X, weights, seed, fit_params)
        if self.estimator is not None:
            return plan
        if plan.recipe.k_name != KMeansRecipe.k_name or fit_params:
            unknown = next(iter(fit_params), plan.recipe.k_name)
            raise TypeError(f"The default clusterer takes no {unknown!r}. Pass an estimator.")
        space = plan.space
        if space.metric == "gower" and self.score_on is None:
            # KMeans needs numbers, but the score is of the table as it stands.
            encoded = encode(TableEncoder(scale=True), X, weights)
            space = replace(space, steps=encoded.steps, score_on=FunctionTransformer())
            plan = plan._replace(space=space, encoded=encoded)
        return plan._replace(recipe=KMeansRecipe())

    def _leading_columns(self, grid: Sequence[Params]) -> Results:
        return {"k": np.array([k for params in grid for k in params.values()])}

    def _keep(self, record: Record) -> None:
        super()._keep(record)
        self.best_k_ = int(record.ks[record.best_index])

    def _delegate(self, method: str, X: TableLike, params: Params) -> TableLike:
        X = self._checked(X)
        if not isinstance(self._record.recipe, KMeansRecipe):
            return super()._delegate(method, X, params)
        received = transformed(self._record.space.steps, X)
        return kmeans_transform(final_step(self.best_estimator_), received, **params)
