"""`choose` on our own families builds a model for the stored labels."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from skclustereval import AutoClusterer, ClusterAssigner, SilhouetteKSelector
from skclustereval._algorithms import kmeans_starts
from skclustereval._auto import portfolio
from skclustereval._model.labeller import Labeller
from skclustereval._search import kmeans
from skclustereval._structure import communities, coordinates

pytestmark = pytest.mark.filterwarnings("ignore::skclustereval.DoubtfulWinnerWarning")


def change_the_search(patch):
    patch.setattr(communities, "SMALLEST", 30)
    patch.setattr(coordinates, "NARROW", 5)
    patch.setattr(kmeans, "FINENESS", 1)
    patch.setattr(kmeans_starts, "STARTS", 2)
    patch.setattr(portfolio, "GRAPH_ROWS", 500)
    patch.setattr(portfolio, "MIXTURE_COLUMNS", 1)


def cross():
    long, tall = np.random.default_rng(0).normal(size=(2, 900, 2)) * [[(2, 0.5)], [(0.5, 2)]]
    return np.random.default_rng(0).permutation(np.r_[long, tall + np.array([3, 0])])


@pytest.mark.parametrize("rows", [cross(), load_digits().data], ids=["cross", "digits"])
def test_a_stored_autoclusterer_outlives_the_code_that_searched(monkeypatch, rows):
    X, new = rows[:1400], rows[1400:]
    auto = AutoClusterer([3, 8], random_state=0).fit(X)
    places = np.isfinite(auto.results_["score"]).nonzero()[0]
    places = dict(zip(auto.results_["algorithm"][places], places, strict=True)).values()
    before = {index: auto.choose(X, index=index) for index in places}
    answers = {index: chosen.predict(new) for index, chosen in before.items()}
    stored = pickle.dumps((auto, before))

    change_the_search(monkeypatch)
    auto, before = pickle.loads(stored)
    for index, answer in answers.items():
        assert_array_equal(before[index].predict(new), answer)
        chosen = auto.choose(X, index=index)
        assert_array_equal(chosen.predict(X), auto.candidate_labels_[index])
        assert (chosen.predict(new) == answer).mean() > 0.85


@pytest.mark.parametrize("form", [np.asarray, np.float32, lambda X: X + 1.7e9, sparse.csr_array])
def test_a_chosen_kmeans_has_the_means_and_repeats_the_labels(monkeypatch, form):
    X = form(make_blobs(4000, 3, centers=2, center_box=(-40, 40), random_state=0)[0])
    weights = np.arange(4000) % 3
    selector = SilhouetteKSelector(k_values=[2, 9], random_state=0).fit(X, sample_weight=weights)
    change_the_search(monkeypatch)
    chosen = pickle.loads(pickle.dumps(selector.choose(X, k=9)))
    labels, model = chosen.labels_, chosen.best_estimator_
    assert_array_equal(labels, selector.candidate_labels_[1])
    assert_array_equal(chosen.predict(X), labels)
    borderline = (model.predict(X) != labels).nonzero()[0]
    assert len(borderline)
    assert_array_equal(chosen.predict(X[borderline[:1]]), labels[borderline[:1]])
    rows = np.asarray(sparse.csr_array(X).toarray(), float)
    means = np.array([np.average(rows, 0, weights * (labels == c)) for c in range(9)])
    assert_allclose(model.cluster_centers_, means, rtol=0, atol=1e-3)
    assert model.inertia_ == pytest.approx(weights @ ((rows - means[labels]) ** 2).sum(1), 1e-3)
    assert chosen.transform(X).shape == (4000, 9)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_no_new_row_goes_to_an_empty_cluster():
    X = np.repeat([[0.0], [1], [5], [6]], 10, axis=0)
    selector = SilhouetteKSelector(k_values=[2, 4, 7], reject_smaller_than=1, random_state=0)
    chosen = selector.fit(X).choose(X, k=7)
    assert_array_equal(chosen.predict(X + 0.1), chosen.labels_)


def test_hashed_columns_come_back():
    rng = np.random.default_rng(0)
    X = sparse.hstack(
        [sparse.csr_array((300, 5000)), sparse.random(300, 30, 0.3, random_state=rng)]
    )
    chosen = SilhouetteKSelector(k_values=[2, 5, 8], random_state=0).fit(X).choose(X, k=5)
    assert chosen.best_estimator_.cluster_centers_.shape == (5, 5030)
    assert_array_equal(chosen.predict(X), chosen.labels_)


def test_choosing_the_winner_keeps_its_model():
    X, _ = make_blobs(200, centers=3, random_state=1)
    auto = AutoClusterer(random_state=0).fit(X)
    assert auto.choose(X, index=auto.best_index_).best_estimator_ is auto.best_estimator_


def test_levels_stay_apart_whatever_is_chosen():
    X = load_digits().data[:300]
    auto = AutoClusterer(random_state=0).fit(X)
    counts = auto.results_["n_clusters"]
    alike = np.isin(counts, counts[auto.levels_]) & np.isfinite(auto.results_["score"])
    for index in alike.nonzero()[0]:
        levels = auto.choose(X, index=index).levels_
        assert levels[0] == index
        assert len(levels) == len(auto.levels_) > 1
        assert len(set(counts[levels])) == len(levels)


def test_a_bounded_assigner_counts_the_exceptions_as_rows():
    X = make_blobs(4000, 3, centers=2, center_box=(-40, 40), random_state=0)[0]
    chosen = SilhouetteKSelector(k_values=[2, 9], random_state=0).fit(X).choose(X, k=9)
    exceptions = (chosen.best_estimator_.predict(X) != chosen.labels_).sum()
    assigner = ClusterAssigner.from_estimator(chosen, X, max_rows=1000)
    assert len(assigner.rows_) == 1000 - exceptions < 1000
    assert_array_equal(assigner.predict(X), chosen.labels_)


def test_a_chosen_mixture_follows_its_labels_on_rounded_rows():
    X = cross()[:800]
    auto = AutoClusterer([2, 7], random_state=0).fit(X)
    chosen = auto.choose(X, index=len(auto.results_["score"]) - 1)
    assert (chosen.algorithm_, chosen.n_clusters_) == ("GaussianMixture", 7)
    assert_array_equal(chosen.predict(X.astype(np.float32)), chosen.labels_)


def test_a_stray_copy_does_not_relabel_its_equals():
    X = np.repeat([[0.0], [9.0]], 5, axis=0)
    labeller = Labeller(KMeans(2, init=X[[0, -1]], n_init=1).fit(X))
    labels = np.array([1, 0, 0, 0, 0, 1, 1, 1, 1, 1])
    assert_array_equal(labeller.repeating(X, labels).predict(X), np.repeat([0, 1], 5))


def test_choose_takes_what_the_steps_before_it_make_of_x_and_nothing_else():
    X, _ = make_blobs(300, 8, centers=4, random_state=0)
    selector = SilhouetteKSelector(k_values=[2, 4, 6], random_state=0)
    pipeline = make_pipeline(PCA(3, svd_solver="full"), selector).fit(X)
    transformed = pipeline[:-1].transform(X)
    assert not np.array_equal(transformed, clone(pipeline[:-1]).fit_transform(X))
    assert_array_equal(selector.choose(transformed, k=2).labels_, selector.candidate_labels_[0])
    for other in (transformed * 1.01, transformed + 50, transformed[::-1]):
        with pytest.raises(ValueError, match="not the training data"):
            selector.choose(other, k=2)
