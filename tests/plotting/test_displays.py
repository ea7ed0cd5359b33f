from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs

from skclustereval import (
    MapDisplay,
    ProfileDisplay,
    SilhouetteDisplay,
    SilhouetteKSelector,
    SilhouetteSearch,
    SweepDisplay,
    diagnose,
    silhouette_analysis,
    silhouette_batch,
    silhouette_samples,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
X, Y = make_blobs(200, centers=4, random_state=0)


@pytest.fixture(scope="module")
def selector():
    return SilhouetteKSelector(KMeans(), range(1, 7), n_scored=120, random_state=0).fit(X, Y)


def widths(bar):
    return bar.get_paths()[0].vertices[:, 0]


def test_bars_mean_and_text():
    names = np.array(["$\\bad{$", "<b>", "x" * 200, "noise!"])[Y]
    result = silhouette_analysis(X, names, noise_label="noise!")
    _, ax = plt.subplots()
    display = SilhouetteDisplay(result)
    assert display.plot(ax) is display
    assert display.ax_ is ax
    ax.figure.canvas.draw()  # would raise if a label were read as mathematics
    assert display.mean_line_.get_xdata()[0] == result.score
    for bar, cluster in zip(display.bars_, result.clusters, strict=True):
        assert set(widths(bar)) == {0, *result.samples[names == cluster]}
    assert ax.get_xlim()[0] < result.samples.min() < 0
    assert [label.get_text() for label in ax.get_yticklabels()][::3] == ["$\\bad{$", "noise"]
    assert ax.texts[0].get_text() == f"n=50, mean {result.cluster_scores[0]:.2f}"
    assert all(text.get_window_extent().x1 <= ax.figure.bbox.x1 for text in ax.texts)


def test_many_rows_and_unequal_clusters_stay_legible():
    rng = np.random.default_rng(0)
    labels = np.r_[np.zeros(200_000, int), np.arange(60).repeat(3)]
    display = SilhouetteDisplay.from_labels(
        rng.normal(size=(len(labels), 2)), labels, metric="sqeuclidean"
    )
    display.figure_.canvas.draw()
    assert sum(len(widths(bar)) for bar in display.bars_) < 15_000
    assert widths(display.bars_[0]).min() == display.result.samples[labels == 0].min()
    boxes = [label.get_window_extent() for label in display.ax_.get_yticklabels()]
    assert len(boxes) == 60
    assert not any(upper.overlaps(lower) for upper, lower in pairwise(boxes))


def test_grid(selector):
    displays = SilhouetteDisplay.from_candidates(selector, X, [2, 4, 5])
    assert [len(display.bars_) for display in displays] == [2, 4, 5]
    assert_allclose([d.result.score for d in displays], selector.results_["score"][[1, 3, 4]])
    assert len(displays[0].figure_.axes) == 3
    assert len(SilhouetteDisplay.from_candidates(selector, X)) == 4
    assert SilhouetteDisplay.from_estimator(selector).result is selector.silhouette_
    for ks, message in {(9,): "not tried", (1,): "failed"}.items():
        with pytest.raises(ValueError, match=message):
            SilhouetteDisplay.from_candidates(selector, X, ks)


def test_sweep(selector):
    diagnosis = diagnose(selector, X, random_state=0)
    display = SweepDisplay.from_estimator(selector, diagnosis=diagnosis)
    display.figure_.canvas.draw()
    assert_array_equal(display.line_.get_ydata(), selector.results_["score"])
    assert_array_equal(display.ari_line_.get_ydata(), selector.results_["ari"])
    assert display.best_marker_.get_xdata() == [selector.best_k_]
    assert display.failure_markers_.get_xdata() == [1]
    assert display.ax_.get_xlim()[0] < 1
    assert display.errorbars_ is not None
    assert_array_equal(display.index_axes_["gap"].lines[0].get_ydata(), diagnosis.indices["gap"])


def test_near_ties_are_marked():
    noise = np.random.default_rng(0).random((300, 12))
    selector = SilhouetteKSelector(k_values=range(2, 7), random_state=0).fit(noise)
    gaps = selector.best_score_ - selector.results_["score"]
    tied = selector.results_["k"][(gaps > 0) & (gaps <= 0.015)]
    assert_array_equal(SweepDisplay.from_estimator(selector).tie_markers_.get_xdata(), tied)


def test_searches():
    by_eps = SweepDisplay.from_estimator(SilhouetteSearch(DBSCAN(), {"eps": [0.8, 0.5]}).fit(X))
    assert (by_eps.ax_.get_xlabel(), by_eps.line_.get_xdata().tolist()) == ("eps", [0.5, 0.8])
    assert by_eps.errorbars_ is by_eps.ari_line_ is by_eps.failure_markers_ is None
    search = SilhouetteSearch(AgglomerativeClustering(), {"linkage": ["ward", "$\\bad{$"]}).fit(X)
    display = SweepDisplay.from_estimator(search)
    display.figure_.canvas.draw()
    assert display.ax_.get_xticklabels()[0].get_text() == "linkage=ward"


def test_line_options_and_free_axes():
    data, labels = make_blobs(90, random_state=0)
    ax = plt.figure().add_axes((0.1, 0.1, 0.8, 0.8))
    assert SilhouetteDisplay.from_labels(data, labels).plot(ax, lw=2).ax_ is ax
    selector = SilhouetteKSelector(k_values=[2, 3, 4]).fit(data)
    ax = plt.figure().add_axes((0.1, 0.1, 0.8, 0.8))
    assert (
        SweepDisplay.from_estimator(selector, diagnosis=diagnose(selector, data), ax=ax).ax_ is ax
    )


def test_the_worst_clusters_and_the_metric_are_shown():
    data, labels = make_blobs(600, centers=30, random_state=0)
    display = SilhouetteDisplay.from_labels(
        data, labels, metric="density", sort=True, max_clusters=3
    )
    shown = {int(label.get_text().split()[0]) for label in display.ax_.get_yticklabels()}
    assert shown == set(display.result.cluster_scores.argsort()[:3])
    assert "density" in display.ax_.get_xlabel().lower()


POINTS, GROUPS = make_blobs(400, 30, centers=25, random_state=0)


def test_a_map_of_many_clusters_and_noise():
    drawn = MapDisplay.from_labels(POINTS, np.where(np.arange(400) < 9, -1, GROUPS))
    assert len(np.unique(drawn.scatter_.get_facecolors(), axis=0)) == 26
    assert "noise" in [text.get_text() for text in drawn.ax_.get_legend().get_texts()]


@pytest.mark.parametrize("precomputed", [False, True])
def test_a_map_scores_the_rows_that_the_fit_did_not(precomputed):
    data = cdist(POINTS, POINTS) if precomputed else POINTS
    model = AgglomerativeClustering(
        metric="precomputed" if precomputed else "l2", linkage="average"
    )
    selector = SilhouetteKSelector(model, [25], n_scored=50, random_state=0).fit(data)
    got = MapDisplay.from_estimator(selector, data).scores
    assert_allclose(got, silhouette_samples(POINTS, selector.labels_), atol=1e-9)


def test_a_map_ignores_a_column_that_the_drawn_rows_lack(monkeypatch):
    monkeypatch.setattr("skclustereval._plotting.map_display.MOST_POINTS", 50)
    table = pd.DataFrame(POINTS[:, :3]).assign(rare=np.where(np.arange(400) == 0, 1, np.nan))
    assert np.isfinite(MapDisplay.from_labels(table, GROUPS).coordinates).all()


def test_a_crowded_profile_keeps_to_its_features_and_has_no_cell_text():
    drawn = ProfileDisplay.from_labels(
        POINTS, GROUPS, max_features=12, ax=plt.figure(figsize=(2, 2)).gca()
    )
    assert (len(drawn.features_), len(drawn.ax_.texts)) == (12, 0)


def test_a_cluster_with_no_sampled_row_is_drawn_at_its_mean():
    drawn = SilhouetteDisplay.from_labels(POINTS, GROUPS, n_scored=5, random_state=0)
    widths = [bar.get_paths()[0].vertices[:, 0].max() for bar in drawn.bars_]
    assert_allclose(widths, drawn.result.cluster_scores, atol=0.1)


@pytest.mark.filterwarnings("ignore::skclustereval.DoubtfulWinnerWarning")
def test_five_panels_leave_no_empty_axes():
    selector = SilhouetteKSelector(k_values=range(2, 7), random_state=0).fit(POINTS)
    panels = SilhouetteDisplay.from_candidates(selector, POINTS, indices=range(5))
    assert len(panels[0].figure_.axes) == 5
    axes = plt.subplots(2)[1]
    assert SilhouetteDisplay.from_candidates(selector, POINTS, [2, 3], ax=axes)[1].ax_ is axes[1]


def test_unnamed_labelings_are_drawn_by_their_numbers_of_clusters():
    drawn = SweepDisplay.from_results(silhouette_batch(POINTS, [GROUPS % 4, GROUPS]))
    assert drawn.results["k"].tolist() == [4, 25]


@pytest.mark.filterwarnings("ignore::skclustereval.DoubtfulWinnerWarning")
def test_second_opinions_on_a_search():
    search = SilhouetteSearch(KMeans(n_init=2), {"n_clusters": [2, 5, 9]}).fit(POINTS)
    drawn = SweepDisplay.from_estimator(
        search, diagnosis=diagnose(search, POINTS, checks=["indices", "gap"])
    )
    titles = {name: panel.get_title() for name, panel in drawn.index_axes_.items()}
    assert titles["gap"] == "Gap statistic"  # it is still rising
    assert "k=" in titles["davies_bouldin"]
