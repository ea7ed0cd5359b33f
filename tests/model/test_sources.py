"""Whatever stands for a clustering, everything that takes one sees the same."""

import inspect

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import DBSCAN, KMeans, MeanShift
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skclustereval as ours
from skclustereval._model import fitted

X, Y = make_blobs(240, centers=12 * np.eye(3), random_state=2)
X = X * [1, 10, 100]
SCALED = StandardScaler().fit_transform(X)


def kmeans():
    return KMeans(3, n_init=3, random_state=0)


def selector(estimator=None):
    return ours.SilhouetteKSelector(estimator, [2, 3, 4], random_state=0)


def grid_search():
    pipeline, grid = make_pipeline(StandardScaler(), kmeans()), {"kmeans__n_clusters": [2, 3]}
    return GridSearchCV(pipeline, grid, scoring=ours.silhouette_scorer, cv=ours.NoSplit())


SOURCES = {
    "labels": lambda: (Y, SCALED),
    "clusterer": lambda: (kmeans().fit(SCALED), SCALED),
    "pipeline": lambda: (make_pipeline(StandardScaler(), kmeans()).fit(X), X),
    "selector": lambda: (selector().fit(SCALED), SCALED),
    "selector of a pipeline": lambda: (
        selector(make_pipeline(StandardScaler(), kmeans())).fit(X),
        X,
    ),
    "pipeline of a selector": lambda: (make_pipeline(StandardScaler(), selector()).fit(X), X),
    "grid search": lambda: (grid_search().fit(X), X),
}
TAKERS = [
    ours.diagnose,
    ours.profile_clusters,
    ours.ClusterAssigner.from_estimator,
    ours.SilhouetteDisplay.from_estimator,
    ours.ProfileDisplay.from_estimator,
    ours.MapDisplay.from_estimator,
]


@pytest.mark.parametrize("name", SOURCES)
def test_every_source_gives_the_same(name):
    source, table = SOURCES[name]()
    diagnosis, profile, assigner, bars, heat, scatter = (
        take(clustering=source, X=table) for take in TAKERS
    )
    expected = ours.silhouette_analysis(SCALED, Y)
    assert f"3 clusters, and its silhouette is {expected.score:.3f}" in diagnosis.summary
    assert list(profile.sizes.values()) == list(heat.profile.sizes.values()) == [80] * 3
    assert ours.adjusted_rand_score(Y, assigner.predict(table)) == 1
    assert_allclose(bars.result.samples, expected.samples)
    assert_allclose(scatter.scores, expected.samples)
    pyplot.close("all")


@pytest.mark.parametrize("take", TAKERS)
def test_the_argument_has_one_name(take):
    assert list(inspect.signature(take).parameters)[:2] == ["clustering", "X"]


def test_only_a_selector_needs_no_rows():
    assert ours.SilhouetteDisplay.from_estimator(selector().fit(SCALED)).name == "k=3"
    with pytest.raises(TypeError, match="Pass X"):
        ours.SilhouetteDisplay.from_estimator(kmeans().fit(SCALED))
    pyplot.close("all")


def test_neither_an_assigner_nor_a_profile_needs_a_silhouette(monkeypatch):
    monkeypatch.delattr(fitted, "score_all")
    ours.profile_clusters(Y, X)
    one_cluster = DBSCAN(100).fit(SCALED)
    assert_array_equal(ours.ClusterAssigner.from_estimator(one_cluster, SCALED).classes_, [0])


def test_an_assigner_takes_a_clusterers_weights():
    weights = np.arange(240) % 3
    model = kmeans().fit(SCALED, sample_weight=weights)
    assigner = ours.ClusterAssigner.from_estimator(model, SCALED, sample_weight=weights)
    assert_array_equal(assigner.rows_, SCALED[weights > 0])


def test_a_fitted_object_shows_only_documented_attributes():
    auto = ours.AutoClusterer(random_state=0).fit(SCALED)
    for model in (selector().fit(X), auto, ours.ClusterAssigner.from_estimator(auto, SCALED)):
        documented = model.__doc__ + ours.SilhouetteKSelector.__doc__
        public = [name for name in vars(model) if not name.startswith("_")]
        assert [name for name in public if name not in documented] == []


def test_rows_that_a_clusterer_left_out_do_not_make_x_another_table():
    rows, _ = make_blobs(300, centers=[[0, 0], [20, 0]], cluster_std=2, random_state=0)
    model = MeanShift(bandwidth=2, cluster_all=False, seeds=[[0, 0], [20, 0]]).fit(rows)
    assert (model.labels_ == -1).mean() > 0.5
    assert set(ours.ClusterAssigner.from_estimator(model, rows).predict(rows)) == {0, 1}


def test_what_is_no_clustering_is_named():
    with pytest.raises(NotFittedError, match="KMeans is not fitted"):
        ours.diagnose(KMeans, X)
    with pytest.raises(TypeError, match="GridSearchCV is not a clusterer"):
        ours.diagnose(grid_search().set_params(refit=False).fit(X), X)


def test_the_panels_of_an_autoclusterer_are_its_levels():
    rows, _ = make_blobs(240, centers=[[0, 0], [7, 0], [80, 0], [87, 0]], random_state=0)
    auto = ours.AutoClusterer(random_state=0).fit(rows)
    panels = ours.SilhouetteDisplay.from_candidates(auto, rows)
    assert [len(each.clusters_) for each in panels] == [*auto.results_["n_clusters"][auto.levels_]]
    assert len(panels) > 1
    pyplot.close("all")
