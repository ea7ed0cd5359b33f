"""How many threads we may use, and holding native libraries to their share."""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import lru_cache, partial

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from .internals import in_joblib_worker


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> dict[str, ThreadpoolController]:
    # Finding them takes longer than scoring small data, and only an import adds any.
    controller = ThreadpoolController()
    return {api: controller.select(user_api=api) for api in ("blas", "openmp")}


def _pools(api: str) -> ThreadpoolController:
    return _libraries(len(sys.modules))[api]


def _limits(api: str) -> list[int]:
    return [pool.num_threads for pool in _pools(api).lib_controllers]


def in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def native_threads() -> int:
    """The threads that this caller may keep busy without oversubscribing."""
    if in_joblib_worker() and not in_main_thread():
        return 1  # one of joblib's threads: its siblings have the other cores
    # threadpoolctl sees no BLAS under Apple's Accelerate.
    return min(_limits("blas") or _limits("openmp") or [cpu_count()])


class _BlasLimit:
    """Holds BLAS to one thread for as long as any of our threads needs that.

    OpenBLAS has one limit for the process, and threadpoolctl lets only the thread that
    set it restore it. So the main thread keeps the limit for itself and whatever it
    starts, while other threads share one that a helper thread keeps.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._set_by_main = False
        self._restore = ExitStack()

    def _set(self) -> None:
        self._set_by_main, limit = in_main_thread(), partial(_pools("blas").limit, limits=1)
        if self._set_by_main:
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
            counted = in_main_thread() or not self._set_by_main
            self._holders += counted
            # MKL has a limit for each thread, which another thread cannot have set.
            unlimited = max(_limits("blas"), default=1) > 1
        try:
            with _pools("blas").limit(limits=1) if unlimited else nullcontext():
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
    """Limit OpenMP in the calling thread. None only restores the limit afterwards.

    On Windows the limit is process-wide, so whoever starts threads that set it must
    restore it once they have all finished.
    """
    with _pools("openmp").limit(limits=count):
        yield
