"""Filling missing values from the rows that are most alike in the known ones.

A column's median may lie between the groups, where the rows that are given it form a cluster of
their own. So a mixture is fitted to the incomplete rows (Ghahramani and Jordan, NIPS 6, 1993), and
a row takes its values from its likeliest component. No row is stored.

Where many values of a column are missing, equal ones would again form clusters. There they are
scattered as the component's known values are.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, ndtri, softmax

from .._inputs.arrays import squared_lengths
from .._inputs.repeats import expand_weights
from .._inputs.sampling import random_rows
from .._runtime.memory import pieces
from .._runtime.stored import Stored
from .._runtime.threads import one_blas_thread

# The mixture is fitted on at most this many rows, and if they are complete on about this many
# values: it then serves only the odd gap in a new row.
FITTED_ROWS, FEWEST_ROWS, COMPLETE_VALUES = 3000, 50, 8000
COMPONENTS, ROWS_PER_COMPONENT = (2, 4, 8, 16, 32, 64), 5
ROUNDS = 12
# A component's mean is drawn to the column's by this many rows' worth.
PRIOR_ROWS = 0.01
# Filled values have the full scatter if this share of a column is missing.
FULL_SCATTER = 0.25


@dataclass(frozen=True, eq=False)
class Mixture(Stored):
    """Round components of one variance."""

    means: NDArray
    log_shares: NDArray
    variance: float

    def log_fits(self, rows: NDArray, is_known: NDArray) -> NDArray:
        """Of each row to each component, but for a term that is the same for all of those."""
        products = rows @ self.means.T - is_known @ (self.means**2 / 2).T
        return self.log_shares + products / self.variance

    def bic(self, rows: NDArray, is_known: NDArray) -> float:
        common = np.square(rows).sum() / self.variance + is_known.sum() * np.log(self.variance)
        deviance = common - 2 * logsumexp(self.log_fits(rows, is_known), axis=1).sum()
        return deviance + self.means.size * np.log(len(rows))


def _fit_mixture(rows: NDArray, is_known: NDArray, count: int) -> Mixture:
    """`rows` are centred, and 0 where they are not known."""
    total, n_known = np.square(rows).sum(), is_known.sum()
    overall = total / n_known or 1.0
    # Rows that mirror each other have no order of their own, so they start a component together.
    lengths = squared_lengths(rows)
    are_alike = np.isclose(lengths[random_rows(len(rows), count), None], lengths, rtol=1e-9, atol=0)
    starts = are_alike @ rows / are_alike.sum(axis=1, keepdims=True)
    mixture = Mixture(starts, np.zeros(count), overall / 4)
    for _ in range(ROUNDS):
        members = softmax(mixture.log_fits(rows, is_known), axis=1)
        sums, sizes = members.T @ rows, members.sum(axis=0)
        means = sums / (members.T @ is_known + PRIOR_ROWS)
        variance = max((total - (means * sums).sum()) / n_known, 1e-6 * overall)
        # A component of a row or two would store that row.
        is_kept = sizes >= min(2.5, sizes.max())
        mixture = Mixture(means[is_kept], np.log(sizes[is_kept] / len(rows)), variance)
    return mixture


def _best_mixture(rows: NDArray, is_known: NDArray) -> Mixture:
    """By BIC, with ever more components until two tries in a row have not helped."""
    mixtures = [_fit_mixture(rows, is_known, 1)]
    bics = [mixtures[0].bic(rows, is_known)]
    for count in COMPONENTS:
        if count * ROWS_PER_COMPONENT > len(rows) or np.argmin(bics) < len(bics) - 2:
            break
        mixtures.append(_fit_mixture(rows, is_known, count))
        bics.append(mixtures[-1].bic(rows, is_known))
    return mixtures[np.argmin(bics)]


@dataclass(frozen=True, eq=False)
class Filler(Stored):
    # Rows are measured from this middle, in this unit, and within these bounds.
    middle: NDArray
    unit: float
    bounds: NDArray
    mixture: Mixture
    categories: list[tuple[slice, float]]
    # For each coordinate: how fully it is scattered, its deviation within a component, and a
    # number that tells it from the others whatever their order.
    scatter: NDArray
    deviations: NDArray
    signatures: NDArray

    def fill(self, X: NDArray, rows: NDArray) -> None:
        """Replace each NaN in some rows of X."""
        for cut in pieces(len(rows), 2**16 / X.shape[1]):
            self._fill(X, rows[cut])

    def _fill(self, X: NDArray, rows: NDArray) -> None:
        some = X[rows]
        is_missing, placed = np.isnan(some), _placed(some, self.middle, self.unit, self.bounds)
        components = self.mixture.log_fits(placed, ~is_missing).round(9).argmax(axis=1)
        i, j = is_missing.nonzero()
        means = self.mixture.means[components[i], j] * self.unit + self.middle[j]
        # In place of random numbers, so that a row is always filled alike.
        turns = (np.abs(placed) @ self.signatures + 1)[i] * 300 * self.signatures[j]
        chances = np.abs(2 * (turns % 1) - 1).clip(0.002, 0.998)
        drawn = means + self.scatter[j] * self.deviations[j] * ndtri(chances)
        has_gaps = is_missing.any(axis=0)
        for columns, one in self.categories:
            if has_gaps[columns.start]:
                own = (j >= columns.start) & (j < columns.stop)
                drawn[own] = one * self._levels(columns, one, means[own], chances[own]).ravel()
        X[rows[i], j] = drawn

    def _levels(self, columns: slice, one: float, means: NDArray, chances: NDArray) -> NDArray:
        """Mark one level for each row. Without scatter, it is its component's commonest."""
        width, scatter = columns.stop - columns.start, self.scatter[columns.start]
        shares = (means / one).clip(1e-9, 1 - 1e-9)
        if width == 1:  # which of its two values counts as 1 must not matter
            is_common = self.middle[columns.start] > one / 2
            return shares > 0.5 + scatter * (chances - 0.5) * (1 if is_common else -1)
        odds = np.log(shares) - scatter * np.log(-np.log(chances))  # Gumbel's way to draw one
        return np.eye(width)[odds.reshape(-1, width).round(9).argmax(axis=1)]


