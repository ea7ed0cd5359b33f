"""Partitions of the neighbour graph at every resolution.

Rows first gather into small communities. Those are merged into a tree, always joining the
two with the most edges for their sizes (Bonald et al., arXiv:1806.01664). After a cut of
the tree, rows move to whichever neighbouring cluster raises the modularity most.
"""

import numpy as np
from numpy.typing import NDArray

from .._distances.centres import indicators
from .._distances.merging import agglomerate, average, cut
from .graph import NeighborGraph

# Rows in one of the first communities, roughly.
SMALLEST = 12


class CommunityTree:
    def __init__(self, graph: NeighborGraph, seed: int) -> None:
        self.graph, self.seed, n = graph, seed, len(graph.degrees)
        self.leaves = move_rows(graph, np.arange(n), n / (4 * SMALLEST), seed)
        volumes = np.bincount(self.leaves, graph.degrees)
        density = graph.links(self.leaves).toarray() / np.outer(volumes, volumes)
        self.children, heights = agglomerate(-density, volumes, average)
        # The tree has k clusters between the resolutions [k - 1] and [k].
        self.resolutions = np.r_[0, -heights[::-1], n].clip(0)

    @property
    def most(self) -> int:
        return len(self.children) + 1

    def most_persistent(self, count: int) -> list[int]:
        """The numbers of clusters that last over the widest ranges of resolution."""
        spans = np.diff(np.log(self.resolutions[1:-1] + 1e-3))
        return (2 + np.argsort(-spans, kind="stable")[:count]).tolist()

    def partition(self, k: int) -> NDArray:
        k = min(k, self.most)
        resolution = self.resolutions[k - 1 : k + 1].mean()
        return move_rows(self.graph, cut(self.children, k)[self.leaves], resolution, self.seed)


def move_rows(graph: NeighborGraph, codes: NDArray, resolution: float, seed: int) -> NDArray:
    """Louvain's local moves, for many rows at once, until few rows would gain."""
    rng, degrees, n = np.random.default_rng(seed), graph.degrees, len(codes)
    codes, rows = codes.copy(), np.arange(n)
    for _ in range(30):
        pulls = graph.adjacency @ indicators(codes)
        owner, volumes = rows.repeat(np.diff(pulls.indptr)), np.bincount(codes, degrees)
        staying = pulls.indices == codes[owner]
        others = volumes[pulls.indices] - staying * degrees[owner]
        gains = pulls.data - resolution * degrees[owner] * others + 1e-15 * staying
        best = np.maximum.reduceat(gains, pulls.indptr[:-1])
        moves = ((gains == best[owner]) & ~staying).nonzero()[0]
        # If all moved at once, pairs of rows would swap places for ever.
        chosen = moves[rng.random(len(moves)) < 0.7]
        codes[owner[chosen]] = pulls.indices[chosen]
        if len(moves) <= n / 200:
            break
    return np.unique(codes, return_inverse=True)[1]
