"""Every public entry point gives the same answer on every ordinary form of the same data.

Each runs on both sides of every size at which the code changes its path. A new entry point
joins by a row of ENTRY_POINTS, and a new size by a row of LOWERED.
"""

import pickle
import re
import sys
from functools import cache
from importlib import import_module
from typing import NamedTuple

import forms
import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans

import skclustereval as ours
from skclustereval import adjusted_rand_score as ari
from skclustereval import pyclustering
from skclustereval._distances.backend import Backend
from skclustereval._inputs.arrays import dense

pytestmark = pytest.mark.filterwarnings("ignore::skclustereval.DoubtfulWinnerWarning")


class Case(NamedTuple):
    X: object
    new: object  # other rows, in the same form
    y: np.ndarray
    metric: str

    @property
    def new_y(self):
        return self.y[:12]


def stored(fitted):
    return pickle.loads(pickle.dumps(fitted))


def select(case, estimator=None, **options):
    selector = ours.SilhouetteKSelector(estimator, [2, 3, 4], metric=case.metric, **options)
    return selector.set_params(random_state=0).fit(case.X)


def use_selector(selector, case):
    selector = stored(selector)
    assert ari(case.y, selector.labels_) == 1
    assert_array_equal(selector.predict(case.X), selector.labels_)
    assert_array_equal(selector.predict(case.new), selector.labels_[:12])
    other = selector.choose(case.X, k=2)
    assert_array_equal(other.predict(case.X), other.labels_)
    return selector.sample_scores_, selector.best_score_, selector.score(case.new)


def use_default_selector(case):
    selector = select(case)
    assert (selector.transform(case.new).argmin(axis=1) == selector.labels_[:12]).all()
    return use_selector(selector, case)


def use_autoclusterer(case):
    auto = stored(ours.AutoClusterer([2, 3], random_state=0).fit(case.X))
    assert ari(case.y, auto.labels_) == 1
    assert_array_equal(auto.predict(case.new), auto.labels_[:12])
    return auto.best_score_, auto.choose(case.X, k=2).n_clusters_


def use_assigner(assigner, case):
    assigner = stored(assigner)
    assert ari(case.new_y, assigner.predict(case.new)) == 1
    return assigner.score_samples(case.new), assigner.is_novel(case.new)


def use_encoder(case):
    encoder = stored(ours.TableEncoder().fit(case.X))
    rows, new = (dense(encoder.transform(X)) for X in (case.X, case.new))
    assert ari(case.y, KMeans(3, n_init=5, random_state=0).fit_predict(rows)) == 1
    assert_allclose(new, rows[:12])
    return [pdist(new)]


def use_diagnose(case):
    diagnosis = stored(ours.diagnose(select(case), case.X, random_state=0))
    assert diagnosis.findings == []
    return diagnosis.cluster_stability, diagnosis.indices["davies_bouldin"][1]


def use_profile(case):
    profile = stored(ours.profile_clusters(select(case), case.X))
    strongest = profile.to_frame().groupby("cluster")["effect"].apply(lambda each: each.abs().max())
    return sorted(profile.sizes.values()), sorted(strongest)


def use_scorer(scorer, case):
    return [stored(scorer)(select(case), case.new, case.new_y)]


def search(case):
    grid = {"n_clusters": [2, 3, 4]}
    return ours.SilhouetteSearch(KMeans(n_init=3), grid, random_state=0).fit(case.X)


def use_pyclustering(case):
    clusters = [np.flatnonzero(case.y == c).tolist() for c in range(3)]
    return [
        stored(pyclustering.silhouette(case.X, clusters, metric=case.metric).process()).get_score()
    ]


def scored(function, case, **options):
    return function(case.X, case.y, metric=case.metric, random_state=0, **options)


