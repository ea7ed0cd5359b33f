"""Repeated rows equal an integer weight, and a row of weight 0 changes nothing.

The clusters overlap, so that any difference in the method would show in the answer.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs

import skclustereval as ours

pytestmark = [
    pytest.mark.filterwarnings("ignore::skclustereval.DoubtfulWinnerWarning"),
    pytest.mark.parametrize("seed", range(4)),
]


class Twins(NamedTuple):
    """The same data, with weights and with repeats. `rows` leads from the first to the second."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    rows: np.ndarray
    new: np.ndarray

    def both(self, function, form=np.array):
        return (
            function(form(self.X), self.y, self.weights),
            function(form(self.X[self.rows]), self.y[self.rows], None),
        )


def twins(seed):
    rng = np.random.default_rng(seed)
    X, y = make_blobs(250, [2, 3, 8, 20][seed], centers=4, cluster_std=2 + seed, random_state=seed)
    weights = rng.integers(0, 5, 200)
    X[:200][weights == 0] *= 30  # these would be outliers, if they counted
    return Twins(X[:200], y[:200], weights, np.arange(200).repeat(weights), X[200:] * 1.2)


def as_table(X):
    table = pd.DataFrame(X.round()).add_prefix("x")
    return table.assign(x0=table["x0"].where(table["x1"] % 5 > 0), kind=table["x1"] % 3 > 0)


@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "manhattan", "seuclidean", "mahalanobis", "density", "gower"]
)
def test_silhouettes(seed, metric):
    data = twins(seed)
    weighted, repeated = data.both(
        lambda X, y, w: ours.silhouette_analysis(X, y, metric=metric, sample_weight=w),
        as_table if metric == "gower" else np.array,
    )
    assert_allclose(weighted.samples[data.rows], repeated.samples, rtol=0, atol=1e-9)
    assert_array_equal(weighted.cluster_sizes, repeated.cluster_sizes)


def test_adjusted_rand_score(seed):
    weighted, repeated = twins(seed).both(
        lambda X, y, w: ours.adjusted_rand_score(y, X[:, 0] > 0, sample_weight=w)
    )
    assert weighted == repeated


@pytest.mark.parametrize("criterion", ["silhouette", "graph"])
def test_the_default_selector(seed, criterion):
    data, selector = twins(seed), ours.SilhouetteKSelector
    weighted, repeated = data.both(
        lambda X, y, w: selector(criterion=criterion, random_state=0).fit(X, y, sample_weight=w)
    )
    assert_array_equal(weighted.candidate_labels_[:, data.rows], repeated.candidate_labels_)
    for name in {"k", "score", "rank", "smallest_cluster", "ari", "graph"} & set(weighted.results_):
        assert_allclose(weighted.results_[name], repeated.results_[name], rtol=0, atol=1e-9)
    assert_array_equal(weighted.predict(data.new), repeated.predict(data.new))


@pytest.mark.parametrize("max_rows", [None, 60])
@pytest.mark.parametrize("form", [np.array, as_table])
def test_the_assigner(seed, form, max_rows):
    data = twins(seed)
    weighted, repeated = data.both(
        lambda X, y, w: ours.ClusterAssigner(max_rows=max_rows).fit(X, y, w), form
    )
    for method in ("predict", "is_novel", "score_samples"):
        got, want = (getattr(each, method)(form(data.new)) for each in (weighted, repeated))
        assert_allclose(got, want, rtol=0, atol=1e-9)


@pytest.mark.parametrize("form", [as_table, lambda X: sparse.csr_array(X.clip(0).round())])
def test_profiles(seed, form):
    data = twins(seed)
    weighted, repeated = data.both(
        lambda X, y, w: ours.profile_clusters(y, X, sample_weight=w), form
    )
    pd.testing.assert_frame_equal(weighted.to_frame(), repeated.to_frame())
    for cluster, rows in repeated.typical_rows.items():
        assert_array_equal(weighted.typical_rows[cluster], data.rows[rows])
        assert weighted.describe(cluster) == repeated.describe(cluster)


def test_diagnose(seed):
    def diagnosed(X, y, weights):
        selector = ours.SilhouetteKSelector(k_values=range(2, 7), random_state=0)
        return ours.diagnose(selector.fit(X, sample_weight=weights), X, random_state=0)

    weighted, repeated = twins(seed).both(diagnosed)
    assert (weighted.favoured, weighted.skipped) == (repeated.favoured, repeated.skipped)
    for name, values in repeated.indices.items():
        assert_allclose(weighted.indices[name], values, rtol=1e-6)
    # The resamples are drawn alike, but are not the very same.
    assert_allclose(weighted.cluster_stability, repeated.cluster_stability, atol=0.1)
    weighted, repeated = (
        [finding for finding in each.findings if finding.code != "unstable"]
        for each in (weighted, repeated)
    )
    assert weighted == repeated


def test_a_heavy_row_is_a_stable_cluster(seed):
    X, _ = make_blobs(100, centers=[[0, 0], [20, 0]], random_state=seed)
    X, weights = np.vstack([X, [[0, 40]]]), np.r_[np.ones(100), 50]
    selector = ours.SilhouetteKSelector(k_values=[3], random_state=0).fit(X, sample_weight=weights)
    assert_array_equal(ours.diagnose(selector, X, checks="unstable").cluster_stability, 1)
