import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import make_blobs, make_moons

from skclustereval import adjusted_rand_score
from skclustereval._algorithms.density import dense_groups
from skclustereval._algorithms.kmeans_starts import summarise
from skclustereval._algorithms.medians import KMedians, KMedoids
from skclustereval._algorithms.mixtures import fit_mixture, icl_of
from skclustereval._distances.table import prepare_points
from skclustereval._structure.graph import neighbor_graph


@pytest.mark.parametrize("k", [3, 12, 40])
def test_one_shared_start_is_as_good_as_ten(k):
    X, _ = make_blobs(3000, 6, centers=k, random_state=k)
    summary = summarise(X, np.ones(3000), 192, np.random.default_rng(0))
    (start,) = summary.starts(k, 0, 1)
    ours = KMeans(k, init=start, n_init=1).fit(X)
    assert ours.inertia_ <= 1.001 * KMeans(k, n_init=10, random_state=0).fit(X).inertia_


def test_dense_groups_are_hdbscans_with_the_noise_filled():
    X, _ = make_moons(800, noise=0.06, random_state=0)
    X = np.r_[X, [[3, 3], [-2, -2]]]
    theirs = HDBSCAN(40, min_samples=10, copy=True).fit_predict(X)
    ours = dense_groups(neighbor_graph(prepare_points(X), 1), 10, 40)
    assert theirs.min() == -1 < ours.min()
    assert adjusted_rand_score(theirs, ours, unlabeled=-1) == 1


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_mixture_does_not_depend_on_the_unit(unit):
    X, y = make_blobs(
        600, centers=[[0, 0], [6, 0], [0, 9]], cluster_std=[0.3, 1, 2], random_state=2
    )
    mixture = fit_mixture(X * unit, 3, 0)
    assert_array_equal(mixture.predict(X * unit), fit_mixture(X, 3, 0).predict(X))
    assert icl_of(mixture, X * unit) > mixture.bic(X * unit)
    assert adjusted_rand_score(y, mixture.predict(X * unit)) > 0.9


@pytest.mark.parametrize("clusterer", [KMedians, KMedoids])
def test_medians_end_where_every_row_is_nearest_its_own_centre(clusterer):
    X = np.random.default_rng(0).exponential(size=(300, 2))
    model = clusterer(4, random_state=0).fit(X)
    centres = np.array([model.centre(X[model.labels_ == c]) for c in range(4)])
    assert_array_equal(((X[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1), model.labels_)
