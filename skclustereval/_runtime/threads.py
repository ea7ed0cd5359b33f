"""How many threads we may use, and holding native libraries to their share."""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import lru_cache, partial

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> dict[str, ThreadpoolController]:
    # Finding them takes longer than scoring small data, and only an import adds any.
    controller = ThreadpoolController()
    return {api: controller.select(user_api=api) for api in ("blas", "openmp")}


def _pools(api: str) -> ThreadpoolController:
    return _libraries(len(sys.modules))[api]


def in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def native_threads() -> int:
    """The threads that this caller may keep busy without oversubscribing."""
    if get_active_backend()[0].nesting_level and not in_main_thread():
        return 1  # one of joblib's threads: its siblings have the other cores
    return min((pool.num_threads for pool in _pools("blas").lib_controllers), default=1)


def count_jobs(n_jobs: int | None) -> int | None:
    """Read `n_jobs` as joblib does, but None if nobody has set it."""
    backend, configured = get_active_backend()
    if configured is None and backend.default_n_jobs != 1:
        configured = backend.default_n_jobs  # Dask's is all workers
    if n_jobs is None and configured is None:
        return None
    count = int(effective_n_jobs(configured if n_jobs is None else n_jobs))
    shares_our_cores = backend.nesting_level and getattr(backend, "uses_threads", False)
    return min(count, native_threads()) if shares_our_cores else count


class _BlasLimit:
    """Holds BLAS to one thread for as long as any of our threads needs that.

    The limit is process-wide: with independent contexts, the last to leave would
    "restore" the limit that another had set. And threadpoolctl lets only the thread
    that set it restore it. So the main thread keeps a limit for itself and whatever
    it starts, while other threads leave the keeping to a helper.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._mains = False
        self._restore = ExitStack()

    def _set(self) -> None:
        self._mains, limit = in_main_thread(), partial(_pools("blas").limit, limits=1)
        if self._mains:
            self._restore.enter_context(limit())
        else:
            helper = self._restore.enter_context(ThreadPoolExecutor(1))
            restore = helper.submit(limit).result().restore_original_limits
            self._restore.callback(helper.submit, restore)

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._set()
            counted = in_main_thread() or not self._mains
            self._holders += counted
        try:
            yield
        finally:
            with self._lock:
                self._holders -= counted
                if not self._holders:
                    self._restore.close()


one_blas_thread = _BlasLimit()


def blas_share() -> AbstractContextManager:
    """Hold BLAS to one thread, if that is all that this caller may use.

    scikit-learn's k-means sets and restores the limit by itself. In sibling threads
    that restores the wrong value, unless it happens within our limit.
    """
    return one_blas_thread() if native_threads() == 1 else nullcontext()


@contextmanager
def openmp_threads(count: int | None) -> Iterator[None]:
    """Limit OpenMP in the calling thread; None leaves it alone."""
    with _pools("openmp").limit(limits=count):
        yield
