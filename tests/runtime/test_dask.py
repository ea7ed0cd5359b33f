"""A real Dask cluster on this machine's loopback address."""

import os
import signal
import warnings
from pathlib import Path

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from skclustereval import SilhouetteKSelector, silhouette_samples

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")
X, Y = make_blobs(9000, 30, centers=4, random_state=0)


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def test_both_stages_spread_and_x_travels_once(client):
    selector = SilhouetteKSelector(KMeans(), range(2, 14), random_state=0)
    want = selector.fit(X).results_["score"], selector.sample_scores_
    with parallel_config(backend="dask"), distributed.get_task_stream(client) as stream:
        selector.fit(X)
    assert_array_equal(selector.results_["score"], want[0])
    assert_array_equal(selector.sample_scores_, want[1])
    for stage in ("_run", "run"):
        assert len({task["worker"] for task in stream.data if task["key"].startswith(stage)}) == 2
    logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
    for log in logs.values():
        keys = [key for transfer in log for key in transfer["keys"]]
        assert len(keys) == len(set(keys)) <= 2  # once for the fits, once for the pass


class Fatal(KMeans):
    """Kills the first worker that fits k=4, and warns."""

    def fit(self, X, y=None, sample_weight=None, flag=None):
        warnings.warn("from a worker", UserWarning, stacklevel=1)
        if flag and self.n_clusters == 4:
            die_once(flag)
        return super().fit(X)


def die_once(flag):
    distributed.get_worker()  # raises anywhere but in one of this test's workers
    if not Path(flag).exists():
        Path(flag).touch()
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("stage", ["fits", "distances"])
def test_a_worker_killed_mid_sweep(client, tmp_path, stage):
    client.wait_for_workers(2)
    flag = str(tmp_path / "killed")
    if stage == "fits":
        selector = SilhouetteKSelector(Fatal(), range(2, 9), random_state=0)
        with warnings.catch_warnings(action="ignore"):
            want = selector.fit(X).sample_scores_
        with parallel_config(backend="dask"), pytest.warns(UserWarning, match="from a worker"):
            got = selector.fit(X, flag=flag).sample_scores_
    else:

        def metric(a, b):
            if a[0] == b[0] + 333 or a[0] == b[0] - 333:
                die_once(flag)
            return abs(a[0] - b[0])

        line = np.arange(700.0)[:, None]
        want = silhouette_samples(line, Y[:700], metric=lambda a, b: abs(a[0] - b[0]))
        with parallel_config(backend="dask"):
            got = silhouette_samples(line, Y[:700], metric=metric)
    assert Path(flag).exists()
    assert_array_equal(got, want)


@pytest.mark.parametrize("stage", ["fits", "distances"])
def test_a_task_that_always_kills_its_worker_raises(stage):
    class Deadly(KMeans):
        def fit(self, X, y=None, sample_weight=None):
            os._exit(1)

    def run():
        if stage == "fits":
            return SilhouetteKSelector(Deadly(), [2, 3], n_jobs=2).fit(X[:100])
        return silhouette_samples(X[:200], Y[:200], metric=deadly, n_jobs=2)

    def deadly(a, b):
        distributed.get_worker()  # raises anywhere but in one of this test's workers
        os._exit(1)

    options = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster),
        parallel_config(backend="dask"),
        pytest.raises((ValueError, distributed.KilledWorker), match=r"KilledWorker|workers died"),
    ):
        run()


def test_workers_within_this_process():
    options = {
        "processes": False,
        "protocol": "tcp",
        "n_workers": 2,
        "dashboard_address": None,
        "host": "127.0.0.1",
    }
    with distributed.Client(**options), parallel_config(backend="dask"):
        assert SilhouetteKSelector(KMeans(n_init=3), [3, 4, 5]).fit(X[:1200]).best_k_ == 4
