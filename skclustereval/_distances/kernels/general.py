"""Tiles for any other metric: SciPy's, and two of our own."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise

from ..._inputs.arrays import dense, is_sparse, used_columns
from ..._runtime.threads import openmp_threads
from ..._runtime.types import Points
from ..backend import Array
from ..interface import Kernel, Measure, PreparedData, Rows, SelfPairs

# Under these, a column of zeros adds nothing.
_IGNORE_ZEROS = ("manhattan", "chebyshev", "minkowski", "canberra", "braycurtis", "jaccard", "dice")


def _minkowski(left: NDArray, right: NDArray, p: float, w: NDArray | None = None) -> NDArray:
    """SciPy's metric, with NumPy's vectorised powers, which are several times quicker."""
    if w is not None:
        return cdist(left, right, "minkowski", p=p, w=w)
    total = np.zeros((len(left), len(right)))
    for gaps in column_gaps(left, right):
        total += np.power(np.abs(gaps, out=gaps), p, out=gaps)
    return np.power(total, 1 / p, out=total)


def column_gaps(left: NDArray, right: NDArray) -> Iterator[NDArray]:
    """Each column's tile of differences, in one reused array."""
    gaps = np.empty((len(left), len(right)))
    for a, b in zip(left.T, np.ascontiguousarray(right.T), strict=True):
        yield np.subtract(a[:, None], b, out=gaps, casting="same_kind")


def _nan_euclidean(
    left: NDArray, right: NDArray, squared: bool = False, missing_values: float = np.nan
) -> NDArray:
    """scikit-learn's metric, by direct differences: its own form cancels."""
    left, right = (np.where(x == missing_values, np.nan, x) for x in (left, right))
    total = np.zeros((len(left), len(right)))
    for gaps in column_gaps(left, right):
        total += np.fmax(np.square(gaps, out=gaps), 0, out=gaps)  # NaN becomes 0
    shared = np.isfinite(left).astype(float) @ np.isfinite(right).T.astype(float)
    with np.errstate(invalid="ignore"):  # rows with no column in common are reported
        total /= shared / left.shape[1]
    return total if squared else np.sqrt(total, out=total)


_OUR_OWN: dict[object, Callable] = {"minkowski": _minkowski, "nan_euclidean": _nan_euclidean}


def _measured_columns(data: PreparedData) -> Points:
    narrow = data.metric.name in _IGNORE_ZEROS and "w" not in data.metric.params
    if narrow and is_sparse(data.points):
        return data.cached("used columns", lambda: used_columns(data.points))
    return data.points


class GeneralKernel(Kernel):
    def __init__(self, data: PreparedData, order: NDArray | None) -> None:
        self.metric, self.params, weights = data.metric.name, data.metric.params, data.weights
        self.names = np.arange(data.n) if order is None else order
        self.points = _measured_columns(data)[slice(None) if order is None else order]
        # Under some metrics a row is not at distance 0 from its own copies.
        self.self_share = (weights.copies / np.maximum(weights.values, weights.unit))[self.names]

    @staticmethod
    def nanoseconds(data: PreparedData) -> float:
        if data.metric.name == "manhattan" and is_sparse(data.points):
            return 10 * data.width + 1
        cheap = data.metric.name in ("manhattan", "chebyshev", "hamming")
        return 1 + _measured_columns(data).shape[1] * (0.25 if cheap else 2)

    @staticmethod
    def row_bytes(data: PreparedData) -> int:
        if data.metric.name == "manhattan" and is_sparse(data.points):
            return 0
        return 32 * int(np.prod(_measured_columns(data).shape[1:]))

    def pairs(self, left: Points, right: Points) -> NDArray:
        if is_sparse(left):
            if self.metric == "manhattan":
                with openmp_threads(1):
                    return pairwise.manhattan_distances(left, right)
            left, right = dense(left), dense(right)
        if self.metric in _OUR_OWN:
            return _OUR_OWN[self.metric](left, right, **self.params)
        name = "cityblock" if self.metric == "manhattan" else self.metric
        if left is right and not self.self_share.any():
            return squareform(pdist(left, name, **self.params))
        return cdist(left, right, name, **self.params)

    def against(self, sources: Rows, scratch: Array) -> Measure:
        left = self.points[sources]

        def measure(targets: Rows, same: SelfPairs) -> NDArray:
            diagonal = isinstance(targets, slice) and isinstance(sources, slice)
            right = left if diagonal and targets == sources else self.points[targets]
            tile = self.pairs(left, right).astype(np.float64, copy=False)
            if same is not None:
                share = self.self_share[sources][same[0]]
                tile[same] = np.where(share > 0, tile[same], 0) * share
            if not 0 <= tile.min() <= tile.max() < np.inf:
                self._check(tile, self.names[sources], self.names[targets])
            return tile

        return measure

    def _check(self, tile: NDArray, sources: NDArray, targets: NDArray) -> None:
        # 1 - x.y and its kin round to just below zero.
        bad = ~np.isfinite(tile) | (tile < -1e-6 * max(1, np.abs(tile).max()))
        if not bad.any():
            np.maximum(tile, 0, out=tile)
            return
        i = bad.sum(axis=1).argmax()
        j = bad[i].argmax()
        name = getattr(self.metric, "__name__", self.metric)
        raise ValueError(
            f"The metric {name!r} gives {tile[i, j]} between row {sources[i]} and row "
            f"{targets[j]}, but a distance must be finite and not negative. Drop or "
            "correct the row, or choose another metric."
        )
