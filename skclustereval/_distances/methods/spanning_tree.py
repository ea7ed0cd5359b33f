"""The minimum spanning tree of mutual reachability, by Boruvka's method.

Each row's few nearest neighbours settle most of the tree. The rest comes from exact
searches, made only for rows that could still hold their component's lightest edge.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .. import tuning
from ..interface import PreparedData
from ..neighbors import Search, search_for
from .layout import representatives


class Edges(NamedTuple):
    start: NDArray
    end: NDArray
    length: NDArray

    def where(self, keep: NDArray) -> Edges:
        return Edges(*(column[keep] for column in self))


def _joined(parts: list[Edges]) -> Edges:
    return Edges(*map(np.concatenate, zip(*parts, strict=True)))


def reachability_edges(data: PreparedData, min_samples: int, threads: int) -> tuple[Edges, NDArray]:
    """Edges that contain a minimum spanning tree, and each row's core distance.

    Rows of weight 0 do not shape the tree: each hangs from its nearest row.
    """
    counts = np.minimum(data.weights.counts, min_samples)
    if counts.sum() < min_samples:
        raise ValueError(
            f"min_samples={min_samples} exceeds the {counts.sum():g} rows of X. "
            "Pass a smaller one in metric_params."
        )
    search = search_for(data, threads)
    # Equal rows pool their weight in one, and the others then hang from it.
    standing = representatives(data)
    counts = np.bincount(standing, counts, data.n)
    present = counts.nonzero()[0]
    listed, hanging, core, floor = _list_edges(search, present, counts, min_samples)
    return _joined([hanging, *_boruvka(search, listed, present, core, floor)]), core[standing]


def _list_edges(
    search: Search, present: NDArray, counts: NDArray, min_samples: int
) -> tuple[list[Edges], Edges, NDArray, NDArray]:
    """Edges to near neighbours from rows with and without weight; core distances; and
    each row's distance to the last neighbour listed."""
    rows, absent = np.arange(len(counts), dtype=np.int32), counts == 0
    k = min(min_samples + tuning.SPARE_NEIGHBORS, len(present))
    lengths, found = search.nearest(rows, present, k)
    found = found.astype(np.int32)
    short = (counts[found].cumsum(axis=1) < min_samples - absent[:, None]).sum(axis=1)
    core, floor = lengths[rows, short], lengths[:, -1].copy()
    np.maximum(lengths, core[found], out=lengths)
    np.maximum(lengths, core[:, None], out=lengths)
    listed = [Edges(rows, found[:, j], lengths[:, j]).where(~absent) for j in range(k)]
    return listed, Edges(rows, found[:, 0], lengths[:, 0]).where(absent), core, floor


def _boruvka(
    search: Search, known: list[Edges], rows: NDArray, core: NDArray, floor: NDArray
) -> list[Edges]:
    """`floor` bounds from below each row's edges to other components not `known`."""
    groups = np.zeros(len(core), np.intp)
    groups[rows] = np.arange(len(rows))
    count, tree = len(rows), []
    while count > 1:
        for i, edges in enumerate(known):
            known[i] = edges.where(groups[edges.start] != groups[edges.end])
        best = _lightest(known, groups, count)
        doubtful = rows[floor[rows] < best[groups[rows]]]
        sure = np.ones(count, bool)
        sure[groups[doubtful]] = False
        if 8 * sure.sum() < count:
            # Any components may sit a round out; the largest is the dearest.
            largest = np.bincount(groups[doubtful]).argmax()
            doubtful = doubtful[groups[doubtful] != largest]
            length, end, floor[doubtful] = search.reach(doubtful, rows, groups, core, best)
            known.append(Edges(doubtful, end, length).where(length < np.inf))
            best = _lightest(known, groups, count)
            sure = np.arange(count) != largest
        start, end = np.zeros((2, count), np.intp)
        for edges in known:
            edges = edges.where(edges.length == best[groups[edges.start]])
            owners, first = np.unique(groups[edges.start], return_index=True)
            start[owners], end[owners] = edges.start[first], edges.end[first]
        chosen = Edges(start, end, best).where(sure)
        tree.append(chosen)
        links = (np.ones(len(chosen.end), bool), (groups[chosen.start], groups[chosen.end]))
        graph = sparse.coo_array(links, shape=(count, count))
        count, merged = connected_components(graph, directed=False)
        groups = merged[groups]
    return tree


def _lightest(known: list[Edges], groups: NDArray, count: int) -> NDArray:
    best = np.full(count, np.inf)
    for edges in known:
        np.minimum.at(best, groups[edges.start], edges.length)
    return best
