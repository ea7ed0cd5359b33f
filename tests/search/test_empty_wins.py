import numpy as np
import pytest
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs

from skclustereval import SilhouetteKSelector, SilhouetteSearch, adjusted_rand_score

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::sklearn.exceptions.FitFailedWarning"
)
RNG = np.random.default_rng(0)


@pytest.mark.parametrize("estimator", [None, KMeans(n_init=10)])
def test_outliers_do_not_hide_blobs(estimator):
    X, y = make_blobs(600, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    X = np.vstack([X, [[1e4, 0], [0, -1e4], [9999, 9999]]])
    selector = SilhouetteKSelector(estimator, random_state=0).fit(X)
    assert adjusted_rand_score(y, selector.labels_[:600]) == 1
    assert "outlying" in selector.results_["passed_over"][selector.results_["score"].argmax()]
    plain = SilhouetteKSelector(estimator, reject_smaller_than=1, random_state=0).fit(X)
    assert plain.best_score_ == plain.results_["score"].max()


def test_districts_win_over_addresses():
    addresses, _ = make_blobs(40, centers=[[0, 0], [30, 0], [0, 30], [30, 30]], random_state=0)
    X = addresses[RNG.integers(40, size=600)]
    search = SilhouetteSearch(DBSCAN(), {"eps": [0.001, 0.1, 0.5, 3, 8]}).fit(X)
    assert search.n_clusters_ == 4
    assert "repeated" in search.results_["passed_over"][0]


def test_without_other_clusters_such_candidates_win():
    far = np.vstack([RNG.normal(size=(500, 2)), RNG.normal(100, 1, (5, 2))])
    assert SilhouetteKSelector(random_state=0).fit(far).best_k_ == 2
    assert (
        SilhouetteKSelector(random_state=0)
        .fit(np.repeat([[0, 0], [1, 0], [5, 5]], 40, axis=0))
        .best_k_
        == 3
    )
