"""Scores describe the fitted model, whatever the estimator around it."""

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.cluster import DBSCAN, HDBSCAN, OPTICS, AgglomerativeClustering, Birch, KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import skclustereval as sce
from skclustereval import SilhouetteKSelector, SilhouetteSearch, diagnose, silhouette_score

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
X, Y = make_blobs(150, centers=12 * np.eye(3), random_state=0)


class Stateless(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return 2 * X


@pytest.mark.parametrize("scorer", [sce.ari_scorer, sce.silhouette_scorer])
@pytest.mark.parametrize("model", [KMeans(n_init=3), AgglomerativeClustering()])
def test_a_stateless_step(scorer, model):
    pipeline = make_pipeline(Stateless(), model)
    name = f"{pipeline.steps[1][0]}__n_clusters"
    assert GridSearchCV(pipeline, {name: [2, 3, 4]}, scoring=scorer, error_score="raise").fit(
        X, Y
    ).best_params_ == {name: 3}
    selector = SilhouetteKSelector(pipeline, [2, 3, 4]).fit(X)
    assert selector.score(X) == pytest.approx(selector.best_score_)
    assert diagnose(selector, X, random_state=0).findings == []


def test_held_out_rows_are_labelled_by_the_fitted_model():
    digits, y = load_digits(return_X_y=True)
    digits = PCA(10, random_state=0).fit_transform(digits)
    search = GridSearchCV(DBSCAN(), {"eps": [10, 12, 14, 16, 18]}, scoring=sce.ari_scorer).fit(
        digits, y
    )
    assert sce.adjusted_rand_score(y, search.best_estimator_.labels_) > max(0.5, search.best_score_)
    with pytest.raises(ValueError, match="NoSplit"):
        sce.ari_scorer(OPTICS().fit(X[:100]), X[100:], Y[100:])


def test_score_uses_the_winner():
    selector = SilhouetteKSelector(AgglomerativeClustering(), [2, 3, 4]).fit(X)
    two = X[Y < 2]
    assert selector.score(two) == pytest.approx(
        silhouette_score(two, AgglomerativeClustering(3).fit_predict(two))
    )


def test_hdbscans_missing_rows_are_noise():
    holed = X.copy()
    holed[:8, 0] = np.nan
    search = SilhouetteSearch(
        HDBSCAN(copy=True), {"min_cluster_size": [10]}, metric="nan_euclidean"
    ).fit(holed)
    assert search.n_clusters_ == 3
    assert search.best_score_ == pytest.approx(silhouette_score(X[8:], Y[8:]) * 142 / 150)


def test_series_are_not_assumed_euclidean():
    class ByShape(ClusterMixin, BaseEstimator):
        def __init__(self, n_clusters=2):
            self.n_clusters = n_clusters

        def fit(self, X, y=None):
            self.labels_ = np.arange(len(X)) % self.n_clusters
            return self

    with pytest.raises(ValueError, match="metric"):
        SilhouetteKSelector(ByShape(), [2, 3]).fit(X[:, :, None])
    series = [np.full(3 + i % 5, i % 3) for i in range(30)]
    selector = SilhouetteKSelector(
        ByShape(), [2, 3], metric=lambda a, b: abs(a.mean() - b.mean())
    ).fit(series)
    assert (selector.best_k_, selector.best_score_) == (3, 1)


def test_shuffled_rows_are_refused_after_sampled_scores():
    data, _ = make_blobs(30_000, 3, random_state=0)
    pipeline = make_pipeline(
        StandardScaler(), SilhouetteKSelector(k_values=[2, 3], n_scored=50)
    ).fit(data)
    with pytest.raises(ValueError, match="not the training data"):
        diagnose(pipeline, data[::-1])


def test_an_unseeded_embedding_is_judged_as_it_was_fitted():
    selector = SilhouetteKSelector(
        make_pipeline(TSNE(init="random", max_iter=260), KMeans()), [2, 3]
    ).fit(X[:60])
    assert not hasattr(selector, "predict")
    (display,) = sce.SilhouetteDisplay.from_candidates(selector, X[:60], [selector.best_k_])
    assert display.result.score == pytest.approx(selector.best_score_, abs=1e-4)


def test_the_multiprocessing_backend():
    with parallel_config(backend="multiprocessing"):
        assert SilhouetteKSelector(AgglomerativeClustering(), [2, 3], n_jobs=2).fit(X).best_k_ == 3
        assert SilhouetteKSelector(n_jobs=2).fit(X).best_k_ == 3


def test_a_deep_birch_tree_in_workers():
    data = np.random.default_rng(0).normal(size=(2500, 8))
    grid = {"threshold": [0.3, 0.5]}
    one, two = (
        SilhouetteSearch(Birch(branching_factor=4), grid, n_jobs=jobs).fit(data) for jobs in (1, 2)
    )
    assert_array_equal(one.predict(data), two.predict(data))


def test_frozen_score_on_and_mahalanobis_v():
    frozen = FrozenEstimator(StandardScaler().fit(X[:20]))
    selector = SilhouetteKSelector(k_values=[3], score_on=frozen).fit(X)
    assert selector.best_score_ == pytest.approx(silhouette_score(frozen.transform(X), Y))
    V = np.diag([1.0, 2, 3])
    search = SilhouetteSearch(
        DBSCAN(metric="mahalanobis", metric_params={"V": V}, algorithm="ball_tree"), {"eps": [3]}
    ).fit(X)
    assert search.best_score_ == pytest.approx(
        silhouette_score(X, Y, metric="mahalanobis", VI=np.linalg.inv(V))
    )


def test_a_polars_frame_of_many_types():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame(
        {
            "x": X[:, 0],
            "y": X[:, 1],
            "plan": pl.Series(list("abc" * 50), dtype=pl.Categorical),
            "visits": [None, 1] * 75,
            "since": np.arange(150).astype("datetime64[ms]"),
        }
    )
    columns = FunctionTransformer(lambda table: table.select("x", "y").to_numpy())
    selector = SilhouetteKSelector(make_pipeline(columns, KMeans(n_init=3)), range(2, 6)).fit(frame)
    assert selector.best_k_ == 3
    assert diagnose(selector, frame, random_state=0).findings == []


@pytest.mark.parametrize("unit", [1e-320, 1e307])
def test_extreme_weights(unit):
    selector = SilhouetteKSelector(k_values=[2, 3, 4], random_state=0).fit(
        X, sample_weight=np.full(150, unit)
    )
    assert (selector.best_k_, selector.best_score_) == (
        3,
        pytest.approx(silhouette_score(X, Y), abs=0.01),
    )
