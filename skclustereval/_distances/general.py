"""Tiles for any other metric: SciPy's, two of our own, or the user's function."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise

from .._runtime.device import Array
from .._runtime.threads import openmp_threads
from .interface import Kernel, Measure, Rows, SelfPairs, Space, copies


def _minkowski(left: NDArray, right: NDArray, p: float, w: NDArray | None = None) -> NDArray:
    """SciPy's metric, with NumPy's vectorised powers, which are several times quicker."""
    if w is not None:
        return cdist(left, right, "minkowski", p=p, w=w)
    total = np.zeros((len(left), len(right)))
    for gaps in _column_gaps(left, right):
        total += np.power(np.abs(gaps, out=gaps), p, out=gaps)
    return np.power(total, 1 / p, out=total)


def _column_gaps(left: NDArray, right: NDArray) -> Iterator[NDArray]:
    """Each column's tile of differences, in one reused array."""
    gaps = np.empty((len(left), len(right)))
    for a, b in zip(left.T, np.ascontiguousarray(right.T), strict=True):
        yield np.subtract(a[:, None], b, out=gaps)


def _nan_euclidean(
    left: NDArray, right: NDArray, squared: bool = False, missing_values: float = np.nan
) -> NDArray:
    """scikit-learn's metric, by direct differences: its own form cancels."""
    left, right = (np.where(x == missing_values, np.nan, x) for x in (left, right))
    total = np.zeros((len(left), len(right)))
    for gaps in _column_gaps(left, right):
        total += np.fmax(np.square(gaps, out=gaps), 0, out=gaps)  # NaN becomes 0
    shared = np.isfinite(left).astype(float) @ np.isfinite(right).T.astype(float)
    with np.errstate(invalid="ignore"):  # rows with no column in common are reported
        total /= shared / left.shape[1]
    return total if squared else np.sqrt(total, out=total)


_OUR_OWN: dict[object, Callable] = {
    "minkowski": _minkowski,
    "nan_euclidean": _nan_euclidean,
}


class GeneralKernel(Kernel):
    def __init__(self, space: Space, order: NDArray | None, weights: NDArray) -> None:
        super().__init__(space, order, weights)
        self.metric, self.params = space.metric, space.params
        self.names = np.arange(space.n) if order is None else order
        # Under some metrics a row is not at distance 0 from its own copies.
        self.self_share = copies(weights) / np.maximum(weights, 1)

    @staticmethod
    def nanoseconds(space: Space) -> float:
        columns = space.points.shape[1]
        if space.metric == "manhattan" and sparse.issparse(space.points):
            return 10 * space.points.nnz / space.n
        cheap = space.metric in ("manhattan", "chebyshev", "hamming")
        return 1 + columns * (0.25 if cheap else 2)

    def pairs(self, left: Array, right: Array) -> NDArray:
        if sparse.issparse(left):
            if self.metric == "manhattan":
                with openmp_threads(1):
                    return pairwise.manhattan_distances(left, right)
            left, right = left.toarray(), right.toarray()
        if self.metric in _OUR_OWN:
            return _OUR_OWN[self.metric](left, right, **self.params)
        name = "cityblock" if self.metric == "manhattan" else self.metric
        if left is right and not self.self_share.any():
            return squareform(pdist(left, name, **self.params))
        return cdist(left, right, name, **self.params)

    def against(self, sources: Rows, scratch: Array) -> Measure:
        left = self.take(sources)

        def measure(targets: Rows, same: SelfPairs) -> NDArray:
            diagonal = isinstance(targets, slice) and isinstance(sources, slice)
            right = left if diagonal and targets == sources else self.take(targets)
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
            "mend the row, or choose another metric."
        )


class CallableKernel(GeneralKernel):
    holds_gil = True

    @staticmethod
    def nanoseconds(space: Space) -> float:
        return 3000

    def pairs(self, left: Array, right: Array) -> NDArray:
        assert callable(self.metric)
        function: Callable = self.metric
        if self.params:
            function = partial(function, **self.params)
        # Copies, since the function is free to write to its arguments.
        first = _listed(left)
        if left is right:
            tile = squareform([function(*pair) for pair in combinations(first, 2)])
            tile = tile.astype(np.float64, copy=False)
            if self.self_share.any():
                np.fill_diagonal(tile, [function(row, row) for row in first])
            return tile
        values = [function(*pair) for pair in product(first, _listed(right))]
        return np.array(values, np.float64).reshape(len(first), -1)


def _listed(rows: Array) -> list:
    return list(rows.toarray() if sparse.issparse(rows) else rows.copy())
