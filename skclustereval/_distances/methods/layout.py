"""The order in which the tiles meet the rows.

Rows are sorted by their labels, so that a block holds few clusters, and then along
one direction, so that blocks are compact and equal rows become neighbours.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._runtime.memory import budget, pieces
from ..interface import ClusterSumsQuery, PreparedData


@dataclass
class Layout:
    order: NDArray | None  # the row at each position; None keeps the given order
    position: NDArray  # of each row; -1 for rows that are noise in every labeling
    codes: NDArray
    weights: NDArray

    def __len__(self) -> int:
        return len(self.weights)


def given_order(data: PreparedData, query: ClusterSumsQuery) -> Layout:
    return Layout(None, np.arange(data.n), query.codes, data.weights.values)


def sorted_order(data: PreparedData, query: ClusterSumsQuery) -> Layout:
    order = projected_order(data) if data.kernel.foldable else np.arange(data.n)
    order = order[query.codes.max(axis=0)[order] >= 0]
    # Coarse labelings lead, as the finer ones tend to nest in them.
    for labeling in np.argsort(query.counts, kind="stable")[::-1]:
        order = order[query.codes[labeling].take(order).argsort(kind="stable")]
    codes = query.codes.take(order, axis=1)
    fresh = np.ones(len(order), bool)
    if data.kernel.foldable:
        fresh[_repeats(data, order, codes)] = False
    position = np.full(data.n, -1)
    position[order] = merged = fresh.cumsum() - 1
    weights = np.bincount(merged, data.weights.values[order])
    if len(weights) < len(order):
        order, codes = order[fresh], codes.compress(fresh, axis=1)
    return Layout(order, position, codes, weights)


def projection(data: PreparedData) -> NDArray:
    """Each row's place along one arbitrary direction."""

    def project() -> NDArray:
        direction = np.random.default_rng(0).standard_normal(data.points.shape[1:])
        return data.points @ direction.astype(data.points.dtype)

    return data.cached("projection", project)


def projected_order(data: PreparedData) -> NDArray:
    return data.cached("projected order", lambda: projection(data).argsort())


def representatives(data: PreparedData) -> NDArray:
    """For each row, an equal row that can stand for it; often itself."""
    standing = np.arange(data.n)
    if data.kernel.foldable:
        order, first = projected_order(data), standing.copy()
        first[_repeats(data, order, np.empty((0, data.n)))] = 0
        standing[order] = order[np.maximum.accumulate(first)]
    return standing


def _repeats(data: PreparedData, order: NDArray, codes: NDArray) -> NDArray:
    """Positions whose row and labels equal those at the position before."""
    keys = projection(data)[order]
    suspects = (keys[1:] == keys[:-1]).nonzero()[0] + 1
    points = data.points
    equal = np.empty(len(suspects), bool)
    for piece in pieces(len(suspects), budget() / (64 * (1 + data.width + len(codes)))):
        at = suspects[piece]
        differ = points[order[at]] != points[order[at - 1]]
        differ = differ.sum(axis=1) > 0
        equal[piece] = ~differ & (codes[:, at] == codes[:, at - 1]).all(axis=0)
    return suspects[equal]
