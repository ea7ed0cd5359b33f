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

from .._inputs.repeats import expand_weights
from .._runtime.memory import pieces
from .._runtime.stored import Stored
from .._runtime.threads import one_blas_thread

FITTED_ROWS = 3000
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
    starts = rows[np.random.default_rng(0).choice(len(rows), count, replace=False)]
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
        for cut in pieces(len(rows), 2**18 / X.shape[1]):
            some = X[rows[cut]]
            is_missing = np.isnan(some)
            np.copyto(some, self._draw(some, is_missing), where=is_missing)
            X[rows[cut]] = some

    def _draw(self, X: NDArray, is_missing: NDArray) -> NDArray:
        placed = _placed(X, self.middle, self.unit, self.bounds)
        components = self.mixture.log_fits(placed, ~is_missing).round(9).argmax(axis=1)
        means = self.mixture.means[components] * self.unit + self.middle
        # In place of random numbers, so that a row is always filled alike.
        turns = np.outer(np.abs(placed) @ self.signatures + 1, 300 * self.signatures)
        chances = np.abs(2 * (turns % 1) - 1).clip(0.002, 0.998)
        drawn = means + self.scatter * self.deviations * ndtri(chances)
        for columns, one in self.categories:
            shares = (means[:, columns] / one).clip(1e-9, 1 - 1e-9)
            if shares.shape[1] == 1:
                is_common = self.middle[columns] > one / 2
                own = np.where(is_common, chances[:, columns], 1 - chances[:, columns])
                drawn[:, columns] = one * (shares > 0.5 + self.scatter[columns] * (own - 0.5))
            else:  # Gumbel's way to draw a level
                odds = np.log(shares) - self.scatter[columns] * np.log(-np.log(chances[:, columns]))
                drawn[:, columns] = one * np.eye(shares.shape[1])[odds.round(9).argmax(axis=1)]
        return drawn


def _placed(X: NDArray, middle: NDArray, unit: float, bounds: NDArray) -> NDArray:
    """With 0 for NaN."""
    placed = (X.clip(*bounds) - middle) / unit
    return np.where(np.isnan(placed), 0, placed)


def fit_filler(
    X: NDArray, weights: NDArray, bounds: NDArray, categories: list[tuple[slice, float]]
) -> Filler:
    """From a sample of the rows."""
    X = X[expand_weights(weights, FITTED_ROWS, np.random.default_rng(0))]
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
    signatures = 1 + np.sin(np.arange(len(X))) @ np.abs(rows) / np.sqrt(len(X))
    return Filler(middle, unit, bounds, mixture, categories, scatter, deviations, signatures)
