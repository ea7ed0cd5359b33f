"""Whether rows thin out between two clusters, as they do between touching blobs."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.memory import pieces

# Bins between two centroids; a window is two bins wide.
BINS = 8
# A valley must hold under this share of the lower peak beside it.
DEPTH = 0.5


def valley_evidence(X: NDArray, codes: NDArray, counts: NDArray) -> NDArray:
    """For each cluster, the weakest evidence of a valley toward any other.

    The rows of each pair of clusters are counted in windows along the line between
    their centroids. The evidence is the number of standard errors, for Poisson
    counts, by which the emptiest window falls below DEPTH times the lower peak.
    `X` is centred, `codes` number the clusters from 0, and row i counts `counts[i]`.
    """
    n, k = len(codes), int(codes.max()) + 1
    members = sparse.csc_array((counts, codes, np.arange(n + 1)), shape=(k, n))
    centroids = members @ X / np.bincount(codes, counts)[:, None]
    products = centroids @ centroids.T
    own = products.diagonal()
    squared = own[:, None] + own - 2 * products
    scale = BINS / np.where(squared > 0, squared, np.inf)
    # One bin beyond each centroid, and one more at each end for all that lies further.
    width = BINS + 4
    tally = np.zeros(k * k * width)
    for cut in pieces(n, 2**20 / k):
        mine, along = codes[cut].astype(np.intp), X[cut] @ centroids.T
        along -= along[np.arange(len(mine)), mine][:, None] + (products - own[:, None])[mine]
        bins = (along * scale[mine] + 2).clip(0, width - 1).astype(np.intp)
        bins += (mine[:, None] * k + np.arange(k)) * width
        tally += np.bincount(bins.ravel(), np.repeat(counts[cut], k), len(tally))
    halves = tally.reshape(k, k, width)[..., 1:-1]
    histograms = halves + halves.transpose(1, 0, 2)[..., ::-1]
    windows = histograms[..., 1:] + histograms[..., :-1]
    before = np.maximum.accumulate(windows, axis=2)
    after = np.maximum.accumulate(windows[..., ::-1], axis=2)[..., ::-1]
    bar = DEPTH * np.minimum(before, after)
    evidence = ((bar - windows) / np.sqrt(DEPTH * bar + windows + 1)).max(axis=2)
    np.fill_diagonal(evidence, np.inf)
    return evidence.min(axis=1)
