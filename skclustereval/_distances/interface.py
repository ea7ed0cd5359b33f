"""Metrics, kernels and methods, and what they are given."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._inputs.arrays import dense, is_sparse
from .._inputs.weights import Weights
from .._runtime.memory import pieces
from .._runtime.progress import Advance, silent
from .._runtime.types import MetricLike, Params, Points, TableLike
from .backend import CPU, Array, Backend

Rows = slice | NDArray
# Where a row meets itself in a tile: positions among its sources and its targets.
SelfPairs = tuple[NDArray, NDArray] | None
Measure = Callable[[Rows, SelfPairs], Array]
Batch = list[tuple[int, slice]]
Sink = Callable[[int, int, Rows, NDArray], None]


class Method(Protocol):
    """A module that sums distances by cluster, exactly."""

    QUADRATIC: bool  # whether fewer query rows make it cheaper

    def cost(self, data: PreparedData, counts: Sequence[int], n_targets: int) -> float:
        """Rough nanoseconds on one core; infinite where the method does not apply."""

    def run(self, data: PreparedData, query: ClusterSumsQuery) -> None: ...


class Metric:
    """A distance. It is fitted on reference rows, and can then transform new ones."""

    parameters: ClassVar[tuple[str, ...]] = ()
    methods: Sequence[Method]
    kernel: type[Kernel] | None = None
    # Distances between transformed rows are the user's times 2**-exponent.
    exponent = 0
    # The Minkowski power under which a k-d tree can search the transformed rows.
    tree_power: float | None = None

    def __init__(self, name: MetricLike, params: Params) -> None:
        self.name, self.params = name, dict(params)
        self.base = self  # the density distance rests on another metric

    def read(self, X: TableLike) -> Points:
        """Check X, and give its rows as an array. The first call learns how to read it."""
        raise NotImplementedError

    def fit(self, rows: Points, weights: Weights) -> Points:
        """Learn from the reference rows, and return them as the kernel measures them."""
        return self.place(rows)

    def place(self, rows: Points) -> Points:
        """Apply what `fit` learned to rows from `read`."""
        return rows

    def transform(self, X: TableLike) -> Points:
        return self.place(self.read(X))

    def fixed_params(self) -> dict[str, Any]:
        """The parameters under which other rows are scored on the same scale as these."""
        return self.params

    def coordinates(self, points: Points) -> Points | None:
        """Coordinates in which Euclidean distance is like this metric, if there are any."""
        return None

    def count_rows(self, points: Points) -> int:
        return int(points.shape[0])

    def take(self, points: Points, rows: NDArray) -> Points:
        return points[rows]


@dataclass(eq=False)
class PreparedData:
    """Checked rows, as their fitted metric has transformed them."""

    metric: Metric
    points: Points
    weights: Weights
    backend: Backend = CPU
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @property
    def n(self) -> int:
        return len(self.weights)

    @property
    def width(self) -> float:
        """The values that a row holds, on average."""
        return self.points.size / self.n  # a sparse matrix counts only those that it stores

    @property
    def kernel(self) -> type[Kernel]:
        assert self.metric.kernel is not None
        return self.metric.kernel

    @property
    def direct(self) -> PreparedData:
        """These rows on the CPU, under the metric that measures one pair at a time."""
        return self.cached("direct", lambda: replace(self, metric=self.metric.base, backend=CPU))

    def cached[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Work that serves every labeling. A copy made by `replace` starts afresh."""
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]

    def take(self, rows: NDArray) -> PreparedData:
        points = self.metric.take(self.points, rows)
        return replace(self, points=points, weights=self.weights.take(rows))

    def unweighted(self) -> PreparedData:
        return replace(self, weights=Weights(np.ones(self.n)))

    def with_new_rows(self, new: Points) -> PreparedData:
        """Transformed rows appended with weight 0, so that they are only ever queries."""
        if is_sparse(self.points):
            points = sparse.vstack([self.points, sparse.csr_array(new)], format="csr")
        else:
            points = np.concatenate([self.points, dense(new)])
        weights = Weights(np.pad(self.weights.original, (0, new.shape[0])))
        return replace(self, points=points, weights=weights)


@dataclass
class ClusterSumsQuery:
    """The sums that a caller wants: from its target rows to the clusters of all rows.

    A method calls `sink(labeling, first, rows, sums)` until it has covered every
    cluster for every target outside the noise. `sums[c, j]` is the weighted sum of
    the distances from `targets[rows][j]` to cluster `first + c`, or infinity where
    that cluster is proved to be neither the row's own nor its nearest. The sink may
    overwrite `sums`. It takes calls in any order, and ones about different rows from
    several threads.
    """

    codes: NDArray  # (labelings, n): cluster numbers from 0, and -1 for noise
    counts: list[int]  # clusters in each labeling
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

    def target_rows(self, rows: slice = slice(None)) -> Rows:
        return rows if self.targets is None else self.targets[rows]

    def one_by_one(self) -> Iterator[ClusterSumsQuery]:
        """A query of its own for each labeling."""
        return map(self.only, pieces(len(self.counts), 1))

    def only(self, labelings: slice) -> ClusterSumsQuery:
        counts = self.counts[labelings]
        return replace(
            self,
            codes=self.codes[labelings],
            counts=counts,
            sink=lambda labeling, *block: self.sink(labelings.start + labeling, *block),
            advance=lambda share: self.advance(share * len(counts) / len(self.counts)),
        )


class Kernel:
    """Computes tiles of distances among the data's rows, taken in `order`."""

    # Rows may be reordered, and equal rows merged, to suit the tiles.
    sortable = True
    foldable = False
    holds_gil = False
    dtype: Any = np.float64

    def __init__(self, data: PreparedData, order: NDArray | None) -> None:
        self.points = data.points if order is None else data.points[order]

    @staticmethod
    def nanoseconds(data: PreparedData) -> float:
        """Rough time for one pair on one core."""
        raise NotImplementedError

    @staticmethod
    def row_bytes(data: PreparedData) -> int:
        """Memory for the copies of one row that a tile needs."""
        return 32 * int(np.prod(data.points.shape[1:]))

    def against(self, sources: Rows, scratch: Array) -> Measure:
        """A function from target rows to their (sources, targets) tile.

        The tile may live in `scratch`, a flat array of `dtype`.
        """
        raise NotImplementedError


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
