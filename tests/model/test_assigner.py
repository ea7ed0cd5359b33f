import pickle
import re
from functools import partial

import forms
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, Birch, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, load_wine, make_blobs, make_moons
from sklearn.decomposition import PCA, KernelPCA
from sklearn.impute import KNNImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.manifold import TSNE
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from skclustereval import (
    AutoClusterer,
    ClusterAssigner,
    SilhouetteKSelector,
    SilhouetteSearch,
    adjusted_rand_score,
)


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
    assert len(assigner.rows_) == 300
    for auto in [AutoClusterer(random_state=0).fit(table)]:
        assert ClusterAssigner.from_estimator(auto, table).is_novel(new[:2]).tolist() == [
            False,
            True,
        ]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "gower"])
def test_repeated_rows_do_not_make_fresh_ones_novel(metric):
    X, y = make_blobs(4000, 5, centers=3, random_state=0)
    assigner = ClusterAssigner(metric).fit(X[:1000].repeat(6, axis=0), y[:1000].repeat(6))
    assert 0.002 < assigner.is_novel(X[1000:]).mean() < 0.03
    assert len(assigner.rows_) == 1000


MOONS = make_moons(3000, noise=0.05, random_state=0)[0]
SOURCES = {
    "selector": lambda: SilhouetteKSelector(k_values=[2, 3]),
    "graph winner": lambda: AutoClusterer([2], random_state=0),
    "DBSCAN": lambda: DBSCAN(0.15),
    "Birch": lambda: Birch(threshold=1e-3, n_clusters=2),
    "selector of DBSCAN": lambda: SilhouetteSearch(DBSCAN(), {"eps": [0.15]}),
    "mixture in a pipeline": lambda: make_pipeline(PCA(), GaussianMixture(2)),
}


@pytest.mark.parametrize("source", SOURCES)
def test_max_rows_bounds_the_pickle(source):
    fitted = SOURCES[source]().fit(MOONS)
    before = pickle.dumps(fitted)
    stored = pickle.dumps(ClusterAssigner.from_estimator(fitted, MOONS, max_rows=50))
    assert sum(value.tobytes() in stored for value in MOONS[:, 0]) <= 50
    assert len(stored) < 6000  # under 2 bytes for each training row, in whatever form
    labels = fitted.labels_ if hasattr(fitted, "labels_") else fitted.predict(MOONS)
    assert np.mean(pickle.loads(stored).predict(MOONS) == labels) > 0.9
    assert len(pickle.dumps(fitted)) == len(before)


def test_a_model_that_holds_no_rows_still_predicts():
    selector = SilhouetteKSelector(k_values=[7], random_state=0).fit(MOONS)
    assigner = ClusterAssigner.from_estimator(selector, MOONS, max_rows=20)
    assert_array_equal(assigner.predict(MOONS), selector.labels_)


def test_quantiles_are_not_rows():
    pipeline = make_pipeline(QuantileTransformer(n_quantiles=400), KMeans(2)).fit(MOONS[:400])
    assert len(ClusterAssigner.from_estimator(pipeline, MOONS[:400], max_rows=50).rows_) > 45


@pytest.mark.parametrize(
    "step",
    [
        KNNImputer(),
        KernelPCA(2, kernel="rbf"),
        Nystroem(),
        make_column_transformer((make_pipeline(StandardScaler(), Nystroem()), [1])),
    ],
)
def test_a_step_that_keeps_rows_cannot_be_bounded(step):
    pipeline = make_pipeline(StandardScaler(), step, KMeans(2)).fit(rows := MOONS[:400])
    with pytest.raises(ValueError, match=rf"{type(step).__name__} keeps [14]00 .*max_rows=None"):
        ClusterAssigner.from_estimator(pipeline, rows, max_rows=50)
    assert len(ClusterAssigner.from_estimator(pipeline, rows).rows_) == 400


def customers(visits=1):
    y = np.arange(600) % 2
    emails = [f"person{i // visits}@example.com" for i in range(600)]
    bills = 70 * y + np.random.default_rng(0).normal(30, 5, 600)
    return pd.DataFrame({"bill": bills, "email": emails}), y


