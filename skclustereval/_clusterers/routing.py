"""Which of a call's extra arguments go to which estimator."""

from collections.abc import Sequence

from numpy.typing import NDArray
from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.validation import has_fit_parameter

from .._runtime.types import Estimator, Params
from .pipelines import final_prefix, final_step, owns


def routing_enabled() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def requested(estimator: Estimator, method: str, params: Params) -> Params:
    """The params that an estimator asks for, or all of them without routing."""
    if not (params and routing_enabled()):
        return dict(params)
    mapping = MethodMapping().add(caller=method, callee=method)
    router = MetadataRouter(owner="skclustereval").add(estimator=estimator, method_mapping=mapping)
    return dict(router.route_params(caller=method, params=params)["estimator"][method])


def takes_weights(estimator: Estimator) -> bool:
    return has_fit_parameter(final_step(estimator), "sample_weight")


def head_params(head: Estimator, params: Params, weights: NDArray | None) -> Params:
    """Fit parameters for the shared steps of a Pipeline."""
    if routing_enabled():
        return requested(head, "fit", _with_weights(params, weights))
    return {key: value for key, value in params.items() if owns(head, key)}


def tail_params(
    heads: Sequence[Estimator], tail: Estimator, params: Params, weights: NDArray | None
) -> Params:
    """Fit parameters for the clusterer, and any steps that are its own."""
    if routing_enabled():
        return requested(tail, "fit", _with_weights(params, weights))
    shared = {key for key in params for head in heads if owns(head, key)}
    mine = {key: value for key, value in params.items() if key not in shared}
    if weights is not None and takes_weights(tail):
        mine.setdefault(final_prefix(tail) + "sample_weight", weights)
    return mine


def _with_weights(params: Params, weights: NDArray | None) -> Params:
    return params if weights is None else {**params, "sample_weight": weights}
