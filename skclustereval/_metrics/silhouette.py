"""The public silhouette functions."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import check_random_state

from .._distances.interface import PreparedData
from .._distances.table import metric_name, prepare
from .._inputs.arrays import check_count
from .._inputs.labels import read_labels
from .._inputs.refusals import USE_GOWER, USE_PRECOMPUTED, advising
from .._inputs.tables import as_frame, column_names, is_frame
from .._runtime.notices import warn
from .._runtime.types import MetricLike, Params, Seed, TableLike, VectorLike
from .estimate import SilhouetteEstimate
from .labeling import Labeling, with_gaps_as_noise
from .result import NamedResults, SilhouetteResult
from .scoring import ScoringOptions, score_all, warn_if_slow


@dataclass
class _Call:
    """The arguments that the four functions share."""

    metric: MetricLike
    params: Params | None
    keywords: dict[str, Any]
    sample_weight: VectorLike
    noise_label: Hashable
    options: ScoringOptions

    def __post_init__(self) -> None:
        # scikit-learn's functions take these as keywords too. X is always checked here.
        self.memory = self.keywords.pop("working_memory", None)
        for name in ("ensure_all_finite", "force_all_finite"):
            self.keywords.pop(name, None)
        if self.keywords:
            self.params = {**(self.params or {}), **self.keywords}

    def prepare(self, X: TableLike, **sample: Any) -> PreparedData:
        with advising(gower=USE_GOWER, precomputed=USE_PRECOMPUTED):
            return prepare(X, self.metric, self.params, self.sample_weight, **sample)

    def labeling(self, labels: VectorLike, data: PreparedData, name: str = "labels") -> Labeling:
        return with_gaps_as_noise(Labeling(labels, data.weights, (self.noise_label,), name), data)

    def score(self, data: PreparedData, labelings: list[Labeling]) -> list[SilhouetteEstimate]:
        with config_context(working_memory=self.memory):
            warn_if_slow(data, [labeling.count for labeling in labelings], self.options)
            return score_all(data, labelings, self.options)

    def one(
        self, X: TableLike, labels: VectorLike, sample_size: int | None = None
    ) -> tuple[SilhouetteEstimate, PreparedData]:
        rows = None
        if sample_size is not None:
            check_count("sample_size", sample_size)
            labels = read_labels(labels, "labels")
            rows = check_random_state(self.options.random_state).permutation(len(labels))
            labels = labels[rows[:sample_size]]
        data = self.prepare(X, shuffle=rows, keep=sample_size)
        labeling = self.labeling(labels, data)
        if fault := labeling.fault():
            raise ValueError(fault)
        return self.score(data, [labeling])[0], data

    def many(
        self, X: TableLike, names: list[Hashable], columns: list[VectorLike]
    ) -> list[SilhouetteResult]:
        data = self.prepare(X)
        titles = [f"labelings[{name!r}]" for name in names]
        labelings = [
            self.labeling(labels, data, title)
            for title, labels in zip(titles, columns, strict=True)
        ]
        sound = [labeling for labeling in labelings if not labeling.fault()]
        estimates = iter(self.score(data, sound) if sound else ())
        results = []
        for title, labeling in zip(titles, labelings, strict=True):
            if fault := labeling.fault():
                warn(f"{title} scores NaN. {fault}", FitFailedWarning)
                results.append(_undefined(labeling, data))
            else:
                results.append(next(estimates).result(data.metric))
        return results


def _undefined(labeling: Labeling, data: PreparedData) -> SilhouetteResult:
    blank, clusters = np.full(data.n, np.nan), labeling.clusters
    return SilhouetteResult(
        score=np.nan,
        stderr=0.0,
        samples=blank,
        cohesion=blank.copy(),
        separation=blank.copy(),
        neighbors=labeling.labels.copy(),
        labels=labeling.labels.copy(),
        clusters=clusters,
        cluster_sizes=labeling.sizes,
        cluster_scores=np.full(len(clusters), np.nan),
        metric=metric_name(data.metric.name),
    )


def silhouette_analysis(
    X: TableLike,
    labels: VectorLike,
    *,
    metric: MetricLike = "euclidean",
    metric_params: Params | None = None,
    sample_weight: VectorLike = None,
    average: str = "micro",
    noise_label: Hashable = -1,
    n_scored: int | str | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> SilhouetteResult:
    """Compute the silhouette of a labeling: overall, by cluster and by row.

    With a the mean distance from a row to the other members of its cluster, and b
    its smallest mean distance to another cluster, the row's silhouette is
    ``(b - a) / max(a, b)``. A singleton scores 0, and so does a = b = 0.

    Parameters
    ----------
    X : array-like, sparse matrix or tensor of shape (n_samples, n_features)
        The rows. Euclidean distances of PyTorch and CuPy arrays stay on their GPU. With
        ``metric="precomputed"``: a square matrix of distances, or the condensed
        vector that `scipy.spatial.distance.pdist` returns.
    labels : array-like of shape (n_samples,)
        The cluster of each row, as numbers, text or categories.
    metric : str or callable, default="euclidean"
        Any name that scikit-learn's silhouette takes, "precomputed", "gower" for
        mixed tables, "density" for clusters of any shape, or a symmetric function of two
        rows. Under "cosine" a
        row of zeros is at distance 1 from every other row, as in scikit-learn.
    metric_params : dict, default=None
        Parameters of the metric, such as ``{"p": 3}``. "density" takes `min_samples`
        (default 5), a base `metric`, and the parameters of that. "gower" takes column
        `weights`, `ranges`, and the columns of numbers that are really `categorical`: a name,
        a list of names, or a boolean mask.
    sample_weight : array-like of shape (n_samples,), default=None
        Integer weights act as repeated rows. A row of weight 0 gets a score and
        affects no other.
    average : {"micro", "macro"}, default="micro"
        The mean over rows, or the mean of the clusters' means times the share of
        rows that are not noise.
    noise_label : label or None, default=-1
        Rows with this label belong to no cluster and score 0. None makes -1 an
        ordinary cluster, as it is in scikit-learn.
    n_scored : int, "auto" or None, default=None
        Score this many random rows, each exactly, against all rows. "auto" scores
        rows until the 95% interval is within 0.005, or all if that is as cheap.
    random_state : int, RandomState or None, default=None
        Seeds the draw of rows.
    n_jobs : int, default=None
        Threads, as joblib counts them. None uses as many as BLAS may.
    **kwds
        Further parameters of the metric.

    Returns
    -------
    SilhouetteResult
        The score with its standard error, and the per-row and per-cluster values.

    References
    ----------
    P. J. Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and
    validation of cluster analysis. J. Comput. Appl. Math. 20, 53-65.

    Examples
    --------
    >>> from skclustereval import silhouette_analysis
    >>> result = silhouette_analysis([[0], [2], [6], [10], [99]], [0, 0, 1, 1, -1])
    >>> result.samples.round(2)
    array([0.75, 0.67, 0.2 , 0.56, 0.  ])
    >>> result.cluster_scores.round(2)
    array([0.71, 0.38])
    """
    options = ScoringOptions(average, n_scored, random_state, n_jobs)
    call = _Call(metric, metric_params, kwds, sample_weight, noise_label, options)
    estimate, data = call.one(X, labels)
    return estimate.result(data.metric)


def silhouette_samples(
    X: TableLike,
    labels: VectorLike,
    *,
    metric: MetricLike = "euclidean",
    metric_params: Params | None = None,
    sample_weight: VectorLike = None,
    average: str = "micro",
    noise_label: Hashable = -1,
    n_scored: int | str | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> NDArray:
    """Compute the silhouette of each row.

    Parameters
    ----------
    X : array-like, sparse matrix or tensor of shape (n_samples, n_features)
        The rows, or their distances.
    labels : array-like of shape (n_samples,)
        The cluster of each row; -1 is noise.
    metric, metric_params, sample_weight, average, noise_label, n_scored, \
