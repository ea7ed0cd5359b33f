"""Whether clusters are set apart from each other, whatever their shape."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._distances.centres import group_means, indicators
from .graph import NeighborGraph

# Rows are linked if each is among this many nearest of the other.
MUTUAL = 10
# Links added to both counts, so that a cluster of a few rows proves nothing.
PRIOR_LINKS = 2


def local_dimension(graph: NeighborGraph) -> float:
    """The dimension of the data near a typical row (Levina and Bickel, 2004)."""
    lengths = graph.lengths
    apart = (lengths[:, :-1] > 0).sum(axis=1)
    ratios = np.divide(lengths[:, -1:], lengths, out=np.ones(lengths.shape), where=lengths > 0)
    growth = np.log(ratios).sum(axis=1)[apart > 0] / apart[apart > 0]
    return 1 / max(float(np.median(growth)), 1e-9) if len(growth) else 0.0


class Isolation:
    """Compares each cluster's border with a cut through its middle.

    A border that breaks as many links as that cut does is arbitrary, and scores 0. One
    that breaks none scores about 1.
    """

    def __init__(self, graph: NeighborGraph, X: NDArray) -> None:
        near, n = graph.neighbors[:, :MUTUAL], len(X)
        links = np.arange(n).repeat(near.shape[1]), near.ravel()
        directed = sparse.csr_array((np.ones(near.size), links), (n, n))
        self.starts, self.ends = (directed * directed.T).nonzero()
        self.X = X

    def by_cluster(self, codes: NDArray) -> NDArray:
        """`codes` number the clusters from 0."""
        codes, k = codes.astype(np.intp), int(codes.max()) + 1
        own, other, side = codes[self.starts], codes[self.ends], self._sides(codes)
        halving = (own == other) & side[self.starts] & ~side[self.ends]
        pairs, links = np.unique((own * k + other)[own != other], return_counts=True)
        border = np.zeros(k)
        np.maximum.at(border, pairs // k, links)
        middle = np.bincount(own[halving], minlength=k)
        return (1 - (border + PRIOR_LINKS) / (middle + PRIOR_LINKS)).clip(0)

    def _sides(self, codes: NDArray) -> NDArray:
        """Which half of its cluster each row is in, along the cluster's longest axis."""
        offsets = self.X - group_means(self.X, codes)[codes]
        along = offsets @ np.random.default_rng(0).standard_normal(offsets.shape[1])
        for _ in range(3):  # the power method, for all clusters at once
            axes = indicators(codes, along).T @ offsets
            axes /= np.abs(axes).max(axis=1, keepdims=True) + 1e-300
            along = np.einsum("ij,ij->i", offsets, axes[codes])
        return along > 0
