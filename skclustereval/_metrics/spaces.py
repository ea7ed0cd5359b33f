"""From the user's X and metric to a checked Space."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._distances import precomputed
from .._distances.interface import Space
from .._distances.table import METRICS, describe
from .._runtime.device import HOST, Array, device_of
from .._runtime.notices import warn
from .labels import check_length, factorize
from .metric_names import MetricLike, canonical
from .points import TextError, canonical_csr, largest_magnitude, read_array, read_numbers
from .rewrites import rewrite_for
from .weights import check_weights

# Binary exponents of the largest value between which squares, and sums of them, are
# safe. Data outside is brought to the top, which leaves small differences most room.
SAFE_FLOAT64 = (-100, 440)
SAFE_FLOAT32 = (-20, 40)
ON_DEVICES = [name for name, entry in METRICS.items() if entry.on_devices]


def make_space(
    X: Any,
    metric: Any,
    metric_params: Any,
    sample_weight: Any,
    shuffle: NDArray | None = None,
    keep: int | None = None,
) -> tuple[Space, NDArray]:
    """Check X and the weights, and take the first `keep` rows of any `shuffle`."""
    metric, params = canonical(metric, metric_params)
    min_samples = None
    if metric == "density":
        min_samples, metric = params.pop("min_samples"), params.pop("metric")
    device = device_of(X)
    if device is not HOST and (min_samples or metric not in ON_DEVICES or params):
        raise ValueError(
            f"The metric {'density' if min_samples else metric!r} cannot score a "
            f"{device.library} array. Use one of {ON_DEVICES}, or pass a NumPy array."
        )
    points: Array
    if metric == "precomputed":
        points, top = _read_distances(X), 0.0
        n = precomputed.count_rows(points)
        precomputed.check_diagonal(points)
    else:
        points, top = _read_features(X, metric)
        n = points.shape[0]
    weights = check_weights(sample_weight, n)
    if shuffle is not None:
        check_length(n, shuffle, "labels")
        rows = shuffle[:keep]
        if metric == "precomputed":
            points = precomputed.read(points, n, rows, rows)
        else:
            points = points[device.put(rows)]
        n, weights = len(rows), weights[rows]
    if rewrite := rewrite_for(metric, params):
        dense = points.toarray() if sparse.issparse(points) else points
        (points, metric), params = rewrite(dense, params, weights), {}
        top = largest_magnitude(points, points)
    entry, exponent = describe(metric), 0
    if sparse.issparse(points) and (entry.degree or metric == "cosine") and "w" not in params:
        used = np.bincount(points.indices, minlength=1) > 0
        if 0 < used.sum() < points.shape[1] / 2:  # as after hashing: most columns add nothing
            points = points[:, used.nonzero()[0]]
    if entry.boolean:
        points = points != 0
    elif entry.degree:
        points, exponent = _in_range(points, top, metric == "minkowski")
    elif metric not in ("cosine", "precomputed") and points.dtype.kind == "f":
        points = points.astype(np.float64, copy=False)
    kernel = entry.kernel
    if sparse.issparse(points) and entry.sparse_kernel:
        kernel = entry.sparse_kernel
    space = Space(points, n, metric, params, kernel, device, exponent * entry.degree, min_samples)
    return space, weights


def _read_distances(X: Any) -> NDArray:
    if sparse.issparse(X) and X.ndim == 2:
        stored = canonical_csr(X).tocoo()
        n = X.shape[0]
        if X.shape[1] == n and (stored.row != stored.col).sum() < n * (n - 1):
            raise ValueError(
                "A sparse matrix such as a neighbour graph cannot be scored with "
                "metric='precomputed': its absent entries are not distances, and the "
                "silhouette needs all of them. Pass the features or a dense matrix."
            )
        X = X.toarray()
    if isinstance(X, np.ndarray) and X.dtype.kind in "iuf" and not np.ma.is_masked(X):
        return np.asarray(X)  # tiles are converted as they are read
    return read_numbers(X)


def _read_features(X: Any, metric: MetricLike) -> tuple[Array, float]:
    shift_free = metric in ("seuclidean", "mahalanobis") or (
        metric != "correlation" and describe(metric).degree > 0
    )
    try:
        points = read_numbers(X, centre_integers=shift_free)
    except TextError:
        if callable(metric):
            return read_array(X) if hasattr(X, "shape") else np.array(X, object), 0.0
        if metric != "hamming":
            raise
        points = _category_codes(np.array(X, object))
    if points.ndim != 2 and not (points.ndim > 2 and callable(metric)):
        raise ValueError(
            f"X must be 2-D, with one row a point, but its shape is {tuple(points.shape)}. "
            "Reshape your data with X.reshape(len(X), -1), or pass "
            "metric='precomputed' if X holds condensed distances."
        )
    for size, what in zip(points.shape, ("sample", "feature"), strict=False):
        if not size:
            raise ValueError(
                f"X has 0 {what}(s) (shape={tuple(points.shape)}) while a minimum of 1 is required."
            )
    if sparse.issparse(points) and metric in ("nan_euclidean", "haversine"):
        points = points.toarray()
    if metric == "nan_euclidean":
        largest_magnitude(np.where(np.isnan(points), 0, points), X)
        return points, 0.0
    top = largest_magnitude(points, X)
    if metric == "hamming" and points.dtype == np.longdouble:
        points = _category_codes(points)
    if _looks_like_distances(points):
        warn(
            "X is square and symmetric with a zero diagonal, so it looks like a "
            "distance matrix. If it is one, pass metric='precomputed'."
        )
    return points, top


def _category_codes(table: NDArray) -> NDArray:
    if table.ndim != 2:
        return np.zeros(table.shape)
    codes = np.column_stack([factorize(column)[1] for column in table.T])
    return np.where(codes < 0, np.nan, codes)


def _looks_like_distances(points: Array) -> bool:
    if not isinstance(points, np.ndarray) or points.shape != (len(points), len(points)):
        return False
    corner = points[:256, :256]
    rounding = precomputed.ROUNDING * corner.max()
    return bool(
        len(points) > 2
        and rounding > 0
        and corner.min() >= 0
        and corner.diagonal().max() <= rounding
        and np.abs(corner - corner.T).max() <= rounding
    )


def _in_range(points: Array, top: float, high_powers: bool) -> tuple[Array, int]:
    """Scale by a power of two, which is exact, if squares would leave the range."""
    device, size = device_of(points), math.frexp(top)[1]
    if points.dtype == device.xp.float32:
        if SAFE_FLOAT32[0] <= size <= SAFE_FLOAT32[1] and not high_powers:
            return points, 0
        points = device.cast(points, device.xp.float64)
    if high_powers:  # it is the differences that are raised, so size those
        spans = points if sparse.issparse(points) else points / 2 - points[0] / 2
        exponent = math.frexp(float(abs(spans).max()))[1]
    elif SAFE_FLOAT64[0] <= size <= SAFE_FLOAT64[1]:
        return points, 0
    else:
        exponent = size - SAFE_FLOAT64[1]
    half = exponent // 2  # the whole factor may not fit a float
    return points * 2.0**-half * 2.0 ** (half - exponent), exponent
