"""Scorers for GridSearchCV and its kin."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.metadata_routing import MetadataRequest

from .._clusterers.dissimilarity import common_metric
from .._clusterers.labelling import call, fit_labels
from .._clusterers.pipelines import final_step, split, transformed
from .._metrics.clustering import Clustering
from .._metrics.metric_names import MetricLike, canonical
from .._metrics.rand import adjusted_rand_score
from .._metrics.scoring import Options, score_all, warn_if_slow
from .data import as_table
from .recipe import Recipe, fit_view, scoring_space


def _label(
    estimator: Any, X: Any, weights: Any, params: Mapping[str, Any]
) -> tuple[NDArray, Any, Any]:
    """Labels for X, the fitted clusterer that gave them, and what it received.

    `labels_` is never used: equal length does not mean that X is the training data.
    """
    while hasattr(estimator, "cv_results_"):  # a fitted search, in nested validation
        estimator = estimator.best_estimator_
    if hasattr(estimator, "predict"):
        head, tail = split(estimator, set())
        received, (_, final) = transformed(head, X), final_step(tail)
        try:
            return call(final, "predict", received, params), final, received
        except NotImplementedError:  # as for k-medoids on distances
            pass
    recipe = Recipe.of(clone(estimator), [{}], None)
    received = recipe.prepare(X, {}, weights)
    ((_, tail, fit_params, _),) = recipe.candidates({}, weights)
    prefix, final = final_step(tail)
    fit_params = {**fit_params, **{prefix + name: value for name, value in params.items()}}
    return fit_labels(tail, received, fit_params), final, received


@dataclass(eq=False, repr=False, kw_only=True)
class _Scorer:
    predict_params: Mapping[str, Any] | None = None
    _weight_request: bool | str | None = field(default=True, init=False)
    _maker = ""

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether, or under which name, metadata routing passes weights."""
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """Return this scorer's request for weights, which is on unless changed."""
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        # Weighted multi-metric searches ask every scorer this.
        return True

    def __repr__(self) -> str:
        values = ((f, getattr(self, f.name)) for f in fields(self) if f.init)
        changed = [f"{f.name}={value!r}" for f, value in values if repr(value) != repr(f.default)]
        return f"{self._maker}({', '.join(changed)})"


