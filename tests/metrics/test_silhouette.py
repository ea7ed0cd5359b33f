"""The rules for noise, averages and weights, and the result."""

import dataclasses
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.exceptions import FitFailedWarning

from skclustereval import (
    adjusted_rand_score,
    silhouette_analysis,
    silhouette_batch,
    silhouette_samples,
    silhouette_score,
)

LINE = np.array([[0.0], [2], [6], [10], [11], [50]])


def test_every_field_by_hand():
    result = silhouette_analysis(LINE * 1e200, list("aabbcn"), noise_label="n")
    assert_allclose(result.cohesion / 1e200, [2, 2, 4, 4, 0, np.nan])
    assert_allclose(result.separation / 1e200, [8, 6, 5, 1, 3, np.nan])
    assert_allclose(result.samples, [3 / 4, 2 / 3, 1 / 5, -3 / 4, 0, 0])
    assert result.neighbors.tolist()[:2] + result.neighbors.tolist()[3:] == list("bbcbn")
    assert result.clusters.tolist() == list("abc")
    assert_array_equal(result.cluster_sizes, [2, 2, 1])
    assert_allclose(result.cluster_scores, [17 / 24, -11 / 40, 0])
    assert (result.score, result.stderr) == (pytest.approx(result.samples.mean()), 0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.score = 1


@pytest.mark.parametrize("average", ["micro", "macro"])
def test_noise_scales_the_score_by_its_share(average):
    labels = [0, 0, 1, 1, 1, -1]
    without = silhouette_score(LINE[:5], labels[:5], average=average)
    assert silhouette_score(LINE, labels, average=average) == pytest.approx(without * 5 / 6)
    as_cluster = silhouette_score(LINE, labels, noise_label=None, average=average)
    assert as_cluster == pytest.approx(silhouette_score(LINE, [0, 0, 1, 1, 1, 7], average=average))


def test_macro_is_the_mean_of_cluster_means():
    s = silhouette_samples(LINE, [0, 0, 1, 1, 1, 1])
    macro = silhouette_score(LINE, [0, 0, 1, 1, 1, 1], average="macro")
    assert macro == pytest.approx((s[:2].mean() + s[2:].mean()) / 2)


def test_equal_rows_score_zero():
    assert_array_equal(silhouette_samples(np.ones((4, 2)), [0, 0, 1, 1]), 0)
    for metric in ("euclidean", "cosine", "manhattan", "density"):
        assert silhouette_score(sparse.csr_array((600, 9)), np.arange(600) % 2, metric=metric) == 0


@pytest.mark.parametrize(("weight", "want"), [(0.5, 0), (1, 0), (1.25, 0.25), (2, 1), (9, 1)])
def test_the_only_row_of_a_cluster(weight, want):
    weights = [1, 1, 1, 1, 1, weight]
    assert silhouette_samples(LINE, [0, 0, 1, 1, 1, 2], sample_weight=weights)[-1] == pytest.approx(
        want
    )


def test_fractional_zero_and_lopsided_weights():
    result = silhouette_analysis(LINE[:5], [0, 0, 1, 1, 1], sample_weight=[1, 1e-13, 2.5, 0.5, 0])
    assert_allclose(result.cohesion, [2, 2, 4 * 0.5 / 2, 4, (5 * 2.5 + 0.5) / 3], rtol=1e-12)


def test_weights_are_copies_where_a_row_is_not_near_itself():
    rng = np.random.default_rng(0)
    X, labels, weights = (
        rng.random((30, 5)) < 0.3,
        rng.integers(3, size=30),
        rng.integers(1, 4, 30),
    )
    X[:3] = False
    for metric in ("russellrao", "cosine", "seuclidean"):
        got = silhouette_samples(X, labels, metric=metric, sample_weight=weights)
        want = silhouette_samples(X.repeat(weights, 0), labels.repeat(weights), metric=metric)
        assert_allclose(got.repeat(weights), want, rtol=0, atol=1e-12)


def test_batches_of_frames_nothing_and_faults():
    frame = pd.DataFrame({"two": [0, 0, 0, 1, 1, 1], "three": list("aabbcc")})
    assert [len(result.clusters) for result in silhouette_batch(LINE, frame)] == [2, 3]
    assert silhouette_batch(LINE, []) == []
    with pytest.warns(FitFailedWarning, match=r"labelings\[0\].*1 cluster"):
        one, two = silhouette_batch(LINE, [[0] * 6, frame["two"]])
    assert np.isnan([one.score, *one.samples]).all()
    assert two.score == silhouette_score(LINE, frame["two"])


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_batches_keep_names(make):
    labelings = {"two": [0, 0, 0, 1, 1, 1], "three": list("aabbcc")}
    results = silhouette_batch(LINE, make(labelings))
    assert list(results.keys()) == ["two", "three"]
    for name, labels in labelings.items():
        assert (results[name].name, results[name].score) == (name, silhouette_score(LINE, labels))


@pytest.mark.parametrize("scale", [1e-320, 1e307])
@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "manhattan", "seuclidean", "gower", "density"]
)
def test_weights_at_the_ends_of_the_floats(scale, metric):
    rng = np.random.default_rng(0)
    X, labels, weights = rng.random((90, 3)), rng.integers(3, size=90), rng.integers(1, 5, 90)
    usual = weights * (1e15 if scale > 1 else 1 / 8)
    got, want = (
        silhouette_analysis(X, labels, metric=metric, sample_weight=w)
        for w in (weights * scale, usual)
    )
    assert_allclose([got.score, *got.samples], [want.score, *want.samples], rtol=0, atol=1e-9)
    got, want = (
        adjusted_rand_score(labels, X[:, 0] > 0.5, sample_weight=w)
        for w in (weights * scale, usual)
    )
    assert got == pytest.approx(want, abs=1e-9)


