"""The graph that joins each row to its nearest neighbours, and a partition's modularity."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._distances.centres import indicators
from .._distances.interface import PreparedData
from .._distances.nearest import nearest_others
from .._inputs.weights import Weights

NEIGHBORS = 15
# Larger data is represented by a sample: the search is quadratic in many columns.
GRAPH_ROWS = 10_000


class NeighborGraph:
    """With UMAP's edge weights (McInnes et al., arXiv:1802.03426)."""

    def __init__(self, neighbors: NDArray, lengths: NDArray, weights: Weights) -> None:
        """Each row's nearest others, the nearest first, and their distances."""
        self.neighbors, self.lengths, self.weights = neighbors, lengths, weights
        (n, k), ends = neighbors.shape, neighbors.ravel().astype(np.int32)
        starts = np.arange(0, n * k + 1, k, dtype=np.int32)
        directed = sparse.csr_array((_closeness(lengths).ravel(), ends, starts), (n, n))
        adjacency = directed + directed.T - directed * directed.T
        if weights.given is not None:
            adjacency = sparse.diags_array(weights.values / weights.values.max()) @ adjacency
            adjacency = sparse.csr_array(adjacency + adjacency.T)
        self.adjacency = adjacency / adjacency.sum()
        self.degrees = self.adjacency.sum(axis=1)

    def narrowed(self, k: int) -> NeighborGraph:
        """The graph of only each row's k nearest."""
        return NeighborGraph(self.neighbors[:, :k], self.lengths[:, :k], self.weights)

    def links(self, codes: NDArray) -> sparse.csr_array:
        """The share of the edges between each two clusters, which are numbered from 0."""
        members = indicators(codes)
        return members.T @ (self.adjacency @ members)

    def modularity(self, codes: NDArray) -> float:
        """The share of edges within clusters, less that share by chance. Noise is -1."""
        starts = codes.repeat(np.diff(self.adjacency.indptr))
        is_inside = (starts == codes[self.adjacency.indices]) & (starts >= 0)
        volumes = np.bincount(codes.astype(np.intp) + 1, self.degrees)[1:]
        return float(self.adjacency.data[is_inside].sum() - (volumes**2).sum())


def neighbor_graph(data: PreparedData, threads: int, k: int = NEIGHBORS) -> NeighborGraph:
    rows, k = np.arange(data.n), max(1, min(k, data.n // 3))
    lengths, found = nearest_others(data, rows, rows, k, threads)
    return NeighborGraph(found, lengths, data.weights)


def _closeness(lengths: NDArray) -> NDArray:
    """1 for the nearest neighbour, and falling at the rate that makes each row's sum equal."""
    gaps = lengths - lengths[:, :1]
    gaps = (gaps / np.where(gaps[:, -1:] > 0, gaps[:, -1:], 1)).astype(np.float32)
    rates, total = np.zeros((len(gaps), 1), np.float32), math.log2(gaps.shape[1] + 1)
    for _ in range(6):  # Newton's method, on the logarithm of the sum
        weights = np.exp(-rates * gaps)
        sums = weights.sum(axis=1, keepdims=True)
        slopes = (weights * gaps).sum(axis=1, keepdims=True)
        rates = np.clip(rates + np.log(sums / total) * sums / (slopes + 1e-12), 0, 20)
    return np.exp(-rates * gaps).astype(np.float64)
