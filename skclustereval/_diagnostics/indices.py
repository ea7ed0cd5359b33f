"""Second opinions on each candidate, and the number of clusters that each favours."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import cdist

from .._inputs.arrays import Points, dense, squared_lengths, used_columns
from .._inputs.tables import covering_rows, random_rows
from .._search.fits import FitInputs
from .._search.kmeans import KMeansFamily
from .._structure.centres import group_means
from .._structure.coordinates import NARROW, coordinates, leading_axes
from .examination import Examination, Skipped

MOST_ROWS, FEWEST_ROWS, MOST_CELLS = 50_000, 1000, 2**22
CENTROID_INDICES = ("calinski_harabasz", "davies_bouldin", "inertia")
GAP_ROWS, GAP_REFERENCES = 800, 6


def _squares(X: Points, codes: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
    """The weighted centroids, and each row's squared distance to its own."""
    centroids = dense(group_means(X, codes, weights))
    own = (X @ centroids.T)[np.arange(len(codes)), codes]
    return centroids, (squared_lengths(X) - 2 * own + squared_lengths(centroids)[codes]).clip(0)


def _indices(
    X: Points, codes: NDArray, stands_for: NDArray, weights: NDArray
) -> tuple[float, float, float]:
    """Calinski-Harabasz and Davies-Bouldin, which ignore the user's weights, and the inertia."""
    centroids, squares = _squares(X, codes, stands_for)
    sizes, within, k = np.bincount(codes, stands_for), stands_for @ squares, len(centroids)
    between = sizes @ squared_lengths(centroids - sizes @ centroids / sizes.sum())
    spreads, gaps = (
        np.bincount(codes, stands_for * np.sqrt(squares)) / sizes,
        cdist(centroids, centroids),
    )
    ratios = np.divide(spreads[:, None] + spreads, gaps, out=np.zeros(gaps.shape), where=gaps > 0)
    if (weights != 1).any():
        squares = _squares(X, codes, stands_for * weights)[1]
    variance_ratio = between * (sizes.sum() - k) / (within * (k - 1)) if within else np.inf
    return variance_ratio, ratios.max(axis=1).mean(), (stands_for * weights) @ squares


def centroid_indices(exam: Examination, ks: NDArray) -> tuple[dict[str, NDArray], dict[str, int]]:
    """Noise is left out."""
    training, data = exam.training, exam.training.data.direct
    if not exam.has_coordinates:
        raise Skipped("this metric gives the rows no coordinates")
    width = data.points.nnz / data.n if sparse.issparse(data.points) else data.points.shape[1]
    most = int(np.clip(MOST_CELLS / max(width, 1), FEWEST_ROWS, MOST_ROWS))
    strata = exam.clustering.codes.astype(np.intp) + 1
    rows = covering_rows(strata, data.weights.values, most, exam.rng("indices"))
    # A small cluster is over-represented, so each of its rows stands for fewer.
    stands_for = (
        np.bincount(strata, data.weights.values > 0)[strata[rows]]
        / np.bincount(strata[rows])[strata[rows]]
    )
    X = data.points[rows]
    if data.metric.name not in ("cosine", "correlation"):
        X = data.metric.coordinates(X)
        assert X is not None
    X = used_columns(X) if sparse.issparse(X) else (X - X.mean(axis=0)).astype(np.float64)
    size = float(abs(X).max()) or 1.0
    X, weights, values = X / size, data.weights.original[rows], np.full((3, len(ks)), np.nan)
    for i in np.isfinite(exam.record.results["score"]).nonzero()[0]:
        codes = training.clustering(i, rows).codes
        keep = codes >= 0
        if 1 < codes.max() + 1 < keep.sum():
            values[:, i] = _indices(
                X if keep.all() else X[keep], codes[keep], stands_for[keep], weights[keep]
            )
    favoured = {}
    if np.isfinite(values).any():
        favoured = {
            "calinski_harabasz": int(ks[np.nanargmax(values[0])]),
            "davies_bouldin": int(ks[np.nanargmin(values[1])]),
        }
        whole = (stands_for * weights) @ _squares(
            X, np.zeros(len(rows), np.intp), stands_for * weights
        )[1]
        if (elbow := _elbow(np.r_[1, ks], np.r_[whole, values[2]])) is not None:
            favoured["inertia"] = elbow
    with np.errstate(over="ignore"):  # back to the user's unit
        values[2] *= np.square(
            np.ldexp(size, data.metric.exponent // getattr(data.metric, "degree", 1))
        )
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


def gap_statistic(exam: Examination, ks: NDArray) -> tuple[NDArray, NDArray, int | None]:
    """Tibshirani's gap for k-means and its error, and the least k within one error of the
    highest gap; None if the gap is still rising at the largest k."""
    rng, data = exam.rng("gap"), exam.training.data
    rows = random_rows(data.weights.values, GAP_ROWS, rng)
    tried = np.unique(ks[(ks > 1) & (ks <= min(len(rows) / 2, 64))])
    if len(tried) < 2:
        raise Skipped("it compares several numbers of clusters")
    X, weights = coordinates(data, rows), data.weights.take(rows)
    X = ((X - X.mean(axis=0)) @ leading_axes(X, NARROW)).astype(np.float64)
    logs = []
    # Uniform along the principal axes, with the data's own variance along each.
    for sample in [
        X,
        *(rng.uniform(-1, 1, X.shape) * 3**0.5 * X.std(axis=0) for _ in range(GAP_REFERENCES)),
    ]:
        family = KMeansFamily(FitInputs(sample, weights, exam.seed))
        fits = [
            fit for batch in family.fit([{"n_clusters": int(k)} for k in tried]) for fit in batch
        ]
        labelings = [np.zeros(len(X), np.intp), *(fit.output for fit in fits)]
        inertias = np.array(
            [weights.values @ _squares(sample, codes, weights.values)[1] for codes in labelings]
        )
        logs.append(np.log(inertias + 1e-12 * inertias[0]))
    gaps = np.mean(logs[1:], axis=0) - logs[0]
    errors = np.std(logs[1:], axis=0) * np.sqrt(1 + 1 / GAP_REFERENCES)
    favoured = int(np.r_[1, tried][gaps >= gaps.max() - errors[gaps.argmax()]].min())
    places = np.where(np.isin(ks, tried), tried.searchsorted(ks) + 1, -1)
    rising = favoured == tried[-1] or (gaps.argmax() == len(tried) and favoured >= tried[-2])
    return (
        np.append(gaps, np.nan)[places],
        np.append(errors, np.nan)[places],
        None if rising else favoured,
    )
