import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from skclustereval import (
    SilhouetteKSelector,
    SlowScoringWarning,
    silhouette_analysis,
    silhouette_batch,
    silhouette_score,
)
from skclustereval._distances.table import cheapest, prepare
from skclustereval._metrics import scoring
from skclustereval._metrics.labeling import Labeling


def lopsided(sizes):
    return make_blobs(sizes, 3, center_box=(-4, 4), random_state=0)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("average", ["micro", "macro"])
@pytest.mark.parametrize("sizes", [[995, 5], [700, 250, 40, 10]])
def test_intervals_cover_the_exact_score(sizes, average, weighted):
    X, labels = lopsided(sizes)
    options, rng = ({"average": average, "metric": "sqeuclidean"}, np.random.default_rng(0))
    if weighted:
        labels[rng.random(1000) < 0.1] = -1
        options["sample_weight"] = rng.lognormal(size=1000)
    exact = silhouette_score(X, labels, **options)
    draws = [
        silhouette_analysis(X, labels, n_scored=250, random_state=i, **options) for i in range(400)
    ]
    assert all(np.isfinite(draw.cluster_scores).all() for draw in draws)
    assert (
        0.91 <= np.mean([abs(draw.score - exact) <= 1.96 * draw.stderr for draw in draws]) <= 0.98
    )


def test_one_draw_serves_all_and_depends_on_none():
    X, labels = lopsided([995, 5])
    options = {"n_scored": 100, "random_state": 0, "average": "macro"}
    first, second = silhouette_batch(X, [labels, X[:, 0] > 0], **options)
    assert_array_equal(np.isnan(first.samples), np.isnan(second.samples))
    assert np.isfinite(first.samples).sum() == 100
    assert first.score == pytest.approx(silhouette_score(X, labels, **options), abs=1e-12)


def test_all_rows_are_exact_and_one_row_still_answers():
    X, labels = lopsided([50, 5])
    result = silhouette_analysis(X, labels, n_scored=55)
    assert (result.score, result.stderr) == (silhouette_score(X, labels), 0)
    assert silhouette_analysis(X, labels, n_scored=1, random_state=0).stderr > 0


@pytest.mark.parametrize(
    ("n", "metric"), [(500, "euclidean"), (150_000, "cosine"), (150_000, "manhattan")]
)
def test_auto_is_exact_where_that_is_cheap(n, metric):
    X, labels = lopsided([n, 50])
    result = silhouette_analysis(X, labels, metric=metric, n_scored="auto")
    assert result.stderr == 0
    assert np.isfinite(result.samples).all()


@pytest.fixture
def eager(monkeypatch):
    """Let "auto" sample data that is small enough to test on."""
    monkeypatch.setattr(scoring, "QUICK", 0)
    monkeypatch.setattr(scoring, "FIRST_SAMPLE", 64)


@pytest.mark.usefixtures("eager")
@pytest.mark.parametrize("seed", range(6))
def test_auto_finds_the_winner_and_drops_the_rest(seed):
    X = make_blobs(4000, 4, centers=5, cluster_std=1 + seed, random_state=seed)[0]
    exact, auto = (
        SilhouetteKSelector(KMeans(), range(2, 12), n_scored=n, random_state=seed).fit(X)
        for n in (None, "auto")
    )
    assert exact.best_score_ - exact.results_["score"][auto.best_index_] <= scoring.TOLERANCE
    assert auto.best_score_ == auto.results_["score"].max()
    assert (auto.results_["score_stderr"] > 0).any()
    scored = np.isfinite(auto.sample_scores_)
    assert_allclose(
        auto.sample_scores_[scored],
        silhouette_analysis(X, auto.labels_).samples[scored],
        rtol=0,
        atol=1e-10,
    )


@pytest.mark.usefixtures("eager")
def test_auto_on_one_labeling_aims_at_the_score():
    X, labels = make_blobs(12_000, 8, centers=2, random_state=0)
    result = silhouette_analysis(X, labels, n_scored="auto", random_state=0)
    assert 0 < 1.96 * result.stderr <= scoring.TOLERANCE


@pytest.mark.filterwarnings("error")
def test_slow_scoring_is_announced_before_any_fit():
    class Unreached(KMeans):
        def fit(self, X):
            pytest.fail("fitted before the warning")

    X = np.random.default_rng(0).random((1_000_000, 2))
    with pytest.raises(SlowScoringWarning, match=r"\d+ minutes.*n_scored='auto'"):
        SilhouetteKSelector(Unreached(), n_jobs=1).fit(X)


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
@pytest.mark.parametrize("rare", ["mislabelled", "outlying"])
def test_intervals_see_rare_rows(rare, metric):
    X, labels = make_blobs(8000, centers=[[0, 0], [100, 0]], random_state=0)
    if rare == "mislabelled":
        labels[:32] ^= 1
    else:
        X[:32] += (0, 400)
    exact = silhouette_score(X, labels, metric=metric)
    draws = [
        silhouette_analysis(X, labels, metric=metric, n_scored=300, random_state=i)
        for i in range(80)
    ]
    errors, stderrs = np.array([(draw.score - exact, draw.stderr) for draw in draws]).T
    assert np.mean(np.abs(errors) <= 1.96 * stderrs) >= 0.9
    assert stderrs.mean() < 1.5 * errors.std()  # and not by being needlessly wide


def test_a_rare_cluster_that_the_draw_misses_still_counts():
    rows, groups = make_blobs([20_000, 3], centers=[[0, 0], [9, 0]], random_state=0)
    exact = silhouette_analysis(rows, groups, average="macro")
    for seed in range(5):
        drawn = silhouette_analysis(rows, groups, average="macro", n_scored=20, random_state=seed)
        assert drawn.cluster_scores[1] == pytest.approx(exact.cluster_scores[1], abs=1e-9)
        assert abs(drawn.score - exact.score) < 4 * drawn.stderr


def test_an_early_estimate_does_not_outrank_a_better_measured_one(monkeypatch):
    monkeypatch.setattr(scoring, "QUICK", 0)
    rows = np.random.default_rng(0).random((30_000, 2))
    data = prepare(rows)
    labelings = [rows[:, 0] > 0.5, rows[:, 1] > 0.5, rows[:, 0] > 0.9]
    scorer = scoring.Scorer(data, scoring.ScoringOptions(n_scored="auto", random_state=0))
    scorer.add({i: Labeling(labels, data.weights) for i, labels in enumerate(labelings)})
    first = scorer.estimates[2]
    update = scorer._update

    def update_and_flatter(which, size, advance):
        update(which, size, advance)
        first.value = 0.9 if size > scoring.FIRST_SAMPLE else first.value

    monkeypatch.setattr(scorer, "_update", update_and_flatter)
    scorer.decide(dict.fromkeys(range(3), 1.0))
    assert scorer.estimates[2].value == pytest.approx(
        silhouette_score(rows, labelings[2]), abs=0.03
    )


def test_enough_threads_need_no_warning_of_slowness(monkeypatch):
    rows, groups = make_blobs(300, random_state=0)
    monkeypatch.setattr(scoring, "SLOW", cheapest(prepare(rows), [3], 300)[1] / 2)
    with warnings.catch_warnings(action="error"):
        assert silhouette_score(rows, groups, n_jobs=4) > 0
