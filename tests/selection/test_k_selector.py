import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn import cluster, config_context, mixture
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning, NotFittedError, UnsetMetadataPassedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.utils import get_tags

from skclustereval import (
    DoubtfulWinnerWarning,
    SilhouetteKSelector,
    adjusted_rand_score,
    ari_scorer,
    diagnose,
    silhouette_score,
)

X, Y = make_blobs(150, centers=[[0, 0, 1], [9, 0, 1], [0, 9, 9]], random_state=0)
KS = range(2, 6)


def select(estimator=None, k_values=KS, **options):
    return SilhouetteKSelector(estimator, k_values, **{"random_state": 0, **options})


class Stripes(BaseEstimator):
    """Cuts the first column into k parts, with no fit_predict, and overwrites X."""

    def __init__(self, parts=2, broken=()):
        self.parts, self.broken = parts, broken

    def fit(self, X):
        if self.parts in self.broken:
            raise RuntimeError("out of luck")
        self.labels_ = 10 * (X[:, 0].argsort().argsort() * self.parts // len(X))
        X[:] = 0
        return self


@pytest.mark.parametrize(
    "estimator",
    [
        KMeans(), cluster.MiniBatchKMeans(), cluster.BisectingKMeans(), AgglomerativeClustering(),
        cluster.Birch(), cluster.SpectralClustering(gamma=0.1), mixture.GaussianMixture(),
        mixture.BayesianGaussianMixture(max_iter=300),
    ],
    ids=lambda estimator: type(estimator).__name__,
)  # fmt: skip
@pytest.mark.filterwarnings("error")
def test_equals_the_plain_loop(estimator):
    selector = select(estimator).fit(X, Y)
    assert (selector.best_k_, selector.n_clusters_) == (3, 3)
    for i, params in enumerate(selector.results_["params"]):
        model = clone(estimator).set_params(**params)
        if "random_state" in model.get_params():
            model.set_params(random_state=0)
        labels = model.fit_predict(X)
        assert_array_equal(selector.candidate_labels_[i], labels)
        assert selector.results_["score"][i] == pytest.approx(
            reference.silhouettes(X, labels).mean()
        )
        assert selector.results_["ari"][i] == adjusted_rand_score(Y, labels)
    for method in ("predict", "predict_proba", "transform", "get_feature_names_out"):
        assert (
            hasattr(selector, method)
            == hasattr(clone(selector), method)
            == hasattr(estimator, method)
        )
    if hasattr(selector, "predict"):
        assert_array_equal(selector.predict(X), selector.labels_)
    assert selector.score(X) == pytest.approx(selector.best_score_)


def test_fitted_attributes():
    selector = select(k_values=np.array([4, 2, 3, 3])).fit(X)
    frame = pd.DataFrame(selector.results_)
    assert " ".join(frame) == (
        "params k n_clusters score score_stderr rank smallest_cluster noise_fraction "
        "negative_fraction fit_time error passed_over param_n_clusters"
    )
    assert frame["k"].tolist() == [2, 3, 4]
    assert frame.loc[1, ["rank", "smallest_cluster", "score_stderr"]].tolist() == [1, 50, 0]
    assert type(selector.best_k_) is type(selector.best_params_["n_clusters"]) is int
    assert (selector.labels_.dtype, selector.candidate_labels_.dtype) == (np.int64, np.int8)
    assert_array_equal(selector.best_estimator_.labels_, selector.labels_)
    assert_allclose(selector.sample_scores_, reference.silhouettes(X, selector.labels_))
    assert selector.metric_ == "euclidean"


def test_pickles_hold_no_data():
    selector = select().fit(X)
    stored = pickle.dumps(selector)
    assert X[7].tobytes() not in stored
    assert_array_equal(pickle.loads(stored).predict(X), selector.labels_)


@pytest.mark.parametrize("linkage", ["ward", "complete", "average", "single"])
@pytest.mark.parametrize("graph", [False, True])
@pytest.mark.filterwarnings("ignore")
def test_one_tree_gives_the_labels_of_separate_fits(linkage, graph, monkeypatch):
    tied = np.rint(X)
    model = AgglomerativeClustering(
        linkage=linkage, connectivity=kneighbors_graph(tied, 6) if graph else None
    )
    ks = [2, 3, 5, 9, 30]
    want = [clone(model).set_params(n_clusters=k).fit_predict(tied) for k in ks]
    fits, fit = [], AgglomerativeClustering.fit
    monkeypatch.setattr(AgglomerativeClustering, "fit", lambda *args: fits.append(1) or fit(*args))
    selector = select(model, ks).fit(tied)
    assert_array_equal(selector.candidate_labels_, want)
    assert len(fits) == 1
    assert selector.best_estimator_.n_clusters_ == selector.best_k_


def test_preprocessing_is_fitted_once_and_scored_after():
    calls = []
    spy = FunctionTransformer(lambda Z: calls.append(1) or Z)
    stretched = X * [1000, 1, 1]
    pipeline = make_pipeline(spy, make_pipeline(StandardScaler(copy=False), KMeans(n_init=3)))
    selector = select(pipeline).fit(stretched)
    assert len(calls) == 1
    assert_array_equal(stretched, X * [1000, 1, 1])
    assert selector.best_params_ == {"pipeline__kmeans__n_clusters": 3}
    assert selector.best_score_ == pytest.approx(
        silhouette_score(StandardScaler().fit_transform(X), Y)
    )
    assert_array_equal(selector.predict(stretched), selector.labels_)
    assert selector.score(stretched) == pytest.approx(selector.best_score_)
    assert selector.best_estimator_.get_params().keys() == pipeline.get_params().keys()


def test_frames_reach_a_column_transformer():
    frame = pd.DataFrame(X, columns=list("abc")).assign(kind=np.array(list("xyz"))[Y])
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), remainder=StandardScaler())
    selector = select(make_pipeline(columns, KMeans())).set_output(transform="pandas").fit(frame)
    assert selector.best_k_ == 3
    assert selector.feature_names_in_.tolist() == ["a", "b", "c", "kind"]
    assert list(selector.transform(frame)) == ["kmeans0", "kmeans1", "kmeans2"]


