"""Everything that leans on what joblib, scikit-learn or Python does not promise.

A new release of any of them is most likely to break this file.
"""

import ctypes
import heapq
from typing import Any

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from numpy.typing import NDArray

# With a connectivity graph, AgglomerativeClustering stops early from this k, and renumbers.
AGGLOMERATIVE_EARLY_STOP = 100


def in_joblib_worker() -> bool:
    return bool(get_active_backend()[0].nesting_level)


def backend_uses_threads() -> bool:
    return bool(getattr(get_active_backend()[0], "uses_threads", False))


def backend_streams_results() -> bool:
    """The multiprocessing backend can only return a finished list."""
    return bool(get_active_backend()[0].supports_return_generator)


def dask_client() -> Any:
    """The client of joblib's Dask backend, or None under any other backend."""
    return getattr(get_active_backend()[0], "client", None)


def configured_jobs(n_jobs: int | None) -> int | None:
    """Read `n_jobs` as joblib does, but give None if nobody has set it."""
    backend, configured = get_active_backend()
    if configured is None and backend.default_n_jobs != 1:
        configured = backend.default_n_jobs  # Dask's is all workers
    if n_jobs is None and configured is None:
        return None
    return int(effective_n_jobs(configured if n_jobs is None else n_jobs))


def backend_is_remote() -> bool:
    """Whether the backend may reach beyond this machine, as Dask's does."""
    return type(get_active_backend()[0]).__module__ != "joblib._parallel_backends"


def stop_thread(ident: int) -> None:
    """Raise SystemExit in another thread, as soon as it next runs Python code."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(ident), ctypes.py_object(SystemExit))


def agglomerative_order(children: NDArray, k: int) -> list[int]:
    """The top nodes of k clusters, in the order in which scikit-learn numbers them."""
    n = len(children) + 1
    heap = [2 - 2 * n]
    for _ in range(k - 1):
        first, second = children[-heap[0] - n].tolist()
        heapq.heappush(heap, -first)
        heapq.heappushpop(heap, -second)
    return [-node for node in heap]


class AcceptsSampleWeight:
    """A search with several scorers asks each of them this before it passes weights."""

    def _accept_sample_weight(self) -> bool:
        return True
