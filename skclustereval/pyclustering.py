"""pyclustering's silhouette module, so that its users move by changing one import."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ._algorithms.medians import KMedians, KMedoids
from ._distances.metrics import precomputed
from ._inputs.tables import count_rows
from ._metrics.silhouette import silhouette_samples
from ._runtime.notices import recorded_warnings
from ._runtime.types import Seed, TableLike
from ._selection.k_selector import SilhouetteKSelector

__all__ = ["silhouette", "silhouette_ksearch", "silhouette_ksearch_type"]

# By the names in pyclustering's `type_metric`.
_SAME_METRIC = {
    "EUCLIDEAN": "euclidean",
    "EUCLIDEAN_SQUARE": "sqeuclidean",
    "MANHATTAN": "manhattan",
    "CHEBYSHEV": "chebyshev",
    "CANBERRA": "canberra",
}


class silhouette:
    """The silhouette of each row, with pyclustering's arguments.

    Unlike pyclustering's, the scores are always in row order, and a singleton scores
    0, not NaN. Rows in no cluster are noise and score 0.

    Parameters
    ----------
    data : array-like
        The points, or a matrix of distances.
    clusters : list of list of int
        The row numbers in each cluster.
    metric : distance_metric, callable or str, default=None
        None is the squared Euclidean distance, as in pyclustering.
    data_type : {"points", "distance_matrix"}, default="points"
        What `data` holds.
    ccore : bool, default=True
        Has no effect.

    Examples
    --------
    >>> from skclustereval.pyclustering import silhouette
    >>> scores = silhouette([[0], [2], [6], [10]], [[0, 1], [2, 3]]).process().get_score()
    >>> [round(score, 2) for score in scores]
    [0.94, 0.9, 0.38, 0.8]
    """

    def __init__(
        self,
        data: TableLike,
        clusters: Sequence[Sequence[int]],
        *,
        metric: Any = None,
        data_type: str = "points",
        ccore: bool = True,
    ) -> None:
        if data_type not in ("points", "distance_matrix"):
            raise ValueError(f"data_type must be 'points' or 'distance_matrix', not {data_type!r}.")
        self._data = data
        self._metric = "precomputed" if data_type == "distance_matrix" else metric
        is_matrix = data_type == "distance_matrix"
        n = precomputed.count_rows(np.asarray(data)) if is_matrix else count_rows(data)
        self._labels = _labels(clusters, n)
        self._score = [0.0] * n

    def process(self) -> Self:
        """Compute the scores, and return this object."""
        data, metric, params = _translate(self._data, self._metric)
        samples = silhouette_samples(data, self._labels, metric=metric, metric_params=params)
        self._score = samples.tolist()
        return self

    def get_score(self) -> list[float]:
        """Return the score of each row; all 0 before `process`."""
        return self._score


class silhouette_ksearch_type(IntEnum):
    """The algorithms that `silhouette_ksearch` can use.

    Examples
    --------
    >>> from skclustereval.pyclustering import silhouette_ksearch_type
    >>> [kind.name for kind in silhouette_ksearch_type]
    ['KMEANS', 'KMEDIANS', 'KMEDOIDS']
    """

    KMEANS = 0
    KMEDIANS = 1
    KMEDOIDS = 2


class silhouette_ksearch:
    """The number of clusters with the best silhouette, with pyclustering's arguments.

    As there, the score uses squared Euclidean distance, and a k that yields fewer
    clusters scores NaN.

    Parameters
    ----------
    data : array-like
        The points.
    kmin, kmax : int
        Every k from `kmin` up to, but not including, `kmax` is tried.
    algorithm : silhouette_ksearch_type, default=silhouette_ksearch_type.KMEANS
        The clusterer.
    random_state : int or None, default=None
        Seeds it.
    ccore : bool, default=True
        Has no effect.

    Examples
    --------
    >>> from skclustereval.pyclustering import silhouette_ksearch
    >>> search = silhouette_ksearch([[0], [1], [10], [11], [20], [21]], 2, 5).process()
    >>> search.get_amount(), list(search.get_scores())
    (3, [2, 3, 4])
    """

    def __init__(
        self,
        data: TableLike,
        kmin: int,
        kmax: int,
        *,
        algorithm: int = silhouette_ksearch_type.KMEANS,
        random_state: Seed = None,
        ccore: bool = True,
    ) -> None:
        n = count_rows(data)
        if not 2 <= kmin < kmax <= n:
            raise ValueError(
                f"kmin and kmax must satisfy 2 <= kmin < kmax <= {n}, the number of "
                f"points, but are {kmin} and {kmax}."
            )
        estimator = (None, KMedians(), KMedoids())[silhouette_ksearch_type(algorithm)]
        self._data, self._scores = data, dict[int, float]()
        self._selector = SilhouetteKSelector(
            estimator,
            range(kmin, kmax),
            metric="sqeuclidean",
            reject_smaller_than=1,
            random_state=random_state,
        )

    def process(self) -> Self:
        """Try each k, and return this object."""
        with recorded_warnings():  # they would name options that this class lacks
            results = self._selector.fit(self._data).results_
        scores = np.where(results["n_clusters"] == results["k"], results["score"], np.nan)
        self._scores = dict(zip(results["k"].tolist(), scores.tolist(), strict=True))
        return self

    def get_amount(self) -> int:
        """Return the best k; -1 before `process`."""
        scored = [k for k, score in self._scores.items() if not np.isnan(score)]
        return max(scored, key=self._scores.__getitem__, default=-1)

    def get_score(self) -> float:
        """Return the best k's score; -1 before `process`."""
        return self._scores.get(self.get_amount(), -1.0)

    def get_scores(self) -> dict[int, float]:
        """Return each k's score."""
        return self._scores


def _labels(clusters: Sequence[Sequence[int]], n: int) -> NDArray:
    members = [np.array(list(cluster)) if np.iterable(cluster) else None for cluster in clusters]
    labels = np.full(n, -1)
    seen = np.zeros(n, np.intp)
    for label, rows in enumerate(members):
        if rows is None or rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
            raise TypeError(
                f"clusters must be lists of row numbers, but cluster {label} is "
                f"{clusters[label]!r}. For one label a row, use silhouette_samples."
            )
        if (outside := (rows < 0) | (rows >= n)).any():
            raise ValueError(
                f"Cluster {label} has index {rows[outside][0]}, out of range for {n} rows."
            )
        labels[rows.astype(np.intp)] = label
        np.add.at(seen, rows.astype(np.intp), 1)
    if (seen > 1).any():
        raise ValueError(
            f"Row {seen.argmax()} is listed more than once, but a row can be in only one cluster."
        )
    return labels


def _translate(data: TableLike, metric: Any) -> tuple[Any, Any, dict]:
    """Our own metric for a `distance_metric`, where there is an equal one."""
    if metric is None:
        return data, "sqeuclidean", {}
    if not hasattr(metric, "get_type"):
        return data, metric, {}
    name = getattr(metric.get_type(), "name", None)
    if name in _SAME_METRIC:
        return data, _SAME_METRIC[name], {}
    if name == "MINKOWSKI":
        return data, "minkowski", {"p": metric.get_arguments().get("degree", 2)}
    if name == "GOWER":
        points = np.asarray(data, float)
        ranges = np.asarray(metric.get_arguments()["max_range"], float)
        return ((points - points[0]) / np.where(ranges == 0, np.inf, ranges), "manhattan", {})
    return data, metric, {}