random_state, n_jobs, **kwds
        As in `silhouette_analysis`. Under "cosine" a row of zeros is at distance 1
        from every other row, as in scikit-learn.

    Returns
    -------
    ndarray of shape (n_samples,)
        Values from -1 to 1, in row order. Rows that `n_scored` leaves out are NaN.

    Examples
    --------
    >>> import numpy as np
    >>> from skclustereval import silhouette_samples
    >>> seconds = np.array([[0], [2], [6], [10]]) + 1.7e9
    >>> silhouette_samples(seconds, [0, 0, 1, 1]).round(3)
    array([0.75 , 0.667, 0.2  , 0.556])
    """
    options = ScoringOptions(average, n_scored, random_state, n_jobs)
    call = _Call(metric, metric_params, kwds, sample_weight, noise_label, options)
    return call.one(X, labels)[0].samples()


def silhouette_score(
    X: TableLike,
    labels: VectorLike,
    *,
    metric: MetricLike = "euclidean",
    metric_params: Params | None = None,
    sample_weight: VectorLike = None,
    average: str = "micro",
    noise_label: Hashable = -1,
    n_scored: int | str | None = None,
    sample_size: int | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> float:
    """Compute the average silhouette of a labeling.

    Parameters
    ----------
    X : array-like, sparse matrix or tensor of shape (n_samples, n_features)
        The rows, or their distances.
    labels : array-like of shape (n_samples,)
        The cluster of each row; -1 is noise.
    sample_size : int, default=None
        Keep only this many rows, the same that scikit-learn would draw. Prefer
        `n_scored`, which has no bias and cannot lose a small cluster.
    metric, metric_params, sample_weight, average, noise_label, n_scored, \
