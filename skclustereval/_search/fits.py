"""Running fits in parallel, and bringing their errors and warnings home."""

import os
import pickle
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray
from sklearn import config_context, get_config

from .._inputs.labels import check_length, compact_dtype, read_labels
from .._model.recipe import FitResult
from .._runtime.notices import recorded_warnings, reemit_warnings
from .._runtime.progress import Advance, silent
from .._runtime.threads import blas_share, native_threads, one_blas_thread, openmp_threads
from .._runtime.types import Estimator, TableLike
from .._runtime.workers import count_jobs, map_joblib, on_a_cluster

# Models held at once, before the losing ones are dropped.
BATCH = 48
# With fewer rows, k-means loses more by waking threads than it gains.
FEW_ROWS = 1000
_INTERPRETER = uuid.uuid4()


class Deferred(NamedTuple):
    """In place of a model that is too large to build unless it wins."""

    build: Callable[[], Estimator]


def built(model: Estimator | Deferred) -> Estimator:
    return model.build() if isinstance(model, Deferred) else model


# One fit: the place of its input among those that all jobs share, and a function of that.
Job = tuple[int, Callable[[TableLike], FitResult]]


def clustered(
    model: Estimator | None, labels: NDArray, n: int, bic: float | None = None
) -> FitResult:
    """A clusterer's result, with its labels in the smallest integer type."""
    labels = read_labels(labels, "the clusterer's output")
    check_length(n, labels, "the clusterer's output")
    kind = labels.dtype.kind
    if kind not in "biu" and not (kind == "f" and (labels == labels.round()).all()):
        raise TypeError(f"a clusterer's labels must be integers, not {labels[:3]}.")
    compact = compact_dtype(int(labels.min()), int(labels.max()))
    return FitResult(model, labels.astype(compact), bic=bic)


def failure(error: Exception) -> FitResult:
    return FitResult(error=f"{type(error).__name__}: {error}")


def attempt(fit: Callable[[], FitResult]) -> FitResult:
    """Time a fit, record its warnings, and turn its exception into an error."""
    start = time.perf_counter()
    with recorded_warnings() as notices:
        try:
            result = fit()
        except Exception as error:
            result = failure(error)
    return result._replace(seconds=time.perf_counter() - start, notices=notices)


def _process() -> tuple[uuid.UUID, int]:
    return _INTERPRETER, os.getpid()


@dataclass
class _Shared:
    inputs: Sequence[TableLike]
    openmp: int  # for jobs that run in the caller's process
    one_blas: bool
    config: dict[str, Any] = field(default_factory=get_config)
    caller: tuple[uuid.UUID, int] = field(default_factory=_process)

    def blas_limit(self) -> Any:
        # Idle BLAS threads spin on the cores that OpenMP or the other jobs want.
        return one_blas_thread() if self.one_blas else blas_share()


def _run(shared: _Shared, job: Job) -> FitResult:
    place, fit = job
    with config_context(**shared.config):
        if shared.caller == _process():
            with openmp_threads(shared.openmp), shared.blas_limit():
                return attempt(lambda: fit(shared.inputs[place]))
        result = attempt(lambda: fit(shared.inputs[place]))
    return result._replace(model=None) if _too_deep(result.model) else result


def _too_deep(model: object) -> bool:
    """Whether pickling would exhaust the stack, as a large Birch does."""
    for _ in range(50):  # a margin for the frames of whoever sends it
        model = [model]
    try:
        pickle.dumps(model, 5, buffer_callback=lambda buffer: None)
    except Exception as error:  # joblib can pickle more than `pickle` can
        return isinstance(error, RecursionError)
    return False


def run_jobs(
    jobs: Sequence[Job],
    inputs: Sequence[TableLike],
    n_jobs: int | None,
    in_threads: bool,
    advance: Advance = silent,
    small: bool = False,
) -> list[FitResult]:
    """Run fits through joblib. `in_threads` says that they release the GIL.

    `small` fits run one after another, on one thread.
    """
    workers = 1 if small else max(1, min(count_jobs(n_jobs) or 1, len(jobs)))
    openmp = 1 if small else max(1, native_threads() // workers)
    shared = _Shared(inputs, openmp, one_blas=in_threads or workers > 1)
    if workers > 1 or (on_a_cluster(n_jobs) and len(jobs) > 1):
        fits = map_joblib(_run, shared, jobs, n_jobs, "threads" if in_threads else None, failure)
    else:
        fits = (_run(shared, job) for job in jobs)
    results = []
    # Held throughout, so that the fits' own changes to the warning filters are undone last.
    with shared.blas_limit(), recorded_warnings() as notices:
        for fit in fits:
            results.append(fit)
            advance(1 / len(jobs))
    reemit_warnings(notices)
    return results
