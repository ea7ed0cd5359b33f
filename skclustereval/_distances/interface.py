"""What every method is given, and what every kernel offers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._runtime.device import HOST, Array, Device
from .._runtime.memory import pieces
from .._runtime.progress import Advance, silent

Rows = slice | NDArray
# Where a row meets itself in a tile: positions among its sources and its targets.
SelfPairs = tuple[NDArray, NDArray] | None
Measure = Callable[[Rows, SelfPairs], Array]
Batch = list[tuple[int, slice]]
Sink = Callable[[int, int, Rows, NDArray], None]


@dataclass
class Space:
    """Checked data, and how to measure distances in it.

    Distances between `points` are the user's times 2**-`exponent`, which keeps
    their squares in range.
    """

    points: Array
    n: int
    metric: str | Callable
    params: dict[str, Any]
    kernel: type["Kernel"]
    device: Device = HOST
    exponent: int = 0
    # Set for the density distance, of which `metric` is then the base.
    min_samples: int | None = None
    # Work that serves every labeling and every round of sampling.
    cache: dict[str, Any] = field(default_factory=dict)


@dataclass
class Request:
    """The sums that a caller wants.

    A method calls `sink(labeling, first, rows, sums)` until it has covered every
    cluster for every target outside the noise. `sums[c, j]` is the weighted sum of
    the distances from `targets[rows][j]` to cluster `first + c`, or infinity where
    that cluster is proved to be neither the row's own nor its nearest. The sink may
    overwrite `sums`. It takes calls in any order, and ones about different rows from
    several threads.
    """

    codes: NDArray  # (labelings, n): cluster numbers from 0, and -1 for noise
    counts: list[int]  # clusters in each labeling
    weights: NDArray
    targets: NDArray | None  # sorted row numbers; None is all rows
    sink: Sink
    threads: int = 1
    n_jobs: int | None = None
    advance: Advance = silent

    @property
    def n_targets(self) -> int:
        return self.codes.shape[1] if self.targets is None else len(self.targets)

    @property
    def offsets(self) -> NDArray:
        """Each labeling's first cluster, numbered through all; and the total at the end."""
        return np.array([0, *accumulate(self.counts)])

    def target_rows(self, rows: slice) -> Rows:
        return rows if self.targets is None else self.targets[rows]

    def one_by_one(self) -> Iterator["Request"]:
        """A request of its own for each labeling."""
        return map(self._only, range(len(self.counts)))

    def _only(self, labeling: int) -> "Request":
        return replace(
            self,
            codes=self.codes[labeling : labeling + 1],
            counts=self.counts[labeling : labeling + 1],
            sink=lambda _, *block: self.sink(labeling, *block),
            advance=lambda share: self.advance(share / len(self.counts)),
        )


class Kernel:
    """Computes tiles of distances among a space's rows, taken in `order`."""

    # Rows may be reordered, and equal rows merged, to suit the tiles.
    sortable = True
    foldable = False
    holds_gil = False

    def __init__(self, space: Space, order: NDArray | None, weights: NDArray) -> None:
        self.device = space.device
        self.dtype = space.device.xp.float64
        self.points = space.points
        if order is not None:
            self.points = space.points[space.device.put(order)]

    @staticmethod
    def nanoseconds(space: Space) -> float:
        """Rough time for one pair on one core."""
        raise NotImplementedError

    def against(self, sources: Rows, scratch: Array) -> Measure:
        """A function from target rows to their (sources, targets) tile.

        The tile may live in `scratch`, a flat array of `dtype`.
        """
        raise NotImplementedError

    def take(self, rows: Rows) -> Array:
        return self.points[self.device.put(rows) if isinstance(rows, np.ndarray) else rows]


def copies(weights: NDArray) -> NDArray:
    """The weight of a row's other copies: all but the row itself."""
    return weights - np.minimum(weights, 1)


def multiplicity(weights: NDArray) -> NDArray:
    """How many rows each row counts as: itself, if it has weight, and its copies."""
    return (weights > 0) + copies(weights)


def numbered(codes: NDArray, offsets: NDArray) -> NDArray:
    """Clusters numbered through all labelings; noise stays -1."""
    return np.where(codes < 0, -1, codes + offsets[:-1, None])


def as_rows(positions: NDArray) -> Rows:
    """Sorted, distinct positions as a slice if they allow it, which avoids copies."""
    first, last = int(positions[0]), int(positions[-1])
    return slice(first, last + 1) if last - first + 1 == len(positions) else positions


def self_pairs(sources: NDArray, targets: NDArray) -> SelfPairs:
    """Where two sorted arrays of positions hold the same row."""
    if sources[0] > targets[-1] or targets[0] > sources[-1]:
        return None
    places = np.minimum(targets.searchsorted(sources), len(targets) - 1)
    shared = (targets[places] == sources).nonzero()[0]
    return shared, places[shared]


def cluster_batches(counts: list[int], most: int) -> list[Batch]:
    """(labeling, clusters) pairs, in batches of at most `most` clusters."""
    batches: list[Batch] = [[]]
    room = most
    for labeling, count in enumerate(counts):
        for group in pieces(count, most):
            if group.stop - group.start > room:
                batches.append([])
                room = most
            batches[-1].append((labeling, group))
            room -= group.stop - group.start
    return batches
