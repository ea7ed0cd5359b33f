"""The default clusterer: scikit-learn's KMeans, started from work that the k share.

1. One fine k-means reduces the rows to a hundred or so weighted centres. Each band of k
   (to 32, to 64, and so on) has its own, so a k depends on no other.
2. Those centres are clustered, which costs next to nothing: by Ward's rule and, for small
   k, by many k-means starts. The best result is the one start of the real KMeans.

Repeated rows are first folded into weights, so that either form gives the same fits.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import KMeans

from .._clusterers.kmeans import kmeans_input, predict_dtype
from .._clusterers.pipelines import Params
from .._distances.centres import group_means, nearest_centre
from .._distances.merging import agglomerate, cut, ward
from .._distances.placement import Placement
from .._inputs.arrays import Points, dense, squared_lengths, used_columns
from .._inputs.fingerprint import row_hashes
from .._inputs.names import remember_columns
from .._inputs.repeats import WeightedRows, fold_repeats
from .._runtime.memory import pieces
from .._runtime.progress import Advance, part_of, silent
from .fits import BATCH, FEW_ROWS, Deferred, FitInputs, FitResult, Job, clustered, run_jobs

FIRST_BAND = 32
# Fine centres for each cluster at the top of a band, and rows for each fine centre.
FINENESS, ROWS_PER_CENTRE = 3, 40
STARTS, LLOYD_STEPS = 32, 8
# Up to this many values it is cheap to try the two best results, which the fine centres
# cannot always tell apart.
SECOND_TRY = 30_000
# The fine centres are seeded in this many rounds, and then improved in this many.
SEEDING_ROUNDS, FINE_ITERATIONS = 12, 3
# Beyond this many rows, or this many for each cluster, the centres are found on a sample.
MOST_ROWS, ROWS_PER_CLUSTER = 30_000, 200


class _Draw(NamedTuple):
    order: NDArray  # a sample is the start of this
    keys: NDArray  # in that order
    chances: NDArray


class _Rows(NamedTuple):
    """Distinct weighted rows, as their `placement` has moved them."""

    points: Points
    weights: NDArray
    placement: Placement
    # What KMeans.predict would read the user's X as, which must be the centres' type.
    dtype: np.dtype
    # The rows as they were given, with any repeats and rows of no weight.
    given: Points
    given_weights: NDArray
    draw: _Draw | None = None

    def sample(self, size: int) -> "_Rows":
        """Weighted rows whose inertia stands for that of all (Bachem et al., arXiv:1702.08248)."""
        if self.draw is None or size >= len(self.weights):
            return self
        rows = np.sort(self.draw.order[:size][np.isfinite(self.draw.keys[:size])])
        chances = np.minimum(1, self.draw.chances[rows] * self.draw.keys[size])
        return self._replace(
            points=self.points[rows], weights=self.weights[rows] / chances, draw=None
        )


class _Summary(NamedTuple):
    """The fine centres of one band."""

    centres: Points
    weights: NDArray
    squares: NDArray  # their squared distances
    children: NDArray  # Ward's tree of them

    def starts(self, k: int, seed: int, count: int) -> list[NDArray]:
        """Up to `count` of the best sets of k centres found for the fine ones."""
        if k >= (m := len(self.weights)):
            return [dense(self.centres[np.arange(k) % m])]
        found = [cut(self.children, k)]
        if k <= FIRST_BAND:
            found = self._lloyd(
                np.vstack([*found, self._seedings(k, np.random.default_rng([seed, k]))]), k
            )
        members = [(codes == np.arange(k)[:, None]) * self.weights for codes in found[:count]]
        return [(each / each.sum(axis=1, keepdims=True)) @ self.centres for each in members]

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
                codes, means, spreads, inertias = (
                    codes[kept],
                    means[kept],
                    spreads[kept],
                    inertias[kept],
                )
            moved = (means - spreads).argmin(axis=1)
            going = (moved != codes).any(axis=1) & (step < LLOYD_STEPS - 1)
            ended.update(
                zip(inertias[~going].astype(np.float32).tolist(), codes[~going], strict=True)
            )
            codes, step = moved[going], step + 1
        return [ended[inertia] for inertia in sorted(ended) if inertia < np.inf] or [
            cut(self.children, k)
        ]


def _fine_centres(rows: _Rows, size: int, rng: np.random.Generator) -> tuple[Points, NDArray]:
    """k-means++ with several centres to a round, and a few of Lloyd's iterations."""
    X, weights = rows.points, rows.weights
    lengths, nearest = squared_lengths(X), np.full(len(weights), np.inf)
    codes, chances = np.zeros(len(weights), np.intp), weights
    for part in [slice(0, 1), *pieces(size - 1, -(-size // SEEDING_ROUNDS), 1)]:
        picks = np.argpartition(
            -chances / rng.exponential(size=len(chances)), part.stop - part.start
        )
        found, squares = nearest_centre(X, X[picks[: part.stop - part.start]])
        codes = np.where((squares := squares + lengths) < nearest, found + part.start, codes)
        chances = np.minimum(nearest, squares.clip(0), out=nearest) * weights
    for _ in range(FINE_ITERATIONS):
        codes = nearest_centre(X, group_means(X, codes, weights)[np.bincount(codes, weights) > 0])[
            0
        ]
    return group_means(X, codes, weights), np.bincount(codes, weights)


def _summarise(size: int, seed: int, rows: _Rows) -> FitResult:
    some = rows.sample(ROWS_PER_CENTRE * size)
    centres, weights = some.points, some.weights
    if len(weights) > size:
        centres, weights = _fine_centres(some, size, np.random.default_rng([seed, size]))
    centres, weights = centres[weights > 0].astype(np.float64), weights[weights > 0]
    lengths = squared_lengths(centres)
    squares = (lengths[:, None] + lengths - 2 * dense(centres @ centres.T)).clip(0)
    squares = (squares + squares.T) / (squares.max() or 1)
    weights = weights / weights.max()
    children, _ = agglomerate(
        squares * np.outer(weights, weights) / np.add.outer(weights, weights), weights, ward
    )
    return FitResult(output=_Summary(centres, weights, squares, children))


def _fit(summary: _Summary, k: int, seed: int, rows: _Rows) -> FitResult:
    n, d = rows.points.shape
    if k > (given := rows.given.shape[0]):
        raise ValueError(f"Cannot make {k} clusters from {given} rows.")
    # scikit-learn's tolerance is relative to one column's variance, which in many columns
    # buys iterations that gain nothing.
    tol, some = 2e-5 * max(d, 5), rows.sample(max(MOST_ROWS, ROWS_PER_CLUSTER * k))
    if k > n:  # KMeans needs a row for each cluster, even if some then stay empty
        some = some._replace(points=rows.given, weights=rows.given_weights)
    starts = summary.starts(
        k, seed, 2 if n > 2 * FINENESS * FIRST_BAND and n * d <= SECOND_TRY else 1
    )
    with config_context(assume_finite=True, skip_parameter_validation=True):
        models = [
            KMeans(k, init=start, n_init=1, tol=tol, random_state=seed).fit(
                some.points, sample_weight=some.weights
            )
            for start in starts
        ]
    model = min(models, key=lambda each: each.inertia_)
    _restore(model, rows, relabel=some.points is not rows.given)
    return clustered(model, model.labels_, given)


def _restore(model: KMeans, rows: _Rows, relabel: bool) -> None:
    """Bring a model back to the user's coordinates. To `relabel` is to label all the rows."""
    placement, found = rows.placement, model.cluster_centers_
    model.init = placement.undo(model.init)
    model.cluster_centers_ = placement.undo(found).astype(rows.dtype)
    # Far from 0, float32 rounds the centres, and the labels must be those that they predict.
    rounded = placement(model.cluster_centers_)
    if relabel or np.abs(rounded - found).max() > 1e-5 * np.abs(found).max():
        codes, squares = nearest_centre(rows.given, rounded.astype(found.dtype))
        model.labels_ = codes.astype(np.int32)
        model.inertia_ = float(rows.given_weights @ (squares + squared_lengths(rows.given)))
    model.inertia_ = model.inertia_ / placement.factor / placement.factor


def _widened(model: KMeans, columns: NDArray) -> KMeans:
    centres = np.zeros((model.n_clusters, model.n_features_in_), model.cluster_centers_.dtype)
    centres[:, columns] = model.cluster_centers_
    model.init = model.cluster_centers_ = centres
    return model


class KMeansFamily:
    def __init__(self, inputs: FitInputs, top: int = 0, folds_repeats: bool = True) -> None:
        """If every k up to `top` will be wanted anyway, they share one band after the first."""
        self.inputs, self.top, self.folds_repeats = inputs, top, folds_repeats
        self._summaries: dict[int, FitResult] = {}

    @cached_property
    def _used_columns(self) -> tuple[Points, NDArray | None]:
        """X and its columns' places, without the empty ones if those are most, as after hashing."""
        points = kmeans_input(self.inputs.X)
        if (narrow := used_columns(points) if sparse.issparse(points) else points) is points:
            return points, None
        return narrow, np.unique(points.indices)

    @cached_property
    def _rows(self) -> _Rows:
        given, given_weights = self._used_columns[0], self.inputs.weights
        distinct = WeightedRows(np.arange(len(given_weights)), given_weights)
        if self.folds_repeats:
            distinct = fold_repeats(row_hashes(given), given_weights)
        folded = len(distinct.rows) < len(given_weights)
        placement = Placement.of_rows(given[distinct.rows] if folded else given)
        given = placement(given)
        points, weights = given[distinct.rows] if folded else given, distinct.weights.values
        dtype = predict_dtype(self.inputs.X)
        rows = _Rows(points, weights, placement, dtype, given, given_weights.values)
        if np.count_nonzero(weights) <= ROWS_PER_CENTRE * FINENESS * FIRST_BAND:
            return rows
        # Half the chance goes by distance from the middle, so that small, far clusters are drawn.
        far = squared_lengths(points)
        chances = weights * (1 / weights.sum() + far / (weights @ far or 1))
        keys = np.random.default_rng([self.inputs.seed, 1]).random(len(far))
        keys = np.divide(keys, chances, out=np.full(len(far), np.inf), where=chances > 0)
        order = keys.argsort()
        return rows._replace(draw=_Draw(order, keys[order], chances))

    def _fine_size(self, k: int) -> int:
        if FIRST_BAND < k <= self.top:
            return max(FINENESS * FIRST_BAND, self.top * 3 // 2)
        return FINENESS * max(FIRST_BAND, 1 << (min(k, len(self.inputs.weights)) - 1).bit_length())

    def fit(self, grid: Sequence[Params], advance: Advance = silent) -> Iterator[list[FitResult]]:
        ks, seed = [params["n_clusters"] for params in grid], self.inputs.seed
        new = sorted(set(map(self._fine_size, ks)) - self._summaries.keys(), reverse=True)
        fits = self._run([(0, partial(_summarise, size, seed)) for size in new])
        self._summaries.update(zip(new, fits, strict=True))
        for part in pieces(len(ks), BATCH):
            summaries = [self._summaries[self._fine_size(k)] for k in ks[part]]
            jobs: list[Job] = [
                (0, partial(_fit, each.output, k, seed))
                for k, each in zip(ks[part], summaries, strict=True)
            ]
            # The longest first, so that no worker is left with one at the end.
            fits = self._run(jobs[::-1], part_of(advance, len(jobs) / len(ks)))[::-1]
            fits = [fit if fit.model is None else self._as_given(fit) for fit in fits]
            yield [each if each.error else fit for each, fit in zip(summaries, fits, strict=True)]

    def _as_given(self, fit: FitResult) -> FitResult:
        """As if the model had been fitted on the user's own table."""
        remember_columns(fit.model, self.inputs.X)
        if (columns := self._used_columns[1]) is None:
            return fit
        return fit._replace(model=Deferred(partial(_widened, fit.model, columns)))

    def _run(self, jobs: list[Job], advance: Advance = silent) -> list[FitResult]:
        small = len(self.inputs.weights) < FEW_ROWS
        return (
            run_jobs(jobs, [self._rows], self.inputs.n_jobs, True, advance, small) if jobs else []
        )
