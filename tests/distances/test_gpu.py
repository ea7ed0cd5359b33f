"""PyTorch and CuPy arrays. Without a GPU, its back end runs on CPU tensors."""

import sys
from collections import Counter
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
import reference
from hard_data import KINDS, blobs, case
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans

from skclustereval import SilhouetteKSelector, diagnose, silhouette_batch, silhouette_samples
from skclustereval._distances import gpu, table
from skclustereval._distances.methods import bounds, tiles


@pytest.fixture
def like_a_gpu(monkeypatch):
    """Take the GPU's branches with CPU tensors, which must not mix with NumPy's arrays.

    Yields, for each PyTorch function, the entries in its calls' first arguments.
    """
    torch = pytest.importorskip("torch")
    entries = Counter()

    class Apart(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            name = function.__name__
            assert name not in ("__array__", "__array_wrap__"), "a tensor reached NumPy"
            mixed = any(isinstance(arg, np.ndarray) for arg in args)
            assert not mixed or name in ("tensor", "__getitem__"), f"an array reached {name}"
            if name != "__get__" and args and isinstance(args[0], torch.Tensor):
                entries[name] += args[0].numel()
            return function(*args, **(kwargs or {}))

    def backend_for(X):
        return gpu.TorchBackend(X.device) if isinstance(X, torch.Tensor) else gpu.CPU

    monkeypatch.setattr(table, "backend_for", backend_for)
    monkeypatch.setattr(gpu.TorchBackend, "free_bytes", lambda self: 2**31)
    monkeypatch.setattr(gpu.TorchBackend, "tile_side", 1100)
    with Apart():
        yield entries


@pytest.fixture(params=["torch-cpu", "torch-like-a-gpu", "torch-cuda", "cupy"])
def put(request):
    library, _, place = request.param.partition("-")
    module = pytest.importorskip(library)
    if place == "cuda" and not module.cuda.is_available():
        pytest.skip("no CUDA device")
    if place == "like-a-gpu":
        request.getfixturevalue("like_a_gpu")
        place = "cpu"
    return module.asarray if library == "cupy" else lambda X: module.tensor(X, device=place)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_accuracy(put, metric):
    for kind in KINDS:
        if "nanoseconds" in kind:
            continue
        X, labels = case(kind, 14)
        got = silhouette_samples(put(X), put(labels), metric=metric)
        tolerance = 1e-5 if X.dtype == np.float32 else 1e-9
        want = reference.silhouettes(X, labels, metric)
        assert_allclose(got, want, rtol=0, atol=tolerance, err_msg=kind)


@pytest.mark.parametrize("method", [tiles, bounds])
def test_weights_and_batches(put, method, force):
    rng = np.random.default_rng(0)
    X, labels = blobs(rng, 20, k=12, n=2000)
    labelings, weights = [labels, labels % 3 - 1], rng.integers(4, size=2000)
    want = silhouette_batch(X, labelings, sample_weight=weights)
    force(method)
    got = silhouette_batch(put(X), labelings, sample_weight=put(weights))
    for mine, theirs in zip(got, want, strict=True):
        assert_allclose(mine.samples, theirs.samples, rtol=0, atol=1e-10)


def test_sampled_rows_and_integers(put):
    X, labels = blobs(np.random.default_rng(0), 5)
    X = (X * 100).astype(np.int32)
    got, want = (silhouette_samples(A, labels, n_scored=50, random_state=0) for A in (put(X), X))
    assert_allclose(got, want, rtol=0, atol=1e-10)


def test_long_float32_sums_of_equal_terms(put):
    rng = np.random.default_rng(0)
    n = 40_000 if "cpu" not in str(put(np.zeros(1)).device) else 3000
    # Few distinct distances, so rounding errors add up and do not cancel.
    X = np.zeros((n, 256), np.float32)
    X[np.arange(n)[:, None], rng.integers(256, size=(n, 3))] = 0.7
    labelings = [rng.integers(2, size=n), X[:, :64].any(axis=1)]
    want = silhouette_batch(X.astype(float), labelings)
    for mine, theirs in zip(silhouette_batch(put(X), labelings), want, strict=True):
        assert_allclose(mine.samples, theirs.samples, rtol=0, atol=1e-5)


def test_reduced_precision_settings_do_not_leak_in():
    torch = pytest.importorskip("torch")
    place = "cuda" if torch.cuda.is_available() else "cpu"
    X, labels = case("float32", 126)
    tensor = torch.tensor(X, device=place, requires_grad=True)
    torch.set_float32_matmul_precision("medium")
    try:
        with torch.autocast(place):
            got = silhouette_samples(tensor, labels)
    finally:
        torch.set_float32_matmul_precision("highest")
    assert_allclose(got, reference.silhouettes(X, labels), rtol=0, atol=1e-5)


def test_a_selector_reaches_the_device_through_score_on(put):
    X, _ = blobs(np.random.default_rng(0), 5, k=4)
    there, here = (
        SilhouetteKSelector(KMeans(), range(2, 7), score_on=f, random_state=0).fit(X)
        for f in (put, None)
    )
    assert_allclose(there.results_["score"], here.results_["score"], rtol=0, atol=1e-10)
    got, want = (diagnose(selector, X, random_state=0) for selector in (there, here))
    assert_allclose(got.indices["davies_bouldin"], want.indices["davies_bouldin"])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_moments_of_more_rows_than_one_run(put, metric, force):
    X, labels = blobs(np.random.default_rng(0), 3, k=5, n=9000)
    weights = (labels != 2) * 1.5
    want = silhouette_samples(X, labels, metric=metric, sample_weight=weights)
    if metric == "euclidean":
        force(bounds)
    got = silhouette_samples(put(X), labels, metric=metric, sample_weight=weights)
    assert_allclose(got, want, rtol=0, atol=1e-10)


def test_a_gpu_is_spared_repeated_work(like_a_gpu, monkeypatch, force):
    torch, entries = pytest.importorskip("torch"), like_a_gpu
    rng, n, built = np.random.default_rng(0), 5500, []
    X = rng.normal(size=(n, 16)).astype(np.float32)
    X[::500] = X[1::500] + 1e-3  # a few pairs at risk
    labelings = [X[:, :k].argmax(axis=1) for k in (2, 3, 5)]
    want = silhouette_batch(X.astype(float), labelings)
    membership = gpu._GpuMembership
    monkeypatch.setattr(gpu, "_GpuMembership", lambda *args: built.append(1) or membership(*args))
    force(tiles)
    for mine, theirs in zip(silhouette_batch(torch.tensor(X), labelings), want, strict=True):
        assert_allclose(mine.samples, theirs.samples, rtol=0, atol=1e-5)
    assert len(built) == n / 1100  # once a block, not once a tile
    assert n * n / 2 < entries["sqrt"] < 0.61 * n * n
    assert 0 < entries["lt"] < 0.01 * n * n  # only risky rows are masked


@pytest.mark.parametrize("metric", ["manhattan", "density", "precomputed", "gower"])
def test_other_metrics_are_scored_on_the_host(put, metric):
    X, labels = blobs(np.random.default_rng(0), 3)
    X = reference.distances(X).astype(float) if metric == "precomputed" else X
    got, want = (silhouette_samples(A, labels, metric=metric) for A in (put(X), X))
    assert_allclose(got, want, rtol=0, atol=1e-12)


def test_cupy_keeps_to_its_pools_limit(monkeypatch):
    pool = SimpleNamespace(free_bytes=lambda: 100, used_bytes=lambda: 300, get_limit=lambda: 1000)
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(get_default_memory_pool=lambda: pool))
    device = MagicMock(mem_info=(10**9, 10**9))
    assert gpu.CuPyBackend(device).free_bytes() == 700
    pool.get_limit = lambda: 0
    assert gpu.CuPyBackend(device).free_bytes() == 10**9 + 100


def test_clear_errors(put):
    X, labels = blobs(np.random.default_rng(0), 3)
    X[7, 1] = np.nan
    with pytest.raises(ValueError, match="NaN in row 7"):
        silhouette_samples(put(X), labels)