# Each checks its answer against the true groups, and returns what must not depend on the form.
ENTRY_POINTS = {
    "silhouette_score": lambda case: [scored(ours.silhouette_score, case)],
    "silhouette_samples": lambda case: [scored(ours.silhouette_samples, case)],
    "silhouette_analysis": lambda case: [
        stored(scored(ours.silhouette_analysis, case, n_scored=40)).samples
    ],
    "silhouette_batch": lambda case: [
        each.samples
        for each in ours.silhouette_batch(case.X, [case.y, case.y > 0], metric=case.metric)
    ],
    "SilhouetteKSelector": use_default_selector,
    "SilhouetteSearch": lambda case: use_selector(search(case), case),
    "AutoClusterer": use_autoclusterer,
    "ClusterAssigner": lambda case: use_assigner(ours.ClusterAssigner().fit(case.X, case.y), case),
    "ClusterAssigner.from_estimator": lambda case: use_assigner(
        ours.ClusterAssigner.from_estimator(select(case), case.X, max_rows=40), case
    )[1:],
    "TableEncoder": use_encoder,
    "diagnose": use_diagnose,
    "profile_clusters": use_profile,
    "make_ari_scorer": lambda case: use_scorer(ours.make_ari_scorer(), case),
    "make_silhouette_scorer": lambda case: use_scorer(ours.make_silhouette_scorer(), case),
    "NoSplit": lambda case: next(ours.NoSplit().split(case.X)),
    "MapDisplay": lambda case: [ours.MapDisplay.from_labels(case.X, case.y).scores],
    "ProfileDisplay": lambda case: [
        np.abs(ours.ProfileDisplay.from_labels(case.X, case.y).image_.get_array()).max(axis=1)
    ],
    "SilhouetteDisplay": lambda case: [
        scored(ours.SilhouetteDisplay.from_labels, case).result.samples
    ],
    "SweepDisplay": lambda case: [ours.SweepDisplay.from_estimator(select(case)).best_index],
    "pyclustering.silhouette": use_pyclustering,
    "pyclustering.silhouette_ksearch": lambda case: [
        pyclustering.silhouette_ksearch(case.X, 3, 4, algorithm=kind, random_state=0)
        .process()
        .get_score()
        for kind in pyclustering.silhouette_ksearch_type
    ],
}
# Their clusterers take only numbers.
NUMBERS_ONLY = {"SilhouetteSearch", "pyclustering.silhouette_ksearch"}
# These take no X: they are results, warnings, the default scorers, or functions of labels.
WITHOUT_X = {
    *("ClusterProfile", "Diagnosis", "Finding", "SilhouetteResult"),
    *("DoubtfulWinnerWarning", "SlowScoringWarning", "ari_scorer", "silhouette_scorer"),
    *("adjusted_rand_score", "match_labels"),
}

# With these values, 210 rows take the paths of large data.
LOWERED = {
    "_algorithms.kmeans_starts.SMALL_K": 3,
    "_clusterers.kmeans.BLOCK_VALUES": 200,
    "_diagnostics.checks.one_column.SAMPLE_ROWS": 150,
    "_diagnostics.checks.stability.LARGE_CELLS": 100,
    "_diagnostics.checks.stability.REFITTED_ROWS": 150,
    "_diagnostics.examination.PORTFOLIO_ROWS": 120,
    "_diagnostics.gap.SAMPLE_ROWS": 90,
    "_diagnostics.indices.FEWEST_ROWS": 100,
    "_diagnostics.indices.SAMPLE_ROWS": 150,
    "_description.profile.THREADED_ROWS": 100,
    "_model.row_order.TRIAL_ROWS": 50,
    "_distances.tuning.HANDOVER_TIME": 0,
    "_distances.tuning.THREAD_TIME": 0,
    "_distances.tuning.TILE_SIDE": 80,
    "_metrics.scoring.FIRST_SAMPLE": 64,
    "_metrics.scoring.QUICK": 0,
    "_plotting.map_display.MOST_POINTS": 100,
    "_search.fits.BATCH": 2,
    "_search.fits.FEW_ROWS": 100,
    "_search.kmeans.FIRST_BAND": 3,
    "_search.kmeans.FITTED_ROWS": 120,
    "_search.kmeans.ROWS_PER_CENTRE": 9,
    "_search.kmeans.ROWS_PER_CLUSTER": 10,
    "_search.kmeans.SECOND_TRY": 0,
    "_search.sweep.THREADED_ROWS": 100,
    "_model.novelty.CALIBRATION_ROWS": 100,
    "_features.balance.SAMPLE_ROWS": 150,
    "_features.filling.FITTED_ROWS": 100,
    "_structure.coordinates.DIRECTIONS": 12,
    "_structure.coordinates.NARROW": 10,
    "_structure.coordinates.WIDEST": 20,
    "_structure.evidence.SAMPLE_ROWS": 120,
    "_structure.graph.GRAPH_ROWS": 150,
    "_structure.repeats.PROBED_ROWS": 100,
}
SIZES = {"small": (60, False), "medium": (210, False), "large": (210, True)}


