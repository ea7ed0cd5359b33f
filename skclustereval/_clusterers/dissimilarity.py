"""Reading the metric that a clusterer works in."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._metrics.metric_names import NAMES, MetricLike, canonical
from .pipelines import final_step

# Similarities that fall as one of our metrics grows.
_AFFINITIES = {
    "rbf": "euclidean",
    "nearest_neighbors": "euclidean",
    "euclidean": "euclidean",
    "laplacian": "manhattan",
    "cosine": "cosine",
}
_OWN_DISSIMILARITY = re.compile("dissim|distance|dist_?(func|metric)")

_WAY_OUT = (
    "Pass metric= (such as 'hamming' for categories, or a function of two rows), or "
    "metric='precomputed' with a score_on function that returns the distances."
)


def metric_of(estimator: Any) -> tuple[MetricLike, dict]:
    """The metric, and its parameters, that matches a clusterer's own."""
    _, final = final_step(estimator)
    params = final.get_params(deep=False)

    def refuse(name: str, reason: str) -> ValueError:
        value = getattr(params[name], "__name__", params[name])
        return ValueError(
            f"metric='auto' cannot tell how to score {type(final).__name__}: its "
            f"{name}={value!r} {reason}. {_WAY_OUT}"
        )

    for name, value in params.items():
        if _OWN_DISSIMILARITY.search(name) and (callable(value) or isinstance(value, str)):
            raise refuse(name, "is a dissimilarity of its own")
    for name in ("affinity", "kernel"):
        if (value := params.get(name)) is not None:
            if not (isinstance(value, str) and value in _AFFINITIES):
                raise refuse(name, "gives similarities, not distances")
            return _AFFINITIES[value], {}
    metric = params.get("metric") or "euclidean"
    if not (callable(metric) or (isinstance(metric, str) and metric in NAMES)):
        raise refuse("metric", "is not known here")
    metric_params = dict(params.get("metric_params") or {})
    if metric in ("minkowski", "p") and params.get("p") is not None:
        metric_params.setdefault("p", params["p"])
    return canonical(metric, metric_params)


def common_metric(
    estimators: Sequence[Any], metric: Any, metric_params: Any
) -> tuple[MetricLike, dict]:
    """The user's metric or, for "auto", the one that all the clusterers share."""
    if not (isinstance(metric, str) and metric == "auto"):
        canonical(metric, metric_params)
        return metric, dict(metric_params or {})
    (metric, params), *others = map(metric_of, estimators)
    for other, other_params in others:
        alike = params.keys() == other_params.keys() and all(
            np.array_equal(value, other_params[name]) for name, value in params.items()
        )
        if other != metric or not alike:
            raise ValueError(
                f"The candidates disagree on the metric: {metric!r} {params or ''} and "
                f"{other!r} {other_params or ''}. Scores compare only under one, so "
                "pass it as metric=."
            )
    return canonical(metric, {**params, **(metric_params or {})})


def takes_pairwise(estimator: Any) -> bool:
    """Whether X has a column for each row; scikit-learn's tags miss some cases."""
    params = estimator.get_params(deep=False)
    return any(
        isinstance(value := params.get(name), str) and value.startswith("precomputed")
        for name in ("metric", "affinity", "kernel")
    )
