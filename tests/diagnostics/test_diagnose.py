import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skclustereval import AutoClusterer, SilhouetteKSelector, SilhouetteSearch, diagnose

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::sklearn.exceptions.FitFailedWarning"
)
RNG = np.random.default_rng(0)
X, Y = make_blobs(240, centers=12 * np.eye(4), random_state=0)
MOONS = make_moons(400, noise=0.06, random_state=0)[0]


def fitted(data, ks=range(2, 7), model=None, **options):
    return SilhouetteKSelector(model or KMeans(n_init=2), ks, random_state=0, **options).fit(data)


def codes(selector, data):
    return {finding.code for finding in diagnose(selector, data, random_state=0).findings}


def test_clean_blobs():
    selector = fitted(X)
    diagnosis = diagnose(selector, X, random_state=0)
    assert (diagnosis.findings, diagnosis.skipped) == ([], {})
    assert set(diagnosis.favoured.values()) == {4}
    assert_array_equal(diagnosis.cluster_stability, np.ones(4))
    row = pd.DataFrame(diagnosis.indices).set_index("k").loc[4]
    assert row["calinski_harabasz"] == pytest.approx(metrics.calinski_harabasz_score(X, Y))
    assert row["davies_bouldin"] == pytest.approx(metrics.davies_bouldin_score(X, Y))
    assert row["inertia"] == pytest.approx(selector.best_estimator_.inertia_)
    again = diagnose(selector, pd.DataFrame(X), random_state=0, n_jobs=2)
    assert_allclose(again.indices["gap"], diagnosis.indices["gap"])


@pytest.mark.parametrize(
    ("code", "data", "ks"),
    [
        ("no_structure", RNG.random((300, 2)), range(2, 7)),
        ("no_structure", RNG.normal(size=(2500, 8)) * np.arange(1, 9), range(2, 5)),
        (
            "near_tie",
            make_blobs(600, centers=[[0, 0], [12, 0], [46, 0], [58, 0]], random_state=0)[0],
            [2, 4],
        ),
        ("range_edge", X, [2, 3]),
        ("tiny_cluster", np.vstack([X, np.full((2, 4), 900)]), range(2, 7)),
        ("unstable", RNG.normal(size=(200, 6)), [5]),
        ("shape", MOONS, range(2, 7)),
        ("shape", make_moons(150, noise=0.05, random_state=0)[0], range(2, 11)),
        ("shape", make_circles(500, noise=0.04, factor=0.4, random_state=0)[0], range(2, 7)),
    ],
)
def test_findings(code, data, ks):
    found = codes(fitted(data, ks, reject_smaller_than=1), data)
    assert code in found
    assert ("shape" in found) == (code == "shape")


def test_a_cluster_of_leftovers_is_weak():
    data = np.vstack([X, np.random.default_rng(0).normal(-10, 12, (30, 4))])
    assert "weak_cluster" in codes(np.r_[Y, [4] * 30], data)


@pytest.mark.parametrize("seed", range(3))
def test_the_leftovers_that_a_sweep_gathers_are_weak(seed):
    data = np.vstack([X, np.random.default_rng(seed).normal(-12, 9, (25, 4))])
    assert "weak_cluster" in codes(fitted(data, [5], reject_smaller_than=1), data)


def test_searches_and_autoclusterer():
    search = SilhouetteSearch(DBSCAN(), {"eps": [0.03, 0.2, 0.22, 2]}, metric="density").fit(MOONS)
    assert codes(search, MOONS) == set()
    assert codes(AutoClusterer([2, 3], random_state=0).fit(MOONS), MOONS) == set()


def test_resampling_does_not_break_clean_density_clusters():
    search = SilhouetteSearch(HDBSCAN(copy=True), {"min_cluster_size": [5]}).fit(X)
    assert (diagnose(search, X, random_state=0).cluster_stability > 0.95).all()


def test_pipelines_inside_and_around():
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=np.array(list("abcd"))[Y])
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), remainder=StandardScaler())
    inside = fitted(frame, model=make_pipeline(columns, KMeans(n_init=2)))
    around = make_pipeline(columns, PCA(3), SilhouetteKSelector(KMeans(n_init=2), range(2, 7))).fit(
        frame
    )
    for selector in (inside, around):
        assert diagnose(selector, frame, random_state=0).skipped == {}
        with pytest.raises(ValueError, match="not the training data"):
            diagnose(selector, frame[::-1])


def test_precomputed_says_what_it_skipped():
    D = cdist(X, X)
    diagnosis = diagnose(
        fitted(D, model=AgglomerativeClustering(metric="precomputed", linkage="average")), D
    )
    assert set(diagnosis.skipped) == {"indices", "one_column"}
    assert "Skipped indices" in str(diagnosis)
    assert_array_equal(diagnosis.cluster_stability, np.ones(4))


def test_sparse_weighted_and_sampled():
    words = sparse.csr_matrix(
        (RNG.random((240, 80)) < 0.5) * (np.arange(80) // 20 == Y[:, None]) * 1.0
    )
    selector = SilhouetteKSelector(
        KMeans(n_init=4), range(2, 7), metric="cosine", n_scored=99, random_state=0
    )
    selector.fit(words, sample_weight=RNG.integers(3, size=240))
    diagnosis = diagnose(selector, words, random_state=0)
    assert (diagnosis.findings, set(diagnosis.skipped)) == ([], {"one_column"})


def test_other_data_raises():
    selector, nudged = fitted(X), X.copy()
    nudged[100, 1] += 1e-6
    for other in (X[1:], X[::-1], X[:, ::-1], nudged):
        with pytest.raises(ValueError, match="not the training data"):
            diagnose(selector, other)
    with pytest.raises(NotFittedError):
        diagnose(SilhouetteKSelector(), X)
    with pytest.raises(NotFittedError):
        diagnose(KMeans(), X)


def test_users_text_stays_text():
    class Tagged(KMeans):
        def __init__(self, n_clusters=4, tag=""):
            super().__init__(n_clusters)
            self.tag = tag

    search = SilhouetteSearch(Tagged(), {"tag": ["<script>"]}).fit(X)
    html = diagnose(search, X)._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
