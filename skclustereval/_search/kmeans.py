"""The default clusterer: scikit-learn's KMeans, started from work that the k share.

Each band of k (to 32, to 64, and so on) has its own summary of the rows, so a k depends on no
other. Repeated rows are first folded into weights, so that either form gives the same fits.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.cluster import KMeans

from .._algorithms.kmeans_starts import Summary, summarise
from .._clusterers.kmeans import kmeans_input, predict_dtype
from .._distances.centres import nearest_centre, squares_to_centroids
from .._distances.placement import Placement
from .._inputs.arrays import columns_in_use, squared_lengths
from .._inputs.fingerprint import row_hashes
from .._inputs.names import remember_columns
from .._inputs.repeats import fold_repeats
from .._inputs.sampling import RandomOrder, WeightedRows
from .._model.recipe import FitInputs, FitResult, Recipe
from .._runtime.memory import pieces
from .._runtime.progress import Advance, part_of, silent
from .._runtime.types import Params, Points
from .fits import BATCH, FEW_ROWS, Deferred, Job, built, clustered, run_jobs

FIRST_BAND = 32
# Fine centres for each cluster at the top of a band, and rows for each fine centre.
FINENESS, ROWS_PER_CENTRE = 3, 40
# Up to this many values it is cheap to try the two best results, which the fine centres
# cannot always tell apart.
SECOND_TRY = 30_000
# Beyond this many rows, or this many for each cluster, the centres are found on a sample.
FITTED_ROWS, ROWS_PER_CLUSTER = 30_000, 200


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
    order: RandomOrder | None = None

    def sample(self, size: int) -> _Rows:
        """Weighted rows whose inertia stands for that of all (Bachem et al., arXiv:1702.08248)."""
        if self.order is None or size >= len(self.order.rows):
            return self
        rows = np.sort(self.order.rows[:size])
        weights = self.weights[rows] / self.order.chances(rows, size)
        return self._replace(points=self.points[rows], weights=weights, order=None)


def _summarise(size: int, seed: int, rows: _Rows) -> FitResult:
    some, rng = rows.sample(ROWS_PER_CENTRE * size), np.random.default_rng([seed, size])
    return FitResult(output=summarise(some.points, some.weights, size, rng))


def _fit(summary: Summary, k: int, seed: int, rows: _Rows) -> FitResult:
    n, d = rows.points.shape
    if k > (given := rows.given.shape[0]):
        raise ValueError(f"Cannot make {k} clusters from {given} rows.")
    # scikit-learn's tolerance is relative to one column's variance, which in many columns
    # buys iterations that gain nothing.
    tol, some = 2e-5 * max(d, 5), rows.sample(max(FITTED_ROWS, ROWS_PER_CLUSTER * k))
    if k > n:  # KMeans needs a row for each cluster, even if some then stay empty
        some = some._replace(points=rows.given, weights=rows.given_weights)
    tries_two = n > 2 * FINENESS * FIRST_BAND and n * d <= SECOND_TRY
    starts = summary.starts(k, seed, 2 if tries_two else 1)
    models = [KMeans(k, init=start, n_init=1, tol=tol, random_state=seed) for start in starts]
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for each in models:
            each.fit(some.points, sample_weight=some.weights)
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
    model.inertia_ = placement.undo_squares(model.inertia_)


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
        used = columns_in_use(points)
        return (points, None) if used is None else (points[:, used], used)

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
        order = RandomOrder(chances, np.random.default_rng([self.inputs.seed, 1]))
        return rows._replace(order=order)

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
            fits = [fit._replace(model=fit.model and self._as_given(fit.model)) for fit in fits]
            yield [each if each.error else fit for each, fit in zip(summaries, fits, strict=True)]

    def model_for(self, k: int, labels: NDArray) -> KMeans:
        """A KMeans whose centres are the means of these clusters."""
        rows, codes = self._rows, labels.astype(np.int32)
        means, squares = squares_to_centroids(rows.given, codes, rows.given_weights)
        totals = np.bincount(codes, rows.given_weights, k)
        centres = means[np.where(totals > 0, np.arange(k), totals.argmax())]
        # Only a fit sets the attributes that KMeans keeps to itself.
        line = np.arange(k, dtype=float)[:, None]
        model = KMeans(k, init=line, n_init=1, random_state=self.inputs.seed).fit(line)
        model.init = model.cluster_centers_ = rows.placement.undo(centres).astype(rows.dtype)
        model.labels_ = codes
        model.inertia_ = rows.placement.undo_squares(float(rows.given_weights @ squares))
        return built(self._as_given(model))

    def _as_given(self, model: KMeans) -> KMeans | Deferred:
        """As if the model had been fitted on the user's own table."""
        remember_columns(model, self.inputs.X)
        columns = self._used_columns[1]
        return model if columns is None else Deferred(partial(_widened, model, columns))

    def _run(self, jobs: list[Job], advance: Advance = silent) -> list[FitResult]:
        small = len(self.inputs.weights) < FEW_ROWS
        return run_jobs(jobs, [self._rows], self.inputs.n_jobs, True, advance, small)


class KMeansRecipe(Recipe):
    k_name = "n_clusters"

    def family(self, inputs: FitInputs) -> KMeansFamily:
        return KMeansFamily(inputs)

    def model_for(self, params: Params, labels: NDArray, inputs: FitInputs) -> KMeans:
        return KMeansFamily(inputs).model_for(params["n_clusters"], labels)
