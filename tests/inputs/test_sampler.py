import numpy as np
import pytest
from numpy.testing import assert_allclose

from skclustereval._inputs.repeats import expand_weights
from skclustereval._inputs.sampling import random_rows, sample_rows, share_out
from skclustereval._inputs.weights import Weights


@pytest.mark.parametrize("seed", range(20))
def test_a_covering_sample_keeps_its_size_and_every_cluster(seed):
    rng = np.random.default_rng(seed)
    sizes = (rng.pareto(0.6, rng.integers(2, 40)) + 1).clip(1, 5000).astype(int)
    codes = rng.permutation(np.arange(-1, len(sizes) - 1).repeat(sizes))
    weights, most = rng.integers(0, 9, len(codes)), rng.integers(1, 300)
    rows, _ = sample_rows(Weights(weights.astype(float)), most, rng, codes)
    clusters = set(codes[weights > 0]) - {-1}
    assert (np.diff(rows) > 0).all()
    assert weights[rows].all()
    assert set(codes[rows]) - {-1} == clusters
    assert len(rows) == min(np.count_nonzero(weights), max(most, len(clusters)))


def test_a_rare_cluster_gets_its_first_rows_and_the_rest_is_random():
    codes = np.arange(3).repeat([60_000, 30_000, 25])
    ones = np.ones(len(codes))
    rows, weights = sample = sample_rows(Weights(ones), 3000, np.random.default_rng(0), codes)
    assert weights.given is None
    assert_allclose(np.bincount(codes[rows], share_out(ones, codes, sample)), np.bincount(codes))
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


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("unit", [1, 1e-300, 1e290])
def test_a_sample_holds_the_heavy_rows_and_is_like_the_whole(seed, unit):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=50_000)
    weights = np.exp(values) * (rng.random(50_000) < 0.9)
    weights[:3] = 5000
    rows, drawn = sample_rows(Weights(weights * unit), 4000, rng)
    assert rows[:3].tolist() == [0, 1, 2]
    assert weights[rows].all()
    mean = np.average(values[rows], weights=drawn.values)
    assert mean == pytest.approx(np.average(values, weights=weights), abs=0.05)
    assert drawn.original.mean() / unit == pytest.approx(weights[weights > 0].mean())


@pytest.mark.parametrize("n", [1000, 2000, 2001, 3999, 6000])
@pytest.mark.parametrize("period", [2, 3, 4])
def test_no_rhythm_of_the_rows_escapes_a_sample(n, period):
    shares = np.bincount(random_rows(n, 1000) % period) / 1000
    assert_allclose(shares, np.full(period, 1 / period), atol=0.05)
