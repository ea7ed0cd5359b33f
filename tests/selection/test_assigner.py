import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import load_digits, load_wine, make_blobs, make_moons
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skclustereval import AutoClusterer, ClusterAssigner, SilhouetteKSelector, adjusted_rand_score


def test_crescents():
    X, y = make_moons(3000, noise=0.06, random_state=0)
    assigner = ClusterAssigner.from_estimator(DBSCAN(0.15).fit(X[:1000]), X[:1000])
    assert adjusted_rand_score(y[1000:], assigner.predict(X[1000:])) > 0.99


@pytest.mark.parametrize(
    "metric",
    [
        "euclidean",
        "cityblock",
        "cosine",
        "correlation",
        "chebyshev",
        "canberra",
        "seuclidean",
        "mahalanobis",
        "sqeuclidean",
    ],
)
def test_scores_are_exact(metric):
    X, y = make_blobs(260, 4, cluster_std=4, random_state=0)
    old, new, y = X[:200], X[200:], y[:200]
    params = {
        "seuclidean": {"V": old.var(axis=0, ddof=1)},
        "mahalanobis": {"VI": np.linalg.inv(np.cov(old.T))},
    }.get(metric, {})
    assigner = pickle.loads(pickle.dumps(ClusterAssigner(metric).fit(old, y)))
    means = np.stack(
        [cdist(new, old[y == c], metric, **params).mean(axis=1) for c in range(3)], axis=1
    )
    own = np.eye(3, dtype=bool)[assigner.predict(new)]
    a, b = means[own], np.where(own, np.inf, means).min(axis=1)
    assert_allclose(assigner.score_samples(new), (b - a) / np.maximum(a, b), rtol=0, atol=1e-9)


def test_novelty():
    X, y = make_blobs(9000, 5, centers=3, cluster_std=[0.5, 1, 2], random_state=0)
    assigner = ClusterAssigner().fit(X[:3000], y[:3000])
    assert 0.004 < assigner.is_novel(X[3000:]).mean() < 0.02
    assert assigner.is_novel(X[:500] + 30).all()
    digits, y = load_digits(return_X_y=True)
    assert ClusterAssigner().fit(digits[::2], y[::2]).is_novel(digits[1::2]).mean() < 0.03


@pytest.mark.parametrize("make", [SilhouetteKSelector, AutoClusterer])
def test_a_selector_keeps_its_clusters(make):
    wine = load_wine(as_frame=True).data
    pipeline = make_pipeline(StandardScaler(), make(random_state=0)).fit(wine[::2])
    names = [f"kind {c}" for c in range(pipeline[-1].n_clusters_)]
    assigner = ClusterAssigner.from_estimator(pipeline, wine[::2], names)
    assert_array_equal(assigner.predict(wine), np.array(names)[pipeline.predict(wine)])
    assert assigner.score_samples(wine).mean() > 0.15


@pytest.mark.parametrize("model", [KMeans(n_init=3), AgglomerativeClustering()])
def test_preprocessing_inside_a_selector(model):
    wine = load_wine(as_frame=True).data
    selector = SilhouetteKSelector(make_pipeline(StandardScaler(), model), [3], random_state=0).fit(
        wine
    )
    assert_array_equal(
        ClusterAssigner.from_estimator(selector, wine).predict(wine), selector.labels_
    )


def test_a_mixed_table():
    rng, premium = np.random.default_rng(0), np.arange(600) % 2 == 1
    table = pd.DataFrame(
        {
            "bill": np.where(premium, 100, 30) + rng.normal(0, 5, 600),
            "plan": np.where(premium, "year", "month"),
        }
    )
    assigner = ClusterAssigner(max_rows=300).fit(table, np.where(premium, "premium", "basic"))
    new = pd.DataFrame({"bill": [31, 5000, np.nan], "plan": ["month", "year", "year"]})
    assert assigner.predict(new).tolist() == ["basic", "premium", "premium"]
    assert assigner.is_novel(new).tolist() == [False, True, False]
    assert len(assigner.rows_) < 350
    for auto in [AutoClusterer(random_state=0).fit(table)]:
        assert ClusterAssigner.from_estimator(auto, table).is_novel(new[:2]).tolist() == [
            False,
            True,
        ]
