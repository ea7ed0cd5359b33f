"""The default clusterer, how far it looks, the criteria and `choose`."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline

from skclustereval import SilhouetteKSelector, SilhouetteSearch, silhouette_score

pytestmark = pytest.mark.filterwarnings("ignore::skclustereval.DoubtfulWinnerWarning")
DIGITS = load_digits().data[:900]
X, Y = make_blobs(300, centers=12 * np.eye(4), random_state=0)


@pytest.mark.parametrize(
    ("k", "options"),
    [
        (31, {}),
        (50, {}),
        (50, {"n_scored": "auto"}),
        (31, {"n_scored": 400}),
        (23, {"estimator": AgglomerativeClustering()}),
    ],
)
def test_many_clusters_are_found_exactly(k, options):
    data, _ = make_blobs(60 * k, 10, centers=k, random_state=k)
    assert SilhouetteKSelector(random_state=0, **options).fit(data).best_k_ == k


def test_a_clear_peak_ends_the_search_and_explicit_values_are_exact():
    assert SilhouetteKSelector(random_state=0).fit(X).results_["k"].max() == 10
    assert SilhouetteKSelector(k_values=[9, 3, 40]).fit(X).results_["k"].tolist() == [3, 9, 40]


def test_the_search_does_not_climb_to_the_distinct_rows():
    answers = np.random.default_rng(0).integers(5, size=(3000, 2))
    assert SilhouetteKSelector(random_state=0).fit(answers).best_k_ <= 12


def test_as_good_as_ten_starts_and_each_k_stands_alone():
    ks = [3, 8, 12, 20]
    together = SilhouetteKSelector(k_values=ks, random_state=0, n_jobs=2).fit(DIGITS)
    ratios = []
    for k, labels in zip(ks, together.candidate_labels_, strict=True):
        alone = SilhouetteKSelector(k_values=[k], random_state=0).fit(DIGITS)
        assert type(alone.best_estimator_) is KMeans
        assert_array_equal(alone.labels_, labels)
        assert_array_equal(alone.predict(DIGITS), labels)
        ratios.append(
            alone.best_estimator_.inertia_
            / KMeans(k, n_init=10, random_state=0).fit(DIGITS).inertia_
        )
    assert np.mean(ratios) < 1.01


def test_the_default_takes_sparse_rows_and_weights():
    selector = SilhouetteKSelector(random_state=0).fit(sparse.csr_matrix(X), sample_weight=Y < 3)
    assert selector.best_k_ == 3


def test_graph_criterion():
    selector = SilhouetteKSelector(k_values=range(2, 16), criterion="graph", random_state=0).fit(
        DIGITS
    )
    results = selector.results_
    assert_allclose(results["graph"], results["score"] * results["modularity"])
    assert selector.best_index_ == results["graph"].argmax() == results["rank"].argmin()
    assert selector.best_score_ == pytest.approx(silhouette_score(DIGITS, selector.labels_))


def test_bic_finds_crossing_gaussians():
    rng = np.random.default_rng(0)
    cross = np.vstack(
        [
            rng.normal(0, [3, 0.3], (300, 2)),
            rng.normal(0, [0.3, 3], (300, 2)),
            rng.normal(15, 1, (300, 2)),
        ]
    )
    plain, bic = (
        SilhouetteKSelector(
            GaussianMixture(n_init=3), range(2, 6), criterion=criterion, random_state=0
        ).fit(cross)
        for criterion in ("silhouette", "bic")
    )
    assert (plain.best_k_, bic.best_k_) == (2, 3)
    assert plain.results_["bic"][1] == pytest.approx(bic.best_estimator_.bic(cross))
    with pytest.raises(ValueError, match="bic"):
        SilhouetteKSelector(criterion="bic").fit(cross)


def test_a_function_as_criterion():
    selector = SilhouetteKSelector(
        k_values=range(2, 7), criterion=lambda results: np.argmax(results["k"])
    ).fit(X)
    assert (
        selector.best_k_,
        selector.results_["rank"][-1],
        selector.best_estimator_.n_clusters,
    ) == (6, 1, 6)
    with pytest.raises(ValueError, match="place in results_"):
        SilhouetteKSelector(criterion=lambda results: 99).fit(X)


@pytest.mark.parametrize("estimator", [None, KMeans(n_init=1), AgglomerativeClustering()])
def test_choose(estimator):
    selector = SilhouetteKSelector(estimator, range(2, 9)).fit(X)
    other = pickle.loads(pickle.dumps(selector)).choose(X, k=7)
    assert (selector.best_k_, other.best_k_) == (4, 7)
    assert_array_equal(other.labels_, selector.candidate_labels_[5])
    assert_array_equal(other.best_estimator_.labels_, other.labels_)
    assert_array_equal(other.results_["score"], selector.results_["score"])
    assert other.sample_scores_.mean() == pytest.approx(selector.results_["score"][5])
    with pytest.raises(ValueError, match="not the training data"):
        selector.choose(X[::-1], k=3)
    with pytest.raises(ValueError, match="99"):
        selector.choose(X, k=99)


def test_each_prefix_is_fitted_once():
    fits = []

    class Counted(PCA):
        def fit_transform(self, X, y=None):
            fits.append(self.n_components)
            return super().fit_transform(X)

    pipeline = Pipeline([("pca", Counted()), ("model", KMeans())])
    search = SilhouetteSearch(
        pipeline, {"pca__n_components": [2, 3], "model__n_clusters": [2, 3, 4, 5]}
    ).fit(X)
    assert sorted(fits) == [2, 3]
    assert sorted(set(search.results_["param_model__n_clusters"])) == [2, 3, 4, 5]
    assert "<table" in search._repr_html_()


def test_distributions():
    grid = {"n_clusters": stats.randint(2, 7)}
    assert (
        len(SilhouetteSearch(KMeans(), grid, n_iter=5, random_state=0).fit(X).results_["score"])
        == 5
    )
    with pytest.raises(ValueError, match="n_iter"):
        SilhouetteSearch(KMeans(), grid).fit(X)


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (SilhouetteKSelector(k_values=(2, 11)), r"range\(2, 11\).*\[2, 11\]"),
        (SilhouetteKSelector(k_values=range(2, 10**9)), "10,000"),
        (
            SilhouetteSearch(
                KMeans(), {name: range(2, 1002) for name in ("n_clusters", "n_init", "max_iter")}
            ),
            "10,000",
        ),
    ],
)
def test_ambiguous_and_absurd_ranges(selector, message):
    with pytest.raises(ValueError, match=message):
        selector.fit(X)
