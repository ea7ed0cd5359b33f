"""The gap statistic (Tibshirani, Walther and Hastie, 2001), as R's `clusGap(d.power=2)` has it."""

import numpy as np
from numpy.typing import NDArray

from .._distances.centres import squares_to_centroids
from .._inputs.weights import Weights
from .._model.recipe import FitInputs
from .._search.kmeans import KMeansFamily
from .._structure.coordinates import NARROW, coordinates, principal_components
from .._structure.repeats import distinct_rows, independent_sample
from .examination import Examination, Skipped

SAMPLE_ROWS, REFERENCES, LARGEST_K = 800, 10, 64


def _log_inertias(X: NDArray, weights: Weights, ks: NDArray, seed: int) -> NDArray:
    """Of one cluster, and then of k-means at each k."""
    grid, values = [{"n_clusters": k} for k in ks.tolist()], weights.values
    fits = [fit for batch in KMeansFamily(FitInputs(X, weights, seed)).fit(grid) for fit in batch]
    labelings = [np.zeros(len(X), np.intp), *(fit.output for fit in fits)]
    inertias = np.array([values @ squares_to_centroids(X, codes, values)[1] for codes in labelings])
    return np.log(inertias + 1e-12 * inertias[0])


def _levelling_off(gaps: NDArray, errors: NDArray) -> int:
    """The first place after which the gap rises by under one error for each step.

    Tibshirani looks only one step ahead, and so stops at a coarse level of nested groups.
    """
    steps = np.arange(len(gaps)) - np.arange(len(gaps))[:, None]
    beaten = (steps > 0) & (gaps - gaps[:, None] > steps * errors)
    return int(beaten.any(axis=1).argmin())


def gap_statistic(exam: Examination, ks: NDArray) -> tuple[NDArray, NDArray, int | None]:
    """Each k's gap and its error, and the favoured k: None if the gap is rising to the end."""
    rng, data = exam.rng("gap"), exam.fitted.data
    rows, weights = independent_sample(data, distinct_rows(data), SAMPLE_ROWS, rng)
    tried = np.unique(ks[(ks > 1) & (ks <= min(len(rows) / 2, LARGEST_K))])
    if len(tried) < 2:
        raise Skipped("it compares several numbers of clusters")
    X, _ = principal_components(coordinates(data, rows).astype(np.float64), NARROW)
    # The references are uniform in the box that the data spans along its principal axes.
    references = (rng.uniform(X.min(axis=0), X.max(axis=0), X.shape) for _ in range(REFERENCES))
    logs = np.array([_log_inertias(each, weights, tried, exam.seed) for each in references])
    gaps = logs.mean(axis=0) - _log_inertias(X, weights, tried, exam.seed)
    errors = logs.std(axis=0, ddof=1) * np.sqrt(1 + 1 / REFERENCES)
    favoured = int(np.r_[1, tried][_levelling_off(gaps, errors)])
    places = np.where(np.isin(ks, tried), tried.searchsorted(ks) + 1, -1)
    gaps, errors = np.append(gaps, np.nan)[places], np.append(errors, np.nan)[places]
    return gaps, errors, None if favoured == tried[-1] else favoured
