"""Every method against the long double reference, on every hard kind of data."""

import threading

import numpy as np
import pytest
import reference
from hard_data import KINDS, N, blobs, case
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import config_context

from skclustereval import silhouette_analysis, silhouette_batch, silhouette_samples
from skclustereval._distances import tuning
from skclustereval._distances.methods import bounds, manhattan, moments, sparse_manhattan, tiles

METHODS = {
    "euclidean-tiles": ("euclidean", tiles),
    "euclidean-bounds": ("euclidean", bounds),
    "sqeuclidean-moments": ("sqeuclidean", None),
    "cosine-moments": ("cosine", None),
    "manhattan-sorts": ("manhattan", manhattan),
    "manhattan-tiles": ("manhattan", tiles),
    "chebyshev-tiles": ("chebyshev", tiles),
}


@pytest.mark.parametrize("d", [2, 14])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("path", METHODS)
def test_equals_the_reference(path, kind, d, force):
    metric, method = METHODS[path]
    if metric == "cosine" and kind == "nanoseconds over years":
        pytest.skip("angles of 1e-15 are beyond the reference itself")
    force(method)
    X, labels = case(kind, d)
    before = X.copy()
    tolerance = 1e-5 if X.dtype == np.float32 else 1e-9
    got = silhouette_samples(X, labels, metric=metric)
    assert_allclose(got, reference.silhouettes(X, labels, metric), rtol=0, atol=tolerance)
    assert_array_equal(X, before)


@pytest.mark.parametrize("kind", KINDS)
def test_one_column(kind, force):
    force(manhattan)
    X, labels = case(kind, 1)
    assert_allclose(
        silhouette_samples(X, labels), reference.silhouettes(X, labels), rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("path", METHODS)
class TestProperties:
    @pytest.fixture(autouse=True)
    def _data(self, path, seed, force):
        self.metric, method = METHODS[path]
        force(method)
        self.rng = np.random.default_rng(seed)
        self.X, self.labels = blobs(self.rng, d=3 + seed, k=3 + 14 * seed)
        self.labels[self.rng.random(N) < 0.05] = -1
        self.base = self.score(self.X, self.labels)

    def score(self, X, labels, **options):
        return silhouette_analysis(X, labels, metric=self.metric, **options)

    def test_row_order_and_names(self):
        order = self.rng.permutation(N)
        names = np.append(self.rng.permutation(99) * 7, -1)
        got = self.score(self.X[order], names[self.labels[order]])
        assert_allclose(got.samples, self.base.samples[order], rtol=0, atol=1e-11)
        assert_array_equal(got.neighbors, names[self.base.neighbors[order]])

    def test_shift_and_scale(self):
        moved = self.X * 37.5 + (0 if self.metric == "cosine" else 1000)
        assert_allclose(
            self.score(moved, self.labels).samples, self.base.samples, rtol=0, atol=1e-10
        )

    @pytest.mark.parametrize("average", ["micro", "macro"])
    def test_integer_weights_are_repeated_rows(self, average):
        weights = self.rng.integers(4, size=N)
        self.labels[:3], weights[:3] = [77, 78, 79], [0, 1, 3]
        got = self.score(self.X, self.labels, sample_weight=weights, average=average)
        repeated = self.X.repeat(weights, 0), self.labels.repeat(weights)
        want = self.score(*repeated, average=average)
        assert_allclose(got.samples.repeat(weights), want.samples, rtol=0, atol=1e-10)
        assert got.score == pytest.approx(want.score, abs=1e-11)
        assert np.isfinite(got.samples).all()

    def test_small_equal_weights_are_none(self):
        got = self.score(self.X, self.labels, sample_weight=np.full(N, 0.3))
        assert_allclose(got.samples, self.base.samples, rtol=0, atol=1e-11)

    def test_batch_equals_separate_calls(self):
        labelings = [self.labels, self.labels % 2, self.rng.integers(-1, 150, size=N)]
        batch = silhouette_batch(self.X, labelings, metric=self.metric)
        for got, labels in zip(batch, labelings, strict=True):
            assert_allclose(got.samples, self.score(self.X, labels).samples, rtol=0, atol=1e-11)

    def test_tiny_working_memory(self):
        with config_context(working_memory=0.15):
            got = self.score(self.X, self.labels)
        assert_allclose(got.samples, self.base.samples, rtol=0, atol=1e-11)
        assert_array_equal(got.neighbors, self.base.neighbors)

    def test_sampled_rows_are_exact(self, path, force):
        if path == "euclidean-bounds":
            force(tiles)  # that serves whole passes only
        got = self.score(self.X, self.labels, n_scored=90, random_state=0).samples
        scored = np.isfinite(got)
        assert scored.sum() == 90
        assert_allclose(got[scored], self.base.samples[scored], rtol=0, atol=1e-11)


@pytest.mark.parametrize("memory", [1024, 0.3])
@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "manhattan", "chebyshev"])
def test_sparse_rows(metric, offset, memory):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=N)
    X = rng.random((N, 60)) * (rng.random((N, 60)) < np.geomspace(0.4, 0.002, 60))
    X[:, 30] += (labels == 1) * 2 + offset
    X[:30] = X[30]
    labels[:20] = 4  # a cluster of equal rows
    X[40:45] = 0
    with config_context(working_memory=memory):
        got = silhouette_samples(sparse.csr_array(X), labels, metric=metric)
    assert_allclose(got, reference.silhouettes(X, labels, metric), rtol=0, atol=1e-9)


