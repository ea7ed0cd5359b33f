"""Metric names and parameters, reduced to one spelling each."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._distances.table import METRICS

MetricLike = str | Callable

DEFAULT_MIN_SAMPLES = 5

_ALIASES = {
    "l2": "euclidean",
    "l1": "manhattan",
    "cityblock": "manhattan",
    "infinity": "chebyshev",
    "p": "minkowski",
    "matching": "hamming",
    "sokalmichener": "rogerstanimoto",
}
# Scored as another metric, after a change of coordinates.
_REWRITTEN = {"seuclidean": ("V",), "mahalanobis": ("VI",), "correlation": ()}
_POWERS: dict[object, str] = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}

NAMES = sorted({*METRICS, *_ALIASES, *_REWRITTEN, "wminkowski", "density"})


def canonical(metric: Any, params: Mapping[str, Any] | None) -> tuple[MetricLike, dict]:
    """Check a metric and its parameters, and give equal ones the same spelling."""
    if params is not None and not isinstance(params, Mapping):
        raise TypeError(f"metric_params must be a dict or None, not {params!r}.")
    params = dict(params or {})
    if callable(metric):
        return metric, params
    if not isinstance(metric, str) or metric not in NAMES:
        raise ValueError(
            f"Unknown metric {metric!r}. Pass a function of two rows, or one of: "
            f"{', '.join(NAMES)}."
        )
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
    allowed = _REWRITTEN[metric] if metric in _REWRITTEN else METRICS[metric].params
    if metric in ("sqeuclidean", "correlation"):
        allowed = ("w",)
    if unknown := sorted(set(params) - set(allowed)):
        takes = f"only {', '.join(allowed)}" if allowed else "no parameters"
        raise TypeError(f"The metric {metric!r} takes {takes}, but got {unknown[0]!r}.")
    return metric, params


def _density_params(params: dict) -> dict:
    min_samples = params.pop("min_samples", DEFAULT_MIN_SAMPLES)
    if not is_count(min_samples):
        raise ValueError(f"min_samples must be an integer >= 1, not {min_samples!r}.")
    base = params.pop("metric", "euclidean")
    if base == "density":
        raise ValueError("The base metric of 'density' cannot be 'density' itself.")
    base, params = canonical(base, params)
    return {"min_samples": int(min_samples), "metric": base, **params}


def is_precomputed(metric: MetricLike, params: Mapping[str, Any] | None) -> bool:
    """Whether X holds distances, for the metric itself or as the density's base."""
    base = (params or {}).get("metric") if metric == "density" else metric
    return isinstance(base, str) and base == "precomputed"


def is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
