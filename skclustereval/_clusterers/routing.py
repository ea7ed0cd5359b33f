"""Which of a call's extra arguments go to which estimator."""

from collections.abc import Mapping
from typing import Any

from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.validation import has_fit_parameter

from .pipelines import final_step, owns


def routing_enabled() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def requested(estimator: Any, method: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """The params that an estimator asks for, or all of them without routing."""
    if not (params and routing_enabled()):
        return dict(params)
    mapping = MethodMapping().add(caller=method, callee=method)
    router = MetadataRouter(owner="skclustereval").add(estimator=estimator, method_mapping=mapping)
    return dict(router.route_params(caller=method, params=params)["estimator"][method])


def takes_weights(estimator: Any) -> bool:
    return has_fit_parameter(final_step(estimator)[1], "sample_weight")


def head_params(head: Any, params: Mapping[str, Any], weights: Any) -> dict[str, Any]:
    """Fit parameters for the shared steps of a Pipeline."""
    if routing_enabled():
        return requested(head, "fit", _with_weights(params, weights))
    return {key: value for key, value in params.items() if owns(head, key)}


def tail_params(head: Any, tail: Any, params: Mapping[str, Any], weights: Any) -> dict[str, Any]:
    """Fit parameters for the clusterer, and any steps that are its own."""
    if routing_enabled():
        return requested(tail, "fit", _with_weights(params, weights))
    mine = {key: value for key, value in params.items() if head is None or not owns(head, key)}
    if weights is not None and takes_weights(tail):
        mine.setdefault(final_step(tail)[0] + "sample_weight", weights)
    return mine


def _with_weights(params: Mapping[str, Any], weights: Any) -> Mapping[str, Any]:
    return params if weights is None else {**params, "sample_weight": weights}