def test_sparse_manhattan_with_signs_weights_and_a_sample(force):
    force(sparse_manhattan)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 30)) * (rng.random((200, 30)) < 0.15)
    labels, weights = rng.integers(-1, 4, size=200), rng.integers(4, size=200)
    options = {"metric": "manhattan", "sample_weight": weights, "n_scored": 80, "random_state": 0}
    got = silhouette_samples(sparse.csr_array(X), labels, **options)
    force(tiles)
    assert_allclose(got, silhouette_samples(X, labels, **options), rtol=0, atol=1e-12)


def test_rows_of_any_length_that_point_one_way_are_equal_under_cosine():
    X = np.outer([1, 2, 3, 7, 2.0**-600, 2.0**600], [1, 3, 5])
    assert_array_equal(silhouette_samples(X, [0, 0, 0, 1, 1, 1], metric="cosine"), 0)


def test_bounds_skip_most_distances(monkeypatch):
    X, labels = blobs(np.random.default_rng(0), d=8, k=20, n=8000)
    pairs = []
    run = tiles.Tiler.run
    monkeypatch.setattr(tiles.Tiler, "run", lambda t, job: pairs.append(job.pairs) or run(t, job))
    silhouette_samples(X, labels)
    assert 0 < sum(pairs) < 0.3 * 8000**2 / 2


@pytest.mark.parametrize("memory", [4, 1.5])
@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
def test_clusters_of_all_sizes_with_ties_and_repeats(metric, memory, force):
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.r_[rng.integers(-1, 500, size=1200), np.full(1300, 250)])
    X = rng.integers(12, size=(len(labels), 3)) + np.array([0, 0, 5e8])
    force(tiles)
    table_way = silhouette_analysis(X, labels, metric=metric)
    with config_context(working_memory=memory):
        got = silhouette_analysis(X, labels, metric=metric)
    assert_allclose(got.samples, reference.silhouettes(X, labels, metric), rtol=0, atol=1e-9)
    if metric == "chebyshev":  # whose sums are whole, so that ties are exact
        assert_array_equal(got.neighbors, table_way.neighbors)


