"""Metrics as fitted objects, and the ones that have a method of their own."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import config_context, metrics

from skclustereval import silhouette_samples
from skclustereval._distances.methods import sparse_manhattan
from skclustereval._distances.metrics.density import Density
from skclustereval._distances.neighbors import distances
from skclustereval._distances.table import prepare
from skclustereval._metrics.clustering import Clustering
from skclustereval._metrics.scoring import score_all

RNG = np.random.default_rng(0)
X, LABELS = RNG.normal(size=(80, 4)) * (1, 5, 1e3, 1), RNG.integers(3, size=80)
WORDS = sparse.csr_matrix(RNG.random((80, 90)) * (RNG.random((80, 90)) < 0.15))


@pytest.mark.parametrize(
    ("metric", "learned"),
    [
        ("seuclidean", {"V": X[:50].var(axis=0, ddof=1)}),
        ("mahalanobis", {"VI": np.linalg.inv(np.cov(X[:50].T))}),
        ("correlation", {}),
        ("chebyshev", {}),
    ],
)
def test_new_rows_get_what_the_reference_rows_taught(metric, learned):
    data = prepare(X[:50], metric)
    both = data.with_new_rows(data.metric.transform(X[50:]))
    got = distances(both, np.arange(50, 80), np.arange(50))
    assert_allclose(got, cdist(X[50:], X[:50], metric, **learned), rtol=1e-10, atol=1e-14)


def test_new_rows_keep_their_offset_scale_and_categories():
    for old, new, metric, want in [
        (np.array([[0], [4]]) + 2**62, np.array([[1]]) + 2**62, "euclidean", [1, 3]),
        ([[0], [4e200]], [[1e200]], "euclidean", [1e200, 3e200]),
        ([["a", "x"], ["b", "x"]], [["b", "new"]], "hamming", [1, 0.5]),
    ]:
        data = prepare(old, metric)
        got = distances(data.with_new_rows(data.metric.transform(new)), np.array([2]), np.arange(2))
        assert_allclose(np.ldexp(got[0], data.metric.exponent), want, rtol=1e-12)


def test_densities_over_the_same_rows_share_no_tree():
    data = prepare(X)
    for min_samples in (2, 9):
        dense = replace(data, metric=Density(data.metric, min_samples))
        (got,) = score_all(dense, [Clustering(LABELS, data.weights)])
        D = reference.density_distances(cdist(X, X), min_samples)
        assert_allclose(got.samples(), reference.widths(D, LABELS), rtol=0, atol=1e-9)


@pytest.mark.parametrize("metric", ["correlation", "seuclidean"])
def test_sparse_rows_stay_sparse(metric):
    for options in ({"metric": metric}, {"metric": "density", "metric_params": {"metric": metric}}):
        got, want = (silhouette_samples(A, LABELS, **options) for A in (WORDS, WORDS.toarray()))
        assert_allclose(got, want, rtol=0, atol=1e-10)
    wide = sparse.random(2000, 5000, 0.01, "csr", random_state=0)
    for table in (wide, pd.DataFrame.sparse.from_spmatrix(wide)):
        with config_context(working_memory=16):
            tracemalloc.start()
            silhouette_samples(table, np.arange(2000) % 4, metric=metric)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert peak < 30 * 2**20  # dense, it would take 76 MiB


def test_sparse_manhattan_with_a_year_beside_one_hot_columns(force):
    table = np.c_[
        2000 + RNG.integers(20, size=80), np.eye(30)[LABELS], np.eye(30)[RNG.integers(30, size=80)]
    ]
    force(sparse_manhattan)
    got = silhouette_samples(sparse.csr_array(table), LABELS, metric="manhattan")
    assert_allclose(got, reference.silhouettes(table, LABELS, "manhattan"), rtol=0, atol=1e-12)


def test_more_calls_that_scikit_learn_takes():
    def on_sparse_rows(a, b):
        return abs(a - b).sum() + (a.nnz != b.nnz)

    for data, options in [
        (WORDS[:25], {"metric": on_sparse_rows}),
        (X[:25], {"ensure_all_finite": False}),
    ]:
        want = metrics.silhouette_samples(data, LABELS[:25], **options)
        assert_allclose(silhouette_samples(data, LABELS[:25], **options), want, rtol=0, atol=1e-9)
    by_covariance = silhouette_samples(X, LABELS, metric="mahalanobis", V=np.cov(X.T))
    assert_allclose(
        by_covariance, reference.widths(cdist(X, X, "mahalanobis"), LABELS), rtol=0, atol=1e-9
    )


def test_a_function_takes_series_of_unequal_length():
    def gap(a, b):
        return abs(np.nansum(a) - np.nansum(b))

    series = [row[: 1 + i % 4] for i, row in enumerate(X)]
    padded = np.array([np.r_[row, [np.nan] * (4 - len(row))] for row in series])
    want = reference.silhouettes([[row.sum()] for row in series], LABELS)
    for form in (
        series,
        [row.tolist() for row in series],
        pd.Series(series),
        padded,
        padded[..., None],
    ):
        assert_allclose(silhouette_samples(form, LABELS, metric=gap), want, rtol=0, atol=1e-9)
