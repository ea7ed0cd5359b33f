"""Searching for near rows, by k-d tree or by tiles, under any metric."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from .._inputs.arrays import is_sparse
from .._runtime.memory import budget, pieces
from .._runtime.workers import map_threads
from . import tuning
from .interface import Kernel, PreparedData, as_rows, self_pairs
from .methods.layout import projection
from .methods.tiles import tile_side


def uses_tree(data: PreparedData) -> bool:
    points = data.points
    if data.metric.tree_power is None or is_sparse(points):
        return False
    return points.shape[1] <= tuning.TREE_COLUMNS and points.dtype.itemsize <= 8


def search_for(data: PreparedData, threads: int) -> Search:
    return (_TreeSearch if uses_tree(data.direct) else _TileSearch)(data.direct, threads)


def _kernel(data: PreparedData) -> Kernel:
    """Without weights, under which every row is at distance 0 from itself."""
    return data.cached("kernel", lambda: data.kernel(data.unweighted(), None))


def distances(data: PreparedData, sources: NDArray, targets: NDArray) -> NDArray:
    """A block of the distance matrix, between two sorted sets of rows."""
    kernel, side = _kernel(data.direct), tile_side(data.direct, budget() / 4)
    block, scratch = np.empty((len(sources), len(targets))), np.empty(side * side, kernel.dtype)
    for down in pieces(len(sources), side):
        measure = kernel.against(as_rows(sources[down]), scratch)
        for across in pieces(len(targets), side * min(8, side // (down.stop - down.start))):
            same = self_pairs(sources[down], targets[across])
            block[down, across] = measure(as_rows(targets[across]), same)
    return block


class _TreeSearch:
    def __init__(self, data: PreparedData, threads: int) -> None:
        self.points = np.asarray(data.points, np.float64)
        self.power, self.threads = data.metric.tree_power, threads

    def _tree(self, among: NDArray) -> KDTree:
        return KDTree(self.points[among], balanced_tree=False)

    def _query(self, tree: KDTree, rows: NDArray, k: int) -> tuple[NDArray, NDArray]:
        # SciPy's own threads outlive Ctrl-C, and can crash the interpreter.
        def query(cut: slice) -> tuple[NDArray, NDArray]:
            return tree.query(self.points[rows[cut]], k, p=self.power)

        cuts = pieces(len(rows), tuning.TREE_BATCH / (k + 3))
        parts = zip(*map_threads(query, cuts, self.threads), strict=True)
        lengths, found = map(np.concatenate, parts)
        return lengths.reshape(len(rows), k), found.reshape(len(rows), k)

    def nearest(self, rows: NDArray, among: NDArray, k: int) -> tuple[NDArray, NDArray]:
        """Distances to, and numbers of, each row's k nearest `among`, in order."""
        distances, found = self._query(self._tree(among), rows, k)
        return distances, among[found]

    def reach(
        self, rows: NDArray, among: NDArray, groups: NDArray, core: NDArray, best: NDArray
    ) -> tuple[NDArray, NDArray, NDArray]:
        """For each row, its lightest edge to another group: length, end, and a floor.

        Edges that cannot beat `best[group]` may be missed; none is under the floor.
        """
        length, floor = np.full((2, len(rows)), np.inf)
        end, best = np.zeros(len(rows), np.intp), best.copy()
        for asking, others in _opposed(groups[rows], groups[among]):
            others, k = among[others], 1
            tree = self._tree(others)
            while len(asking):
                k, unsure = min(k, len(others)), []
                for cut in pieces(len(asking), budget() / (64 * k)):
                    at = asking[cut]
                    distances, found = self._query(tree, rows[at], k)
                    edges = np.maximum(distances, core[others[found]])
                    pick = np.arange(len(at)), edges.argmin(axis=1)
                    lightest = np.maximum(edges[pick], core[rows[at]])
                    better = lightest < length[at]
                    length[at[better]] = lightest[better]
                    end[at[better]] = others[found[pick]][better]
                    np.minimum.at(best, groups[rows[at]], lightest)
                    unseen = np.maximum(distances[:, -1], core[rows[at]])
                    done = (unseen >= best[groups[rows[at]]]) | (k == len(others))
                    floor[at[done]] = np.minimum(floor[at], unseen)[done]
                    unsure.append(at[~done])
                asking, k = np.concatenate(unsure), 4 * k
        return length, end, np.minimum(floor, length)


