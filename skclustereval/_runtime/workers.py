"""Running tasks on threads, through joblib, or on a Dask cluster."""

import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from joblib import Parallel, delayed

from . import internals
from .notices import recorded_warnings
from .threads import native_threads, one_blas_thread, openmp_threads


def check_n_jobs(n_jobs: object) -> None:
    if not (n_jobs is None or (hasattr(n_jobs, "__index__") and n_jobs)):
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}.")


def count_jobs(n_jobs: int | None) -> int | None:
    """The workers that `n_jobs` asks for, or None if nobody has set it."""
    count = internals.configured_jobs(n_jobs)
    if count and internals.in_joblib_worker() and internals.backend_uses_threads():
        return min(count, native_threads())
    return count


def on_a_cluster(n_jobs: int | None) -> bool:
    return internals.backend_is_remote() and (count_jobs(n_jobs) or 1) > 1


def count_threads(n_jobs: int | None) -> int:
    """Threads for work in this process, where a cluster's size means nothing."""
    return native_threads() if on_a_cluster(n_jobs) else count_jobs(n_jobs) or native_threads()


def map_threads[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> Iterator[Result]:
    """Yield results in order, holding at most two for each thread.

    joblib's own threads run ahead of the reader without bound, and are polled every
    10 ms, which is as long as many whole passes take.
    """
    if threads <= 1 or len(tasks) <= 1:
        yield from map(function, tasks)
        return
    limited = one_blas_thread()(function)
    running: deque[Future[Result]] = deque()
    with one_blas_thread(), openmp_threads(None):
        pool = ThreadPoolExecutor(threads)
        try:
            for task in tasks:
                running.append(pool.submit(limited, task))
                if len(running) >= 2 * threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def map_joblib[Shared, Task, Result](
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    n_jobs: int | None,
    prefer: str | None = None,
    if_lost: Callable[[Exception], Result] | None = None,
) -> Iterator[Result]:
    """Yield `function(shared, task)` in order, from joblib's active backend.

    `if_lost` gives the result of a task that killed every Dask worker that ran it.
    """
    if internals.dask_client() is not None and on_a_cluster(n_jobs):
        yield from _map_dask(function, shared, tasks, if_lost)
        return
    return_as = "generator" if internals.backend_streams_results() else "list"
    key = uuid.uuid4()
    _CALLS[key] = call = _Call()
    with openmp_threads(None):
        try:
            yield from Parallel(n_jobs, prefer=prefer, return_as=return_as)(
                delayed(_run)(key, function, shared, task) for task in tasks
            )
        finally:
            call.stop()
            del _CALLS[key]


@dataclass
class _Call:
    """The threads at work for one `map_joblib`. joblib leaves them running after Ctrl-C."""

    threads: set[int] = field(default_factory=set)
    changed: threading.Condition = field(default_factory=threading.Condition)

    def stop(self) -> None:
        with self.changed:
            for ident in self.threads:
                internals.stop_thread(ident)
            self.changed.wait_for(lambda: not self.threads, timeout=0.5)


_CALLS: dict[uuid.UUID, _Call] = {}


def _run[Shared, Task, Result](
    key: uuid.UUID, function: Callable[[Shared, Task], Result], shared: Shared, task: Task
) -> Result:
    call = _CALLS.get(key) or _Call()  # another process has no record of the call
    with call.changed:
        call.threads.add(threading.get_ident())
    try:
        return function(shared, task)
    finally:
        with call.changed:
            call.threads.discard(threading.get_ident())
            call.changed.notify()


@dataclass(eq=False, repr=False)
class _Constant[Shared]:
    value: Shared

    def __call__(self) -> Shared:
        return self.value


def _map_dask[Shared, Task, Result](
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    if_lost: Callable[[Exception], Result] | None,
) -> Iterator[Result]:
    """Straight through the client: joblib waits for ever on a task that Dask gave up on."""
    from distributed import KilledWorker, wait

    client = internals.dask_client()
    # Scattered data is lost with the worker that holds it. A task's result is also sent
    # once to each worker, and can be made again. Dask warns that this task is large.
    with recorded_warnings():
        everywhere = client.submit(_Constant(shared), pure=False)
    futures = deque(client.submit(function, everywhere, task, pure=False) for task in tasks)
    try:
        for task in tasks:
            try:
                yield futures.popleft().result()
            except KilledWorker:
                # Dask also blames the tasks that were waiting on the worker that died.
                wait(list(futures))
                try:
                    yield client.submit(function, everywhere, task, pure=False).result()
                except KilledWorker as error:
                    if if_lost is None:
                        raise
                    yield if_lost(error)
    finally:
        client.cancel(list(futures))
