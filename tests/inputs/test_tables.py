import numpy as np
import pytest

from skclustereval._inputs.repeats import expand_weights
from skclustereval._inputs.tables import covering_rows


@pytest.mark.parametrize("seed", range(20))
def test_a_covering_sample_keeps_its_size_and_every_cluster(seed):
    rng = np.random.default_rng(seed)
    sizes = (rng.pareto(0.6, rng.integers(2, 40)) + 1).clip(1, 5000).astype(int)
    codes = rng.permutation(np.arange(-1, len(sizes) - 1).repeat(sizes))
    weights, most = rng.integers(0, 9, len(codes)), rng.integers(1, 300)
    rows, clusters = covering_rows(codes, weights, most, rng), set(codes[weights > 0]) - {-1}
    assert (np.diff(rows) > 0).all()
    assert weights[rows].all()
    assert set(codes[rows]) - {-1} == clusters
    assert len(rows) == min(np.count_nonzero(weights), max(most, len(clusters)))


def test_a_rare_cluster_gets_its_first_rows_and_the_rest_is_random():
    codes = np.arange(3).repeat([60_000, 30_000, 25])
    rows = covering_rows(codes, np.ones(len(codes)), 3000, np.random.default_rng(0))
    large, middle, rare = np.bincount(codes[rows])
    assert rare >= 20
    assert large / middle == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize(
    ("weights", "most", "copies"),
    [
        ([2, 3, 0], 99, [2, 3, 0]),
        ([6, 6, 12], 99, [1, 1, 2]),
        ([0.1, 0.3, 0.1], 99, [1, 3, 1]),
        ([1001, 3000, 1], 40, [10, 30, 0]),
    ],
)
def test_weights_expand_to_repeats(weights, most, copies):
    rows = expand_weights(np.array(weights, float), most, np.random.default_rng(0))
    assert np.bincount(rows, minlength=3).tolist() == copies