def _placed(X: NDArray, middle: NDArray, unit: float, bounds: NDArray) -> NDArray:
    """With 0 for NaN."""
    placed = X.clip(*bounds)
    placed -= middle
    placed /= unit
    placed[np.isnan(placed)] = 0
    return placed


def fit_filler(
    X: NDArray, weights: NDArray, bounds: NDArray, categories: list[tuple[slice, float]]
) -> Filler:
    """From a sample of the rows."""
    most = FITTED_ROWS if np.isnan(X).any() else max(FEWEST_ROWS, COMPLETE_VALUES // X.shape[1])
    X = X[expand_weights(weights, min(most, FITTED_ROWS), np.random.default_rng(0))]
    is_known = (~np.isnan(X)).astype(float)
    n_known = is_known.sum(axis=0)
    middle = np.nansum(X.clip(*bounds), axis=0) / n_known.clip(1)
    unit = float(np.ptp(bounds, axis=0).max()) or 1.0
    rows = _placed(X, middle, unit, bounds)
    with one_blas_thread():
        mixture = _best_mixture(rows, is_known)
    residuals = (rows - mixture.means[mixture.log_fits(rows, is_known).argmax(axis=1)]) * is_known
    deviations = unit * np.sqrt(np.square(residuals).sum(axis=0) / n_known.clip(1))
    scatter = np.minimum(1, (1 - n_known / len(X)) / FULL_SCATTER) ** 2
    signatures = 1 + np.sin(99 * squared_lengths(rows)) @ np.abs(rows) / np.sqrt(len(X))
    return Filler(middle, unit, bounds, mixture, categories, scatter, deviations, signatures)
