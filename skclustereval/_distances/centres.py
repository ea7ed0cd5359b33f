"""Rows and the centres of their groups."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._inputs.arrays import dense, is_sparse, squared_lengths
from .._runtime.memory import pieces
from .._runtime.types import Points
from .._runtime.workers import map_threads


def indicators(codes: NDArray, values: NDArray | None = None) -> sparse.csr_array:
    """A (rows, clusters) matrix with each row's value, or 1, in its cluster's column."""
    values, n = np.ones(len(codes)) if values is None else values, len(codes)
    parts = values, codes.astype(np.int32), np.arange(n + 1, dtype=np.int32)
    return sparse.csr_array(parts, shape=(n, int(codes.max()) + 1))


def group_means(X: Points, codes: NDArray, weights: NDArray | None = None) -> Points:
    """The weighted mean of each group, which are numbered from 0; zeros for an empty one."""
    weights = np.ones(len(codes)) if weights is None else weights
    totals = np.bincount(codes, weights)
    shares = weights / np.where(totals > 0, totals, 1)[codes]
    means = indicators(codes, shares.astype(X.dtype)).T @ X
    return means.tocsr() if is_sparse(means) else means


def squares_to_centroids(X: Points, codes: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
    """The weighted centroids, and each row's squared distance to its own."""
    centroids = dense(group_means(X, codes, weights))
    own = (X @ centroids.T)[np.arange(len(codes)), codes]
    return centroids, (squared_lengths(X) - 2 * own + squared_lengths(centroids)[codes]).clip(0)


def nearest_centre(X: Points, centres: Points, threads: int = 1) -> tuple[NDArray, NDArray]:
    """Each row's nearest centre, and its squared distance less its own squared length.

    The rows must lie near the origin, for their spread.
    """
    across, lengths = -2 * centres.T, squared_lengths(centres).astype(X.dtype)

    def nearest(cut: slice) -> tuple[NDArray, NDArray]:
        squares = dense(X[cut] @ across)
        squares += lengths
        codes = squares.argmin(axis=1)
        return codes, squares[np.arange(len(codes)), codes]

    cuts = pieces(X.shape[0], max(512, 2**17 / len(lengths)))
    codes, squares = map(np.concatenate, zip(*map_threads(nearest, cuts, threads), strict=True))
    return codes, squares
