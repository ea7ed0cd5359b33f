import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn import config_context
from sklearn.datasets import make_moons

from skclustereval import silhouette_batch, silhouette_samples, silhouette_score


def density(X, labels, weights=None, **params):
    return silhouette_samples(
        X, labels, metric="density", metric_params=params, sample_weight=weights
    )


def islands(seed, d, n=260):
    """Groups of unequal spread, many larger than a row's list of neighbours."""
    rng = np.random.default_rng(seed)
    group = rng.integers(9, size=n)
    X = 9 * rng.normal(size=(9, d))[group] + rng.normal(size=(n, d)) * (0.1 + group[:, None] / 5)
    return (np.rint(X / 2) if seed % 2 else X), np.where(rng.random(n) < 0.1, -1, group % 4)


def test_matches_the_authors_values(shared):
    values = np.load(shared / "disco.npz")
    assert len(values) == 10
    for name, want in values.items():
        data = np.load(shared / "suite" / f"{name}.npz")
        assert_allclose(
            density(data["X"], data["labels"][0]), np.nan_to_num(want), rtol=0, atol=1e-9
        )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("d", [2, 11])
@pytest.mark.parametrize("base", ["euclidean", "manhattan", "sqeuclidean", "cosine"])
def test_equals_the_reference(base, d, seed):
    X, labels = islands(seed, d)
    min_samples = [5, 5, 1, 12][seed]
    D = reference.distances(X, base)
    D[D < 1e-30] = 0  # the reference's own rounding of parallel rows
    want = reference.widths(reference.density_distances(D, min_samples), labels)
    with config_context(working_memory=[1024, 0.4][seed // 2]):
        got = density(X, labels, metric=base, min_samples=min_samples)
    assert_allclose(got, want, rtol=0, atol=1e-9)


@pytest.mark.parametrize("d", [2, 11])
def test_forms_order_and_weights(d):
    X, labels = islands(1, d)
    want = density(X, labels)
    order = np.random.default_rng(0).permutation(len(X))
    assert_allclose(density(X[order], labels[order]), want[order], rtol=0, atol=1e-12)
    assert_allclose(density(X + 1.7e9, labels), want, rtol=0, atol=1e-9)
    assert_allclose(density(pdist(X), labels, metric="precomputed"), want, rtol=0, atol=1e-12)
    wide = sparse.hstack([X, sparse.csr_array((len(X), 99))])
    assert_allclose(density(wide, labels), want, rtol=0, atol=1e-9)
    assert_allclose(density(X, labels, np.full(len(X), 0.5)), want, rtol=0, atol=1e-12)
    weights = np.random.default_rng(0).integers(4, size=len(X))
    repeated = density(X.repeat(weights, 0), labels.repeat(weights))
    assert_allclose(density(X, labels, weights).repeat(weights), repeated, rtol=0, atol=1e-9)


def test_both_searches_agree_on_many_components():
    rng = np.random.default_rng(0)
    group = rng.integers(70, size=3000)
    X = 40 * rng.random((70, 2))[group] + rng.normal(size=(3000, 2)) * (group[:, None] + 1) / 150
    by_tiles = density(np.pad(X, [(0, 0), (0, 10)]), group)
    assert_allclose(density(X, group), by_tiles, rtol=0, atol=1e-9)


def test_prefers_the_crescents():
    X, true = make_moons(400, noise=0.05, random_state=0)
    halves = X[:, 0] > 0.5
    assert silhouette_score(X, halves) > silhouette_score(X, true)
    right, wrong = silhouette_batch(X, [true, halves], metric="density")
    assert right.score > wrong.score + 0.2


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"min_samples": 0}, "integer"),
        ({"min_samples": 9}, "exceeds"),
        ({"metric": "density"}, "base"),
    ],
)
def test_bad_options(params, message):
    with pytest.raises(ValueError, match=message):
        density([[0], [1], [5], [6]], [0, 0, 1, 1], **params)
