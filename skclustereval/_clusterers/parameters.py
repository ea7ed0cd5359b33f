"""Finding and setting a clusterer's parameters."""

from numpy.typing import NDArray
from sklearn.base import clone

from .._inputs.arrays import is_sparse
from .._inputs.tables import take_square
from .._runtime.types import Estimator, Params
from .pipelines import final_prefix, final_step

# In this order: SpectralClustering has both.
K_NAMES = ("n_clusters", "n_components")


def check_clusterer(estimator: Estimator) -> None:
    final = final_step(estimator)
    if isinstance(final, type):
        raise TypeError(f"Pass an instance, such as {final.__name__}(), not the class.")
    if not (hasattr(final, "fit") and hasattr(final, "get_params")):
        raise TypeError(
            "estimator must be a scikit-learn style clusterer, or a Pipeline that "
            f"ends in one, but {final!r} lacks fit or get_params."
        )


def is_scikit_learns(clusterer: Estimator) -> bool:
    """Those take only a table of numbers. Others may take series, or text."""
    return type(clusterer).__module__.startswith(("sklearn.cluster", "sklearn.mixture"))


def k_parameter(estimator: Estimator) -> str | None:
    """The full name of the parameter that sets the number of clusters."""
    prefix, final = final_prefix(estimator), final_step(estimator)
    params = final.get_params(deep=False)
    return next((prefix + name for name in K_NAMES if name in params), None)


def takes_k(estimator: Estimator) -> bool:
    """Whether k is set. It means the same on any rows, as a radius or a smallest size does not."""
    name = k_parameter(estimator)
    return name is not None and estimator.get_params()[name] is not None


def is_fooled_by_copies(estimator: Estimator) -> bool:
    """Whether repeated rows pass for dense spots, as they do where nearest neighbours count."""
    params = final_step(estimator).get_params(deep=False)
    by_count = "min_samples" in params and params.get("eps") is None
    by_graph = params.get("affinity") == "nearest_neighbors"
    return by_count or by_graph or params.get("connectivity") is not None


def for_rows(estimator: Estimator, n: int, rows: NDArray) -> Params:
    """Parameters that have a row and a column for each of n rows, cut down to some of them."""
    prefix, final = final_prefix(estimator), final_step(estimator)
    return {
        prefix + name: take_square(value.tocsr() if is_sparse(value) else value, rows)
        for name, value in final.get_params(deep=False).items()
        if getattr(value, "shape", None) == (n, n)
    }


def configured(estimator: Estimator, params: Params, seed: int | None) -> Estimator:
    """A clone with `params` set, and `seed` wherever it has no seed of its own."""
    estimator = clone(estimator)
    if params:
        estimator.set_params(**clone(dict(params), safe=False))
    for name, value in estimator.get_params().items():
        if seed is not None and value is None and name.rpartition("__")[2] == "random_state":
            estimator.set_params(**{name: seed})
    return estimator
