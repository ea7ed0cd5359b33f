import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from skclustereval import SilhouetteSearch, SweepDisplay, adjusted_rand_score, silhouette_score

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::sklearn.exceptions.FitFailedWarning"
)
X, Y = make_blobs(150, 4, centers=3, random_state=1)


def test_finds_the_crescents():
    moons, true = make_moons(500, noise=0.06, random_state=0)
    search = SilhouetteSearch(DBSCAN(), {"eps": np.linspace(0.02, 0.5, 13)}, metric="density").fit(
        moons
    )
    assert adjusted_rand_score(true, search.labels_) > 0.98
    assert search.results_["noise_fraction"][0] > 0.9
    assert "k" not in search.results_
    assert not hasattr(search, "best_k_")


def test_does_not_fall_for_two_components():
    digits, true = load_digits(return_X_y=True)
    grid = {"pca__n_components": [2, 10, 30], "kmeans__n_clusters": [4, 10]}
    search = SilhouetteSearch(make_pipeline(PCA(), KMeans(n_init=3)), grid, random_state=0).fit(
        digits, true
    )
    assert search.best_params_["pca__n_components"] > 2
    assert search.results_["ari"][search.best_index_] > 0.6
    assert search.best_score_ == pytest.approx(silhouette_score(digits, search.labels_))
    assert search.score(digits) == pytest.approx(search.best_score_)


def test_swapped_clusterers_share_the_steps_before_them():
    pipeline = Pipeline([("scale", StandardScaler()), ("model", KMeans())])
    kmeans = KMeans()
    grid = [
        {"model": [kmeans, AgglomerativeClustering()], "model__n_clusters": [2, 3]},
        {"model": [GaussianMixture()], "model__n_components": [4]},
        {"model": [DBSCAN()]},
    ]
    search = SilhouetteSearch(pipeline, grid, random_state=0).fit(X)
    scaled = StandardScaler().fit_transform(X)
    for labels, score in zip(search.candidate_labels_, search.results_["score"], strict=True):
        assert score == pytest.approx(silhouette_score(scaled, labels))
    assert search.best_index_ == 1  # Ward ties, but comes later
    assert_array_equal(search.predict(X), search.labels_)
    assert kmeans.n_clusters == 8


def test_each_linkage_grows_its_own_tree():
    grid = {"linkage": ["ward", "single"], "n_clusters": [2, 5, 7]}
    search = SilhouetteSearch(AgglomerativeClustering(), grid).fit(X)
    for params, labels in zip(search.results_["params"], search.candidate_labels_, strict=True):
        assert_array_equal(labels, AgglomerativeClustering(**params).fit_predict(X))


def test_candidates_must_agree_on_the_metric():
    search = SilhouetteSearch(DBSCAN(2, metric="minkowski"), {"p": [1, 2]})
    with pytest.raises(ValueError, match=r"disagree.*manhattan.*euclidean"):
        search.fit(X)
    assert search.set_params(param_grid={"p": [3]}).fit(X).metric_params_ == {"p": 3}


def test_a_clusterer_that_overwrites_its_distances():
    D = cdist(X, X)
    search = SilhouetteSearch(
        HDBSCAN(metric="precomputed", copy=False), {"min_cluster_size": [5, 20]}
    ).fit(D)
    assert_array_equal(D, cdist(X, X))
    assert search.best_score_ == pytest.approx(silhouette_score(X, search.labels_))


def test_varied_preprocessing_of_text_asks_for_a_space():
    texts = ["red wine grape", "red grape", "wine grape", "cat dog", "dog cat pet", "pet cat"]
    grid = {"tfidfvectorizer__binary": [True, False]}
    search = SilhouetteSearch(make_pipeline(TfidfVectorizer(), KMeans(2, n_init=5)), grid)
    with pytest.raises(ValueError, match="score_on"):
        search.fit(texts)
    labels = search.set_params(score_on=TfidfVectorizer(), random_state=0).fit_predict(texts)
    assert adjusted_rand_score([0, 0, 0, 1, 1, 1], labels) == 1


def test_a_misspelt_parameter_raises():
    with pytest.raises(ValueError, match="epsilon"):
        SilhouetteSearch(DBSCAN(), {"epsilon": [1]}).fit(X)


@pytest.mark.parametrize(
    ("estimator", "grid", "names"),
    [
        (GaussianMixture(2), {"reg_covar": [1e-6, 0.1]}, ["reg_covar=1e-06", "reg_covar=0.1"]),
        (KMeans(2), {"tol": [1.00001, 1.00002]}, ["tol=1.00001", "tol=1.00002"]),
        (KMeans(2), {"algorithm": ["lloyd", "elkan"]}, ["lloyd", "elkan"]),
        (
            KMeans(2),
            [{}, {"n_init": [2, 2]}],
            ["defaults", "n_init=2 (index 1)", "n_init=2 (index 2)"],
        ),
        (
            Pipeline([("pca", PCA()), ("model", GaussianMixture())]),
            {"pca__n_components": [1], "model__n_components": [2]},
            ["model__n_components=2, pca__n_components=1"],
        ),
    ],
)
def test_every_candidate_has_a_name_of_its_own(estimator, grid, names):
    search = SilhouetteSearch(estimator, grid, random_state=0).fit(make_blobs(random_state=0)[0])
    assert SweepDisplay.from_estimator(search).names == names
    assert all(name in search._repr_html_() for name in names)
