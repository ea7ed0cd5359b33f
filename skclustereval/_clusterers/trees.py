"""Building a hierarchical clusterer's tree once, and cutting it at every k.

Each cut is a model with the labels, numbering included, that its own fit gives.
"""

import copy

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering, Birch

from .._distances.merging import roots
from .._inputs.arrays import is_count
from .._runtime.internals import AGGLOMERATIVE_EARLY_STOP, agglomerative_order
from .._runtime.types import Estimator
from .pipelines import final_step, with_final


def shares_tree(estimator: Estimator) -> bool:
    final = final_step(estimator)
    if type(final) not in (AgglomerativeClustering, Birch) or not is_count(final.n_clusters):
        return False
    if type(final) is Birch:
        return bool(final.compute_labels)
    is_whole = final.connectivity is None or final.compute_full_tree is True
    is_small = final.compute_full_tree == "auto" and final.n_clusters < AGGLOMERATIVE_EARLY_STOP
    return final.distance_threshold is None and (is_whole or is_small)


def whole_tree(estimator: Estimator) -> Estimator:
    """A clone whose fit builds the tree, and does not cut it."""
    whole = clone(estimator)
    final = final_step(whole)
    final.set_params(n_clusters=None if type(final) is Birch else 1)
    return whole


def cut_tree(whole: Estimator, k: int) -> tuple[Estimator, NDArray]:
    """The fitted model with k clusters, and its labels."""
    model = copy.copy(final_step(whole)).set_params(n_clusters=k)
    if type(model) is Birch:
        leaves = model.labels_
        model.labels_ = model.partial_fit().subcluster_labels_[leaves]
    elif k > (n := len(model.labels_)):
        raise ValueError(f"Cannot make {k} clusters from {n} rows.")
    else:
        number = np.zeros(2 * n - 1, np.intp)
        number[agglomerative_order(model.children_, k)] = np.arange(k)
        model.n_clusters_, model.labels_ = k, number[roots(model.children_, k)]
    return with_final(whole, model), model.labels_
