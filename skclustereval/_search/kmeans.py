"""The default clusterer: scikit-learn's KMeans, started from work that the k share.

1. One fine k-means reduces the rows to a hundred or so weighted centres. Each band of k
   (to 32, to 64, and so on) has its own, so a k depends on no other.
2. Those centres are clustered, which costs next to nothing: by Ward's rule and, for small
   k, by many k-means starts. The best result is the one start of the real KMeans.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.utils.validation import validate_data

from .._clusterers.pipelines import Params
from .._distances.merging import agglomerate, cut, ward
from .._inputs.arrays import Points, TableLike, dense, squared_lengths
from .._inputs.columns import has_times
from .._inputs.numbers import read_numbers
from .._runtime.memory import pieces
from .._runtime.progress import Advance, part_of, silent
from .._structure.graph import indicators
from .fits import BATCH, FEW_ROWS, FitInputs, FitResult, Job, clustered, run_jobs

FIRST_BAND = 32
# Fine centres for each cluster at the top of a band, and rows for each fine centre.
FINENESS, ROWS_PER_CENTRE = 3, 40
STARTS = 24
# Beyond this many rows, or this many for each cluster, the centres are found on a sample.
MOST_ROWS, ROWS_PER_CLUSTER = 30_000, 200


def kmeans_input(X: TableLike) -> TableLike:
    """X as KMeans can take it: with any dates as numbers."""
    return read_numbers(X).rounded if has_times(X) else X


class _Rows(NamedTuple):
    points: Points
    weights: NDArray
    priorities: NDArray | None = None  # each row's chance, and its random key in the draw

    def sample(self, size: int) -> "_Rows":
        """Weighted rows whose inertia stands for that of all (Bachem et al., arXiv:1702.08248)."""
        if self.priorities is None or size >= len(self.weights):
            return self
        chances, keys = self.priorities
        cutoff = np.partition(keys, size)[size]
        rows = (keys < cutoff).nonzero()[0]
        return _Rows(self.points[rows], self.weights[rows] / np.minimum(1, chances[rows] * cutoff))


class _Summary(NamedTuple):
    """The fine centres of one band."""

    centres: Points
    weights: NDArray
    squares: NDArray  # their squared distances
    children: NDArray  # Ward's tree of them

    def start(self, k: int, seed: int) -> NDArray:
        """The best k centres found for the fine ones."""
        m = len(self.weights)
        if k >= m:
            return dense(self.centres[np.arange(k) % m])
        codes = cut(self.children, k)
        if k <= FIRST_BAND:
            codes = self._lloyd(
                np.vstack([codes, self._seedings(k, np.random.default_rng([seed, k]))]), k
            )
        members = (codes == np.arange(k)[:, None]) * self.weights
        return (members / members.sum(axis=1, keepdims=True)) @ self.centres

    def _seedings(self, k: int, rng: np.random.Generator) -> NDArray:
        """The codes after k-means++, for all starts at once."""
        shape = STARTS, len(self.weights)
        nearest, codes, chances = np.full(shape, np.inf), np.zeros(shape, np.intp), self.weights
        for cluster, noise in enumerate(rng.exponential(size=(k, *shape))):
            squares = self.squares[(chances / noise).argmax(axis=1)]
            codes[squares < nearest] = cluster
            chances = np.minimum(nearest, squares, out=nearest) * self.weights
        return codes

    def _lloyd(self, codes: NDArray, k: int) -> NDArray:
        """Improve all starts at once, from the distances alone, and give the best."""
        best, lowest, m = codes[0], np.inf, len(self.weights)
        for _ in range(8):
            shares = (codes[:, None] == np.arange(k)[:, None]) * self.weights
            totals = shares.sum(axis=2, keepdims=True)
            shares /= np.where(totals > 0, totals, 1)
            means = (shares.reshape(-1, m) @ self.squares).reshape(shares.shape)
            spreads = np.einsum("skm,skm->sk", means, shares)[..., None] / 2
            inertias = np.where(totals > 0, spreads * totals, np.inf).sum(axis=(1, 2))
            if inertias.min() < lowest:
                best, lowest = codes[inertias.argmin()], inertias.min()
            moved = (means - spreads).argmin(axis=1)
            if not len(codes := moved[(moved != codes).any(axis=1)]):
                break
        return best


def _summarise(band: int, seed: int, rows: _Rows) -> FitResult:
    size = FINENESS * band
    centres, weights, _ = rows.sample(ROWS_PER_CENTRE * size)
    if not sparse.issparse(centres):
        centres = centres - (origin := np.median(centres[:: 1 + len(weights) // 64], axis=0))
    if len(weights) > 2 * size:
        first = kmeans_plusplus(
            centres, size, sample_weight=weights, random_state=seed, n_local_trials=2
        )[0]
        codes = (
            KMeans(size, init=first, n_init=1, max_iter=4, tol=0)
            .fit(centres, sample_weight=weights)
            .labels_
        )
        members = indicators(codes, weights).T
        weights = members.sum(axis=1)
        centres = sparse.diags_array(1 / np.where(weights > 0, weights, 1)) @ members @ centres
    centres, weights = centres[weights > 0].astype(np.float64), weights[weights > 0]
    lengths = squared_lengths(centres)
    squares = (lengths[:, None] + lengths - 2 * dense(centres @ centres.T)).clip(0)
    squares = (squares + squares.T) / (squares.max() or 1)
    weights = weights / weights.max()
    children, _ = agglomerate(
        squares * np.outer(weights, weights) / np.add.outer(weights, weights), weights, ward
    )
    return FitResult(
        output=_Summary(
            centres if sparse.issparse(centres) else centres + origin, weights, squares, children
        )
    )


def _fit(summary: _Summary, k: int, seed: int, rows: _Rows) -> FitResult:
    n, d = rows.points.shape
    if k > n:
        raise ValueError(f"Cannot make {k} clusters from {n} rows.")
    # scikit-learn's tolerance is relative to one column's variance, which in many columns
    # buys iterations that gain nothing.
    model = KMeans(
        k, init=summary.start(k, seed), n_init=1, tol=2e-5 * max(d, 5), random_state=seed
    )
    some = rows.sample(max(MOST_ROWS, ROWS_PER_CLUSTER * k))
    model.fit(some.points, sample_weight=some.weights)
    if some is not rows:
        model.labels_ = model.predict(rows.points)
    return clustered(model, model.labels_, n)


class KMeansFamily:
    def __init__(self, inputs: FitInputs) -> None:
        self.inputs, self.X = inputs, kmeans_input(inputs.X)
        self._summaries: dict[int, FitResult] = {}

    @cached_property
    def _rows(self) -> _Rows:
        points, weights = read_numbers(self.X).rounded, self.inputs.weights.values
        if not sparse.issparse(points):
            points = np.ascontiguousarray(
                points, np.float32 if points.dtype == np.float32 else float
            )
        if np.count_nonzero(weights) <= ROWS_PER_CENTRE * FINENESS * FIRST_BAND:
            return _Rows(points, weights)
        # Half the chance goes by distance from the mean, so that small, far clusters are drawn.
        mean, far = (weights @ points / weights.sum()).astype(points.dtype), np.empty(len(weights))
        for part in pieces(
            len(far), len(far) if sparse.issparse(points) else 2**17 / points.shape[1]
        ):
            block = points[part]
            far[part] = (
                squared_lengths(block) - 2 * block @ mean + mean @ mean
                if sparse.issparse(block)
                else squared_lengths(block - mean)
            )
        chances = weights * (1 / weights.sum() + far.clip(0) / (weights @ far or 1))
        keys = np.random.default_rng([self.inputs.seed, 1]).random(len(far))
        return _Rows(
            points,
            weights,
            np.array(
                [
                    chances,
                    np.divide(keys, chances, out=np.full(len(far), np.inf), where=chances > 0),
                ]
            ),
        )

    def fit(self, grid: Sequence[Params], advance: Advance = silent) -> Iterator[list[FitResult]]:
        ks, seed = [params["n_clusters"] for params in grid], self.inputs.seed
        band = {
            k: max(FIRST_BAND, 1 << (min(k, len(self.inputs.weights)) - 1).bit_length()) for k in ks
        }
        new = sorted(set(band.values()) - self._summaries.keys(), reverse=True)
        self._summaries.update(
            zip(new, self._run([(0, partial(_summarise, top, seed)) for top in new]), strict=True)
        )
        for part in pieces(len(ks), BATCH):
            summaries = [self._summaries[band[k]] for k in ks[part]]
            jobs: list[Job] = [
                (0, partial(_fit, each.output, k, seed))
                for k, each in zip(ks[part], summaries, strict=True)
            ]
            # The longest first, so that no worker is left with one at the end.
            fits = self._run(jobs[::-1], part_of(advance, len(jobs) / len(ks)))[::-1]
            for fit in fits:
                if fit.model is not None:  # as if it had been fitted on the user's own frame
                    validate_data(fit.model, self.X, skip_check_array=True)
            yield [each if each.error else fit for each, fit in zip(summaries, fits, strict=True)]

    def _run(self, jobs: list[Job], advance: Advance = silent) -> list[FitResult]:
        small = len(self.inputs.weights) < FEW_ROWS
        return (
            run_jobs(jobs, [self._rows], self.inputs.n_jobs, True, advance, small) if jobs else []
        )
