"""The public silhouette functions."""

from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import NDArray
from sklearn import config_context
from sklearn.utils import check_random_state

from .clustering import Clustering
from .labels import read_labels
from .metric_names import MetricLike, is_count
from .result import SilhouetteResult
from .scores import Score
from .scoring import Options, score_all, warn_if_slow
from .spaces import make_space


def _score(
    X: Any,
    labelings: Mapping[str, Any],
    metric: MetricLike,
    metric_params: Any,
    keywords: dict[str, Any],
    sample_weight: Any,
    noise_label: Any,
    options: Options,
    sample_size: int | None = None,
) -> tuple[list[Score], int]:
    """Each labeling's score, and the exponent of the unit of their distances."""
    if "working_memory" in keywords:  # scikit-learn's functions take it this way too
        with config_context(working_memory=keywords.pop("working_memory")):
            return _score(
                X, labelings, metric, metric_params, keywords, sample_weight,
                noise_label, options, sample_size,
            )  # fmt: skip
    if keywords:
        metric_params = {**(metric_params or {}), **keywords}
    rows = None
    if sample_size is not None:
        if not is_count(sample_size):
            raise ValueError(f"sample_size must be an integer >= 1, not {sample_size!r}.")
        labels = read_labels(labelings["labels"], "labels")
        rows = check_random_state(options.random_state).permutation(len(labels))
        labelings = {"labels": labels[rows[:sample_size]]}
    space, weights = make_space(X, metric, metric_params, sample_weight, rows, sample_size)
    clusterings = []
    for name, labels in labelings.items():
        clusterings.append(Clustering(labels, weights, noise_label, name))
        if fault := clusterings[-1].fault():
            raise ValueError(fault if name == "labels" else f"In {name}: {fault}")
    if not clusterings:
        return [], 0
    warn_if_slow(space, [clustering.count for clustering in clusterings], options)
    return score_all(space, clusterings, weights, options), space.exponent


def silhouette_analysis(
    X: Any,
    labels: Any,
    *,
    metric: MetricLike = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
    sample_weight: Any = None,
    average: str = "micro",
    noise_label: Any = -1,
    n_scored: int | str | None = None,
    random_state: Any = None,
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
        The rows. PyTorch and CuPy arrays are scored on their own device. With
        ``metric="precomputed"``: a square matrix of distances, or the condensed
        vector that `scipy.spatial.distance.pdist` returns.
    labels : array-like of shape (n_samples,)
        The cluster of each row, as numbers, text or categories.
    metric : str or callable, default="euclidean"
        Any name that scikit-learn's silhouette takes, "precomputed", "density" for
        clusters of any shape, or a symmetric function of two rows. Under "cosine" a
        row of zeros is at distance 1 from every other row, as in scikit-learn.
    metric_params : dict, default=None
        Parameters of the metric, such as ``{"p": 3}``. "density" takes `min_samples`
        (default 5), a base `metric`, and the parameters of that.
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
    options = Options(average, n_scored, random_state, n_jobs)
    (score,), exponent = _score(
        X, {"labels": labels}, metric, metric_params, kwds, sample_weight, noise_label, options
    )
    return score.result(exponent)


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: MetricLike = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
    sample_weight: Any = None,
    average: str = "micro",
    noise_label: Any = -1,
    n_scored: int | str | None = None,
    random_state: Any = None,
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
    options = Options(average, n_scored, random_state, n_jobs)
    (score,), _ = _score(
        X, {"labels": labels}, metric, metric_params, kwds, sample_weight, noise_label, options
    )
    return score.samples()


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: MetricLike = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
    sample_weight: Any = None,
    average: str = "micro",
    noise_label: Any = -1,
    n_scored: int | str | None = None,
    sample_size: int | None = None,
    random_state: Any = None,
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
    options = Options(average, n_scored, random_state, n_jobs)
    (score,), _ = _score(
        X, {"labels": labels}, metric, metric_params, kwds, sample_weight,
        noise_label, options, sample_size,
    )  # fmt: skip
    return score.value


def silhouette_batch(
    X: Any,
    labelings: Iterable[Any],
    *,
    metric: MetricLike = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
    sample_weight: Any = None,
    average: str = "micro",
    noise_label: Any = -1,
    n_scored: int | str | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> list[SilhouetteResult]:
    """Score several labelings of the same rows, in one pass over the distances.

    Parameters
    ----------
    X : array-like, sparse matrix or tensor of shape (n_samples, n_features)
        The rows, or their distances.
    labelings : iterable of array-like of shape (n_samples,)
        The labelings: a list of them, the rows of a 2-D array, or the columns of a
        data frame.
    n_scored : int, "auto" or None, default=None
        Rows to score, from one draw for all labelings. "auto" scores rows until it
        has found a labeling within 0.005 of the best.
    metric, metric_params, sample_weight, average, noise_label, random_state, \
n_jobs, **kwds
        As in `silhouette_analysis`.

    Returns
    -------
    list of SilhouetteResult
        One for each labeling, in order.

    Examples
    --------
    >>> from skclustereval import silhouette_batch
    >>> results = silhouette_batch([[0], [2], [6], [10]], [[0, 0, 1, 1], [0, 0, 0, 1]])
    >>> [round(result.score, 3) for result in results]
    [0.543, 0.256]
    """
    if hasattr(labelings, "columns"):
        labelings = [labelings[name] for name in labelings.columns]  # type: ignore[index]
    named = {f"labelings[{i}]": labels for i, labels in enumerate(labelings)}
    options = Options(average, n_scored, random_state, n_jobs)
    scores, exponent = _score(
        X, named, metric, metric_params, kwds, sample_weight, noise_label, options
    )
    return [score.result(exponent) for score in scores]
