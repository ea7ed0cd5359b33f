"""Using a fitted KMeans on rows in any form.

Its own methods raise unless X has the centres' dtype, and are far off for timestamps, map
coordinates and extreme scales. These give the same results where it is right.
"""

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.metrics import euclidean_distances
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from .._distances.centres import nearest_centre
from .._distances.placement import Placement
from .._inputs.arrays import is_sparse
from .._inputs.names import check_columns, without_names
from .._inputs.numbers import largest_magnitude, read_numbers
from .._inputs.refusals import check_not_empty
from .._inputs.tables import as_table, take_rows
from .._runtime.memory import pieces
from .._runtime.notices import recorded_warnings
from .._runtime.threads import native_threads
from .._runtime.types import Points, TableLike
from .._runtime.workers import map_threads

# Rows are placed in blocks of about this many values, which stay in the cache.
BLOCK_VALUES = 2**18
# KMeans' own predict is right for centres that are up to this many times their spread from 0.
LARGEST_OFFSET = 10


def kmeans_input(X: TableLike) -> Points:
    """X as float32 or float64."""
    points = read_numbers(X).rounded
    return points if points.dtype == np.float32 else points.astype(np.float64, copy=False)


def predict_dtype(X: TableLike) -> np.dtype:
    """The type that `KMeans.predict` reads X as."""
    if isinstance(X, np.ndarray):
        return np.dtype(np.float32 if X.dtype == np.float32 else np.float64)
    first = take_rows(X, np.arange(1))
    try:
        with recorded_warnings():
            return check_array(first, accept_sparse=True, dtype=[np.float64, np.float32]).dtype
    except Exception:  # it cannot read X at all, as with dates beside numbers
        return np.dtype(np.float64)


def kmeans_predict(model: KMeans, X: TableLike) -> NDArray:
    points = _read(model, X)
    if not is_sparse(points) and _needs_no_placing(points, model.cluster_centers_):
        with config_context(assume_finite=True):
            return without_names(model).predict(points)  # twice as quick
    points, centres, placement = _placed(points, model.cluster_centers_)

    def nearest(block: slice) -> NDArray:
        return nearest_centre(placement(points[block]), centres)[0]

    n, d = points.shape
    blocks = pieces(n, n if is_sparse(points) else BLOCK_VALUES / d)
    return np.concatenate(list(map_threads(nearest, blocks, native_threads())))


def _needs_no_placing(points: NDArray, centres: NDArray) -> bool:
    size = np.abs(centres).max()
    if points.dtype != centres.dtype or not 1e-9 < size < 1e9:
        return False
    return bool(size < LARGEST_OFFSET * np.ptp(centres, axis=0).max())


def kmeans_transform(model: KMeans, X: TableLike) -> NDArray:
    points, centres, placement = _placed(_read(model, X), model.cluster_centers_)
    lengths = euclidean_distances(placement(points), centres)
    return np.divide(lengths, placement.factor, out=lengths)


def _read(model: KMeans, X: TableLike) -> Points:
    check_is_fitted(model, "cluster_centers_")
    check_columns(model, X := as_table(X))
    points = kmeans_input(X)
    check_not_empty(points)
    largest_magnitude(points, X)
    return points


def _placed(points: Points, centres: NDArray) -> tuple[Points, NDArray, Placement]:
    """The rows, the placed centres, and the placement that the rows still need."""
    if is_sparse(points):  # after hashing, most columns are empty
        used = np.asarray(centres.any(axis=0))
        used[points.indices] = True
        if not used.all():
            points, centres = points[:, used], centres[:, used]
    placement = Placement.of_centres(centres)
    return points, placement(centres), placement
