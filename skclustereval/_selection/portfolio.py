"""The clusterers that AutoClusterer tries."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from .._clusterers.filled import FilledHDBSCAN
from .._metrics.roundness import ROWS_PER_PARAMETER, mixture_size
from .fits import Candidate

# HDBSCAN's min_samples, and its min_cluster_size as a share of the rows.
DENSITY_SETTINGS = ((3, 0.1), (5, 0.1), (5, 0.025), (10, 0.1), (10, 0.025), (10, 0.01))
SMALLEST_CLUSTER = 5


def kmeans_grid(ks: Sequence[int]) -> list[dict]:
    return [{"algorithm": "KMeans", "n_clusters": k} for k in ks]


def hdbscan_grid(n: int) -> list[dict]:
    settings = [(near, max(SMALLEST_CLUSTER, int(share * n))) for near, share in DENSITY_SETTINGS]
    return [
        {"algorithm": "HDBSCAN", "min_samples": near, "min_cluster_size": size}
        for near, size in dict.fromkeys(settings)
        if max(near, 2 * size) <= n
    ]


def mixture_grid(ks: Sequence[int], X: NDArray) -> list[dict]:
    n, d = X.shape
    # scikit-learn's own ridge is absolute, so its result would follow the unit.
    ridge = 1e-6 * float(X.var(axis=0).mean())
    return [
        {"algorithm": "GaussianMixture", "n_components": k, "reg_covar": ridge}
        for k in ks
        if ROWS_PER_PARAMETER * mixture_size(k, d) <= n
    ]


def build(params: Mapping[str, Any], seed: int | None) -> Any:
    """The clusterer that one entry of a grid describes."""
    own = {name: value for name, value in params.items() if name != "algorithm"}
    if params["algorithm"] == "HDBSCAN":
        return FilledHDBSCAN(copy=True, **own)
    if params["algorithm"] == "KMeans":
        return KMeans(n_init=10, random_state=seed, **own)
    return GaussianMixture(random_state=seed, **own)


def candidates(
    grid: Sequence[Mapping[str, Any]], seed: int | None, weights: NDArray | None
) -> list[Candidate]:
    weighted = {} if weights is None or np.all(weights == 1) else {"sample_weight": weights}
    return [
        Candidate(params, build(params, seed), weighted if params["algorithm"] == "KMeans" else {})
        for params in grid
    ]
