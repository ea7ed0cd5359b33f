"""Whether k-means' own model, round blobs of one spread, is the one that fits."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from .._distances.centres import group_means

# A covariance is fitted only with this many rows for each number in the mixture.
ROWS_PER_PARAMETER = 3


def mixture_size(k: int, d: int) -> float:
    """The numbers in a mixture of k Gaussians with full covariances."""
    return k * (d + 1) * (d + 2) / 2


def round_evidence(X: NDArray, partitions: Sequence[NDArray], counts: NDArray) -> float:
    """By how much the best round mixture has a lower BIC than the best full one.

    Each partition gives one mixture of each kind, from its clusters' moments. `X` is
    centred, partitions number their clusters from 0, and row i counts `counts[i]`.
    """
    n, d = counts.sum(), X.shape[1]
    if ROWS_PER_PARAMETER * mixture_size(1, d) > n:
        return 0
    X = X / np.abs(X).max()
    round_bics, full_bics = [], []
    for codes in [np.zeros(len(X), np.intp), *partitions]:
        k = int(codes.max()) + 1
        sizes, centres = np.bincount(codes, counts), group_means(X, codes, counts)
        offsets = X - centres[codes]
        variance = counts @ (offsets**2).sum(axis=1) / (n * d) + 1e-24
        priors = np.log(sizes / n)[:, None]
        logs = priors - (cdist(centres, X, "sqeuclidean") / variance + d * np.log(variance)) / 2
        round_bics.append(k * (d + 1) * np.log(n) - 2 * counts @ logsumexp(logs, axis=0))
        if ROWS_PER_PARAMETER * mixture_size(k, d) > n:
            continue
        for c in range(k):
            rows = codes == c
            scatter = offsets[rows].T * counts[rows] @ offsets[rows]
            # One imagined round row keeps a small cluster from collapsing.
            spreads, axes = np.linalg.eigh((scatter + variance * np.eye(d)) / (sizes[c] + 1))
            whitened = (axes / np.sqrt(spreads)).T @ (X - centres[c]).T
            logs[c] = priors[c] - ((whitened**2).sum(axis=0) + np.log(spreads).sum()) / 2
        full_bics.append(mixture_size(k, d) * np.log(n) - 2 * counts @ logsumexp(logs, axis=0))
    return float(min(full_bics) - min(round_bics))
