"""Tiles read from the user's distances, and checked as they are read."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._inputs.arrays import canonical_csr, dense, is_sparse
from ..._inputs.numbers import read_numbers
from ..._runtime.types import Points, TableLike
from ..backend import Array
from ..interface import Kernel, Measure, Metric, PreparedData, Rows, SelfPairs
from ..methods import tiles

# Departures from symmetry or zero up to this share of the largest nearby distance
# are rounding: matrices are often computed in float32 and then widened.
ROUNDING = 1e-5


def count_rows(distances: NDArray) -> int:
    """The number of rows that a square or condensed matrix describes."""
    if distances.ndim == 1:
        n = (1 + math.isqrt(1 + 8 * len(distances))) // 2
        if n * (n - 1) // 2 != len(distances):
            raise ValueError(
                f"With metric='precomputed' a 1-D X must be condensed distances, as "
                f"from scipy's pdist, but {len(distances)} is not n(n-1)/2 for any n."
            )
        return n
    if distances.ndim != 2 or distances.shape[0] != distances.shape[1]:
        raise ValueError(
            f"With metric='precomputed' X must be square, but its shape is "
            f"{distances.shape}: it looks like a table of features. Pass pairwise "
            "distances, or name the metric."
        )
    return len(distances)


def _check_diagonal(distances: NDArray) -> None:
    if distances.ndim == 1:
        return
    diagonal = np.abs(distances.diagonal())
    row = int(diagonal.argmax())
    if diagonal[row] > ROUNDING * np.abs(distances[row]).max():
        hint = "If it is a table of features, name the metric instead."
        if (distances[row] <= distances[row, row]).all():
            hint = (
                "It looks like a similarity matrix: convert it to distances, such as "
                "1 - S. Zeroing the diagonal does not do that."
            )
        raise ValueError(
            "Precomputed distances must have a zero diagonal, but row "
            f"{row} has {distances[row, row]}. {hint}"
        )


def read(distances: NDArray, n: int, rows: Rows, columns: Rows) -> NDArray:
    """A block of a square or condensed matrix."""
    if distances.ndim == 2:
        if isinstance(rows, np.ndarray) and isinstance(columns, np.ndarray):
            rows = rows[:, None]
        return distances[rows, columns]
    i, j = _numbers(rows)[:, None], _numbers(columns)
    before_i, before_j = ((2 * n - 3 - k) * k // 2 - 1 for k in (i, j))
    if i.max() < j.min():
        return distances.take(before_i + j)
    block = distances.take(np.where(i < j, before_i + j, before_j + i), mode="clip")
    block[i == j] = 0
    return block


def _numbers(rows: Rows) -> NDArray:
    # Before NumPy 2, Windows' default integer has 32 bits, which condensed places outgrow.
    return (np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows).astype(np.int64)


class PrecomputedKernel(Kernel):
    sortable = False

    def __init__(self, data: PreparedData, order: NDArray | None) -> None:
        super().__init__(data, order)
        self.n = data.n

    @staticmethod
    def nanoseconds(data: PreparedData) -> float:
        return 4

    @staticmethod
    def row_bytes(data: PreparedData) -> int:
        return 0

    def against(self, sources: Rows, scratch: Array) -> Measure:
        def measure(targets: Rows, same: SelfPairs) -> NDArray:
            block = read(self.points, self.n, sources, targets)
            tile = scratch[: block.size].reshape(block.shape)
            tile[...] = block
            low, high = tile.min(), tile.max()
            if not -ROUNDING * high <= low <= high < np.inf:
                bad = ~np.isfinite(tile)
                i, j = _place(bad if bad.any() else -tile, sources, targets)
                raise ValueError(
                    "Precomputed distances must be finite and not negative, but row "
                    f"{i}, column {j} is {self._entry(i, j)}. Negative entries look "
                    "like similarities or correlations: convert those, such as 1 - S."
                )
            if self.points.ndim == 2:
                self._check_symmetry(tile, ROUNDING * high, sources, targets)
            if low < 0:
                np.maximum(tile, 0, out=tile)
            if same is not None:
                tile[same] = 0
            return tile

        return measure

    def _entry(self, i: int, j: int) -> float:
        return read(self.points, self.n, slice(i, i + 1), slice(j, j + 1)).item()

    def _check_symmetry(
        self, tile: NDArray, tolerance: float, sources: Rows, targets: Rows
    ) -> None:
        gaps = read(self.points, self.n, targets, sources).astype(np.float64)
        gaps -= tile.T
        if not -tolerance <= gaps.min() <= gaps.max() <= tolerance:
            i, j = _place(np.abs(gaps.T), sources, targets)
            raise ValueError(
                f"Precomputed distances must be symmetric, but row {i}, column {j} is "
                f"{self._entry(i, j)} and row {j}, column {i} is {self._entry(j, i)}. "
                "For symmetry pass D + D.T if only one triangle is filled, else "
                "(D + D.T) / 2."
            )


def _place(badness: NDArray, sources: Rows, targets: Rows) -> tuple[int, int]:
    i, j = np.unravel_index(badness.argmax(), badness.shape)
    return int(_numbers(sources)[i]), int(_numbers(targets)[j])


class Precomputed(Metric):
    methods = (tiles,)
    kernel = PrecomputedKernel

    def read(self, X: TableLike) -> Points:
        if is_sparse(X) and X.ndim == 2:
            stored, n = canonical_csr(X).tocoo(), X.shape[0]
            if X.shape[1] == n and (stored.row != stored.col).sum() < n * (n - 1):
                raise ValueError(
                    "A sparse matrix such as a neighbour graph cannot be scored with "
                    "metric='precomputed': its absent entries are not distances, and the "
                    "silhouette needs all of them. Pass the features or a dense matrix."
                )
            X = X.toarray()
        # Tiles are converted as they are read, which saves a copy of the matrix.
        plain = type(X) in (np.ndarray, np.memmap) and np.asarray(X).dtype.kind in "iuf"
        distances = np.asarray(X) if plain else dense(read_numbers(X, any_shape=True).rounded)
        count_rows(distances)
        _check_diagonal(distances)
        return distances

    def count_rows(self, points: Points) -> int:
        return count_rows(points)

    def take(self, points: Points, rows: NDArray) -> Points:
        return read(points, count_rows(points), rows, rows)


def looks_like_distances(points: Points) -> bool:
    if is_sparse(points) or points.shape != (len(points), len(points)):
        return False
    corner = points[:256, :256]
    rounding = ROUNDING * corner.max()
    is_like_one = corner.min() >= 0 and corner.diagonal().max() <= rounding
    is_symmetric = np.abs(corner - corner.T).max() <= rounding
    return bool(len(points) > 2 and rounding > 0 and is_like_one and is_symmetric)
