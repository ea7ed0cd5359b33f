"""Reading the metric that a clusterer works in."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from .._distances.table import canonical, is_known
from .._inputs.arrays import shape_of
from .._runtime.types import Estimator, MetricLike, Params, TableLike
from .pipelines import final_prefix, final_step, is_bare

# Similarities that fall as one of our metrics grows.
_AFFINITIES = {
    "rbf": "euclidean",
    "nearest_neighbors": "euclidean",
    "euclidean": "euclidean",
    "laplacian": "manhattan",
    "cosine": "cosine",
}
_OWN_DISSIMILARITY = re.compile("dissim|distance|dist_?(func|metric)|similarity|measure")
# Words in the class names of methods that work in some other distance, and name no metric.
_NOT_EUCLIDEAN = re.compile(
    "Shape|Spherical|Kernel|DTW|Dtw|Cosine|Medians?$|Modes$|VonMises|Bernoulli"
)

_WAY_OUT = (
    "Pass metric= (such as 'gower' for categories, or a function of two rows), or "
    "metric='precomputed' with a score_on function that returns the distances."
)


def metric_of(estimator: Estimator, X: TableLike) -> tuple[MetricLike, dict[str, Any]]:
    """The metric, and its parameters, that matches a clusterer's own."""
    final = final_step(estimator)
    params = final.get_params(deep=False)

    def refuse(reason: str) -> ValueError:
        what = f"metric='auto' cannot tell how to score {type(final).__name__}"
        return ValueError(f"{what}: {reason}. {_WAY_OUT}")

    def its(name: str) -> str:
        return f"its {name}={getattr(params[name], '__name__', params[name])!r}"

    for name, value in params.items():
        if _OWN_DISSIMILARITY.search(name) and (callable(value) or isinstance(value, str)):
            raise refuse(f"{its(name)} is a dissimilarity of its own")
    for name in ("affinity", "kernel"):
        if (value := params.get(name)) is not None:
            if not (isinstance(value, str) and value in _AFFINITIES):
                raise refuse(f"{its(name)} gives similarities, not distances")
            return _AFFINITIES[value], {}
    if not params.get("metric") and (doubt := _doubt(estimator, X)):
        raise refuse(f"it names no metric, and {doubt}")
    metric = params.get("metric") or "euclidean"
    if not is_known(metric):
        raise refuse(f"{its('metric')} is not known here")
    metric_params = dict(params.get("metric_params") or {})
    if metric in ("minkowski", "p") and params.get("p") is not None:
        metric_params.setdefault("p", params["p"])
    return canonical(metric, metric_params)


def _doubt(estimator: Estimator, X: TableLike) -> str | None:
    """A reason not to assume Euclidean distance for a clusterer that names no metric."""
    family = type(final_step(estimator)).__mro__
    packages = {each.__module__.partition(".")[0] for each in family}
    if packages & {"tslearn", "aeon", "sktime"}:
        return "it is made for time series"
    if any(_NOT_EUCLIDEAN.search(each.__name__) for each in family):
        return "its name suggests another than Euclidean distance"
    if is_bare(estimator) and len(shape_of(X)) != 2:
        return "the rows of X are not plain vectors"
    return None


def categorical_columns(estimator: Estimator, fit_params: Params, X: TableLike) -> list[bool]:
    """Mark the columns that k-modes or k-prototypes treats as categories; empty for others."""
    prefix, final = final_prefix(estimator), final_step(estimator)
    if "cat_dissim" not in (params := final.get_params(deep=False)):
        return []
    if "num_dissim" not in params:
        return [True] * shape_of(X)[1]
    return np.isin(range(shape_of(X)[1]), fit_params.get(f"{prefix}categorical", [])).tolist()


def common_metric(
    estimators: Sequence[Estimator], X: TableLike, metric: MetricLike, metric_params: Params | None
) -> tuple[MetricLike, dict[str, Any]]:
    """The user's metric or, for "auto", the one that all the clusterers share on X."""
    if not (isinstance(metric, str) and metric == "auto"):
        canonical(metric, metric_params)
        return metric, dict(metric_params or {})
    (metric, params), *others = (metric_of(each, X) for each in estimators)
    for other, other_params in others:
        is_alike = other == metric and params.keys() == other_params.keys()
        if not (is_alike and all(np.array_equal(params[key], other_params[key]) for key in params)):
            raise ValueError(
                f"The candidates disagree on the metric: {metric!r} {params or ''} and "
                f"{other!r} {other_params or ''}. Scores compare only under one, so "
                "pass it as metric=."
            )
    return canonical(metric, {**params, **(metric_params or {})})


def takes_pairwise(estimator: Estimator) -> bool:
    """Whether X has a column for each row; scikit-learn's tags miss some cases."""
    params = estimator.get_params(deep=False)
    values = [params.get(name) for name in ("metric", "affinity", "kernel")]
    return any(isinstance(value, str) and value.startswith("precomputed") for value in values)


def square_if_condensed(X: TableLike, estimator: Estimator | None) -> TableLike:
    """Clusterers take distances only as a square matrix."""
    is_condensed = isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype.kind in "iuf"
    final = final_step(estimator)
    if is_condensed and hasattr(final, "get_params") and takes_pairwise(final):
        return squareform(X)
    return X
