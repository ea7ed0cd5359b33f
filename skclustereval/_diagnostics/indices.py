"""Second opinions on each candidate, and the number of clusters that each favours."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

from .._runtime.memory import budget
from .._selection.revisit import Revisit
from .reference import Comparison, inertia
from .refits import SAMPLE_ROWS, Skipped, coordinates, covering_rows

MOST_ROWS = 50_000
MOST_CELLS = 2**23
CENTROID_INDICES = ("calinski_harabasz", "davies_bouldin", "inertia")


def centroid_indices(
    case: Revisit, ks: NDArray, rng: np.random.Generator
) -> tuple[dict[str, NDArray], dict[str, int]]:
    """scikit-learn's two indices, which are unweighted, and the inertia; noise is left out."""
    selector = case.selector
    width = max(1, int(np.prod(getattr(case.scored, "shape", (0, 1))[1:])))
    most = min(MOST_ROWS, max(SAMPLE_ROWS, MOST_CELLS // width))
    rows = covering_rows(selector.labels_, case.weights, most, rng)
    X, weights = coordinates(case, rows), case.weights[rows]
    if sparse.issparse(X):
        X = X[:, np.unique(X.indices)]
        if 8 * X.shape[0] * X.shape[1] > budget():
            raise Skipped("the sparse data is too wide to make dense")
        X = X.toarray()
    X = X - X.mean(axis=0)
    # Davies-Bouldin is 0 for data on a small scale, and neither index depends on it.
    unit = X / (np.abs(X).max() or 1)
    scale = case.weights.sum() / weights.sum()
    values = np.full((3, len(ks)), np.nan)
    for i in np.isfinite(selector.results_["score"]).nonzero()[0]:
        labels = selector.candidate_labels_[i, rows].astype(np.int64)
        keep = labels != selector.noise_label
        labels, some = labels[keep], unit[keep]
        if 1 < len(np.unique(labels)) < len(labels):
            values[:2, i] = (
                calinski_harabasz_score(some, labels),
                davies_bouldin_score(some, labels),
            )
            values[2, i] = scale * inertia(X[keep], labels, weights[keep])
    favoured = {}
    if np.isfinite(values).any():
        favoured["calinski_harabasz"] = int(ks[np.nanargmax(values[0])])
        favoured["davies_bouldin"] = int(ks[np.nanargmin(values[1])])
        whole = scale * inertia(X, np.zeros(len(X)), weights)
        if (elbow := _elbow(np.r_[1, ks], np.r_[whole, values[2]])) is not None:
            favoured["inertia"] = elbow
    return dict(zip(CENTROID_INDICES, values, strict=True)), favoured


def _elbow(ks: NDArray, inertias: NDArray) -> int | None:
    """The k whose log inertia lies furthest below the line between the two ends."""
    known = np.isfinite(inertias)
    distinct = np.unique(ks[known])
    if len(distinct) < 3:
        return None
    lowest = np.array([inertias[known & (ks == k)].min() for k in distinct])
    heights = np.log(lowest + 1e-12 * lowest.max())
    line = np.interp(distinct, distinct[[0, -1]], heights[[0, -1]])
    return int(distinct[1:-1][(line - heights)[1:-1].argmax()])


def gap_statistic(comparison: Comparison, ks: NDArray) -> tuple[NDArray, NDArray, int]:
    """Tibshirani's gap and its error, and the least k within one error of the highest."""
    if not np.isfinite(comparison.inertia).any():
        raise Skipped("the data is not all numeric")
    logs = np.ma.masked_invalid(np.log(comparison.inertia + 1e-12 * np.nanmax(comparison.inertia)))
    references = logs[1:]
    gaps = (references.mean(axis=0) - logs[0]).filled(np.nan)
    errors = (references.std(axis=0) * np.sqrt(1 + 1 / len(references))).filled(np.nan)
    top = np.nanargmax(gaps)
    return (gaps[1:], errors[1:], int(np.r_[1, ks][gaps >= gaps[top] - errors[top]].min()))
