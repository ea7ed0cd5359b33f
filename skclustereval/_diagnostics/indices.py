"""Second opinions on each candidate, and the number of clusters that each favours."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from .._distances.centres import squares_to_centroids
from .._inputs.arrays import is_sparse, squared_lengths, used_columns
from .._inputs.sampling import sample_rows, share_out
from .._runtime.types import Points
from .examination import Examination, Skipped

# The indices are of a sample of up to this many rows, or of as many as have this many cells.
SAMPLE_ROWS, FEWEST_ROWS, MOST_CELLS = 50_000, 1000, 2**22
CENTROID_INDICES = ("calinski_harabasz", "davies_bouldin", "inertia")


def _indices(X: Points, codes: NDArray, weights: NDArray, n: float) -> tuple[float, float, float]:
    """Calinski-Harabasz, Davies-Bouldin and the inertia, of rows that count as n."""
    centroids, squares = squares_to_centroids(X, codes, weights)
    sizes, within, k = np.bincount(codes, weights), weights @ squares, len(centroids)
    between = sizes @ squared_lengths(centroids - sizes @ centroids / sizes.sum())
    spreads = np.bincount(codes, weights * np.sqrt(squares)) / sizes
    gaps = cdist(centroids, centroids)
    ratios = np.divide(spreads[:, None] + spreads, gaps, out=np.zeros(gaps.shape), where=gaps > 0)
    variance_ratio = between / within * (n - k) / (k - 1) if within else np.inf
    return variance_ratio, ratios.max(axis=1).mean(), within


def centroid_indices(
    exam: Examination, ks: NDArray, is_sound: NDArray
) -> tuple[dict[str, NDArray], dict[str, int]]:
    """Noise is left out."""
    fitted, data = exam.fitted, exam.fitted.data.direct
    if not exam.has_coordinates:
        raise Skipped("this metric gives the rows no coordinates")
    most = int(np.clip(MOST_CELLS / max(data.width, 1), FEWEST_ROWS, SAMPLE_ROWS))
    winner = fitted.labeling.codes
    sample = sample_rows(data.weights, most, exam.rng("indices"), winner)
    rows = sample.rows
    X = data.points[rows]
    if data.metric.name not in ("cosine", "correlation"):
        X = data.metric.coordinates(X)
        assert X is not None
    X = used_columns(X) if is_sparse(X) else (X - X.mean(axis=0)).astype(np.float64)
    size = float(abs(X).max()) or 1.0
    X, values = X / size, np.full((3, len(ks)), np.nan)
    weights = share_out(data.weights.original, winner, sample)
    counts = share_out(data.weights.counts, winner, sample)
    for i in is_sound.nonzero()[0].tolist():
        codes = fitted.candidate(i, rows).codes
        keep = codes >= 0
        if 1 < codes.max() + 1 < (n := counts[keep].sum()):
            values[:, i] = _indices(X if keep.all() else X[keep], codes[keep], weights[keep], n)
    favoured = {}
    if np.isfinite(values).any():
        favoured = {
            "calinski_harabasz": int(ks[np.nanargmax(values[0])]),
            "davies_bouldin": int(ks[np.nanargmin(values[1])]),
        }
        whole = weights @ squares_to_centroids(X, np.zeros(len(rows), np.intp), weights)[1]
        if (elbow := _elbow(np.r_[1, ks], np.r_[whole, values[2]])) is not None:
            favoured["inertia"] = elbow
    with np.errstate(over="ignore"):  # back to the user's unit
        exponent = data.metric.exponent // getattr(data.metric, "degree", 1)
        values[2] *= np.square(np.ldexp(size, exponent))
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
