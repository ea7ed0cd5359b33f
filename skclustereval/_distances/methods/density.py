"""Density-connectivity distances (Beer et al., arXiv:2503.00127), in O(nk).

The distance between two rows is the height at which the spanning tree merges them.
So at each merge, every row on one side gains the height times the other side's
weight in each cluster.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._runtime.memory import budget, pieces
from .. import tuning
from ..interface import ClusterSumsQuery, PreparedData, cluster_batches
from ..neighbors import uses_tree
from . import tiles
from .spanning_tree import reachability_edges

QUADRATIC = False


class Dendrogram(NamedTuple):
    """Rows are nodes 0..n-1, and merge i makes node n + i."""

    children: NDArray  # (n - 1, 2)
    heights: NDArray
    core: NDArray


def cost(data: PreparedData, counts: Sequence[int], n_targets: int) -> float:
    summing = 20 * data.n * sum(counts)
    if uses_tree(data.direct):
        return 1e4 * data.n + summing
    return tuning.SPANNING_PASSES * tiles.cost(data.direct, [2], data.n) + summing


def _dendrogram(data: PreparedData, threads: int) -> Dendrogram:
    edges, core = reachability_edges(data.direct, data.metric.params["min_samples"], threads)
    edges = edges.where(edges.length.argsort(kind="stable"))
    top = list(range(data.n))
    children, heights = [], []
    for a, b, height in zip(*(column.tolist() for column in edges), strict=True):
        while top[a] != a:
            top[a] = a = top[top[a]]  # halve the path on the way up
        while top[b] != b:
            top[b] = b = top[top[b]]
        if a != b:
            top[a] = top[b] = len(top)
            top.append(len(top))
            children.append((a, b))
            heights.append(height)
    return Dendrogram(np.array(children), np.array(heights), core)


def run(data: PreparedData, query: ClusterSumsQuery) -> None:
    n, weights = data.n, data.weights.values
    tree = data.cached("dendrogram", lambda: _dendrogram(data, query.threads))
    targets = np.arange(n) if query.targets is None else query.targets
    own_copies = tree.core * data.weights.copies
    for batch in cluster_batches(query.counts, max(1, budget() // (80 * n))):
        edges = np.cumsum([0, *(group.stop - group.start for _, group in batch)])
        held = np.zeros((2 * n - 1, edges[-1]))
        places = []
        for (labeling, group), first in zip(batch, edges, strict=False):
            codes = query.codes[labeling].astype(np.intp)
            rows = ((codes >= group.start) & (codes < group.stop)).nonzero()[0]
            places.append((rows, codes[rows] - group.start + first))
            held[places[-1]] = weights[rows]
        sums = _sum_along(tree, held)
        for place in places:
            sums[place] += own_copies[place[0]]
        for i, (labeling, group) in enumerate(batch):
            for cut in pieces(len(targets), 2**18 / (group.stop - group.start)):
                block = sums[targets[cut], edges[i] : edges[i + 1]]
                query.sink(labeling, group.start, cut, np.ascontiguousarray(block.T))
        query.advance(edges[-1] / sum(query.counts))
        del held, sums


def _sum_along(tree: Dendrogram, held: NDArray) -> NDArray:
    """Each node's summed distance to each cluster's rows outside the node.

    `held` starts with the rows' weights in each cluster, and is overwritten.
    """
    n, merges = len(tree.core), tree.children.tolist()
    for node, (a, b) in enumerate(merges, n):
        np.add(held[a], held[b], out=held[node])
    sibling, parent = np.zeros((2, len(held)), np.intp)
    height = np.zeros(len(held))
    sibling[tree.children] = tree.children[:, ::-1]
    parent[tree.children] = np.arange(n, len(held))[:, None]
    height[tree.children] = tree.heights[:, None]
    sums = held[sibling]
    sums *= height[:, None]
    above = parent.tolist()
    for node in range(len(held) - 2, n - 1, -1):
        row = sums[node]
        row += sums[above[node]]
    sums[:n] += sums.take(parent[:n], axis=0, out=held[:n], mode="clip")
    return sums
