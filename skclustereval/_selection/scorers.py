"""Scorers for GridSearchCV and its kin."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields
from typing import NamedTuple, Self

from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.metadata_routing import MetadataRequest

from .._clusterers.dissimilarity import common_metric
from .._clusterers.held_out import is_fitted, label_rows
from .._clusterers.labelling import noise_labels
from .._clusterers.pipelines import Estimator, Params, final_step, split, transformed
from .._clusterers.routing import head_params
from .._distances.interface import MetricLike, MetricParams
from .._distances.table import canonical
from .._inputs.arrays import Seed, TableLike, VectorLike
from .._inputs.names import check_columns
from .._inputs.tables import as_table, count_rows
from .._inputs.weights import Weights, read_weights
from .._metrics.clustering import Clustering
from .._metrics.rand import adjusted_rand_score
from .._metrics.scoring import ScoringOptions, score_all, warn_if_slow
from .._runtime.internals import AcceptsSampleWeight
from .._search.estimators import fit_steps
from .._search.record import fit_score_on, prepare_scored
from .prediction import is_training_data, winners_labels
from .training_data import is_selector, record_of, square_if_condensed


class _Labelled(NamedTuple):
    labels: NDArray
    estimator: Estimator  # the fitted clusterer or Pipeline
    received: TableLike  # by its last step
    training: bool = False  # whether that step is a selector, and was fitted on these rows


def _label(
    estimator: Estimator, X: TableLike, weights: Weights | None, params: Params
) -> _Labelled:
    while hasattr(estimator, "cv_results_"):  # a fitted search, in nested validation
        estimator = estimator.best_estimator_
    (head, _), (_, final) = split(estimator, set()), final_step(estimator)
    given = None if weights is None else weights.given
    if head is None or is_fitted(final):
        received = square_if_condensed(transformed(head, X), final)
    else:
        received = fit_steps(clone(head), head_params(head, {}, given), X).output
    if not (is_selector(final) and is_fitted(final)):
        return _Labelled(label_rows(final, received, given, params), estimator, received)
    record = record_of(final)
    received = square_if_condensed(as_table(received), record.best_estimator)
    check_columns(final, received)
    if is_training_data(record, received):
        return _Labelled(record.silhouette.labels, estimator, received, True)
    return _Labelled(winners_labels(record, received, given, params), estimator, received)


def _weights(sample_weight: VectorLike, X: TableLike) -> Weights | None:
    return None if sample_weight is None else read_weights(sample_weight, count_rows(X))


@dataclass(eq=False, repr=False, kw_only=True)
class _Scorer(AcceptsSampleWeight):
    predict_params: Params | None = None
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

    def __repr__(self) -> str:
        values = ((f, getattr(self, f.name)) for f in fields(self) if f.init)
        changed = [f"{f.name}={value!r}" for f, value in values if repr(value) != repr(f.default)]
        return f"{self._maker}({', '.join(changed)})"


@dataclass(eq=False, repr=False, kw_only=True)
class AriScorer(_Scorer):
    """The adjusted Rand index of a clusterer's labels; see `make_ari_scorer`."""

    unlabeled: Hashable = None
    _maker = "make_ari_scorer"

    def __call__(
        self,
        estimator: Estimator,
        X: TableLike,
        y: VectorLike = None,
        sample_weight: VectorLike = None,
    ) -> float:
        if y is None:
            raise ValueError(
                "ari_scorer needs known labels: pass y to fit. Without any, use silhouette_scorer."
            )
        labels = _label(
            estimator, as_table(X), _weights(sample_weight, X), self.predict_params or {}
        ).labels
        return adjusted_rand_score(y, labels, sample_weight=sample_weight, unlabeled=self.unlabeled)


@dataclass(eq=False, repr=False, kw_only=True)
class SilhouetteScorer(_Scorer):
    """The silhouette of a clusterer's labels; see `make_silhouette_scorer`."""

    metric: MetricLike = "auto"
    metric_params: MetricParams | None = None
    score_on: Estimator | Callable | None = None
    average: str = "micro"
    noise_label: Hashable = -1
    n_scored: int | str | None = None
    random_state: Seed = None
    n_jobs: int | None = None
    _maker = "make_silhouette_scorer"

    def __post_init__(self) -> None:
        # A search would turn these errors into NaN scores, so raise them now.
        self._options()
        if self.metric != "auto":
            canonical(self.metric, self.metric_params)

    def _options(self) -> ScoringOptions:
        return ScoringOptions(self.average, self.n_scored, self.random_state, self.n_jobs)

    def __call__(
        self,
        estimator: Estimator,
        X: TableLike,
        y: VectorLike = None,
        sample_weight: VectorLike = None,
    ) -> float:
        X = as_table(X)
        weights = _weights(sample_weight, X)
        labels, estimator, Z, training = _label(estimator, X, weights, self.predict_params or {})
        noise, final = noise_labels([estimator], self.noise_label), final_step(estimator)[1]
        setup = record_of(final).setup if is_selector(final) and is_fitted(final) else None
        if setup is not None and self.metric == "auto":
            metric, params = setup.metric, {**setup.metric_params, **(self.metric_params or {})}
        else:
            metric, params = common_metric([estimator], X, self.metric, self.metric_params)
        if self.score_on is not None:
            _, Z = fit_score_on(
                self.score_on, X, self.random_state if isinstance(self.random_state, int) else None
            )
        elif setup is not None:
            Z = setup.scored(Z, transformed(setup.shared_steps, Z, training), training)
        data = prepare_scored(Z, len(labels), metric, params, weights)
        clustering = Clustering(labels, data.weights, noise + (setup.noise[1:] if setup else ()))
        if fault := clustering.fault():
            raise ValueError(fault)
        warn_if_slow(data, [clustering.count], self._options())
        return score_all(data, [clustering], self._options())[0].value


def make_ari_scorer(
    *, unlabeled: Hashable = None, predict_params: Params | None = None
) -> AriScorer:
    """Make a scorer that compares a clusterer's labels with known ones.

    The labels come from the fitted model: from `predict`, or from DBSCAN's core rows.
    Any other clusterer is fitted again on the rows being scored if it takes a k, and
    otherwise needs ``cv=NoSplit()``. `ari_scorer` is this scorer with the defaults.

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
    metric_params: MetricParams | None = None,
    score_on: Estimator | Callable | None = None,
    average: str = "micro",
    noise_label: Hashable = -1,
    n_scored: int | str | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    predict_params: Params | None = None,
) -> SilhouetteScorer:
    """Make a scorer that needs no known labels.

    It gets its labels as `make_ari_scorer` describes. `silhouette_scorer` is this
    scorer with the defaults.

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