def test_as_a_step_and_inside_a_search():
    assert adjusted_rand_score(Y, make_pipeline(StandardScaler(), select()).fit_predict(X)) == 1
    assert make_pipeline(select(), LogisticRegression()).fit(X, Y).score(X, Y) == 1
    search = GridSearchCV(select(), {"k_values": [[5, 6], [3, 4]]}, cv=2, error_score="raise")
    assert search.fit(X).best_estimator_.best_k_ == 3


def test_own_clusterer_numbering_and_untouched_input():
    data = X.copy()
    selector = select(Stripes(), [2, 3, 4], param_name="parts").fit(data)
    assert set(selector.labels_) <= {0, 10, 20}
    assert_array_equal(data, X)


def test_seeds():
    noise = np.random.default_rng(0).random((200, 4))
    pipeline = make_pipeline(PCA(2, svd_solver="randomized"), KMeans())
    sweep = select(pipeline, range(2, 9), n_scored=50).fit(noise)
    alone = select(pipeline, [6], n_scored=50).fit(noise)
    assert_array_equal(alone.labels_, sweep.candidate_labels_[4])
    assert alone.best_score_ == pytest.approx(sweep.results_["score"][4], abs=1e-12)
    assert alone.best_estimator_[0].random_state == 0
    assert pipeline[1].random_state is None
    assert select(KMeans(random_state=5)).fit(X).best_estimator_.random_state == 5


def test_y_never_affects_the_choice():
    partly = np.where(np.arange(150) % 3, Y == 0, np.nan)
    selector = select().fit(X, partly)
    assert_array_equal(selector.results_["score"], select().fit(X).results_["score"])
    assert selector.results_["ari"][1] == adjusted_rand_score(partly, selector.labels_)


