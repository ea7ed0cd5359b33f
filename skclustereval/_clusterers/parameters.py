"""Finding and setting a clusterer's parameters."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import clone

from .pipelines import final_step

# In this order: SpectralClustering has both.
K_NAMES = ("n_clusters", "n_components")


def check_clusterer(estimator: Any) -> None:
    _, final = final_step(estimator)
    if isinstance(final, type):
        raise TypeError(f"Pass an instance, such as {final.__name__}(), not the class.")
    if not (hasattr(final, "fit") and hasattr(final, "get_params")):
        raise TypeError(
            "estimator must be a scikit-learn style clusterer, or a Pipeline that "
            f"ends in one, but {final!r} lacks fit or get_params."
        )


def k_parameter(estimator: Any) -> str | None:
    """The full name of the parameter that sets the number of clusters."""
    prefix, final = final_step(estimator)
    params = final.get_params(deep=False)
    return next((prefix + name for name in K_NAMES if name in params), None)


def counts_neighbours(estimator: Any) -> bool:
    """Whether a clusterer counts the rows within a fixed radius, as DBSCAN does."""
    return final_step(estimator)[1].get_params(deep=False).get("eps") is not None


def configured(estimator: Any, params: Mapping[str, Any], seed: int | None) -> Any:
    """A clone with `params` set, and `seed` wherever it has no seed of its own."""
    estimator = clone(estimator)
    if params:
        estimator.set_params(**clone(dict(params), safe=False))
    if seed is not None:
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if value is None and name.rpartition("__")[2] == "random_state"
        ]
        estimator.set_params(**dict.fromkeys(unseeded, seed))
    return estimator
