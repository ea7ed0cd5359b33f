"""The default clusterer, on sparse rows, at any scale, and beyond the size where it samples."""

import tracemalloc

import forms
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skclustereval import SilhouetteKSelector, silhouette_score
from skclustereval import adjusted_rand_score as ari

pytestmark = pytest.mark.filterwarnings("ignore::skclustereval.DoubtfulWinnerWarning")
X, Y = make_blobs(300, centers=12 * np.eye(4), random_state=0)


def select(rows, ks=range(2, 7), estimator=None, **options):
    return SilhouetteKSelector(estimator, ks, random_state=0, **options).fit(rows)


@pytest.mark.parametrize("n", [96, 97, 193, 4000])
def test_sparse_rows_do_as_well_as_dense_ones(n):
    rows = sparse.random(n, 500, 0.02, random_state=0)
    thin, filled = (select(each, [2, 5, 40], n_scored=50) for each in (rows, rows.toarray()))
    assert not thin.results_["error"].any()
    for k in (5, 40):
        inertias = [each.choose(rows, k=k).best_estimator_.inertia_ for each in (thin, filled)]
        assert_allclose(*inertias, rtol=0.01)
    assert_array_equal(thin.predict(rows), thin.labels_)
    assert_array_equal(thin.predict(rows.toarray()), thin.labels_)
    assert_array_equal(filled.predict(rows), filled.labels_)


def test_real_text(shared):
    data = np.load(shared / "whole" / "text__clinc150_oos.npz")
    rows = np.isin(data["labels"].ravel(), range(0, 150, 15))
    texts, intents = data["texts"][rows].tolist(), data["labels"].ravel()[rows]
    pipeline = make_pipeline(
        TfidfVectorizer(stop_words="english"), SilhouetteKSelector(None, [10], random_state=0)
    ).fit(texts)
    vectors, selector = pipeline[0].transform(texts), pipeline[-1]
    assert_array_equal(pipeline.predict(texts), selector.labels_)
    assert selector.best_score_ == pytest.approx(silhouette_score(vectors, selector.labels_))
    plain = KMeans(10, n_init=10, random_state=0).fit(vectors)
    assert selector.best_estimator_.inertia_ < 1.01 * plain.inertia_
    assert ari(intents, selector.labels_) > 0.9 * ari(intents, plain.labels_)


def test_one_hot_rows_beside_timestamps():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"shop": rng.integers(40, size=300), "second": 1.7e9 + 20 * Y + rng.normal(size=300)}
    )
    encode = make_column_transformer((OneHotEncoder(), ["shop"]), remainder="passthrough")
    pipeline = make_pipeline(encode, SilhouetteKSelector(random_state=0)).fit(table)
    assert sparse.issparse(encode.transform(table))
    assert ari(Y, pipeline[-1].labels_) == 1
    assert_array_equal(pipeline.predict(table), pipeline[-1].labels_)


def test_hashed_text_takes_memory_for_the_winner_alone():
    words = np.random.default_rng(0).integers(8, size=(300, 6)) + 8 * Y[:, None]
    rows = HashingVectorizer(n_features=2**18).transform(
        [" w".join(map(str, [0, *w])) for w in words]
    )
    tracemalloc.start()
    selector = select(rows, range(2, 21))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 2**18 * 8  # all candidates have 209 centres
    assert ari(Y, selector.labels_) == 1
    for each in (selector, selector.choose(rows, k=3)):
        assert_array_equal(each.best_estimator_.predict(rows), each.labels_)


@pytest.mark.filterwarnings("ignore:.*sparse columns", "ignore:X (does not have valid|has) feature")
@pytest.mark.parametrize("fitted", forms.NUMBERS)
def test_rows_of_any_form_can_follow_those_of_any_other(fitted):
    rows = np.c_[Y == 0, Y, X.astype(np.float32)].astype(float)
    selector = select(forms.NUMBERS[fitted](rows), [4])
    assert_array_equal(
        selector.best_estimator_.predict(forms.NUMBERS[fitted](rows)), selector.labels_
    )
    for form in ("float64", "float32", "csc_array float32"):
        assert_array_equal(selector.predict(forms.NUMBERS[form](rows)), selector.labels_)


@pytest.mark.parametrize(
    "form", [np.array, lambda rows: sparse.csr_array(np.pad(rows, [(0, 0), (0, 20)]))]
)
@pytest.mark.parametrize(
    ("scale", "dtype"),
    [(1e200, float), (1e-200, float), (1e306, float), (1e30, "f4"), (1e-30, "f4")],
)
def test_any_scale(form, scale, dtype):
    rows = form((X * scale).astype(dtype))
    selector = select(rows)
    assert ari(Y, selector.labels_) == 1
    assert_array_equal(selector.predict(rows), selector.labels_)
    centres = selector.best_estimator_.cluster_centers_[:, :4] / scale
    assert_allclose(selector.transform(rows) / scale, cdist(X, centres), atol=1e-4)


@pytest.mark.parametrize("estimator", [None, KMeans(n_init=5)])
def test_predict_is_safe_for_timestamps(estimator):
    seconds = 1.7e9 + np.c_[10 * Y + X[:, 0] % 1]
    selector = select(seconds, estimator=estimator)
    assert ari(Y, selector.labels_) == 1
    assert_array_equal(selector.predict(seconds), selector.labels_)
    assert ari(Y, selector.best_estimator_.predict(seconds)) < 0.9  # which is why we have our own


def test_dates_beside_numbers():
    table = pd.DataFrame({"day": pd.to_datetime(1.7e9 + 1e5 * Y + X[:, 0], unit="s"), "x": X[:, 1]})
    selector = select(table)
    assert ari(Y, selector.labels_) == 1
    assert_array_equal(selector.predict(table), selector.labels_)


def test_float32_map_coordinates_get_the_labels_that_they_predict():
    places = (5e6 + np.random.default_rng(0).normal(0, 6, (2000, 2))).astype(np.float32)
    selector = select(places, [5])
    assert_array_equal(selector.predict(places), selector.labels_)


@pytest.mark.parametrize(
    "form", [np.array, lambda rows: sparse.csr_array(np.pad(rows, [(0, 0), (0, 20)]))]
)
def test_a_sample_of_large_data_keeps_the_rare_clusters(form):
    centres = [[0, 0, 0], [10, 0, 0], [0, 10, 0], [300, 0, 0], [0, 0, 300]]
    points, y = make_blobs([30_000, 20_000, 10_000, 12, 5], centers=centres, random_state=0)
    selector = select(rows := form(points), [5], n_scored=300)
    assert ari(y, selector.labels_) == 1
    assert_array_equal(selector.predict(rows), selector.labels_)
    offsets = points - selector.best_estimator_.cluster_centers_[selector.labels_, :3]
    assert selector.best_estimator_.inertia_ == pytest.approx((offsets**2).sum())
    assert selector.best_estimator_.inertia_ < 1.01 * 3 * len(points)  # each column has variance 1


def test_leading_rows_without_weight():
    selector = SilhouetteKSelector(random_state=0).fit(X, sample_weight=np.arange(300) >= 100)
    assert ari(Y, selector.labels_) == 1
