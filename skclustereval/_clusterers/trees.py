"""Building a hierarchical clusterer's tree once, and cutting it at every k.

Each cut is a model with the labels, numbering included, that its own fit gives.
"""

import copy
import heapq
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering, Birch

from .._metrics.metric_names import is_count
from .labelling import fit_labels
from .pipelines import final_step, with_final

# With a connectivity graph, scikit-learn stops early from this k, and renumbers.
_EARLY_STOP = 100


def shares_tree(estimator: Any) -> bool:
    _, final = final_step(estimator)
    if type(final) not in (AgglomerativeClustering, Birch) or not is_count(final.n_clusters):
        return False
    if type(final) is Birch:
        return bool(final.compute_labels)
    return final.distance_threshold is None and (
        final.connectivity is None
        or final.compute_full_tree is True
        or (final.compute_full_tree == "auto" and final.n_clusters < _EARLY_STOP)
    )


def grow(estimator: Any, X: Any, params: Mapping[str, Any]) -> Callable[[int], tuple[Any, NDArray]]:
    """Fit the tree, and return a function from k to a fitted model and its labels."""
    whole = clone(estimator)
    is_birch = type(final_step(whole)[1]) is Birch
    final_step(whole)[1].set_params(n_clusters=None if is_birch else 1)
    leaves = fit_labels(whole, X, params)

    def cut(k: int) -> tuple[Any, NDArray]:
        model = copy.copy(final_step(whole)[1]).set_params(n_clusters=k)
        if is_birch:
            model.labels_ = model.partial_fit().subcluster_labels_[leaves]
        else:
            model.n_clusters_, model.labels_ = k, _cut(model.children_, k)
        return with_final(whole, model), model.labels_

    return cut


def _cut(children: NDArray, k: int) -> NDArray:
    n = len(children) + 1
    if k > n:
        raise ValueError(f"Cannot make {k} clusters from {n} rows.")
    # scikit-learn numbers the clusters by their places in this heap.
    heap = [2 - 2 * n]
    for _ in range(k - 1):
        first, second = children[-heap[0] - n].tolist()
        heapq.heappush(heap, -first)
        heapq.heappushpop(heap, -second)
    roots = -np.array(heap)
    top = np.arange(2 * n - 1)
    top[children[: n - k]] = np.arange(n, 2 * n - k)[:, None]
    while ((higher := top[top]) != top).any():
        top = higher
    number = np.zeros(len(top), np.intp)
    number[roots] = np.arange(k)
    return number[top[:n]]
