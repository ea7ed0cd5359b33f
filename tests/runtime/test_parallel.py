"""joblib's backends: equal results, warnings that arrive, no oversubscription."""

import _thread
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import numpy as np
import pytest
from joblib import Parallel, delayed, parallel_config
from numpy.testing import assert_array_equal
from sklearn.cluster import Birch, KMeans
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info, threadpool_limits

from skclustereval import NoSplit, SilhouetteKSelector, silhouette_score
from skclustereval._distances.methods import tiles
from skclustereval._runtime import threads
from skclustereval._runtime.workers import count_threads
from skclustereval._search import fits

X, Y = make_blobs(3000, 4, centers=4, random_state=1)


def limits():
    return {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}


class Spy(KMeans):
    """Warns, and notes the threads that it could use."""

    def fit(self, X, y=None, sample_weight=None):
        warnings.warn("from a fit", UserWarning, stacklevel=1)
        self.threads_ = max(limits().values())
        return super().fit(X)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_backends(backend):
    selector = SilhouetteKSelector(Spy(), range(2, 7), n_scored=900, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        want = selector.fit(X).results_["score"]
    before = limits()
    with parallel_config(backend), pytest.warns(UserWarning, match="from a fit") as caught:
        selector.set_params(n_jobs=2).fit(X)
    assert len(caught) == 1
    assert_array_equal(selector.results_["score"], want)
    assert selector.best_estimator_.threads_ <= max(1, os.cpu_count() // 2)
    assert limits() == before


@pytest.mark.parametrize("backend", ["loky", "threading"])
@pytest.mark.parametrize("inner", [None, -1])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_nested_in_a_parallel_search(backend, inner):
    def busy_threads(selector, X):
        return max(count_threads(selector.n_jobs), selector.best_estimator_.threads_)

    selector, before = SilhouetteKSelector(Spy(), [3, 4, 5], n_jobs=inner), limits()
    search = GridSearchCV(
        selector,
        {"average": ["micro", "macro"]},
        scoring=busy_threads,
        cv=NoSplit(),
        refit=False,
        n_jobs=2,
    )
    with parallel_config(backend):
        used = search.fit(X).cv_results_["mean_test_score"]
    assert used.max() <= max(1, os.cpu_count() // 2)
    assert limits() == before


def test_default_threads_follow_blas():
    for count in (1, 2):
        with threadpool_limits(count, "blas"):
            assert count_threads(None) == count
    assert Parallel(2, prefer="threads")(delayed(count_threads)(None) for _ in "ab") == [1, 1]


def test_overlapping_calls_restore_the_limits():
    before = limits()
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: silhouette_score(X, Y), range(12)))) == 1
    assert limits() == before


@pytest.fixture
def interruptible():
    """A process that runs in the background starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_an_interrupt_stops_the_pass(monkeypatch):
    started, run = [], tiles.Tiler.run

    def interrupting(tiler, job):
        started.append(job)
        if len(started) == 1:
            _thread.interrupt_main()
        return run(tiler, job)

    monkeypatch.setattr(tiles.Tiler, "run", interrupting)
    before, running = limits(), threading.active_count()
    big = np.random.default_rng(0).random((60_000, 2))
    with pytest.raises(KeyboardInterrupt):
        silhouette_score(big, big[:, 0] > 0.5, n_jobs=2)
    assert len(started) <= 5  # of about 80
    assert limits() == before
    assert threading.active_count() <= running + 1


@pytest.mark.skipif(os.name == "nt", reason="it sends a POSIX signal")
def test_an_interrupt_during_the_density_tree_does_not_crash():
    script = """
import os, signal, threading, numpy, skclustereval
X = numpy.random.default_rng(0).random((400_000, 5))
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    skclustereval.silhouette_score(X, X[:, 0] > 0.5, metric="density", n_jobs=2)
except KeyboardInterrupt:
    print("interrupted")
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout == "interrupted\n"


def test_threads_are_used_where_no_blas_is_found(monkeypatch):
    monkeypatch.setattr(threads, "_limits", lambda api: [] if api == "blas" else [7])
    assert threads.native_threads() == 7


def test_concurrent_sweeps_keep_their_own_warnings():
    class Talking(KMeans):
        def fit(self, X, y=None, sample_weight=None):
            warnings.warn(f"seed {self.random_state}, k {self.n_clusters}", stacklevel=1)
            return super().fit(X)

    def sweep(seed):
        return SilhouetteKSelector(Talking(random_state=seed), [3, 4, 5], n_jobs=2).fit(X[:300])

    with (
        warnings.catch_warnings(record=True, action="always") as caught,
        ThreadPoolExecutor(4) as pool,
    ):
        list(pool.map(sweep, range(8)))
    said = sorted(str(each.message) for each in caught if "seed" in str(each.message))
    assert said == [f"seed {seed}, k {k}" for seed in range(8) for k in (3, 4, 5)]


@pytest.mark.usefixtures("interruptible")
def test_an_interrupt_stops_fits_on_threads():
    stopped = []

    class Endless(KMeans):
        def fit(self, X, y=None, sample_weight=None):
            try:
                if self.n_clusters == 3:
                    _thread.interrupt_main()
                for _ in range(3000):
                    time.sleep(0.01)
            except SystemExit:
                stopped.append(self.n_clusters)
                raise

    with parallel_config("threading"), pytest.raises(KeyboardInterrupt):
        SilhouetteKSelector(Endless(), [2, 3], n_jobs=2).fit(X[:100])
    assert 3 in stopped


@pytest.mark.parametrize(
    ("model", "returns"),
    [
        (KMeans(), True),
        (KMeans(init=lambda *_: 0), True),  # joblib can pickle a lambda
        (reduce(lambda inner, _: Birch(n_clusters=inner), range(20_000), None), False),
    ],
    ids=["plain", "lambda", "deep"],
)
def test_a_worker_keeps_a_model_that_is_too_deep_to_send(model, returns):
    from_elsewhere = fits._Shared([None], 1, False, caller=(None, 0))
    fit = fits._run(from_elsewhere, (0, lambda _: fits.FitResult(model)))
    assert (fit.model is model) == returns