def lower_the_sizes(patch):
    modules = [module for name, module in sys.modules.items() if name.startswith("skclustereval.")]
    for path, low in LOWERED.items():
        home, _, name = path.rpartition(".")
        assert hasattr(import_module(f"skclustereval.{home}"), name), path
        for module in modules:
            if name in vars(module) and is_from(module, home, name):
                patch.setattr(module, name, low)
    patch.setattr(Backend, "tile_side", LOWERED["_distances.tuning.TILE_SIDE"])


@cache
def source_of(module):
    with open(module.__file__, encoding="utf-8") as file:
        return file.read()


def is_from(module, home, name):
    """Whether the module defines the constant, or imports it from its home."""
    imported = rf"from \S*\b{home.rpartition('.')[2]} import [^\n]*\b{name}\b"
    return module.__name__.endswith(home) or re.search(imported, source_of(module))


def numbers(n, thin):
    """Three groups, in values that float32 holds. Thin rows are mostly zeros."""
    rng, y = np.random.default_rng(0), np.arange(n) % 3
    columns = 42 if thin else 3
    own = np.arange(columns) % (7 if thin else 3) == y[:, None]
    values = (own * 12 + rng.normal(size=own.shape)) * (own | (not thin))
    flags, counts = rng.random(n) < 0.1, rng.poisson(0.1, n)
    return np.c_[flags, counts, (256 * values).round() / 256], y


def table(n):
    rng, y = np.random.default_rng(0), np.arange(n) % 3
    rows = pd.DataFrame(
        {
            "spend": 40 * y + rng.normal(0, 3, n),
            "visits": 30 * (y == 1) + rng.poisson(9, n),
            "age": 30 * (y == 2) + rng.normal(35, 2.5, n),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(300 * y + rng.poisson(400, n), "D"),
            "plan": np.array(["basic", "plus", "prémium"])[y],
            "size": pd.Categorical.from_codes(y, ["S", "M", "L"], ordered=True),
            "member": y == 0,
        }
    )
    rows.loc[13::29, "plan"] = rows.loc[17::31, "size"] = None
    rows.loc[16::33, "spend"] = np.nan
    return rows, y


def make_case(kind, form, n):
    if kind == "table":
        rows, y = table(n)
        return Case(forms.TABLES[form](rows), forms.TABLES[form](rows[:12]), y, "gower")
    X, y = numbers(n, thin=kind == "thin")
    return Case(forms.NUMBERS[form](X), forms.NUMBERS[form](X[:12]), y, "euclidean")


@cache
def answer(entry_point, kind, form, size):
    n, is_large = SIZES[size]
    with pytest.MonkeyPatch.context() as patch:
        if is_large:
            lower_the_sizes(patch)
        return ENTRY_POINTS[entry_point](make_case(kind, form, n))


CASES = [
    (entry_point, kind, size)
    for entry_point in ENTRY_POINTS
    for kind in ("filled", "thin", "table")
    for size in SIZES
    if not (kind == "table" and entry_point in NUMBERS_ONLY)
]


@pytest.mark.parametrize(("entry_point", "kind", "size"), CASES)
def test_every_form_gives_the_same(entry_point, kind, size):
    plainest, *others = forms.TABLES if kind == "table" else forms.NUMBERS
    expected = answer(entry_point, kind, plainest, size)
    # Large data takes the paths of medium data too, so a third of the forms will do there.
    for form in others[:: 3 if size == "medium" else 1]:
        try:
            for got, want in zip(answer(entry_point, kind, form, size), expected, strict=True):
                assert_allclose(np.array(got, float), np.array(want, float), atol=1e-5, rtol=0)
        except Exception as error:
            error.add_note(f"The form is {form!r}.")
            raise


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("kind", ["filled", "thin", "table"])
@pytest.mark.parametrize("entry_point", ["silhouette_samples", "SilhouetteKSelector"])
def test_the_plainest_form_is_right(entry_point, kind, size):
    case = make_case(kind, form := "pandas", SIZES[size][0])
    distances = reference.gower(case.X) if kind == "table" else reference.distances(case.X)
    got = answer(entry_point, kind, form, size)[0]
    assert_allclose(got, reference.widths(distances, case.y), rtol=0, atol=1e-9)


def test_every_public_name_has_a_row():
    assert {name.partition(".")[0] for name in ENTRY_POINTS} | WITHOUT_X == {
        *ours.__all__,
        "pyclustering",
    }
