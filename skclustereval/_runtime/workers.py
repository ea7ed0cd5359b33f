"""Running the tasks of a distance pass, on threads or through joblib."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import (
    LokyBackend,
    MultiprocessingBackend,
    SequentialBackend,
    ThreadingBackend,
    get_active_backend,
)

from .threads import count_jobs

T = TypeVar("T")
R = TypeVar("R")

_ONE_MACHINE = (LokyBackend, MultiprocessingBackend, SequentialBackend, ThreadingBackend)


def on_a_cluster(n_jobs: int | None) -> bool:
    """Whether to use a joblib backend that reaches beyond this machine, like Dask's."""
    return not isinstance(get_active_backend()[0], _ONE_MACHINE) and (count_jobs(n_jobs) or 1) > 1


def map_threads(function: Callable[[T], R], tasks: Sequence[T], threads: int) -> Iterator[R]:
    """Yield results in order, holding at most two a thread.

    joblib's own threads run ahead of the reader without bound, and are polled every
    10 ms, which is as long as many whole passes take.
    """
    if threads <= 1 or len(tasks) <= 1:
        yield from map(function, tasks)
        return
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[R]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(function, task))
            if len(running) >= 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(eq=False, repr=False)
class _Constant:
    value: Any

    def __call__(self) -> Any:
        return self.value


def map_joblib(
    function: Callable[[Any, T], R],
    shared: Any,
    tasks: Sequence[T],
    n_jobs: int | None,
    prefer: str | None = None,
) -> Iterator[R]:
    """Yield `function(shared, task)` in order, from joblib's active backend."""
    client = getattr(get_active_backend()[0], "client", None)
    if client is not None and on_a_cluster(n_jobs):
        # Data that joblib scatters is lost with the worker that holds it. Dask also
        # sends a task's result once to each worker, and can always make it again.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(_Constant(shared), pure=False)
    yield from Parallel(n_jobs, prefer=prefer, return_as="generator")(
        delayed(function)(shared, task) for task in tasks
    )