def test_a_score_names_any_metric_but_euclidean():
    labels = [0, 0, 0, 1, 1, 1]
    assert "metric" not in repr(silhouette_analysis(LINE, labels, metric="l2"))
    assert "metric='density'" in repr(silhouette_analysis(LINE, labels, metric="density"))


def test_hdbscans_label_for_missing_values_is_noise():
    gappy = np.c_[LINE, [1, 1, 1, 1, np.nan, np.nan]]
    got, want = (
        silhouette_score(gappy, [0, 0, 1, 1, c, c], metric="nan_euclidean") for c in (-3, -1)
    )
    assert got == want
    assert len(silhouette_analysis(LINE, [0, 0, 1, 1, -3, -3]).clusters) == 3


def test_to_frame_keeps_the_index():
    result = silhouette_analysis(LINE, [0, 0, 1, 1, 1, 1])
    frame = result.to_frame(pd.Index(list("uvwxyz"), name="id"))
    assert frame.index.name == "id"
    assert frame.loc["w"].tolist() == [1, result.samples[2], result.cohesion[2], 5, 0]
    with pytest.raises(ValueError, match="2 entries"):
        result.to_frame([1, 2])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev", "density"])
@pytest.mark.parametrize("k", [30, 1500])
def test_memory_stays_within_working_memory(metric, k):
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(3000, 3)), np.arange(3000) % k
    with config_context(working_memory=4):
        tracemalloc.start()
        silhouette_score(X, labels, metric=metric, n_jobs=8)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 4 * 2**20  # all distances would take 69 MiB


@pytest.mark.parametrize("metric", ["manhattan", "precomputed"])
def test_threads_keep_to_the_callers_working_memory(metric):
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(3000, 60)), np.arange(3000) % 8
    data = cdist(X, X).astype(np.float32) if metric == "precomputed" else X
    limit = 20 if metric == "precomputed" else 6
    with config_context(working_memory=limit):
        tracemalloc.start()
        silhouette_score(data, labels, metric=metric, n_jobs=8)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < limit * 2**20
