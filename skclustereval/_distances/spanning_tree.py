"""The minimum spanning tree of mutual reachability, by Boruvka's method.

Each row's few nearest neighbours settle most of the tree. The rest comes from exact
searches, made only for rows that could still hold their component's lightest edge.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .interface import Space, multiplicity
from .neighbours import Search, search_for

# Neighbours listed beyond `min_samples`.
SPARE_NEIGHBOURS = 10


class Edges(NamedTuple):
    start: NDArray
    end: NDArray
    length: NDArray

    def where(self, keep: NDArray) -> "Edges":
        return Edges(*(column[keep] for column in self))


def _joined(parts: list[Edges]) -> Edges:
    return Edges(*map(np.concatenate, zip(*parts, strict=True)))


def reachability_edges(
    space: Space, weights: NDArray, threads: int
) -> tuple[Edges, NDArray]:
    """Edges that contain a minimum spanning tree, and each row's core distance.

    Rows of weight 0 do not shape the tree: each hangs from its nearest row.
    """
    assert space.min_samples is not None
    counts = multiplicity(weights)
    if counts.sum() < space.min_samples:
        raise ValueError(
            f"min_samples={space.min_samples} exceeds the {counts.sum():g} rows of X. "
            "Pass a smaller one in metric_params."
        )
    search = search_for(space, threads)
    rows, present = np.arange(space.n), (weights > 0).nonzero()[0]
    k = min(space.min_samples + SPARE_NEIGHBOURS, len(present))
    distances, found = search.nearest(rows, present, k)
    enough = counts[found].cumsum(axis=1) + (weights == 0)[:, None] >= space.min_samples
    core = distances[rows, enough.argmax(axis=1)]
    lengths = np.maximum(np.maximum(distances, core[found]), core[:, None])
    listed = Edges(
        np.repeat(present, k), found[present].ravel(), lengths[present].ravel()
    )
    hanging = Edges(rows, found[:, 0], lengths[:, 0]).where(weights == 0)
    tree = _boruvka(search, listed, present, core, distances[:, -1].copy())
    return _joined([hanging, *tree]), core


def _boruvka(
    search: Search, known: Edges, rows: NDArray, core: NDArray, floor: NDArray
) -> list[Edges]:
    """`floor` bounds from below each row's edges to other components not `known`."""
    groups = np.zeros(len(core), np.intp)
    groups[rows] = np.arange(len(rows))
    count, tree = len(rows), []
    while count > 1:
        known = known.where(groups[known.start] != groups[known.end])
        best = _lightest(known, groups, count)
        doubtful = rows[floor[rows] < best[groups[rows]]]
        sure = np.ones(count, bool)
        sure[groups[doubtful]] = False
        if 8 * sure.sum() < count:
            # Any components may sit a round out; the largest is the dearest.
            largest = np.bincount(groups[doubtful]).argmax()
            doubtful = doubtful[groups[doubtful] != largest]
            length, end, floor[doubtful] = search.reach(
                doubtful, rows, groups, core, best
            )
            known = _joined(
                [known, Edges(doubtful, end, length).where(length < np.inf)]
            )
            best = _lightest(known, groups, count)
            sure = np.arange(count) != largest
        owner = groups[known.start]
        fitting = (sure[owner] & (known.length == best[owner])).nonzero()[0]
        one_each = np.full(count, -1)
        one_each[owner[fitting]] = fitting
        chosen = known.where(one_each[one_each >= 0])
        tree.append(chosen)
        links = (
            np.ones(len(chosen.end), bool),
            (groups[chosen.start], groups[chosen.end]),
        )
        count, merged = connected_components(
            sparse.coo_array(links, shape=(count, count)), directed=False
        )
        groups = merged[groups]
    return tree


def _lightest(edges: Edges, groups: NDArray, count: int) -> NDArray:
    best = np.full(count, np.inf)
    np.minimum.at(best, groups[edges.start], edges.length)
    return best
