"""Getting labels out of a clusterer, without letting it touch the user's data."""

from collections.abc import Callable, Hashable, Sequence
from copy import deepcopy
from inspect import Parameter, signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import HDBSCAN, BisectingKMeans, KMeans

from .._inputs.names import check_columns, without_names
from .._inputs.numbers import read_numbers
from .._inputs.tables import as_table
from .._runtime.threads import blas_share
from .._runtime.types import Estimator, NoiseLabels, Params, TableLike
from .dissimilarity import takes_pairwise
from .kmeans import kmeans_predict
from .parameters import is_scikit_learns
from .pipelines import final_step, is_bare, leading_steps, transformed


def fit_labels(estimator: Estimator, X: TableLike, params: Params) -> NDArray:
    """Fit on copies, since some clusterers overwrite their input."""
    X, params = deepcopy(X), deepcopy(params)
    if hasattr(estimator, "fit_predict") and accepts(estimator.fit_predict, params):
        return np.asarray(estimator.fit_predict(X, **params))
    estimator.fit(X, **params)
    final = final_step(estimator)
    if not hasattr(final, "labels_"):
        raise TypeError(
            f"{type(final).__name__} is not a clusterer: it has neither fit_predict "
            "nor, after fit, labels_."
        )
    return np.asarray(final.labels_)


def accepts(method: Callable, params: Params) -> bool:
    if not params:
        return True
    names = signature(method).parameters
    return set(params) <= set(names) or any(p.kind is Parameter.VAR_KEYWORD for p in names.values())


def call(model: Estimator, method: str, X: TableLike, params: Params) -> Any:
    """Use a fitted model, and keep it from changing X."""
    final = final_step(model)
    with blas_share():
        if params or method == "transform" or not is_scikit_learns(final) or takes_pairwise(final):
            return getattr(model, method)(deepcopy(X), **params)
        X = as_table(transformed(leading_steps(model), X))
        if type(final) is KMeans:
            return kmeans_predict(final, X)
        return _call_on_floats(final, method, X)


def _call_on_floats(clusterer: Estimator, method: str, X: TableLike) -> TableLike:
    """Given integers or booleans, some of them compute in those, and are silently wrong.

    Others refuse every type but that of their centres.
    """
    check_columns(clusterer, X)
    dtype = getattr(getattr(clusterer, "cluster_centers_", None), "dtype", np.float64)
    return getattr(without_names(clusterer), method)(read_numbers(X).rounded.astype(dtype))


def noise_labels(estimators: Sequence[Estimator], noise_label: Hashable) -> NoiseLabels:
    """scikit-learn's HDBSCAN also labels rows with infinities -2, and with missing values -3."""
    marks_gaps = any(isinstance(final_step(each), HDBSCAN) for each in estimators)
    return (noise_label, -2, -3) if marks_gaps else (noise_label,)


def runs_in_threads(estimator: Estimator) -> bool:
    """Whether fits release the GIL, so that threads do without processes' start-up."""
    return is_bare(estimator) and type(final_step(estimator)) in (KMeans, BisectingKMeans)


def predict_renaming(
    model: Estimator, typical_rows: TableLike, labels: NDArray
) -> dict[int, int] | None:
    """How to turn `predict`'s cluster names into those of `labels`, if they differ.

    Some k-medoids, for one, predict the row number of the medoid.
    """
    try:
        predicted = np.asarray(call(model, "predict", typical_rows, {})).tolist()
    except Exception:  # it needs more arguments, or cannot predict at all
        return None
    if predicted == labels.tolist() or len(set(predicted)) < len(labels):
        return None
    return dict(zip(predicted, labels.tolist(), strict=True))
