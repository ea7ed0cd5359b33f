"""Running the tasks of a distance pass, on threads or through joblib."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import (
    LokyBackend,
    MultiprocessingBackend,
    SequentialBackend,
    ThreadingBackend,
    get_active_backend,
)

T = TypeVar("T")
R = TypeVar("R")

_ONE_MACHINE = (
    LokyBackend,
    MultiprocessingBackend,
    SequentialBackend,
    ThreadingBackend,
)


def on_a_cluster() -> bool:
    """Whether joblib's active backend reaches beyond this machine, as Dask's does."""
    return not isinstance(get_active_backend()[0], _ONE_MACHINE)


def map_threads(
    function: Callable[[T], R], tasks: Sequence[T], threads: int
) -> Iterator[R]:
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


def map_joblib(
    function: Callable[[Any, T], R],
    shared: Any,
    tasks: Sequence[T],
    n_jobs: int | None,
    prefer: str | None = None,
) -> Iterator[R]:
    """Yield `function(shared, task)` in order, from joblib's active backend."""
    yield from Parallel(n_jobs, prefer=prefer, return_as="generator")(
        delayed(function)(shared, task) for task in tasks
    )