def _opposed(asking: NDArray, among: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
    """Pairs of subsets in which every row meets every other group, and not its own.

    Two different group numbers differ in some bit.
    """
    askers = np.unique(asking)
    number = np.zeros(max(askers[-1], among.max()) + 1, np.intp)
    number[askers] = np.arange(1, len(askers) + 1)
    asking, among = number[asking], number[among]
    splits = [(np.ones(len(asking), bool), among == 0)]
    for bit in range(len(askers).bit_length()):
        for side in (0, 1):
            theirs = ((among >> bit) & 1 != side) & (among > 0)
            splits.append(((asking >> bit) & 1 == side, theirs))
    for mine, theirs in splits:
        if mine.any() and theirs.any():
            yield mine.nonzero()[0], theirs.nonzero()[0]


class _TileSearch:
    def __init__(self, data: PreparedData, threads: int) -> None:
        self.kernel = _kernel(data)
        self.threads = 1 if self.kernel.holds_gil else threads
        self.side = tile_side(data, budget() / (4 * self.threads))
        self.place = projection(data) if self.kernel.foldable else np.zeros(data.n)

    def _scan(
        self, rows: NDArray, groups: NDArray, read: Callable[[NDArray, Callable], tuple]
    ) -> list[NDArray]:
        """Per-row arrays, which `read` makes of a block of rows and a source of its tiles.

        Blocks keep to one of the rows' `groups`, and are compact, as far as they can.
        """

        def task(block: NDArray) -> tuple:
            scratch = np.empty(len(block) * self.side, self.kernel.dtype)
            measure = self.kernel.against(as_rows(block), scratch)
            return read(block, lambda some: measure(as_rows(some), self_pairs(block, some)))

        ordered = rows[np.lexsort((self.place[rows], groups))]
        blocks = [np.sort(ordered[cut]) for cut in pieces(len(rows), self.side)]
        back = np.concatenate(blocks).argsort()
        parts = zip(*map_threads(task, blocks, self.threads), strict=True)
        return [np.concatenate(part)[back] for part in parts]

    def nearest(self, rows: NDArray, among: NDArray, k: int) -> tuple[NDArray, NDArray]:
        def read(block: NDArray, tile_of: Callable) -> tuple[NDArray, NDArray]:
            return smallest_in_tiles(len(block), tile_of, among, k, self.side)

        distances, found = self._scan(rows, np.zeros(len(rows)), read)
        return distances, found

    def reach(
        self, rows: NDArray, among: NDArray, groups: NDArray, core: NDArray, best: NDArray
    ) -> tuple[NDArray, NDArray, NDArray]:
        def read(block: NDArray, tile_of: Callable) -> tuple[NDArray, NDArray]:
            length = np.full(len(block), np.inf)
            end = np.zeros(len(block), np.intp)
            own = groups[block]
            mixed = own.min() < own.max()
            others = among if mixed else among[groups[among] != own[0]]
            for cut in pieces(len(others), self.side):
                tile = tile_of(others[cut])
                np.maximum(tile, core[others[cut]], out=tile)
                if mixed:
                    np.putmask(tile, own[:, None] == groups[others[cut]], np.inf)
                pick = tile.argmin(axis=1)
                lightest = tile[np.arange(len(block)), pick]
                better = lightest < length
                length[better], end[better] = (lightest[better], others[cut][pick[better]])
            return np.maximum(length, core[block]), end

        length, end = self._scan(rows, groups[rows], read)
        return length, end, length


Search = _TreeSearch | _TileSearch


def smallest_in_tiles(
    count: int, tile_of: Callable[[NDArray], NDArray], among: NDArray, k: int, width: int
) -> tuple[NDArray, NDArray]:
    """The k smallest entries in each of `count` rows, and which of `among` they belong to."""
    distances, found = np.full((count, k), np.inf), np.zeros((count, k), np.intp)
    # Strided, so that even sorted data gives a tight limit after one tile.
    stride = math.ceil(len(among) / width)
    for first in range(stride):
        some = among[first::stride]
        tile = tile_of(some)
        limit = distances[:, -1:].astype(tile.dtype)
        if first == 0 and tile.shape[1] > k:
            limit = np.nextafter(np.partition(tile, k - 1, axis=1)[:, k - 1 : k], np.inf)
        i, j = np.divmod((tile < limit).ravel().nonzero()[0], tile.shape[1])
        if len(i):
            _merge(distances, found, i, tile[i, j], some[j])
    return distances, found


def _merge(
    distances: NDArray, found: NDArray, rows: NDArray, values: NDArray, numbers: NDArray
) -> None:
    """Enter new candidates, sorted by row, into the rows' ordered lists."""
    touched, starts, counts = np.unique(rows, return_index=True, return_counts=True)
    k = distances.shape[1]
    pool = np.full((len(touched), k + counts.max()), np.inf)
    names = np.zeros(pool.shape, np.intp)
    pool[:, :k], names[:, :k] = distances[touched], found[touched]
    line = np.repeat(np.arange(len(touched)), counts)
    place = line, k + np.arange(len(rows)) - starts[line]
    pool[place], names[place] = values, numbers
    keep = pool.argsort(axis=1, kind="stable")[:, :k]
    distances[touched] = np.take_along_axis(pool, keep, axis=1)
    found[touched] = np.take_along_axis(names, keep, axis=1)