def count_emails(assigner):
    return len(set(re.findall(rb"person\d+@", pickle.dumps(assigner))))


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("form", forms.TABLES)
def test_other_rows_categories_are_not_stored(form, ordered):
    table, y = customers()
    if ordered:
        table["email"] = pd.Categorical(table["email"], ordered=True)
    table = forms.TABLES[form](table)
    assigner = ClusterAssigner(max_rows=50).fit(table, y)
    assert count_emails(assigner) <= 50 == len(assigner.rows_)
    assert np.mean(pickle.loads(pickle.dumps(assigner)).predict(table) == y) > 0.98


@pytest.mark.parametrize("visits", [1, 5])
@pytest.mark.parametrize("make", [AutoClusterer, partial(SilhouetteKSelector, metric="gower")])
def test_nor_are_they_stored_by_an_encoder_or_an_index(make, visits):
    table, y = customers(visits)
    table = table.astype({"email": "category"}).set_index(["email", y], drop=False)
    fitted = make(k_values=[2], random_state=0).fit(table)
    assigner = ClusterAssigner.from_estimator(fitted, table, max_rows=50)
    assert count_emails(assigner) <= 50 + 30 * (visits > 1)  # and the encoder's commonest levels
    assert adjusted_rand_score(y, assigner.predict(table)) == 1
    assert_array_equal(fitted.predict(table), fitted.labels_)


def test_max_rows_keeps_a_row_of_every_cluster():
    sizes = [2000, 900, *[3] * 28]
    X, y = make_blobs(sizes, centers=50 * np.eye(30), random_state=0)
    y[::50] = -1
    for most in (30, 31, 100):
        assigner = ClusterAssigner(max_rows=most).fit(X, y)
        assert (len(assigner.rows_), len(assigner.classes_)) == (most, 30)
    with pytest.raises(ValueError, match=r"30 clusters\. Pass at least 60"):
        ClusterAssigner(max_rows=29).fit(X, y)


POINTS, LABELS = make_blobs(40, centers=[[0, 0], [9, 9]], random_state=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ClusterAssigner(novelty_rate=1).fit(POINTS, LABELS), "novelty_rate"),
        (lambda: ClusterAssigner(max_rows=0.5).fit(POINTS, LABELS), "max_rows"),
        (lambda: ClusterAssigner("precomputed").fit(cdist(POINTS, POINTS), LABELS), "features"),
        (lambda: ClusterAssigner().fit(POINTS, -np.ones(40)), "Every row is noise"),
        (lambda: ClusterAssigner().fit(POINTS, np.ones(40)).score_samples(POINTS), "2 clusters"),
        (lambda: ClusterAssigner.from_estimator(KMeans(2).fit(POINTS), POINTS, "aa"), "different"),
        (
            lambda: ClusterAssigner.from_estimator(
                SilhouetteKSelector(make_pipeline(TSNE(perplexity=5), KMeans()), [2]).fit(POINTS),
                POINTS,
            ),
            "cannot transform new rows",
        ),
    ],
)
def test_clear_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_novelty_follows_the_cluster_that_predict_gives():
    rng = np.random.default_rng(0)
    X = np.r_[rng.uniform(0, 1, 900), rng.uniform(2, 60, 900)][:, None]
    labels = (X[:, 0] > 1.5).astype(int)
    # The model gives the edge of the loose cluster to the tight one, whose rows all vote otherwise.
    model = KMeans(2, init=[[0.5], [30]], n_init=1, max_iter=1).fit(X)
    model.labels_, model.cluster_centers_ = labels, np.array([[0.5], [9.5]])
    edge = np.linspace(3, 4.5, 20)[:, None]
    by_model = ClusterAssigner.from_estimator(model, X)
    by_vote = ClusterAssigner().fit(X, labels)
    assert (set(by_model.predict(edge)), set(by_vote.predict(edge))) == ({0}, {1})
    assert by_model.is_novel(edge).all()
    assert by_vote.is_novel(edge).mean() < 0.2
