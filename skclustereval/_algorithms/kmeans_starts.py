"""Good starts for k-means at every k, from work that the k share.

1. One fine k-means reduces the rows to a hundred or so weighted centres.
2. Those centres are clustered, which costs next to nothing: by Ward's rule and, for small
   k, by many k-means starts.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._distances.centres import group_means, nearest_centre
from .._distances.merging import agglomerate, cut, ward
from .._inputs.arrays import dense, squared_lengths
from .._runtime.memory import pieces
from .._runtime.types import Points

# Up to this k, there are this many starts of up to this many steps.
SMALL_K, STARTS, LLOYD_STEPS = 32, 32, 8
# The fine centres are seeded in this many rounds, and then improved in this many.
SEEDING_ROUNDS, FINE_ITERATIONS = 12, 3


class Summary(NamedTuple):
    """Fine centres that stand for the rows."""

    centres: Points
    weights: NDArray
    squares: NDArray  # their squared distances
    children: NDArray  # Ward's tree of them

    def starts(self, k: int, seed: int, count: int) -> list[NDArray]:
        """Up to `count` of the best sets of k centres found for the fine ones."""
        if k >= (m := len(self.weights)):
            return [dense(self.centres[np.arange(k) % m])]
        found = [cut(self.children, k)]
        if k <= SMALL_K:
            seedings = self._seedings(k, np.random.default_rng([seed, k]))
            found = self._lloyd(np.vstack([*found, seedings]), k) or found
        return [dense(group_means(self.centres, codes, self.weights)) for codes in found[:count]]

    def _seedings(self, k: int, rng: np.random.Generator) -> NDArray:
        """The codes after k-means++, for all starts at once."""
        shape = STARTS, len(self.weights)
        nearest, codes, chances = np.full(shape, np.inf), np.zeros(shape, np.intp), self.weights
        for cluster, noise in enumerate(rng.exponential(size=(k, *shape))):
            squares = self.squares[(chances / noise).argmax(axis=1)]
            codes[squares < nearest] = cluster
            chances = np.minimum(nearest, squares, out=nearest) * self.weights
        return codes

    def _lloyd(self, codes: NDArray, k: int) -> list[NDArray]:
        """Improve all starts at once, from the distances alone. The best result comes first."""
        ended, m = dict[float, NDArray](), len(self.weights)
        step = 0
        while len(codes):
            shares = (codes[:, None] == np.arange(k)[:, None]) * self.weights
            totals = shares.sum(axis=2, keepdims=True)
            shares /= np.where(totals > 0, totals, 1)
            means = (shares.reshape(-1, m) @ self.squares).reshape(shares.shape)
            spreads = np.einsum("skm,skm->sk", means, shares)[..., None] / 2
            inertias = np.where(totals > 0, spreads * totals, np.inf).sum(axis=(1, 2))
            if step:  # only the better half of the starts go on
                kept = inertias.argsort()[: max(3, len(codes) // 2)]
                codes, inertias = codes[kept], inertias[kept]
                means, spreads = means[kept], spreads[kept]
            moved = (means - spreads).argmin(axis=1)
            going = (moved != codes).any(axis=1) & (step < LLOYD_STEPS - 1)
            final_inertias = inertias[~going].astype(np.float32).tolist()
            ended.update(zip(final_inertias, codes[~going], strict=True))
            codes, step = moved[going], step + 1
        return [ended[inertia] for inertia in sorted(ended) if inertia < np.inf]


def summarise(X: Points, weights: NDArray, size: int, rng: np.random.Generator) -> Summary:
    """Of rows that lie near the origin, by up to `size` fine centres."""
    centres = X
    if len(weights) > size:
        centres, weights = _fine_centres(X, weights, size, rng)
    centres, weights = centres[weights > 0].astype(np.float64), weights[weights > 0]
    lengths = squared_lengths(centres)
    squares = (lengths[:, None] + lengths - 2 * dense(centres @ centres.T)).clip(0)
    squares = (squares + squares.T) / (squares.max() or 1)
    weights = weights / weights.max()
    merging_costs = squares * np.outer(weights, weights) / np.add.outer(weights, weights)
    children, _ = agglomerate(merging_costs, weights, ward)
    return Summary(centres, weights, squares, children)


def _fine_centres(
    X: Points, weights: NDArray, size: int, rng: np.random.Generator
) -> tuple[Points, NDArray]:
    """k-means++ with several centres to a round, and a few of Lloyd's iterations."""
    lengths, nearest = squared_lengths(X), np.full(len(weights), np.inf)
    codes, chances = np.zeros(len(weights), np.intp), weights
    for part in [slice(0, 1), *pieces(size - 1, math.ceil(size / SEEDING_ROUNDS), 1)]:
        count = part.stop - part.start
        picks = np.argpartition(-chances / rng.exponential(size=len(chances)), count)[:count]
        found, squares = nearest_centre(X, X[picks])
        squares = squares + lengths
        codes = np.where(squares < nearest, found + part.start, codes)
        chances = np.minimum(nearest, squares.clip(0), out=nearest) * weights
    for _ in range(FINE_ITERATIONS):
        is_filled = np.bincount(codes, weights) > 0
        codes, _ = nearest_centre(X, group_means(X, codes, weights)[is_filled])
    return group_means(X, codes, weights), np.bincount(codes, weights)
