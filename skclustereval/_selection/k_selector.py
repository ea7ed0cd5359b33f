"""Choosing the number of clusters."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from .._clusterers.parameters import k_parameter
from .._clusterers.pipelines import final_step
from .._clusterers.routing import routing_enabled
from .._metrics.metric_names import MetricLike
from .k_values import check_k_values, is_exhaustive
from .sweep import Outcome
from .wrapper import Grid, WrappingSelector


def default_clusterer() -> KMeans:
    # With one start, the chosen k follows the seed.
    kmeans = KMeans(n_init=10)
    return kmeans.set_fit_request(sample_weight=True) if routing_enabled() else kmeans


class SilhouetteKSelector(WrappingSelector):
    """Choose a clusterer's number of clusters by the silhouette.

    Fits one clone for each k, and scores all of them in one pass over the distances.
    The highest score wins; on a tie, the smallest k. `predict`, `predict_proba` and
    `transform` exist where the wrapped estimator has them.

    Parameters
    ----------
    estimator : clusterer or Pipeline, default=None
        Anything that clones and has `fit_predict`, or `fit` and `labels_`. A
        Pipeline's preprocessing is fitted once. None is ``KMeans(n_init=10)``.
    k_values : iterable of int, default=None
        The values to try. None is 2 to 10, cut to what the data allows.
    param_name : str, default=None
        The parameter that takes k. None finds `n_clusters`, else `n_components`, on
        the estimator or on a Pipeline's last step.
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
    reject_smaller_than : int or float, default=1
        A candidate fails if it has a cluster under this number, or share, of rows.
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
        The winning entry of `k_values`.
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
        One entry a candidate, ready for `pandas.DataFrame`: `params`, `k`,
        `n_clusters`, `score`, `score_stderr`, `rank`, `smallest_cluster`,
        `noise_fraction`, `negative_fraction`, `fit_time`, `error` (None unless the
        candidate failed), and `ari` if `fit` got a `y`.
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

    def __init__(
        self,
        estimator: Any = None,
        k_values: Iterable[int] | None = None,
        *,
        param_name: str | None = None,
        metric: MetricLike = "auto",
        metric_params: Mapping[str, Any] | None = None,
        score_on: Any = None,
        average: str = "micro",
        noise_label: Any = -1,
        reject_smaller_than: float = 1,
        n_scored: int | str | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.k_values = k_values
        self.param_name = param_name
        self.metric = metric
        self.metric_params = metric_params
        self.score_on = score_on
        self.average = average
        self.noise_label = noise_label
        self.reject_smaller_than = reject_smaller_than
        self.n_scored = n_scored
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _estimator(self) -> Any:
        return default_clusterer() if self.estimator is None else self.estimator

    def _k_name(self) -> str:
        estimator = self._estimator()
        prefix, final = final_step(estimator)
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

    def _grid(self, most_clusters: int) -> Grid:
        self._exhaustive, name = is_exhaustive(self.k_values, most_clusters), self._k_name()
        return [{name: k} for k in check_k_values(self.k_values, most_clusters)]

    def _crown(self, index: int, outcomes: Sequence[Outcome], model: Any, exponent: int) -> None:
        params = self.results_["params"]
        ks = np.array([k for own in params for k in own.values()])
        self.results_ = {"params": params, "k": ks, **self.results_}
        self.best_k_ = int(ks[index])
        super()._crown(index, outcomes, model, exponent)
