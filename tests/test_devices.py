"""PyTorch and CuPy arrays. Without a GPU, CPU tensors run the same code."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from test_methods import KINDS, blobs, case

from skclustereval import SilhouetteKSelector, silhouette_batch, silhouette_samples
from skclustereval._distances import bounds, tiles


@pytest.fixture(params=["torch-cpu", "torch-cuda", "cupy"])
def put(request):
    library, _, place = request.param.partition("-")
    module = pytest.importorskip(library)
    if place == "cuda" and not module.cuda.is_available():
        pytest.skip("no CUDA device")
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
        assert_allclose(mine.samples, theirs.samples, atol=1e-10)


def test_sampled_rows_and_integers(put):
    X, labels = blobs(np.random.default_rng(0), 5)
    X = (X * 100).astype(np.int32)
    got, want = (silhouette_samples(A, labels, n_scored=50, random_state=0) for A in (put(X), X))
    assert_allclose(got, want, atol=1e-10)


def test_long_float32_sums_of_equal_terms(put, monkeypatch):
    rng = np.random.default_rng(0)
    n = 40_000 if "cpu" not in str(put(np.zeros(1)).device) else 3000
    # Few distinct distances, so rounding errors add up and do not cancel.
    X = np.zeros((n, 256), np.float32)
    X[np.arange(n)[:, None], rng.integers(256, size=(n, 3))] = 0.7
    labelings = [rng.integers(2, size=n), X[:, :64].any(axis=1)]
    want = silhouette_batch(X.astype(float), labelings)
    monkeypatch.setattr(tiles, "SIDE", 1700)  # several runs a tile, as on a GPU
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
    assert_allclose(there.results_["score"], here.results_["score"], atol=1e-10)


def test_clear_errors(put):
    X, labels = blobs(np.random.default_rng(0), 3)
    for metric in ("manhattan", "density", "precomputed"):
        with pytest.raises(ValueError, match=f"{metric}.*euclidean"):
            silhouette_samples(put(X), labels, metric=metric)
    X[7, 1] = np.nan
    with pytest.raises(ValueError, match="NaN in row 7"):
        silhouette_samples(put(X), labels)
