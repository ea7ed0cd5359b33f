import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from skclustereval._distances.nearest import nearest_rows
from skclustereval._distances.table import prepare_points


@pytest.mark.parametrize("apart", [0, 300, 2e6])
@pytest.mark.parametrize("decimals", [0, 9])
def test_the_nearest_rows_are_exact(apart, decimals):
    X = np.random.default_rng(0).normal(size=(3000, 9)).round(decimals)
    X[::2] += apart
    lengths, found = nearest_rows(prepare_points(X), np.arange(300), np.arange(300, 3000), 5, 2)
    D = cdist(X[:300], X)
    expected = np.sort(D[:, 300:], axis=1)[:, :5]
    assert_allclose(np.take_along_axis(D, found, axis=1), expected, rtol=1e-9)
    assert_allclose(lengths / lengths.max(), expected / expected.max(), rtol=1e-9)
