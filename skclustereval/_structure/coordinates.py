"""Dense coordinates of moderate width, in which Euclidean distance stands for the metric."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.utils.extmath import randomized_svd

from .._distances.interface import PreparedData
from .._distances.neighbors import distances
from .._inputs.arrays import dense, is_sparse, rows_for_origin, squared_lengths, unit_rows
from .._inputs.sampling import random_rows
from .._runtime.stored import Stored
from .._runtime.types import Points

# Data wider than this is reduced to its leading directions, of which this many are kept.
WIDEST, DIRECTIONS = 400, 100
# Beyond this many columns, float32 loses nothing that matters and is twice as quick.
NARROW = 50
# Rows whose distances place the others, under a metric that has no coordinates.
LANDMARKS = 200
# A gross outlier is this many times as far from the middle as nearly all rows are.
GROSS = 4


class Projection(Stored):
    """Maps rows to such coordinates, near the origin and of size about 1."""

    def __init__(self, points: Points, directional: bool = False) -> None:
        """If `directional`, only the direction of a row matters, as under cosine distance."""
        self.directional, self.columns, self.axes = directional, None, None
        points = unit_rows(points) if directional else points
        if points.shape[1] > WIDEST:
            self.columns = np.asarray((points != 0).sum(axis=0)).ravel().nonzero()[0]
            points = points[:, self.columns]
        if points.shape[1] > WIDEST:
            # Directions are taken about 0. Positions are taken about their middle, which in
            # sparse data is 0 too.
            self.origin = 0 if directional or is_sparse(points) else _middle(points)
            offsets = points if is_sparse(points) else points - self.origin
            offsets = (offsets / (abs(offsets).max() or 1)).astype(np.float32)
            self.axes = randomized_svd(offsets, DIRECTIONS, n_iter=3, random_state=0)[2].T.copy()
        points = self._reduced(points)
        self.middle = _middle(points)
        self.size = float(np.quantile(np.abs(points - self.middle).max(axis=1), 0.9)) or 1.0
        self.dtype = np.dtype(np.float32 if points.shape[1] > NARROW else np.float64)

    def _reduced(self, points: Points) -> NDArray:
        if self.axes is None:
            return dense(points)
        reduced = (points - self.origin if np.any(self.origin) else points) @ self.axes
        return unit_rows(reduced) if self.directional else reduced

    def __call__(self, points: Points) -> NDArray:
        points = unit_rows(points) if self.directional else points
        if self.columns is not None:
            points = points[:, self.columns]
        placed = self._reduced(points) - self.middle
        placed /= self.size
        return placed.clip(-1e12, 1e12, out=placed).astype(self.dtype, copy=False)


def _middle(points: NDArray) -> NDArray:
    return np.median(rows_for_origin(points, 200), axis=0)


def coordinates(data: PreparedData, rows: NDArray | None = None) -> NDArray:
    """Of some of the data's rows, which are given in order and may repeat, under any metric."""
    data, rows = data.direct, np.arange(data.n) if rows is None else rows
    points = data.metric.coordinates(data.points[rows]) if data.kernel.sortable else None
    if points is None:
        distinct, copies = np.unique(rows, return_inverse=True)
        points = _from_distances(data, distinct)[copies]
    return Projection(points)(points)


def _from_distances(data: PreparedData, rows: NDArray) -> NDArray:
    """Classical scaling from landmarks (de Silva and Tenenbaum, 2004)."""
    places = random_rows(len(rows), LANDMARKS)
    squares = distances(data, rows[places], rows)
    squares = np.square(squares / (squares.max() or 1))
    squares -= squares[:, places].mean(axis=1, keepdims=True)
    squares -= squares.mean(axis=0)
    values, vectors = np.linalg.eigh(-squares[:, places] / 2)
    # An axis weaker than the strongest negative one is only the metric's distortion.
    strong = values >= min(max(-values[0], 1e-6 * values[-1]), values[-1])
    return squares.T @ (vectors[:, strong] / -np.sqrt(4 * values[strong] + 1e-300))


def principal_components(X: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """The rows along up to `count` principal axes, and each axis' share of the variance."""
    pca = PCA(min(count, *X.shape), svd_solver="covariance_eigh").set_output(transform="default")
    with np.errstate(invalid="ignore"):  # equal rows have no variance to share
        return pca.fit_transform(X), np.nan_to_num(pca.explained_variance_ratio_)


def gross_outliers(X: NDArray) -> NDArray:
    """Mark the rows of a Projection that lie far from the rest and have little company."""
    radii = np.sqrt(squared_lengths(X))
    usual = np.quantile(radii, 0.95, method="lower")
    far = (radii > GROSS * usual) & (usual > 0)
    far[far] = (cdist(X[far], X[far]) < usual).sum(axis=1) <= 5
    return far