def test_failed_candidates():
    selector = select(
        Stripes(broken=[4]), [1, 2, 3, 4, 30, 150], param_name="parts", reject_smaller_than=0.05
    )
    with pytest.warns(FitFailedWarning, match="4 of 6") as caught:
        selector.fit(X)
    assert len(caught) == 1
    errors = selector.results_["error"]
    assert_array_equal(np.isnan(selector.results_["score"]), errors != None)  # noqa: E711
    for i, reason in {
        0: "1 cluster",
        3: "out of luck",
        4: "reject_smaller_than",
        5: "one cluster a row",
    }.items():
        assert reason in errors[i]
    with pytest.raises(ValueError, match=r"(?s)All 2 candidates failed.*out of luck"):
        selector.set_params(k_values=[1, 4]).fit(X)
    with pytest.raises(NotFittedError):
        selector.score(X)


def test_few_distinct_rows():
    three = np.repeat([[0.0, 0], [5, 0], [0, 9]], 10, axis=0)
    with warnings.catch_warnings(action="ignore"):
        assert select(k_values=range(2, 7)).fit(three).best_k_ == 3
    with warnings.catch_warnings(action="error"):
        assert select(k_values=None).fit(three).results_["k"].tolist() == [2, 3]
    with pytest.raises(ValueError, match="1 distinct row"):
        select(AgglomerativeClustering()).fit(np.ones((9, 2)))


