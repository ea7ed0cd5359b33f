"""The metrics, and the choice of a method for each request."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import NamedTuple, Protocol

from .._runtime.memory import budget, reuse_freed_memory
from .._runtime.threads import one_blas_thread
from . import bounds, cosine, density, manhattan, moments, scan, sparse_manhattan, stream, tiles
from .euclidean import EuclideanKernel
from .general import CallableKernel, GeneralKernel
from .haversine import HaversineKernel
from .interface import Kernel, Request, Space
from .precomputed import PrecomputedKernel
from .sparse_euclidean import SparseEuclideanKernel

# Under these seconds of work, limiting BLAS costs more than its threads could.
TINY = 5e-5


class Method(Protocol):
    """A module that sums distances by cluster, exactly."""

    def cost(self, space: Space, counts: Sequence[int], n_targets: int) -> float:
        """Rough nanoseconds on one core; infinite where the method does not apply."""

    def run(self, space: Space, request: Request) -> None: ...


class Metric(NamedTuple):
    kernel: type[Kernel] = GeneralKernel
    methods: tuple[Method, ...] = (tiles, stream)
    # If not 0: distances ignore a shift of the data, and grow as its scale to this power.
    degree: int = 0
    params: tuple[str, ...] = ("w",)
    boolean: bool = False
    sparse_kernel: type[Kernel] | None = None
    on_devices: bool = False


METRICS = {
    "euclidean": Metric(
        EuclideanKernel,
        (tiles, stream, bounds, manhattan),
        degree=1,
        params=(),
        sparse_kernel=SparseEuclideanKernel,
        on_devices=True,
    ),
    "sqeuclidean": Metric(moments.SquaredKernel, (moments,), degree=2, params=(), on_devices=True),
    "cosine": Metric(cosine.CosineKernel, (cosine,), params=(), on_devices=True),
    "manhattan": Metric(methods=(tiles, stream, manhattan, sparse_manhattan), degree=1, params=()),
    "precomputed": Metric(PrecomputedKernel, (tiles, scan), params=()),
    "chebyshev": Metric(degree=1),
    "minkowski": Metric(degree=1, params=("p", "w")),
    "braycurtis": Metric(),
    "canberra": Metric(),
    "hamming": Metric(),
    "haversine": Metric(HaversineKernel, params=()),
    "jensenshannon": Metric(params=()),
    "nan_euclidean": Metric(params=("squared", "missing_values")),
    "dice": Metric(boolean=True),
    "jaccard": Metric(boolean=True),
    "rogerstanimoto": Metric(boolean=True),
    "russellrao": Metric(boolean=True),
    "sokalsneath": Metric(boolean=True),
    "yule": Metric(boolean=True),
}
_CALLABLE = Metric(CallableKernel)


def describe(metric: str | Callable) -> Metric:
    return _CALLABLE if callable(metric) else METRICS[metric]


def cheapest(space: Space, counts: Sequence[int], n_targets: int) -> tuple[Method, float]:
    """The quickest method for a request, and its rough seconds on one core."""
    methods: tuple[Method, ...] = describe(space.metric).methods
    if space.min_samples is not None:
        methods = (density,)
    costs = [method.cost(space, counts, n_targets) for method in methods]
    return methods[costs.index(min(costs))], min(costs) / 1e9


def sum_distances(space: Space, request: Request) -> None:
    method, seconds = cheapest(space, request.counts, request.n_targets)
    reuse_freed_memory(min(budget() // 4, 2**24))
    with one_blas_thread() if seconds > TINY else nullcontext(), space.device.active():
        method.run(space, request)


def is_quadratic(method: Method) -> bool:
    """Whether scoring fewer rows makes a method cheaper."""
    return method in (tiles, stream, bounds, scan)
