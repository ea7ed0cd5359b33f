"""The table of metrics, and the way from the user's X to summed distances."""

from collections.abc import Sequence
from contextlib import nullcontext
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.arrays import check_count
from .._inputs.labels import check_length
from .._inputs.weights import Weights, read_weights
from .._runtime.memory import budget, reuse_freed_memory
from .._runtime.threads import one_blas_thread
from .._runtime.types import MetricLike, Params, TableLike, VectorLike
from . import tuning
from .backend import CPU
from .gpu import backend_for
from .interface import ClusterSumsQuery, Method, Metric, PreparedData
from .kernels.euclidean import EuclideanKernel
from .metrics import correlation, cosine, general, gower, haversine, minkowski, rescaled
from .metrics.density import DEFAULT_MIN_SAMPLES, Density
from .metrics.function import Function
from .metrics.precomputed import Precomputed

METRICS: dict[str, type[Metric]] = {
    "euclidean": minkowski.Euclidean,
    "sqeuclidean": rescaled.WeightedSquared,
    "manhattan": minkowski.Manhattan,
    "chebyshev": minkowski.Chebyshev,
    "minkowski": minkowski.Minkowski,
    "seuclidean": rescaled.Standardised,
    "mahalanobis": rescaled.Mahalanobis,
    "cosine": cosine.Cosine,
    "correlation": correlation.Correlation,
    "gower": gower.Gower,
    "haversine": haversine.Haversine,
    "precomputed": Precomputed,
    "braycurtis": general.General,
    "canberra": general.General,
    "jensenshannon": general.Unweighted,
    "hamming": general.Hamming,
    "nan_euclidean": general.NanEuclidean,
    "dice": general.Boolean,
    "jaccard": general.Boolean,
    "rogerstanimoto": general.Boolean,
    "russellrao": general.Boolean,
    "sokalsneath": general.Boolean,
    "yule": general.Boolean,
}
_ALIASES = {
    "l2": "euclidean",
    "l1": "manhattan",
    "cityblock": "manhattan",
    "infinity": "chebyshev",
    "p": "minkowski",
    "matching": "hamming",
    "sokalmichener": "rogerstanimoto",
}
_POWERS: dict[object, str] = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


def is_known(metric: object) -> bool:
    names = {*METRICS, *_ALIASES, "wminkowski", "density"}
    return callable(metric) or (isinstance(metric, str) and metric in names)


def canonical(metric: Any, params: Params | None) -> tuple[MetricLike, dict[str, Any]]:
    """Check a metric and its parameters, and give equal ones the same spelling."""
    if params is not None and not hasattr(params, "items"):
        raise TypeError(f"metric_params must be a dict or None, not {params!r}.")
    params = dict(params or {})
    if not is_known(metric):
        raise ValueError(
            f"Unknown metric {metric!r}. Pass a function of two rows, or one of: "
            f"{', '.join(sorted([*METRICS, 'density']))}."
        )
    if callable(metric):
        return metric, params
    if metric == "density":
        return metric, _density_params(params)
    metric = _ALIASES.get(metric, metric)
    params = {name: value for name, value in params.items() if value is not None}
    if metric == "wminkowski":
        metric = "minkowski"
        params["w"] = np.asarray(params.get("w", 1.0)) ** params.get("p", 2)
    if metric == "minkowski":
        power = params.setdefault("p", 2)
        if not isinstance(power, Real) or not float(power) > 0:
            raise ValueError(f"Minkowski's p must be a number above 0, not {power!r}.")
        if set(params) == {"p"} and power in _POWERS:
            return _POWERS[power], {}
    if metric == "euclidean" and params.pop("squared", False):
        metric = "sqeuclidean"
    allowed = METRICS[metric].parameters
    if unknown := sorted(set(params) - set(allowed)):
        takes = f"only {', '.join(allowed)}" if allowed else "no parameters"
        raise TypeError(f"The metric {metric!r} takes {takes}, but got {unknown[0]!r}.")
    return metric, params


def _density_params(params: dict[str, Any]) -> dict[str, Any]:
    min_samples = params.pop("min_samples", DEFAULT_MIN_SAMPLES)
    check_count("min_samples", min_samples)
    base = params.pop("metric", "euclidean")
    if base == "density":
        raise ValueError("The base metric of 'density' cannot be 'density' itself.")
    base, params = canonical(base, params)
    return {"min_samples": int(min_samples), "metric": base, **params}


def metric_name(metric: MetricLike) -> str:
    """The name to show beside a score."""
    if callable(metric):
        return getattr(getattr(metric, "func", metric), "__name__", type(metric).__name__)
    return _ALIASES.get(metric, metric)


def make_metric(metric: MetricLike, params: Params | None) -> Metric:
    metric, params = canonical(metric, params)
    if metric == "density":
        min_samples = params.pop("min_samples")
        return Density(make_metric(params.pop("metric"), params), min_samples)
    return (Function if callable(metric) else METRICS[metric])(metric, params)


def prepare(
    X: TableLike,
    metric: MetricLike = "euclidean",
    params: Params | None = None,
    sample_weight: VectorLike | Weights = None,
    *,
    shuffle: NDArray | None = None,
    keep: int | None = None,
) -> PreparedData:
    """Check X and the weights, and fit the metric: on the first `keep` of any `shuffle`."""
    fitted = make_metric(metric, params)
    rows = fitted.read(X)
    weights = read_weights(sample_weight, fitted.count_rows(rows))
    if shuffle is not None:
        check_length(len(weights), shuffle, "labels")
        rows, weights = fitted.take(rows, shuffle[:keep]), weights.take(shuffle[:keep])
    points = fitted.fit(rows, weights)
    on_device = fitted.kernel is EuclideanKernel and points.dtype.itemsize <= 8
    return PreparedData(fitted, points, weights, backend_for(X) if on_device else CPU)


def prepare_points(
    points: NDArray, metric: str = "euclidean", weights: Weights | None = None
) -> PreparedData:
    """Coordinates of our own making, which are finite and need no checks."""
    fitted, weights = METRICS[metric](metric, {}), weights or Weights(np.ones(len(points)))
    return PreparedData(fitted, fitted.fit(points, weights), weights)


def cheapest(data: PreparedData, counts: Sequence[int], n_targets: int) -> tuple[Method, float]:
    """The quickest method for a query, and its rough nanoseconds on one core."""
    costs = [method.cost(data, counts, n_targets) for method in data.metric.methods]
    return data.metric.methods[costs.index(min(costs))], min(costs)


def sum_distances(data: PreparedData, query: ClusterSumsQuery) -> None:
    method, time = cheapest(data, query.counts, query.n_targets)
    reuse_freed_memory(min(budget() // 4, 2**24))
    limit = one_blas_thread() if time > tuning.BLAS_LIMIT_TIME else nullcontext()
    with limit, data.backend.active():
        method.run(data, query)
