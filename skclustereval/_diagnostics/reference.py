"""The same sweep on data with the same spread and no clusters."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._distances.sparse_euclidean import squared_lengths
from .._distances.table import METRICS
from .._metrics.metric_names import is_precomputed
from .._metrics.points import read_numbers
from .._selection.sweep import Outcome
from .refits import Refits, Skipped, finite_numbers

N_REFERENCES = 10
# The data must beat the references by this many of their standard deviations, and by
# this much in any case.
DEVIATIONS, MARGIN = 3, 0.015
_CATEGORICAL = {"hamming", *(name for name, metric in METRICS.items() if metric.boolean)}


class Comparison(NamedTuple):
    """Row 0 is the sample itself, and the others are references."""

    best: NDArray  # each sweep's highest score
    inertia: NDArray  # (sweeps, 1 + candidates); column 0 is for a single cluster

    def finding(self) -> str | None:
        observed, references = self.best[0], self.best[1:]
        if observed > references.mean() + max(MARGIN, DEVIATIONS * references.std(ddof=1)):
            return None
        return (
            f"The sweep's best score is {observed:.2f} here, and {references.mean():.2f} "
            "on random data with the same spread and no clusters. Treat the data as one "
            "group (k=1), or try other features or scaling."
        )


def inertia(X: Any, labels: NDArray, weights: NDArray) -> float:
    """The weighted sum of squared distances to the centroids, of centred rows."""
    codes = np.unique(labels, return_inverse=True)[1]
    members = sparse.csr_array((weights, (codes, np.arange(len(codes)))))
    centroids = sparse.diags_array(1 / np.bincount(codes, weights)) @ (members @ X)
    if sparse.issparse(X):
        between = np.bincount(codes, weights) @ squared_lengths(centroids)
        return max(float(weights @ squared_lengths(X) - between), 0)
    return float(weights @ ((X - centroids[codes]) ** 2).sum(axis=1))


def _uniform_box(X: NDArray, weights: NDArray, rng: np.random.Generator) -> Callable[[], NDArray]:
    """Uniform along the principal axes (Tibshirani et al., 2001), with X's covariance.

    Of the shapes with one mode, a flat one is about the easiest to split.
    """
    flat, shares = X.reshape(len(X), -1), weights / weights.sum()
    mean = shares @ flat
    _, spreads, axes = np.linalg.svd((flat - mean) * np.sqrt(shares)[:, None], full_matrices=False)
    edges = np.sqrt(3) * spreads[:, None] * axes
    return lambda: (mean + rng.uniform(-1, 1, (len(X), len(edges))) @ edges).reshape(X.shape)


def _shuffled_columns(X: Any, rng: np.random.Generator) -> Any:
    """Each column in its own random order, which keeps its categories and its zeros."""
    if not sparse.issparse(X):
        return rng.permuted(X, axis=0)
    columns = sparse.csc_array(X, copy=True)
    for start, stop in zip(columns.indptr, columns.indptr[1:], strict=False):
        if stop > start:
            columns.indices[start:stop] = rng.choice(X.shape[0], stop - start, replace=False)
    return type(X)(columns.tocsr())


def _reference_maker(refits: Refits) -> tuple[Callable[[], Any], bool]:
    """A source of reference data, and whether that data has numeric coordinates."""
    X, rng = refits.X, refits.rng
    if sparse.issparse(X):
        return lambda: _shuffled_columns(X, rng), True
    try:
        numbers = finite_numbers(X)
    except Skipped:
        numbers = None
    numeric = numbers is not None
    if numeric and refits.case.selector.metric_ not in _CATEGORICAL:
        make = _uniform_box(numbers, refits.weights, rng)
    else:
        make = lambda: _shuffled_columns(np.asarray(X), rng)  # noqa: E731
    if hasattr(X, "iloc"):  # a candidate's own steps may ask for columns by name
        return lambda: type(X)(make(), columns=X.columns), numeric
    return make, numeric


def compare(refits: Refits) -> Comparison:
    selector = refits.case.selector
    if refits.pairwise or is_precomputed(selector.metric_, selector.metric_params_):
        raise Skipped("reference data cannot be drawn for precomputed distances")
    if selector._view is not None:
        raise Skipped("reference data cannot be drawn for a separate score_on space")
    refits.check_size()
    make, numeric = _reference_maker(refits)
    best, inertias = [], []
    for draw in range(1 + N_REFERENCES):
        X = make() if draw else refits.X
        try:
            outcomes = refits.sweep(X)
        except ValueError as error:  # the metric is not defined on this reference
            raise Skipped(str(error).partition(". ")[0]) from None
        # A sweep that finds no clusters has scored no better than 0.
        best.append(max((o.value for o in outcomes if o.score), default=0.0))
        inertias.append(
            _inertias(X, outcomes, refits.weights) if numeric else [np.nan] * (1 + len(outcomes))
        )
    return Comparison(np.array(best), np.array(inertias))


def _inertias(X: Any, outcomes: list[Outcome], weights: NDArray) -> list[float]:
    points = read_numbers(X)
    if not sparse.issparse(points):
        points = np.asarray(points - points[0], np.float64).reshape(len(weights), -1)
    labelings = [np.zeros(len(weights)), *(o.fit.labels if o.score else None for o in outcomes)]
    return [np.nan if labels is None else inertia(points, labels, weights) for labels in labelings]
