"""Data like the given data, but with no clusters.

Each column keeps its own distribution, made one-peaked, and the columns are joined by a
Gaussian copula (after Helgeson, Vock and Bair, Biometrics 77, 2021). Categories have no
order to be one-peaked in, so they are shuffled.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression
from scipy.special import ndtr, ndtri

from .._inputs.fingerprint import row_hashes

MANY_REPEATS = 0.2


def one_peaked(ordered: NDArray) -> NDArray:
    """Sorted values, moved so that their spacing only grows with distance from the mode."""
    window = max(1, len(ordered) // 5)
    spacings, widths = np.diff(ordered), ordered[window:] - ordered[:-window]
    mode = int(widths.argmin()) + window // 2
    below = isotonic_regression(spacings[:mode], increasing=False).x
    above = isotonic_regression(spacings[mode:]).x
    # Grenander's estimate has a spike at the mode, which would itself be a cluster.
    steps = np.r_[0, np.maximum(np.r_[below, above], widths.min() / window)].cumsum()
    return ordered[mode] + steps - steps[mode]


def _two_valued(X: NDArray) -> NDArray:
    return ((X.max(axis=0) == X) | (X.min(axis=0) == X)).all(axis=0)


def category_share(X: NDArray) -> float:
    """The share of the variance that lies in two-valued columns.

    Where many rows are repeats, a column that is mostly one value, such as a count, is one too.
    """
    variances, is_category = X.var(axis=0), _two_valued(X)
    if len(np.unique(row_hashes(X))) < (1 - MANY_REPEATS) * len(X):
        is_category |= (np.median(X, axis=0) == X).mean(axis=0) > 0.5
    return float(variances[is_category].sum() / (variances.sum() or 1))


def category_blocks(X: NDArray) -> list[list[int]]:
    """The two-valued columns, grouped into the runs that encode one category each."""
    high = X.max(axis=0) == X
    blocks: list[list[int]] = []
    taken = np.zeros(len(X), bool)
    for j in _two_valued(X).nonzero()[0].tolist():
        marks = high[:, j] & ~high[:, j].all()
        if not blocks or blocks[-1][-1] != j - 1 or (taken & marks).any():
            blocks.append([])
            taken[:] = False
        blocks[-1].append(j)
        taken |= marks
    return blocks


class Reference:
    def __init__(self, X: NDArray, blocks: list[list[int]], rng: np.random.Generator) -> None:
        self.X, self.blocks, self.rng, n = X, blocks, rng, len(X)
        self.numeric = np.setdiff1d(np.arange(X.shape[1]), [j for block in blocks for j in block])
        columns = np.ascontiguousarray(X.T[self.numeric], np.float64)
        ordered = np.sort(columns, axis=1)
        self.values = np.array([one_peaked(column) for column in ordered])
        totals = np.r_[0, ndtri((np.arange(n) + 0.5) / n).cumsum()]
        for column, ladder in zip(columns, ordered, strict=True):
            first, last = ladder.searchsorted(column), ladder.searchsorted(column, side="right")
            column[:] = (totals[last] - totals[first]) / (last - first)  # its normal score
        # Ties weaken a correlation by the variance that their scores have lost.
        variances = columns.var(axis=1).clip(0.3)
        correlations = columns @ columns.T / n / np.outer(variances, variances)
        np.fill_diagonal(correlations, 1)
        spreads, axes = np.linalg.eigh(correlations)
        mixing = axes * np.sqrt(spreads.clip(0))
        self.mixing = (mixing / np.linalg.norm(mixing, axis=1, keepdims=True)).astype(np.float32)

    def draw(self) -> NDArray:
        drawn, rng = np.empty_like(self.X), self.rng
        for block in self.blocks:
            drawn[:, block] = rng.permutation(self.X[:, block])
        if len(self.numeric):
            normal = self.mixing @ rng.standard_normal(self.values.shape, np.float32)
            places = ndtr(normal) * (len(drawn) - 1)
            below = places.astype(np.intp).clip(0, len(drawn) - 2)
            low, high = (np.take_along_axis(self.values, below + step, axis=1) for step in (0, 1))
            drawn[:, self.numeric] = (low + (places - below) * (high - low)).T
        return drawn
