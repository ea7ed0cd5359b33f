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
from sklearn.metrics.pairwise import haversine_distances

from skclustereval import (
    ClusterAssigner,
    MapDisplay,
    silhouette_batch,
    silhouette_samples,
    silhouette_score,
)
from skclustereval._distances.methods import sparse_manhattan, tiles
from skclustereval._distances.metrics.density import Density
from skclustereval._distances.neighbors import distances
from skclustereval._distances.table import prepare
from skclustereval._metrics.labeling import Labeling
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
        (got,) = score_all(dense, [Labeling(LABELS, data.weights)])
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


POINTS, GROUPS = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 3


def test_wminkowski_weighs_before_the_power():
    got = silhouette_samples(POINTS, GROUPS, metric="wminkowski", p=3, w=[1, 2, 3])
    scaled = POINTS * [1, 2, 3]
    assert_allclose(got, reference.widths(cdist(scaled, scaled, "minkowski", p=3), GROUPS))


def test_a_function_may_round_below_zero_or_keep_copies_apart():
    copies, groups = POINTS.repeat(2, axis=0), GROUPS.repeat(2)
    got = silhouette_samples(copies, groups, metric=lambda a, b: np.abs(a - b).sum() - 1e-12)
    assert_allclose(got, reference.silhouettes(copies, groups, "manhattan"), atol=1e-9)

    def offset(a, b):
        return np.abs(a - b).sum() + 1

    weighted = silhouette_samples(POINTS, GROUPS, metric=offset, sample_weight=2)
    assert_allclose(weighted, silhouette_samples(copies, groups, metric=offset)[::2])


def test_new_rows_under_the_density_distance():
    rows = POINTS + 20 * GROUPS[:, None]
    assigner = ClusterAssigner("density").fit(rows, GROUPS)
    assert (assigner.predict(rows + 0.1) == GROUPS).all()
    assert assigner.score_samples(rows + 0.1).min() > 0.8
    part = silhouette_score(rows, GROUPS, metric="density", sample_size=40, random_state=0)
    assert part == pytest.approx(silhouette_score(rows, GROUPS, metric="density"))


def test_a_map_of_places_keeps_their_distances():
    places = np.radians([59.9, 10.7]) + POINTS[:, :2] * 1e-4
    drawn = MapDisplay.from_labels(places, GROUPS, metric="haversine").coordinates
    flat, round_ = cdist(drawn, drawn), haversine_distances(places)
    assert_allclose(flat / flat.max(), round_ / round_.max(), atol=1e-3)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_many_labelings_in_little_memory_take_a_few_passes_of_large_tiles(metric, monkeypatch):
    rng, jobs, run = np.random.default_rng(0), [], tiles.Tiler.run
    rows = rng.normal(size=(1500, 10))
    labelings = [rng.integers(-1, k, size=1500) for k in range(2, 41)]
    want = silhouette_batch(rows, labelings, metric=metric)
    monkeypatch.setattr(tiles.Tiler, "run", lambda *call: jobs.append(call[1].pairs) or run(*call))
    with config_context(working_memory=16):
        got = silhouette_batch(rows, labelings, metric=metric)
    for each, expected in zip(got, want, strict=True):
        assert_allclose(each.samples, expected.samples, rtol=0, atol=1e-12)
    assert np.median(jobs) > 200**2
    assert sum(jobs) < 10 * 1500**2 / 2


def test_wide_rows_in_many_clusters_and_the_least_memory():
    rows, groups = np.random.default_rng(0).normal(size=(60, 50)), np.arange(60) % 20
    with config_context(working_memory=0.01):
        assert_allclose(silhouette_samples(rows, groups), reference.silhouettes(rows, groups))


def test_a_block_of_noise_in_given_distances():
    rows, groups = np.random.default_rng(0).normal(size=(1200, 2)), np.arange(1200) % 2
    groups[:700] = -1
    got = silhouette_samples(cdist(rows, rows), groups, metric="precomputed")
    assert_allclose(got[700:], reference.silhouettes(rows[700:], groups[700:]), atol=1e-12)
