import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from skclustereval._distances.table import prepare
from skclustereval._structure.coordinates import (
    Projection,
    coordinates,
    gross_outliers,
    principal_components,
)
from skclustereval._structure.ties import spread_ties

X = np.random.default_rng(0).normal(size=(400, 4)) * [4, 2, 1, 0.5]


def assert_same_shape(points, expected, atol=1e-6):
    got, expected = pdist(points), pdist(expected)
    assert_allclose(got / got.mean(), expected / expected.mean(), atol=atol)


@pytest.mark.parametrize("change", [lambda X: X + 1.7e9, lambda X: X * 1e-150, sparse.csr_array])
def test_a_projection_keeps_the_distances(change):
    assert_same_shape(Projection(change(X))(change(X)), X)


def test_wide_rows_keep_their_leading_directions():
    wide = X @ np.linalg.qr(np.random.default_rng(1).normal(size=(600, 4)))[0].T
    placed = Projection(wide)(wide)
    assert placed.shape[1] < 600
    assert_same_shape(placed, X, atol=1e-4)


def test_distances_alone_give_the_coordinates_back():
    assert_same_shape(coordinates(prepare(squareform(pdist(X)), "precomputed")), X)


def test_principal_components_and_their_shares():
    components, shares = principal_components(X, 2)
    spreads = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    assert_allclose(shares, spreads[:2] / spreads.sum())
    assert_allclose((components**2).sum(axis=0), spreads[:2])
    assert_array_equal(principal_components(np.ones((5, 3)), 9)[1], [0, 0, 0])


def test_a_far_row_is_an_outlier_unless_it_has_company():
    far = np.r_[X, [[500, 0, 0, 0]], X[:10] + np.array([0, 500, 0, 0])]
    assert gross_outliers(Projection(far)(far)).nonzero()[0].tolist() == [400]


def test_only_coarse_columns_are_spread_and_only_over_their_step():
    rng = np.random.default_rng(0)
    rounded = np.c_[X[:, 2].round(), X[:, 3] / 10]
    moves = np.abs(spread_ties(rounded, rng) - rounded).max(axis=0)
    assert 0.45 < moves[0] <= 0.5
    assert moves[1] == 0
    assert spread_ties(X, rng) is X


@pytest.mark.parametrize("n", [1200, 1998, 3000])
def test_the_order_of_before_and_after_rows_does_not_make_ties(n):
    rng = np.random.default_rng(0)
    before = rng.integers(5, size=(n // 2, 2)).astype(float)
    after = rng.uniform(0, 4, (n // 2, 2))
    alternating = np.stack([before, after], axis=1).reshape(n, 2)
    spread = [spread_ties(rows, rng) is not rows for rows in (alternating, np.r_[before, after])]
    assert spread[0] == spread[1]
