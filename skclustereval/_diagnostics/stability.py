"""Whether clusters survive resampling (Hennig, 2007; R's fpc::clusterboot)."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._clusterers.parameters import counts_neighbours
from .refits import Refits

N_RESAMPLES = 20
# Hennig's bar for a valid, stable cluster.
STABLE = 0.75


def cluster_stability(refits: Refits) -> NDArray:
    """Each cluster's mean Jaccard similarity to its best match among the refits'."""
    refits.check_size()
    selector, n = refits.case.selector, len(refits.rows)
    candidates = []
    for _ in range(N_RESAMPLES):
        rows = np.sort(refits.rng.integers(n, size=n))
        (winner,) = refits.candidates([selector.best_params_])
        # Repeated rows pass for dense spots, but without them a radius holds too few.
        rows = rows if counts_neighbours(winner.estimator) else np.unique(rows)
        candidates.append(winner._replace(rows=rows))
    clusters, original = selector.silhouette_.clusters, selector.labels_[refits.rows]
    total, seen = np.zeros((2, len(clusters)))
    for candidate, fit in zip(candidates, refits.fit(candidates, refits.X), strict=True):
        if fit.labels is None or candidate.rows is None:
            continue
        rows, first = np.unique(candidate.rows, return_index=True)
        old = _members(original[rows], clusters)
        found = np.unique(fit.labels)
        new = _members(fit.labels[first], found[found != selector.noise_label])
        shared = ((old * refits.weights[rows]) @ new.T).tocoo()
        old_size, new_size = old @ refits.weights[rows], new @ refits.weights[rows]
        jaccard = shared.data / (old_size[shared.row] + new_size[shared.col] - shared.data)
        best = np.zeros(len(clusters))
        np.maximum.at(best, shared.row, jaccard)
        total += best
        seen += old_size > 0
    return np.divide(total, seen, out=np.full(len(seen), np.nan), where=seen > 0)


def _members(labels: NDArray, clusters: NDArray) -> sparse.csr_array:
    rows = np.isin(labels, clusters).nonzero()[0]
    cells = clusters.searchsorted(labels[rows]), rows
    return sparse.csr_array((np.ones(len(rows)), cells), (len(clusters), len(labels)))
