"""The order in which the tiles meet the rows.

Rows are sorted by their labels, so that a block holds few clusters, and then along
one direction, so that blocks are compact and equal rows become neighbours.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._runtime.memory import budget, pieces
from .interface import Request, Space


@dataclass
class Layout:
    order: NDArray | None  # the row at each position; None keeps the given order
    position: NDArray  # of each row; -1 for rows that are noise in every labeling
    codes: NDArray
    weights: NDArray

    def __len__(self) -> int:
        return len(self.weights)


def given_order(request: Request) -> Layout:
    return Layout(None, np.arange(len(request.weights)), request.codes, request.weights)


def sorted_order(space: Space, request: Request) -> Layout:
    order = projected_order(space) if space.kernel.foldable else np.arange(space.n)
    order = order[request.codes.max(axis=0)[order] >= 0]
    # Coarse labelings lead, as the finer ones tend to nest in them.
    for labeling in np.argsort(request.counts, kind="stable")[::-1]:
        order = order[request.codes[labeling].take(order).argsort(kind="stable")]
    codes = request.codes.take(order, axis=1)
    fresh = np.ones(len(order), bool)
    if space.kernel.foldable:
        fresh[_repeats(space, order, codes)] = False
    position = np.full(space.n, -1)
    position[order] = merged = fresh.cumsum() - 1
    weights = np.bincount(merged, request.weights[order])
    if len(weights) < len(order):
        order, codes = order[fresh], codes.compress(fresh, axis=1)
    return Layout(order, position, codes, weights)


def projection(space: Space) -> NDArray:
    """Each row's place along one arbitrary direction."""
    if "projection" not in space.cache:
        points, device = space.points, space.device
        direction = np.random.default_rng(0).standard_normal(points.shape[1])
        along = points @ device.cast(device.put(direction), points.dtype)
        space.cache["projection"] = device.get(along)
    return space.cache["projection"]


def projected_order(space: Space) -> NDArray:
    if "projected order" not in space.cache:
        space.cache["projected order"] = projection(space).argsort()
    return space.cache["projected order"]


def representatives(space: Space) -> NDArray:
    """For each row, an equal row that can stand for it; often itself."""
    standing = np.arange(space.n)
    if space.kernel.foldable:
        order, first = projected_order(space), standing.copy()
        first[_repeats(space, order, np.empty((0, space.n)))] = 0
        standing[order] = order[np.maximum.accumulate(first)]
    return standing


def _repeats(space: Space, order: NDArray, codes: NDArray) -> NDArray:
    """Positions whose row and labels equal those at the position before."""
    keys = projection(space)[order]
    suspects = (keys[1:] == keys[:-1]).nonzero()[0] + 1
    points, device = space.points, space.device
    is_sparse = sparse.issparse(points)
    width = points.nnz / space.n if is_sparse else points.shape[1]
    equal = np.empty(len(suspects), bool)
    for piece in pieces(len(suspects), budget() / (64 * (1 + width + len(codes)))):
        at = suspects[piece]
        differ = points[device.put(order[at])] != points[device.put(order[at - 1])]
        differ = differ.sum(axis=1) > 0 if is_sparse else device.get(differ.any(1))
        equal[piece] = ~differ & (codes[:, at] == codes[:, at - 1]).all(axis=0)
    return suspects[equal]
