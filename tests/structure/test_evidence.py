import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr
from sklearn.datasets import make_blobs

from skclustereval._distances.table import prepare
from skclustereval._structure.evidence import has_clusters
from skclustereval._structure.reference import Reference, category_blocks, one_peaked
from skclustereval._structure.repeats import distinct_among, distinct_rows, most_clusters
from skclustereval._structure.roundness import round_evidence


@pytest.mark.parametrize("seed", range(3))
def test_blobs_have_clusters_and_one_of_them_has_none(seed):
    X, y = make_blobs(900, 5, centers=3, random_state=seed)
    assert has_clusters(prepare(X), seed=seed)
    assert not has_clusters(prepare(X), y == 0, seed=seed)


def test_a_reference_loses_the_gaps_and_keeps_the_correlations():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    X = np.c_[x + 5 * np.sign(x), x + rng.normal(size=2000)]
    drawn = Reference(X, [], rng).draw()
    assert np.diff(np.sort(X[:, 0])).max() > 10
    assert np.diff(one_peaked(np.sort(X[:, 0])))[100:-100].max() < 0.1
    assert spearmanr(drawn).statistic == pytest.approx(spearmanr(X).statistic, abs=0.05)


def test_one_hot_columns_are_grouped_by_their_category():
    rng = np.random.default_rng(0)
    three, two = np.eye(3)[rng.integers(3, size=99)], np.eye(2)[rng.integers(2, size=99)]
    assert category_blocks(np.c_[three, rng.normal(size=99), two]) == [[0, 1, 2], [4, 5]]


def test_round_blobs_fit_the_round_model_and_long_ones_do_not():
    X, y = make_blobs(900, centers=3, random_state=1)
    X, ones = X - X.mean(axis=0), np.ones(900)
    assert round_evidence(X, [y], ones) > 0 > round_evidence(X * [1, 3], [y], ones)


def test_repeated_rows_fold_into_weights():
    data = prepare([[1], [2], [1], [3], [2], [1]], sample_weight=[1, 2, 3, 0, 1, 0.5])
    rows, weights = distinct_rows(data)
    assert_array_equal(rows, [0, 1])
    assert_allclose(weights.original, [4.5, 3])
    rows, weights = distinct_among(data, np.arange(6) > 1)
    assert_array_equal(rows, [2, 4])
    assert_allclose(weights.original, [3.5, 1])
    assert most_clusters(data, 10) == 2
