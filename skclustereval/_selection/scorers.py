"""Scorers for GridSearchCV and its kin."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields
from typing import NamedTuple, Self

from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.metadata_routing import MetadataRequest

from .._clusterers.dissimilarity import common_metric, square_if_condensed
from .._clusterers.held_out import is_fitted
from .._clusterers.labelling import noise_labels
from .._clusterers.pipelines import final_step, leading_steps, transformed, without_search
from .._clusterers.routing import head_params
from .._distances.table import canonical
from .._features.by_name import check_new_columns
from .._inputs.tables import as_table, count_rows
from .._inputs.weights import given_weights, read_weights
from .._metrics.labeling import Labeling
from .._metrics.rand import adjusted_rand_score
from .._metrics.scoring import ScoringOptions, score_all, warn_if_slow
from .._model.labeller import Labeller
from .._model.record import Record, record_of
from .._model.space import Space, fit_score_on
from .._runtime.internals import AcceptsSampleWeight
from .._runtime.stored import Stored
from .._runtime.types import Estimator, MetricLike, Params, Seed, TableLike, VectorLike
from .._search.estimators import fit_steps


class _Labelled(NamedTuple):
    labels: NDArray
    received: TableLike  # by the estimator's last step
    record: Record | None = None  # if that is a fitted selector
    is_training_data: bool = False  # of that selector


@dataclass(eq=False, repr=False, kw_only=True)
class _Scorer(Stored, AcceptsSampleWeight):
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

    def _label(self, estimator: Estimator, X: TableLike, sample_weight: VectorLike) -> _Labelled:
        head, final, X = leading_steps(estimator), final_step(estimator), as_table(X)
        weights = given_weights(sample_weight, count_rows(X))
        if head is None or is_fitted(final):
            received = square_if_condensed(transformed(head, X), final)
        else:
            received = fit_steps(clone(head), head_params(head, {}, weights), X).output
        params, record = self.predict_params or {}, record_of(final) if is_fitted(final) else None
        if record is None:
            return _Labelled(Labeller(final).label(received, weights, params), received)
        received = square_if_condensed(as_table(received), record.labeller.model)
        check_new_columns(final, record.labeller.model, received)
        if record.was_fitted_on(received):
            return _Labelled(record.silhouette.labels, received, record, True)
        return _Labelled(record.labeller.label(received, weights, params), received, record)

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
        labels = self._label(without_search(estimator), X, sample_weight).labels
        return adjusted_rand_score(y, labels, sample_weight=sample_weight, unlabeled=self.unlabeled)


@dataclass(eq=False, repr=False, kw_only=True)
class SilhouetteScorer(_Scorer):
    """The silhouette of a clusterer's labels; see `make_silhouette_scorer`."""

    metric: MetricLike = "auto"
    metric_params: Params | None = None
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
        estimator, X = without_search(estimator), as_table(X)
        labels, scored, record, is_training = self._label(estimator, X, sample_weight)
        if record and self.metric == "auto":
            metric_params = {**record.space.metric_params, **(self.metric_params or {})}
            space = Space(record.space.metric, metric_params)
        else:
            space = Space(*common_metric([estimator], X, self.metric, self.metric_params))
        if self.score_on is not None:
            seed = self.random_state if isinstance(self.random_state, int) else None
            _, scored = fit_score_on(self.score_on, X, seed)
        elif record:
            scored = record.space.scored(scored, is_training)
        data = space.prepare(scored, read_weights(sample_weight, len(labels)))
        noise = noise_labels([estimator], self.noise_label) + (record.noise[1:] if record else ())
        labeling = Labeling(labels, data.weights, noise)
        if fault := labeling.fault():
            raise ValueError(fault)
        warn_if_slow(data, [labeling.count], self._options())
        return score_all(data, [labeling], self._options())[0].value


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
    metric_params: Params | None = None,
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
    return SilhouetteScorer(**locals())


ari_scorer = make_ari_scorer()
silhouette_scorer = make_silhouette_scorer()
