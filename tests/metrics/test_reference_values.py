"""Values from R, mclust and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.datasets import make_blobs

from skclustereval import (
    SilhouetteKSelector,
    adjusted_rand_score,
    silhouette_analysis,
    silhouette_batch,
    silhouette_samples,
    silhouette_score,
)


def test_r_widths_neighbours_and_ari(shared):
    paths = [path for path in (shared / "r").glob("*.npz") if path.stem != "ruspini"]
    assert len(paths) > 60
    for path in paths:
        r = np.load(path)
        data = np.load(shared / ("simple" if "Simple" in path.stem else "suite") / path.name)
        X, labels = data["X"], data["labels"][0]
        for metric in ("euclidean", "manhattan"):
            result = silhouette_analysis(X, labels, metric=metric)
            assert_allclose(result.samples, r[f"width_{metric}"], rtol=0, atol=1e-9)
            differ = (result.neighbors != r[f"neighbor_{metric}"]).nonzero()[0]
            assert not len(differ) or path.stem in ("wut__z1", "wut__cross")
            for row in differ:  # R's choice must be just as near
                theirs = X[labels == r[f"neighbor_{metric}"][row]]
                mean = cdist(X[[row]], theirs, metric.replace("manhattan", "cityblock")).mean()
                assert mean == pytest.approx(result.separation[row], rel=1e-12)
        assert adjusted_rand_score(labels, r["ward_labels"]) == pytest.approx(r["ari"], abs=1e-12)


def test_ruspini(shared):
    r = np.load(shared / "r" / "ruspini.npz")
    result = silhouette_analysis(r["X"], r["labels"][0])
    assert_allclose(result.samples, r["width_euclidean"], rtol=0, atol=1e-9)
    assert_array_equal(result.neighbors, r["neighbor_euclidean"])
    scores = [result.score for result in silhouette_batch(r["X"], r["pam_labels"])]
    assert_allclose(scores, r["pam_avg_width"], rtol=0, atol=1e-9)
    selector = SilhouetteKSelector(random_state=0).fit(r["X"])
    assert (selector.best_k_, round(selector.best_score_, 4)) == (4, 0.7377)


def test_simple03(shared):
    X = np.load(shared / "simple" / "Simple03.npz")["X"]
    assert SilhouetteKSelector(k_values=(2, 4, 6, 8), random_state=0).fit(X).best_k_ == 4


X, LABELS = make_blobs(560, 6, centers=4, cluster_std=4, random_state=0)
PLAIN = "euclidean l2 l1 manhattan cityblock braycurtis canberra chebyshev "
PLAIN += "correlation cosine mahalanobis minkowski seuclidean sqeuclidean nan_euclidean"
BOOLEAN = "dice hamming jaccard matching rogerstanimoto russellrao sokalsneath yule"
CALLS = [(name, {}) for name in PLAIN.split() + BOOLEAN.split()] + [
    ("haversine", {}),
    ("minkowski", {"p": 3}),
    ("minkowski", {"p": 1.5, "w": np.arange(6.0)}),
    ("sqeuclidean", {"w": np.arange(6.0)}),
    ("correlation", {"w": np.arange(6.0)}),
    ("seuclidean", {"V": np.arange(1.0, 7)}),
    ("mahalanobis", {"VI": np.eye(6) + 0.3}),
    ("euclidean", {"squared": True, "n_jobs": 2, "working_memory": 1}),
]


@pytest.mark.parametrize(("metric", "keywords"), CALLS)
def test_calls_written_for_scikit_learn(metric, keywords):
    data = X[:, :2] / 20 if metric == "haversine" else X
    if metric in BOOLEAN.split():
        data = np.c_[X > 0, np.ones(len(X), bool)]
    # scikit-learn 1.10 drops the name "matching", which earlier programs still pass.
    theirs = "hamming" if metric == "matching" else metric
    want = metrics.silhouette_samples(data, LABELS, metric=theirs, **keywords)
    assert_allclose(
        silhouette_samples(data, LABELS, metric=metric, **keywords), want, rtol=0, atol=1e-9
    )


def test_haversine_of_places_centimetres_apart():
    places = np.radians([59.9, 10.7]) + X[:, :2] * 1e-9
    want = metrics.silhouette_samples(places, LABELS, metric="haversine")
    assert_allclose(silhouette_samples(places, LABELS, metric="haversine"), want, rtol=0, atol=1e-9)


def test_a_callable_and_its_keywords():
    def metric(a, b, cap):
        return min(abs(a[0] - b[0]), cap)

    want = metrics.silhouette_samples(X, LABELS, metric=metric, cap=5)
    assert_allclose(silhouette_samples(X, LABELS, metric=metric, cap=5), want, rtol=0, atol=1e-12)


def test_nan_euclidean_with_gaps_and_an_offset():
    gappy = np.rint(X * 64) / 64
    gappy[::7, 2] = gappy[::5, 0] = np.nan
    want = metrics.silhouette_samples(
        metrics.nan_euclidean_distances(gappy), LABELS, metric="precomputed"
    )
    assert_allclose(
        silhouette_samples(gappy + 1.7e9, LABELS, metric="nan_euclidean"), want, rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("metric", ["euclidean", "precomputed", "seuclidean"])
def test_sample_size_draws_the_same_rows(metric):
    data = cdist(X, X) if metric == "precomputed" else X
    options = {"metric": metric, "sample_size": 77, "random_state": 3}
    want = metrics.silhouette_score(data, LABELS, **options)
    assert silhouette_score(data, LABELS, **options) == pytest.approx(want, abs=1e-12)