random_state, n_jobs, **kwds
        As in `silhouette_analysis`. Under "cosine" a row of zeros is at distance 1
        from every other row, as in scikit-learn.

    Returns
    -------
    float
        From -1 to 1; higher means tighter clusters that lie further apart.

    Examples
    --------
    >>> from skclustereval import silhouette_score
    >>> round(silhouette_score([[0], [2], [6], [10]], [0, 0, 1, 1]), 3)
    0.543
    """
    options = ScoringOptions(average, n_scored, random_state, n_jobs)
    call = _Call(metric, metric_params, kwds, sample_weight, noise_label, options)
    return call.one(X, labels, sample_size)[0].value


def silhouette_batch(
    X: TableLike,
    labelings: Iterable[VectorLike] | Mapping[Hashable, VectorLike],
    *,
    metric: MetricLike = "euclidean",
    metric_params: Params | None = None,
    sample_weight: VectorLike = None,
    average: str = "micro",
    noise_label: Hashable = -1,
    n_scored: int | str | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> list[SilhouetteResult] | dict[Hashable, SilhouetteResult]:
    """Score several labelings of the same rows, in one pass over the distances.

    Parameters
    ----------
    X : array-like, sparse matrix or tensor of shape (n_samples, n_features)
        The rows, or their distances.
    labelings : dict, data frame or iterable of array-like of shape (n_samples,)
        The labelings: a dict from names, the columns of a data frame, a list, or the
        rows of a 2-D array. One that has no silhouette, such as a single cluster, scores
        NaN with a warning.
    n_scored : int, "auto" or None, default=None
        Rows to score, from one draw for all labelings. "auto" scores rows until it
        has found a labeling within 0.005 of the best.
    metric, metric_params, sample_weight, average, noise_label, random_state, \
n_jobs, **kwds
        As in `silhouette_analysis`.

    Returns
    -------
    list or dict of SilhouetteResult
        One for each labeling, in order, with its `name`. A dict gives a dict. A frame
        gives a list that also has a dict's `keys`, `values` and `items`, and can be indexed by
        a column's name.

    Examples
    --------
    >>> from skclustereval import silhouette_batch
    >>> results = silhouette_batch([[0], [2], [6], [10]], [[0, 0, 1, 1], [0, 0, 0, 1]])
    >>> [round(result.score, 3) for result in results]
    [0.543, 0.256]
    """
    options = ScoringOptions(average, n_scored, random_state, n_jobs)
    call = _Call(metric, metric_params, kwds, sample_weight, noise_label, options)
    if isinstance(labelings, Mapping):
        names, columns = list(labelings), list(labelings.values())
    elif is_frame(labelings):
        names = column_names(labelings)
        columns = [column.to_native() for column in as_frame(labelings).iter_columns()]
    else:
        columns = list(labelings)
        return call.many(X, list(range(len(columns))), columns)
    results = zip(names, call.many(X, names, columns), strict=True)
    named = NamedResults(replace(result, name=name) for name, result in results)
    return dict(named.items()) if isinstance(labelings, Mapping) else named
