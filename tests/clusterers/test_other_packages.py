"""Clusterers from outside scikit-learn, for real."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skclustereval import (
    SilhouetteKSelector,
    adjusted_rand_score,
    ari_scorer,
    diagnose,
    make_ari_scorer,
    silhouette_score,
)

X, Y = make_blobs(60, 3, centers=3, random_state=1)
RNG = np.random.default_rng(0)
WORDS = pd.DataFrame(
    np.array(list("abc"))[np.where(RNG.random((60, 6)) < 0.9, Y[:, None], 0)]
).add_prefix("q")


def select(estimator, **options):
    return SilhouetteKSelector(estimator, np.arange(2, 5), random_state=0, **options)


def test_kmedoids():
    KMedoids = pytest.importorskip("kmedoids").KMedoids
    D = cdist(X, X)
    selector = select(KMedoids(2)).fit(D)
    assert (selector.best_k_, selector.metric_, selector.labels_.dtype) == (
        3,
        "precomputed",
        np.int64,
    )
    assert ari_scorer(selector, D, Y) == 1
    assert "unstable" not in diagnose(selector, D, random_state=0).skipped
    selector = select(KMedoids(2, metric="manhattan")).fit(X)
    assert selector.best_score_ == pytest.approx(silhouette_score(X, Y, metric="manhattan"))
    assert_array_equal(selector.predict(X), selector.labels_)


def test_kmodes():
    model = pytest.importorskip("kmodes.kmodes").KModes(n_init=1)
    with pytest.raises(ValueError, match=r"cat_dissim.*gower"):
        select(model).fit(WORDS)
    selector = select(model, metric="hamming").fit(WORDS)
    codes = WORDS.map(ord)
    assert selector.best_k_ == 3
    assert selector.best_score_ == pytest.approx(
        silhouette_score(codes, selector.labels_, metric="hamming")
    )
    diagnosis = diagnose(selector, WORDS, random_state=0)
    assert "no_structure" not in {*diagnosis.skipped, *(f.code for f in diagnosis.findings)}


def test_kprototypes():
    model = pytest.importorskip("kmodes.kprototypes").KPrototypes(n_init=1)
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=WORDS["q0"])
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder=StandardScaler())
    selector = select(model, metric="euclidean", score_on=encode).fit(frame, categorical=[3])
    assert selector.best_k_ == 3
    assert_array_equal(selector.predict(frame, categorical=[3]), selector.labels_)
    assert selector.score(frame, categorical=[3]) == pytest.approx(selector.best_score_)
    assert make_ari_scorer(predict_params={"categorical": [3]})(selector, frame, Y) == 1

    def mixed(a, b):
        return np.abs(a[:3] - b[:3]).sum() + (a[3] != b[3])

    assert select(model, metric=mixed).fit(frame, categorical=[3]).best_k_ == 3


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_time_series():
    Means = pytest.importorskip("tslearn.clustering").TimeSeriesKMeans
    cdist_dtw = pytest.importorskip("tslearn.metrics").cdist_dtw
    series = np.sin(np.outer(Y + 1, np.linspace(0, 3, 16)))[..., None] + RNG.normal(
        0, 0.05, (60, 16, 1)
    )
    flat = select(Means(n_init=2)).fit(series)
    assert flat.best_score_ == pytest.approx(silhouette_score(series[..., 0], Y))
    model = Means(metric="dtw", max_iter=2, max_iter_barycenter=2)
    with pytest.raises(ValueError, match=r"'dtw'.*score_on"):
        select(model).fit(series)
    selector = select(model, metric="precomputed", score_on=cdist_dtw).fit(series)
    assert adjusted_rand_score(Y, selector.labels_) == 1
    assert_array_equal(selector.predict(series), selector.labels_)


def test_gower_serves_kprototypes_and_kmodes():
    prototypes, modes = (
        pytest.importorskip(f"kmodes.{name}") for name in ("kprototypes", "kmodes")
    )
    rng, groups = np.random.default_rng(0), np.arange(90) % 3
    table = pd.DataFrame(
        {
            "x": 9 * groups + rng.normal(size=90),
            "a": np.array(list("pqr"))[groups],
            "b": np.array(list("uvw"))[groups],
        }
    )
    options = {"k_values": [2, 3], "metric": "gower", "random_state": 0}
    assert (
        SilhouetteKSelector(prototypes.KPrototypes(n_init=1), **options)
        .fit(table, categorical=[1, 2])
        .best_k_
        == 3
    )
    assert (
        SilhouetteKSelector(modes.KModes(n_init=1), **options).fit(table[["a", "b"]]).best_k_ == 3
    )


def test_kshape_is_not_scored_as_euclidean():
    shape = pytest.importorskip("tslearn.clustering").KShape()
    with pytest.raises(ValueError, match="metric"):
        SilhouetteKSelector(shape, [2, 3]).fit(np.random.default_rng(0).normal(size=(20, 9)))
