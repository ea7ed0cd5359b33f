from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_array_equal

from skclustereval import adjusted_rand_score, match_labels


@pytest.mark.parametrize("seed", range(12))
def test_equals_the_pair_count(seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.integers(-1, rng.choice([0, 3, 50]), size=30) for _ in range(2))
    weights = rng.integers(4, size=30)
    assert adjusted_rand_score(a, b) == reference.ari(a, b)
    assert adjusted_rand_score(a, b, sample_weight=weights) == reference.ari(
        a.repeat(weights), b.repeat(weights)
    )
    assert adjusted_rand_score(a, b, sample_weight=np.full(30, 0.3)) == pytest.approx(
        reference.ari(a, b), abs=1e-12
    )
    assert adjusted_rand_score(a, 7 - a, sample_weight=3 * rng.random(30)) == 1


def test_sizes_that_overflow_int64():
    rows = np.arange(300_000)
    both, by_two, by_three, every = (
        Fraction(300_000 * (300_000 // k - 1), 2) for k in (6, 2, 3, 1)
    )
    chance = by_two * by_three / every
    assert adjusted_rand_score(rows % 2, rows % 3) == float(
        (both - chance) / ((by_two + by_three) / 2 - chance)
    )
    assert adjusted_rand_score(rows // 3, rows[::-1] // 3) == 1
    heavy = adjusted_rand_score([0, 0, 1], [0, 1, 1], sample_weight=[10**12] * 3)
    assert heavy == pytest.approx(0.1, abs=1e-9)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, "?"])
def test_unknown_labels_are_skipped(missing):
    true = ["a", "a", missing, "b", "b", "a"]
    got = adjusted_rand_score(true, [0, 0, 0, 1, 1, 1], unlabeled="?")
    assert got == reference.ari(list("aabba"), [0, 0, 1, 1, 1])


def test_errors():
    with pytest.raises(ValueError, match="labels_pred has a missing value in row 1"):
        adjusted_rand_score([0, 1], [0, None])
    with pytest.raises(ValueError, match="No row has a known label"):
        adjusted_rand_score([np.nan, np.nan], [0, 1])
    with pytest.raises(ValueError, match="inconsistent"):
        adjusted_rand_score([0, 1], [0])


def test_as_scikit_learn_on_trivial_input():
    assert adjusted_rand_score([], []) == adjusted_rand_score([3], [4]) == 1


def test_matching_is_optimal_where_greed_is_not():
    true = [0] * 5 + [1] * 4 + [0] * 4
    assert_array_equal(match_labels(true, [7] * 9 + [8] * 4), [1] * 9 + [0] * 4)


def test_matching_keeps_the_partition_and_the_noise():
    true = ["x", "x", "x", "y", "y", None, "y"]
    got = match_labels(true, [5, 5, 6, 2, 2, 2, -1])
    assert got.tolist() == ["x", "x", "unmatched 1", "y", "y", "y", -1]
    assert match_labels([0, 0, 1], [-1, -1, 4], noise_label=None).tolist() == [0, 0, 1]
    assert match_labels([True, True, False], [3, 3, 1]).dtype == bool


def test_matching_no_rows_and_a_class_that_is_called_noise():
    assert match_labels([], []).tolist() == []
    assert match_labels([-1, -1, -1, 0, 0], [5, 5, -1, 7, 7]).tolist() == [1, 1, -1, 0, 0]
