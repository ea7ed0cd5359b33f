import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu
from sklearn.cluster import DBSCAN
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import TfidfVectorizer

from skclustereval import (
    MapDisplay,
    ProfileDisplay,
    SilhouetteSearch,
    SweepDisplay,
    profile_clusters,
    silhouette_batch,
)

RNG = np.random.default_rng(0)
LABELS = RNG.integers(3, size=300)
TABLE = pd.DataFrame(
    {
        "income": (RNG.normal(40_000, 5000, 300) + 30_000 * (LABELS == 1)).round(-3),
        "<b>$plan$": np.where((LABELS == 2) & (RNG.random(300) < 0.8), "monthly", "yearly"),
        "score": np.where(LABELS == 0, np.nan, RNG.normal(size=300)),
    }
)


def effects(*args, **options):
    return (
        profile_clusters(*args, **options).to_frame().sort_values(["cluster", "feature", "value"])
    )


def test_effects_match_plain_references():
    profile = profile_clusters(LABELS, TABLE)
    frame, inside = profile.to_frame(), LABELS == 1
    assert list(frame) == ["cluster", "feature", "value", "inside", "outside", "effect"]
    row, income = frame[frame["cluster"] == 1].iloc[0], TABLE["income"]
    u = mannwhitneyu(income[inside], income[~inside]).statistic
    assert (row["feature"], row["inside"], row["outside"]) == (
        "income",
        income[inside].median(),
        income[~inside].median(),
    )
    assert row["effect"] == pytest.approx(2 * u / inside.sum() / (~inside).sum() - 1)
    row = frame[(frame["cluster"] == 2) & (frame["value"] == "monthly")].iloc[0]
    assert row["effect"] == pytest.approx((TABLE["<b>$plan$"][LABELS == 2] == "monthly").mean())
    assert frame.iloc[0]["feature"] == "score"
    assert "<b>$plan" not in profile._repr_html_()
    for cluster in range(3):
        assert (LABELS[profile.typical_rows[cluster]] == cluster).all()
        assert profile.sizes[cluster] == np.bincount(LABELS)[cluster]


def test_weights_are_repeats_and_noise_is_left_out():
    weights = RNG.integers(3, size=300)
    rows = np.arange(300).repeat(weights)
    pd.testing.assert_frame_equal(
        *(
            each.reset_index(drop=True)
            for each in (
                effects(LABELS, TABLE, sample_weight=weights),
                effects(LABELS[rows], TABLE.iloc[rows]),
            )
        )
    )
    noisy = np.where(np.arange(300) < 50, -1, LABELS)
    pd.testing.assert_frame_equal(effects(noisy, TABLE), effects(LABELS[50:], TABLE[50:]))


def test_top_terms():
    texts, words = (
        ["the cat purrs", "a cat sleeps", "the stocks fell", "stocks rose"],
        TfidfVectorizer(),
    )
    frame = profile_clusters(
        [0, 0, 1, 1], words.fit_transform(texts), feature_names=words.get_feature_names_out()
    ).to_frame()
    assert frame.groupby("cluster")["feature"].first().tolist() == ["cat", "stocks"]


def test_displays():

    heat = ProfileDisplay.from_labels(TABLE, LABELS)
    heat.figure_.canvas.draw()
    assert any(
        "income" in label.get_text()
        for label in [*heat.ax_.get_xticklabels(), *heat.ax_.get_yticklabels()]
    )
    places = RNG.normal(size=(300, 2))
    drawn = MapDisplay.from_labels(TABLE, LABELS, coordinates=places)
    drawn.figure_.canvas.draw()
    assert (drawn.coordinates == places).all()
    places += 9 * LABELS[:, None]
    grid = SweepDisplay.from_estimator(
        SilhouetteSearch(DBSCAN(), {"eps": [1, 2, 3], "min_samples": [3, 9]}).fit(places)
    )
    assert {grid.ax_.get_xlabel(), grid.ax_.get_ylabel()} == {"eps", "min_samples"}
    with pytest.warns(FitFailedWarning, match="one"):
        batch = silhouette_batch(places, {"true": LABELS, "one": 0 * LABELS, "halves": LABELS > 0})
    assert np.isnan(batch["one"].score)
    assert SweepDisplay.from_results(batch).best_index == 0