def test_doubtful_winners():
    with pytest.warns(DoubtfulWinnerWarning, match="largest k"):
        select(k_values=[2, 3]).fit(X)
    outliers = np.vstack([X, [[900, 0, 0], [901, 0, 0]]])
    with pytest.warns(DoubtfulWinnerWarning, match="2 of 152 rows"):
        select(reject_smaller_than=1).fit(outliers)
    with warnings.catch_warnings(action="error"):
        select(k_values=[3]).fit(X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": cluster.DBSCAN()}, "param_name.*SilhouetteSearch"),
        ({"estimator": KMeans}, "instance"),
        ({"estimator": "kmeans"}, "clusterer"),
        ({"estimator": PCA(), "k_values": [2]}, "not a clusterer"),
        ({"param_name": "k"}, "no parameter 'k'"),
        ({"k_values": 5}, "range"),
        ({"k_values": []}, "empty"),
        ({"k_values": [2.5]}, "2.5"),
        ({"metric": "nope"}, "Unknown metric"),
        ({"average": None}, "average"),
        ({"reject_smaller_than": 2.5}, "reject_smaller_than"),
        ({"score_on": "pca"}, "score_on"),
        ({"score_on": lambda X: X[1:]}, "149"),
        ({"estimator": cluster.SpectralClustering(affinity="precomputed")}, "affinity.*score_on"),
        ({"estimator": AgglomerativeClustering(metric="dtw")}, "'dtw' is not known"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        select(**options).fit(X)


def test_nan_is_named_before_any_fit():
    with pytest.raises(ValueError, match=r"^X contains NaN in row 150"):
        select().fit(np.vstack([X, [np.nan] * 3]))


def test_the_clusterers_metric_is_used():
    rng = np.random.default_rng(0)
    rays = (np.eye(3)[Y] + rng.normal(0, 0.05, (150, 3))) * rng.lognormal(0, 1.5, (150, 1))
    selector = select(AgglomerativeClustering(metric="cosine", linkage="average")).fit(rays)
    assert (selector.metric_, selector.best_k_) == ("cosine", 3)


@pytest.mark.parametrize("distances", [cdist(X, X), pdist(X)])
def test_precomputed_clusterer(distances):
    selector = select(AgglomerativeClustering(metric="precomputed", linkage="average"))
    assert selector.fit(distances).best_score_ == pytest.approx(silhouette_score(X, Y))
    assert selector.__sklearn_tags__().input_tags.pairwise


@pytest.mark.parametrize(
    "options",
    [
        {"score_on": StandardScaler()},
        {"score_on": lambda X: X / X.std(axis=0)},
        {"score_on": lambda X: pdist(X / X.std(axis=0)), "metric": "precomputed"},
    ],
)
def test_score_on(options):
    selector = select(**options).fit(X)
    assert selector.best_score_ == pytest.approx(silhouette_score(X / X.std(axis=0), Y))
    assert selector.score(X) == pytest.approx(selector.best_score_)


WEIGHTS = np.random.default_rng(0).integers(1, 5, 150)


def check_weighted(selector, fitted_with):
    assert selector.best_score_ == pytest.approx(silhouette_score(X, Y, sample_weight=WEIGHTS))
    model = selector.best_estimator_
    inertia = model[-1].inertia_ if hasattr(model, "steps") else model.inertia_
    assert inertia == pytest.approx(
        KMeans(3, random_state=0).fit(X, sample_weight=fitted_with).inertia_
    )


@pytest.mark.parametrize("estimator", [None, make_pipeline(FunctionTransformer(), KMeans())])
def test_weights_without_routing(estimator):
    check_weighted(select(estimator).fit(X, sample_weight=WEIGHTS), WEIGHTS)


def test_one_warning_if_the_clusterer_takes_no_weights():
    with pytest.warns(UserWarning, match="only the score") as caught:
        selector = select(AgglomerativeClustering()).fit(X, sample_weight=WEIGHTS)
    assert len(caught) == 1
    assert selector.best_score_ == pytest.approx(silhouette_score(X, Y, sample_weight=WEIGHTS))


@config_context(enable_metadata_routing=True)
@pytest.mark.filterwarnings("error")
def test_weights_with_routing():
    check_weighted(select().fit(X, sample_weight=WEIGHTS), WEIGHTS)
    for wanted in (True, False):
        kmeans = KMeans().set_fit_request(sample_weight=wanted)
        for estimator in (kmeans, make_pipeline(FunctionTransformer(), kmeans)):
            check_weighted(
                select(estimator).fit(X, sample_weight=WEIGHTS), WEIGHTS if wanted else None
            )
        outer = make_pipeline(FunctionTransformer(), select(kmeans))
        outer.fit_predict(X, sample_weight=WEIGHTS)
        check_weighted(outer[-1], WEIGHTS if wanted else None)
    aliased = select(KMeans().set_fit_request(sample_weight="mass"))
    check_weighted(aliased.fit(X, sample_weight=WEIGHTS, mass=WEIGHTS**2), WEIGHTS**2)
    with pytest.raises(UnsetMetadataPassedError):
        select(KMeans().set_fit_request(sample_weight=None)).fit(X, sample_weight=WEIGHTS)
    with pytest.raises(TypeError, match="mass"):
        select().fit(X, mass=WEIGHTS)


def test_progress_bars(capsys):
    select().fit(X)
    assert capsys.readouterr().err == ""
    select(verbose=1).fit(X)
    shown = capsys.readouterr().err
    assert "Fitting: 100%" in shown
    assert "Scoring: 100%" in shown


POINTS, GROUPS = make_blobs(90, centers=12 * np.eye(3), random_state=0)


def test_texts_go_to_a_pipeline_in_fit_and_predict():
    texts = ["cat purrs", "cat sleeps", "stock falls", "stock rises"] * 5
    selector = SilhouetteKSelector(make_pipeline(TfidfVectorizer(), KMeans(n_init=5)), [2])
    assert_array_equal(selector.fit(texts).predict(["a cat", "stock"]), selector.labels_[[0, 2]])


def test_new_rows_are_embedded_afresh_where_a_step_cannot_transform():
    steps = make_pipeline(TSNE(perplexity=8, max_iter=300), AgglomerativeClustering())
    selector = SilhouetteKSelector(steps, [3], random_state=0).fit(POINTS[:50])
    assert ari_scorer(selector, POINTS[50:], GROUPS[50:]) == 1


def test_a_mixture_is_searched_only_while_its_bic_improves():
    selector = SilhouetteKSelector(mixture.GaussianMixture(), criterion="bic", random_state=0)
    selector.fit(make_blobs(600, centers=12 * np.eye(3), random_state=0)[0])
    assert (selector.best_k_, selector.results_["k"].max()) == (3, 10)


def test_the_search_goes_on_while_outliers_take_every_cluster():
    rows, groups = make_blobs(900, 15, centers=3, random_state=0)
    selector = SilhouetteKSelector(random_state=0).fit(np.vstack([rows, 1e4 * np.eye(12, 15)]))
    assert adjusted_rand_score(groups, selector.labels_[:900]) == 1


@pytest.mark.filterwarnings("ignore::skclustereval.DoubtfulWinnerWarning")
def test_an_outlier_does_not_hide_a_few_repeated_points():
    rows = np.vstack([np.eye(3).repeat(40, axis=0), [[900, 0, 0]]])
    assert SilhouetteKSelector(random_state=0).fit(rows).n_clusters_ == 4
    narrow = SilhouetteKSelector(k_values=[2, 3], random_state=0).fit(rows)
    assert "only splits off 1 outlying" in narrow.results_["passed_over"][0]


@pytest.mark.filterwarnings("error")
def test_no_warning_where_the_range_cannot_grow():
    assert (
        SilhouetteKSelector(k_values=[2, 3]).fit([[0, 0], [0.1, 0], [10, 0], [5, 9]]).best_k_ == 3
    )


class Fickle(KMeans):
    """It takes no notice of its seed, and fails once it is told to."""

    fails = False

    def fit(self, X, y=None, sample_weight=None):
        if Fickle.fails:
            raise RuntimeError("no licence")
        self.labels_ = np.random.default_rng().integers(self.n_clusters, size=len(X))
        return self


@pytest.mark.filterwarnings("ignore::skclustereval.DoubtfulWinnerWarning")
def test_a_refit_that_differs_or_fails_says_so(monkeypatch):
    selector = SilhouetteKSelector(Fickle(), [2, 3]).fit(POINTS)
    with pytest.warns(UserWarning, match="randomness that no seed controls"):
        selector.choose(POINTS, k=3)
    monkeypatch.setattr(Fickle, "fails", True)
    with pytest.raises(ValueError, match=r"again failed.*no licence"):
        selector.choose(POINTS, k=3)
    assert "no licence" in diagnose(selector, POINTS, checks="unstable").skipped["unstable"]


def test_a_notebook_shows_the_table_unless_it_is_set_to_text():
    selector = SilhouetteKSelector(k_values=[2, 3, 4]).fit(POINTS)
    assert "k=3 (winner)" in selector._repr_mimebundle_()["text/html"]
    with config_context(display="text"):
        assert list(selector._repr_mimebundle_()) == ["text/plain"]


def test_a_clusterer_without_tags_is_not_said_to_take_sparse_rows():
    class Bare:
        def fit(self, X): ...
        def get_params(self, deep=True): ...

    assert not get_tags(SilhouetteKSelector(Bare())).input_tags.sparse


@pytest.mark.parametrize("dtype", ["int64", "uint8", "bool", "float32"])
@pytest.mark.parametrize(
    "model",
    [
        mixture.GaussianMixture(),
        mixture.GaussianMixture(covariance_type="diag"),
        cluster.MiniBatchKMeans(),
        cluster.BisectingKMeans(),
    ],
    ids=repr,
)
def test_the_dtype_does_not_change_what_the_winner_predicts(model, dtype):
    values = make_blobs(300, 5, centers=4, cluster_std=3, random_state=0)[0].round()
    table = pd.DataFrame(values > 0 if dtype == "bool" else values + 30).add_prefix("x")
    typed, floats = (
        SilhouetteKSelector(model, [3], random_state=0).fit(table.astype(each))
        for each in (dtype, float)
    )
    for selector in (typed, floats):
        for each in (dtype, float):
            assert_array_equal(selector.predict(table.astype(each)), selector.labels_)
    if "bic" in floats.results_:
        assert_allclose(typed.results_["bic"], floats.results_["bic"], rtol=1e-4)
