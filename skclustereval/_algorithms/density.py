"""HDBSCAN on the neighbour graph, which takes near-linear time in any number of columns."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra, minimum_spanning_tree
from sklearn.cluster import HDBSCAN

from .._structure.graph import NeighborGraph


def dense_groups(graph: NeighborGraph, min_samples: int, min_cluster_size: int) -> NDArray:
    """HDBSCAN's clusters, with each noise row given to the one that it reaches first."""
    n, k = graph.neighbors.shape
    lengths = graph.lengths / (graph.lengths.max() or 1) + 1e-12  # 0 would mean no edge
    core = lengths[:, min(min_samples - 1, k) - 1]
    starts, ends = np.arange(n, dtype=np.int32).repeat(k), graph.neighbors.ravel().astype(np.int32)
    reach = np.maximum(lengths.ravel(), np.maximum(core[starts], core[ends]))
    # Parts that no edge joins are further apart than any neighbours.
    parts = connected_components(graph.adjacency, directed=False)[1]
    firsts = np.unique(parts, return_index=True)[1].astype(np.int32)
    edges = np.r_[starts, firsts[:-1]], np.r_[ends, firsts[1:]]

    def with_bridges(values: NDArray) -> sparse.csr_array:
        return sparse.csr_array((np.r_[values, np.full(len(firsts) - 1, 2.0)], edges), (n, n))

    tree = minimum_spanning_tree(with_bridges(reach))
    model = HDBSCAN(min_cluster_size, min_samples=1, metric="precomputed", copy=False)
    labels = model.fit_predict(sparse.csr_matrix(tree + tree.T))
    if not len(clustered := (labels >= 0).nonzero()[0]):
        return np.zeros(n, np.intp)
    paths = with_bridges(lengths.ravel() ** 2)
    return labels[dijkstra(paths, False, clustered, return_predecessors=True, min_only=True)[2]]
