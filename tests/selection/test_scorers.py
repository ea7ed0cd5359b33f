import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, cross_validate
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skclustereval import (
    NoSplit,
    SilhouetteKSelector,
    adjusted_rand_score,
    ari_scorer,
    diagnose,
    make_ari_scorer,
    make_silhouette_scorer,
    silhouette_score,
    silhouette_scorer,
)

X, Y = make_blobs(120, 4, centers=3, random_state=1)
BOTH = {"ari": ari_scorer, "silhouette": silhouette_scorer}
WEIGHTS = np.random.default_rng(0).integers(1, 9, 120)


@pytest.mark.parametrize("cv", [NoSplit(), KFold(2)])
@pytest.mark.parametrize("model", [KMeans(random_state=0), AgglomerativeClustering()])
@pytest.mark.parametrize("name", BOTH)
def test_searches_find_the_true_k(name, model, cv):
    pipeline = make_pipeline(StandardScaler(), model)
    key = f"{pipeline.steps[-1][0]}__n_clusters"
    options = {"scoring": pickle.loads(pickle.dumps(BOTH[name])), "cv": cv, "error_score": "raise"}
    for search in (
        GridSearchCV(pipeline, {key: [2, 3, 4]}, **options),
        RandomizedSearchCV(pipeline, {key: [2, 3, 4]}, n_iter=3, **options),
    ):
        assert search.fit(X, Y if name == "ari" else None).best_params_ == {key: 3}


def test_labels_of_the_training_half_are_not_reused():
    scores = cross_validate(AgglomerativeClustering(3), X, Y, cv=KFold(2), scoring=BOTH)
    assert_allclose(scores["test_ari"], 1)
    assert (scores["test_silhouette"] > 0.6).all()


def test_space_metric_and_options():
    model = make_pipeline(
        StandardScaler(), AgglomerativeClustering(3, metric="manhattan", linkage="average")
    )
    scaled = StandardScaler().fit_transform(X)
    assert silhouette_scorer(model, X) == pytest.approx(
        silhouette_score(scaled, Y, metric="manhattan")
    )
    options = {"metric": "density", "average": "macro", "n_scored": 30, "random_state": 0}
    scorer = make_silhouette_scorer(score_on=lambda X: X[:, :2], **options)
    assert scorer(model, X) == pytest.approx(silhouette_score(X[:, :2], Y, **options))
    assert make_ari_scorer(unlabeled=9)(model, X, np.where(np.arange(120) % 2, Y, 9)) == 1


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_both_scorers(routing):
    with config_context(enable_metadata_routing=routing):
        model = KMeans(random_state=0)
        if routing:
            model.set_fit_request(sample_weight=True)
        search = GridSearchCV(model, {"n_clusters": [5]}, scoring=BOTH, refit="ari", cv=NoSplit())
        search.fit(X, Y, sample_weight=WEIGHTS)
    labels = search.best_estimator_.labels_
    if not routing and not hasattr(search, "_check_scorers_accept_sample_weight"):
        pytest.skip("this scikit-learn passes scorers no weights without routing")
    assert search.best_score_ == pytest.approx(
        adjusted_rand_score(Y, labels, sample_weight=WEIGHTS)
    )
    assert search.cv_results_["mean_test_silhouette"][0] == pytest.approx(
        silhouette_score(X, labels, sample_weight=WEIGHTS)
    )


@config_context(enable_metadata_routing=True)
def test_a_scorer_may_decline_weights():
    scorer = make_ari_scorer().set_score_request(sample_weight=False)
    model = KMeans(5, random_state=0).set_fit_request(sample_weight=True)
    got = cross_validate(
        model, X, Y, scoring=scorer, cv=NoSplit(), params={"sample_weight": WEIGHTS}
    )
    assert got["test_score"][0] == adjusted_rand_score(
        Y, model.fit(X, sample_weight=WEIGHTS).labels_
    )


def test_errors_and_repr():
    with pytest.raises(ValueError, match="pass y"):
        ari_scorer(KMeans().fit(X), X)
    with pytest.raises(ValueError, match="Unknown metric"):
        make_silhouette_scorer(metric="nope")
    assert (
        repr(make_silhouette_scorer(average="macro")) == "make_silhouette_scorer(average='macro')"
    )


@pytest.mark.parametrize("form", ["rows", "distances", "graph"])
def test_dbscan_labels_new_rows_by_its_core_rows(form):
    old, new = X[:80], np.vstack([X[80:], [[99, 99, 99, 99]]])
    graph = NearestNeighbors(radius=4).fit(old).radius_neighbors_graph
    convert = {
        "rows": np.array,
        "distances": lambda rows: cdist(rows, old),
        "graph": lambda rows: graph(rows, mode="distance", sort_results=True),
    }[form]
    model = DBSCAN(4, metric="euclidean" if form == "rows" else "precomputed").fit(convert(old))
    assert ari_scorer(model, convert(new), np.r_[Y[80:], -1]) == 1
    assert ari_scorer(model, convert(old), model.labels_) == 1


def test_a_fitted_search_is_scored_by_its_winner():
    grid = {"n_clusters": [2, 3]}
    search = GridSearchCV(KMeans(n_init=3), grid, scoring=ari_scorer, cv=NoSplit()).fit(X, Y)
    assert silhouette_scorer(search, X) == pytest.approx(silhouette_score(X, Y))


class Unable(KMeans):
    """It has `predict`, which refuses, as k-medoids on distances does."""

    def predict(self, X):
        raise NotImplementedError


def test_a_predict_that_refuses_is_passed_over():
    model = Unable(3, n_init=3).fit(X)
    assert ari_scorer(model, X, Y) == 1
    assert diagnose(model, X, checks="weak_cluster").findings == []
    selector = SilhouetteKSelector(Unable(n_init=3), [3]).fit(X[:80])
    assert ari_scorer(selector, X[80:], Y[80:]) == 1