@pytest.mark.parametrize("n", [90, 1100])
class TestPrecomputedMatrix:
    @pytest.fixture(autouse=True)
    def _data(self, n):
        self.rng = np.random.default_rng(n)
        X, self.labels = blobs(self.rng, 3, n=n)
        self.labels[:5] = -1
        self.D = cdist(X, X)

    def score(self, D):
        return silhouette_samples(D, self.labels, metric="precomputed")

    def test_layouts_and_types(self, n):
        rounded = self.D * (1 + 1e-15 * self.rng.random((n, n)))
        padded = np.pad(self.D, 3)[3:-3, 3:-3]
        for D in (rounded, rounded.T, padded, self.D.astype(np.float32), self.D.astype(np.uint8)):
            want = reference.widths(D.astype(float), self.labels)
            assert_allclose(self.score(D), want, rtol=0, atol=1e-12)

    def test_rounding_flaws_are_mended(self):
        self.D[8, 9] = self.D[9, 8] = 0
        want = reference.widths(self.D, self.labels)
        self.D[8, 9] = self.D[9, 8] = -1e-6
        assert_allclose(self.score(self.D), want, rtol=0, atol=1e-12)
        self.D[8, 9] = self.D[9, 8] = 0
        np.fill_diagonal(self.D, 1e-6)
        assert_allclose(self.score(self.D), want, rtol=0, atol=1e-12)

    @pytest.mark.parametrize("cells", [[(0, 1)], [(7, 8)], [(7, 8), (8, 9), (9, 7)]])
    def test_labels_and_weights_hide_no_asymmetry(self, n, cells):
        self.labels[7:10], weights = 0, np.ones(n)
        weights[20] = 1e12
        self.D[tuple(zip(*cells, strict=True))] += 1
        with pytest.raises(ValueError, match="symmetric"):
            silhouette_samples(self.D, self.labels, metric="precomputed", sample_weight=weights)

    def test_one_bad_entry_anywhere_is_found(self, n):
        for i, j in [(2, n - 1), (n - 1, 2), *self.rng.choice(np.arange(5, n), (4, 2), False)]:
            for value in (self.D[i, j] + 0.01, -1, np.nan, np.inf):
                D = self.D.copy()
                D[i, j] = value
                with pytest.raises(ValueError, match=f"row {i}, column {j}"):
                    self.score(D)
            D[j, i] = np.inf
            with pytest.raises(ValueError, match="finite"):
                self.score(D)


@pytest.mark.parametrize("block", [1, 1500, 10**6])
def test_manhattan_columns_with_unlike_medians(block, force, monkeypatch):
    monkeypatch.setattr(tuning, "SORTED_BLOCK", block)
    rng = np.random.default_rng(0)
    X, labels = blobs(rng, 7)
    X, weights = np.c_[X, X.round()], rng.pareto(0.7, N) * (rng.random(N) < 0.8)
    force(manhattan)
    got = silhouette_samples(X, labels, metric="manhattan", sample_weight=weights)
    force(tiles)
    want = silhouette_samples(X, labels, metric="manhattan", sample_weight=weights)
    assert_allclose(got, want, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("metric", "module", "n"),
    [
        ("euclidean", tiles, 5000),
        ("chebyshev", tiles, 5000),
        ("manhattan", manhattan, 30_000),
        ("cosine", moments, 90_000),
    ],
)
def test_threads_do_not_change_a_digit(metric, module, n, monkeypatch):
    X, labels = blobs(np.random.default_rng(0), d=12, n=n)
    workers, map_threads = set(), module.map_threads

    def spy(function, tasks, threads):
        return map_threads(
            lambda t: workers.add(threading.get_ident()) or function(t), tasks, threads
        )

    monkeypatch.setattr(module, "map_threads", spy)
    one = silhouette_samples(X, labels, metric=metric, n_jobs=1)
    assert workers == {threading.get_ident()}
    assert_array_equal(silhouette_samples(X, labels, metric=metric, n_jobs=3), one)
    assert len(workers) > 1
