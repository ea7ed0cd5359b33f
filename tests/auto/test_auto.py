import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_circles, make_moons

from skclustereval import (
    AutoClusterer,
    SilhouetteKSelector,
    adjusted_rand_score,
    silhouette_samples,
)

RNG = np.random.default_rng(0)
CASES = {
    "crescents": (make_moons(500, noise=0.06, random_state=0), "HDBSCAN"),
    "rings": (make_circles(600, noise=0.04, factor=0.4, random_state=0), "HDBSCAN"),
    "touching blobs": (
        make_blobs(900, centers=5 * np.array([[0, 0], [1, 0], [0, 1], [1, 1]]), random_state=0),
        None,
    ),
    "two pairs of blobs": (
        make_blobs(400, centers=[[0, 0], [7, 0], [80, 0], [87, 0]], random_state=0),
        None,
    ),
    "200 columns": (make_blobs(500, 200, centers=6, cluster_std=9, random_state=0), "KMeans"),
    "a sample's worth and more": (make_moons(6000, noise=0.05, random_state=0), "HDBSCAN"),
}


@pytest.mark.parametrize("name", CASES)
def test_recovers(name):
    (X, y), algorithm = CASES[name]
    auto = AutoClusterer(random_state=0).fit(X, y)
    results, best = auto.results_, auto.best_index_
    assert results["ari"][best] == adjusted_rand_score(y, auto.labels_) > 0.93
    assert auto.algorithm_ == (algorithm or auto.algorithm_) == results["algorithm"][best]
    assert auto.reason_.startswith(f"{auto.algorithm_} with {len(set(y))} clusters")
    assert (results["rank"][best], results["score"][best]) == (1, auto.best_score_)
    assert_array_equal(auto.candidate_labels_[best], auto.labels_)
    assert_allclose(
        auto.sample_scores_,
        silhouette_samples(X, auto.labels_, metric=auto.metric_),
        rtol=0,
        atol=1e-9,
    )


def test_overlap_goes_to_a_mixture():
    X = overlapping()
    auto = AutoClusterer(random_state=0).fit(X)
    assert (auto.algorithm_, auto.n_clusters_) == ("GaussianMixture", 2)
    assert "overlap" in auto.reason_


@pytest.mark.parametrize("seed", range(6))
def test_loses_nothing_on_plain_blobs(seed):
    X, y = make_blobs(300, [2, 10, 60][seed % 3], centers=3 + seed, random_state=seed)
    auto, loop = AutoClusterer(random_state=0), SilhouetteKSelector(random_state=0)
    assert (
        adjusted_rand_score(y, auto.fit_predict(X))
        >= adjusted_rand_score(y, loop.fit_predict(X)) - 0.01
    )


def test_other_forms_units_and_pickles():
    X, _ = CASES["crescents"][0]
    auto = pickle.loads(pickle.dumps(AutoClusterer(random_state=0).fit(X)))
    assert_array_equal(auto.best_estimator_.labels_, auto.labels_)
    assert auto.score(X) == pytest.approx(auto.best_score_)
    for other in (X.tolist(), sparse.csr_array(X), X * 1e-9, X + 1.7e9, X * 1e200):
        assert (
            adjusted_rand_score(auto.labels_, AutoClusterer(random_state=0).fit_predict(other)) == 1
        )


def overlapping():
    spreads = np.repeat([[2, 0.5], [0.5, 2]], 600, axis=0)
    return np.random.default_rng(0).normal(size=(1200, 2)) * spreads + np.repeat(
        [[0, 0], [3, 0]], 600, axis=0
    )


def test_a_mixture_predicts_and_says_that_it_ignores_weights():
    X = overlapping()
    with pytest.warns(UserWarning, match="GaussianMixture won, and takes no sample_weight"):
        auto = AutoClusterer(random_state=0).fit(X, sample_weight=np.full(1200, 0.5))
    assert_array_equal(auto.predict(X), auto.labels_)


def test_the_winner_takes_raw_rows_and_can_be_fitted_again():
    X, _ = make_blobs(300, 60, centers=4, random_state=0)
    auto = AutoClusterer(random_state=0).fit(X)
    assert_array_equal(auto.best_estimator_.predict(X), auto.labels_)
    assert_array_equal(clone(auto.best_estimator_).fit(X).labels_, auto.labels_)
    with pytest.raises(ValueError, match="4 clusters from 3 rows"):
        clone(auto.best_estimator_).fit(X[:3])


def test_a_column_that_is_named_as_an_id_is_left_out():
    X, y = make_blobs(200, centers=12 * np.eye(3), random_state=0)
    table = pd.DataFrame(X).assign(customer_id=RNG.integers(10**6, size=200), shop="Oslo")
    auto = AutoClusterer(random_state=0).fit(table)
    assert auto.preprocessing_["customer_id"] == "left out: an identifier"
    assert adjusted_rand_score(y, auto.labels_) == 1


def test_too_few_rows_for_a_mixture_get_none():
    line = np.random.default_rng(0).normal(size=(30, 2)) * (1, 0.05)
    auto = AutoClusterer(random_state=0).fit(line)
    assert "round blobs" in auto.reason_
    assert "GaussianMixture" not in auto.results_["algorithm"]