@dataclass(eq=False, repr=False, kw_only=True)
class AriScorer(_Scorer):
    """The adjusted Rand index of a clusterer's labels; see `make_ari_scorer`."""

    unlabeled: Any = None
    _maker = "make_ari_scorer"

    def __call__(self, estimator: Any, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        if y is None:
            raise ValueError(
                "ari_scorer needs known labels: pass y to fit. Without any, use silhouette_scorer."
            )
        labels, _, _ = _label(estimator, as_table(X), sample_weight, self.predict_params or {})
        return adjusted_rand_score(y, labels, sample_weight=sample_weight, unlabeled=self.unlabeled)


@dataclass(eq=False, repr=False, kw_only=True)
class SilhouetteScorer(_Scorer):
    """The silhouette of a clusterer's labels; see `make_silhouette_scorer`."""

    metric: MetricLike = "auto"
    metric_params: Mapping[str, Any] | None = None
    score_on: Any = None
    average: str = "micro"
    noise_label: Any = -1
    n_scored: int | str | None = None
    random_state: Any = None
    n_jobs: int | None = None
    _maker = "make_silhouette_scorer"

    def __post_init__(self) -> None:
        # A search would turn these errors into NaN scores, so raise them now.
        self._options()
        if self.metric != "auto":
            canonical(self.metric, self.metric_params)

    def _options(self) -> Options:
        return Options(self.average, self.n_scored, self.random_state, self.n_jobs)

    def __call__(self, estimator: Any, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        X = as_table(X)
        labels, final, Z = _label(estimator, X, sample_weight, self.predict_params or {})
        is_selector = hasattr(final, "_scored_view")
        if is_selector and self.metric == "auto":
            metric, params = (final.metric_, {**final.metric_params_, **(self.metric_params or {})})
        else:
            metric, params = common_metric([final], self.metric, self.metric_params)
        if self.score_on is not None:
            seed = self.random_state if isinstance(self.random_state, int) else None
            _, Z = fit_view(self.score_on, X, seed)
        elif is_selector:
            Z = final._scored_view(Z)
        space, weights = scoring_space(Z, len(labels), metric, params, sample_weight)
        clustering = Clustering(labels, weights, self.noise_label)
        if fault := clustering.fault():
            raise ValueError(fault)
        warn_if_slow(space, [clustering.count], self._options())
        return score_all(space, [clustering], weights, self._options())[0].value


def make_ari_scorer(
    *, unlabeled: Any = None, predict_params: Mapping[str, Any] | None = None
) -> AriScorer:
    """Make a scorer that compares a clusterer's labels with known ones.

    The labels come from `predict` where there is one, else from fitting a clone on
    the rows being scored. `ari_scorer` is this scorer with the defaults.

    Parameters
    ----------
    unlabeled : label, default=None
        A value in `y` that marks rows to skip, as missing values do.
    predict_params : dict, default=None
        Arguments that the clusterer needs at each call, such as `categorical`.

    Returns
    -------
    callable
        ``scorer(estimator, X, y, sample_weight=None)``.

    Examples
    --------
    >>> from sklearn.cluster import AgglomerativeClustering
    >>> from sklearn.model_selection import GridSearchCV
    >>> from skclustereval import NoSplit, make_ari_scorer
    >>> X, y = [[0], [1], [5], [6], [10], [11]], ["a", "a", "b", "?", "c", "c"]
    >>> scorer = make_ari_scorer(unlabeled="?")
    >>> grid = {"n_clusters": [2, 3, 5]}
    >>> search = GridSearchCV(AgglomerativeClustering(), grid, scoring=scorer, cv=NoSplit())
    >>> search.fit(X, y).best_params_
    {'n_clusters': 3}
    """
    return AriScorer(unlabeled=unlabeled, predict_params=predict_params)


def make_silhouette_scorer(
    *,
    metric: MetricLike = "auto",
    metric_params: Mapping[str, Any] | None = None,
    score_on: Any = None,
    average: str = "micro",
    noise_label: Any = -1,
    n_scored: int | str | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    predict_params: Mapping[str, Any] | None = None,
) -> SilhouetteScorer:
    """Make a scorer that needs no known labels.

    The labels come from `predict` where there is one, else from fitting a clone on
    the rows being scored. `silhouette_scorer` is this scorer with the defaults.

    Parameters
    ----------
    metric : str or callable, default="auto"
        "auto" is the clusterer's own metric; otherwise as in `silhouette_analysis`.
    score_on : transformer or callable, default=None
        Maps X to the space to score in; by default, what the clusterer receives. Set
        it when a search varies the preprocessing, as scores from different spaces do
        not compare. `SilhouetteSearch` sees to that by itself.
    metric_params, average, noise_label, n_scored, random_state, n_jobs
        As in `silhouette_analysis`.
    predict_params : dict, default=None
        Arguments that the clusterer needs at each call, such as `categorical`.

    Returns
    -------
    callable
        ``scorer(estimator, X, y=None, sample_weight=None)``.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from skclustereval import make_silhouette_scorer
    >>> X = [[0], [2], [8], [10]]
    >>> scorer = make_silhouette_scorer(average="macro")
    >>> round(scorer(KMeans(2, random_state=0).fit(X), X), 3)
    0.746
    """
    return SilhouetteScorer(
        metric=metric,
        metric_params=metric_params,
        score_on=score_on,
        average=average,
        noise_label=noise_label,
        n_scored=n_scored,
        random_state=random_state,
        n_jobs=n_jobs,
        predict_params=predict_params,
    )


ari_scorer = make_ari_scorer()
silhouette_scorer = make_silhouette_scorer()
