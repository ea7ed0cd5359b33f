"""Metrics that are a faster one in other coordinates."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import multiplicity


def _centred(points: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
    """Rows about their mean, and each one's share in a sample variance."""
    counts = multiplicity(weights)
    centred = (
        points - points[counts.argmax()].astype(np.promote_types(points.dtype, float))
    ).astype(float)
    centred -= counts @ centred / counts.sum()
    return centred, counts / (counts.sum() - 1)


def _vector(params: dict, name: str, columns: int) -> NDArray:
    vector = np.asarray(params[name], np.float64)
    if vector.shape != (columns,) or not (vector >= 0).all():
        raise ValueError(f"{name} must hold {columns} non-negative numbers, one a column.")
    return vector


def _standardised(points: NDArray, params: dict, weights: NDArray) -> tuple[NDArray, str]:
    centred, shares = _centred(points, weights)
    if "V" in params:
        variances = _vector(params, "V", points.shape[1])
    else:
        centred /= np.where((sizes := np.abs(centred).max(axis=0)) > 0, sizes, 1)
        variances = shares @ centred**2
    if not variances.all():
        raise ValueError(
            f"The metric 'seuclidean' gives NaN: column {variances.argmin()} has "
            "variance 0. Drop that column."
        )
    return centred / np.sqrt(variances), "euclidean"


def _whitened(points: NDArray, params: dict, weights: NDArray) -> tuple[NDArray, str]:
    centred, shares = _centred(points, weights)
    d = points.shape[1]
    if "VI" in params:
        inverse = np.asarray(params["VI"], np.float64)
        if inverse.shape != (d, d):
            raise ValueError(f"VI must have shape {(d, d)}, not {inverse.shape}.")
        # A unit diagonal keeps columns of any scale accurate.
        scale = np.sqrt(np.where(inverse.diagonal() > 0, inverse.diagonal(), 1))
        values, vectors = np.linalg.eigh((inverse + inverse.T) / 2 / np.outer(scale, scale))
        if values[0] < -1e-10 * abs(values[-1]):
            raise ValueError("The metric 'mahalanobis' needs a positive semi-definite VI.")
        return (centred * scale) @ (vectors * np.sqrt(values.clip(0))), "euclidean"
    centred /= np.where((sizes := np.abs(centred).max(axis=0)) > 0, sizes, 1)
    triangle = np.linalg.qr(centred * np.sqrt(shares)[:, None], mode="r")
    _, spreads, axes = np.linalg.svd(triangle, full_matrices=False)
    if len(spreads) < d or spreads[-1] <= 1e-12 * spreads[0]:
        raise ValueError(
            "The metric 'mahalanobis' needs a covariance that can be inverted, but X "
            "has constant or dependent columns. Drop them, or pass VI."
        )
    return centred @ (axes.T / spreads), "euclidean"


def _row_centred(points: NDArray, params: dict, weights: NDArray) -> tuple[NDArray, str]:
    d = points.shape[1]
    column_weights = _vector(params, "w", d) if "w" in params else np.ones(d)
    wide = points.astype(np.promote_types(points.dtype, float))
    centred = (wide - wide[:, [column_weights.argmax()]]).astype(float, copy=False)
    centred -= (centred @ column_weights / column_weights.sum())[:, None]
    centred *= np.sqrt(column_weights)
    if not (varies := centred.any(axis=1)).all():
        raise ValueError(
            f"The metric 'correlation' gives NaN for row {varies.argmin()}, which is "
            "constant. Drop that row, or choose another metric."
        )
    return centred, "cosine"


def _column_weighted(points: NDArray, params: dict, weights: NDArray) -> tuple[NDArray, str]:
    roots = np.sqrt(_vector(params, "w", points.shape[1]))
    return _centred(points, weights)[0] * roots, "sqeuclidean"


def rewrite_for(metric: object, params: dict) -> Callable | None:
    """A function from (points, params, weights) to new points and their metric."""
    if metric == "sqeuclidean" and params:
        return _column_weighted
    table = {"seuclidean": _standardised, "mahalanobis": _whitened, "correlation": _row_centred}
    return table.get(metric) if isinstance(metric, str) else None
