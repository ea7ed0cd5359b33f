"""Merging a few hundred weighted groups into a tree, and cutting trees."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

# The merged group's cost to every group: (costs of a, costs of b, a, b, sizes).
Update = Callable[[NDArray, NDArray, int, int, NDArray], NDArray]


def agglomerate(costs: NDArray, sizes: NDArray, update: Update) -> tuple[NDArray, NDArray]:
    """Merge the cheapest pair until one group is left; SciPy's linkage takes no weights.

    Returns each merge's two nodes, where merge i makes node n + i, and its cost. A merged
    group must be no cheaper to join than the cheaper of its parts.
    """
    n, costs, sizes = len(sizes), costs.astype(np.float64), sizes.astype(np.float64)
    np.fill_diagonal(costs, np.inf)
    nearest, node = costs.argmin(axis=1), list(range(n))
    lowest = costs[node, nearest]
    children, heights = np.empty((n - 1, 2), np.intp), np.empty(n - 1)
    for step in range(n - 1):
        # A group's lowest cost can only have risen, so it is renewed when it comes up.
        while costs[a := int(lowest.argmin()), nearest[a]] > lowest[a]:
            nearest[a] = costs[a].argmin()
            lowest[a] = costs[a, nearest[a]]
        b = int(nearest[a])
        children[step], heights[step] = (node[a], node[b]), costs[a, b]
        costs[a] = costs[:, a] = update(costs[a], costs[b], a, b, sizes)
        costs[b] = costs[:, b] = costs[a, a] = lowest[b] = np.inf
        sizes[a] += sizes[b]
        node[a] = n + step
    return children, heights


def ward(to_a: NDArray, to_b: NDArray, a: int, b: int, sizes: NDArray) -> NDArray:
    joined = (sizes + sizes[a]) * to_a + (sizes + sizes[b]) * to_b - sizes * to_a[b]
    return joined / (sizes + (sizes[a] + sizes[b]))


def average(to_a: NDArray, to_b: NDArray, a: int, b: int, sizes: NDArray) -> NDArray:
    return (sizes[a] * to_a + sizes[b] * to_b) / (sizes[a] + sizes[b])


def roots(children: NDArray, k: int) -> NDArray:
    """For each leaf, the node above it when k groups are left."""
    n = len(children) + 1
    top = np.arange(2 * n - 1)
    top[children[: n - k]] = np.arange(n, 2 * n - k)[:, None]
    while ((higher := top[top]) != top).any():
        top = higher
    return top[:n]


def cut(children: NDArray, k: int) -> NDArray:
    """Each leaf's group, numbered from 0, when k groups are left."""
    return np.unique(roots(children, k), return_inverse=True)[1]
