"""Objects pickled by a release open, and work, in this one.

When a release stores something new, run `python tests/test_stored.py` on the oldest and
the newest scikit-learn.
"""

import copy
import gzip
import io
import pickle
import re
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import portable
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from reference import Medoids
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_moons
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import skclustereval as ours
from skclustereval.pyclustering import silhouette_ksearch

FOLDER = Path(__file__).parent / "stored"


def repeats():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 2)).repeat(rng.integers(1, 4, 150), axis=0)
    return ours.SilhouetteKSelector(k_values=range(2, 9), random_state=0).fit(X), X


def each_algorithm():
    """AutoClusterers and their assigners, with what they make of rows that they have not seen."""
    rng = np.random.default_rng(1)
    groups = np.arange(500) % 3
    long, tall = rng.normal(size=(2, 250, 2)) * [[(2, 0.5)], [(0.5, 2)]]
    cross = rng.permutation(np.r_[long, tall + np.array([3, 0])])
    table = pd.DataFrame(
        {
            "spend": rng.lognormal(groups, 0.6),
            "age": np.where(rng.random(500) < 0.05, np.nan, rng.normal(30 + 10 * groups, 6)),
            "plan": np.array(list("abc"))[(groups + (rng.random(500) < 0.2)) % 3],
            "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=500), "D"),
            "customer_id": np.arange(500),
        }
    )
    flat_table = pd.DataFrame(cross, columns=["x", "y"]).assign(source="shop")
    for rows in (cross, table, flat_table):
        X, new = rows[:200], rows[200:300]
        auto = ours.AutoClusterer([2, 3, 5], random_state=0).fit(X)
        algorithms, is_sound = auto.results_["algorithm"], np.isfinite(auto.results_["score"])
        for name in sorted(set(algorithms[is_sound]) - {auto.algorithm_} | {""}):
            places = np.flatnonzero(is_sound & (algorithms == name))
            chosen = auto.choose(X, index=int(places[-1])) if name else auto
            assigner = ours.ClusterAssigner.from_estimator(chosen, X)
            answers = assigner.predict(new), assigner.is_novel(new), assigner.score_samples(new)
            yield chosen, X, new, chosen.predict(new), assigner, answers


def make():
    """Every class that users can store, each selector beside its X."""
    rng = np.random.default_rng(0)
    groups = np.arange(60) % 3
    blobs = rng.normal(size=(60, 2)) + 12 * np.eye(3, 2)[groups]
    angles = np.linspace(0, 2 * np.pi, 160)
    rings = np.c_[np.cos(angles), np.sin(angles)] * np.tile([1, 3], 80)[:, None]
    cross = np.r_[rng.normal(size=(300, 2)) * (2, 0.5), rng.normal((6, 0), (1, 4), (300, 2)) / 2]
    frame = pd.DataFrame(blobs, columns=["a", "b"]).assign(
        kind=np.array(list("xyz"))[groups],
        day=pd.date_range("2020-01-01", periods=60),
        count=pd.array([None, *range(59)], "Int64"),
    )
    columns = make_column_transformer((StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["kind"]))
    scaled = make_pipeline(StandardScaler(), KMeans(n_init=3))
    weighted = {"sample_weight": rng.integers(1, 4, 60)}
    select = partial(ours.SilhouetteKSelector, k_values=range(2, 5), random_state=0)
    fits = [
        (select(scaled), blobs, {}),
        (ours.SilhouetteSearch(DBSCAN(), {"eps": [1.0, 3.0]}), blobs, {}),
        (ours.AutoClusterer([2, 3], random_state=0), rings, {}),
        (ours.AutoClusterer(random_state=0), blobs, weighted),
        (ours.AutoClusterer([2, 3], random_state=0), cross, {}),
        (select(k_values=None), blobs, weighted | {"y": groups}),
        (select(score_on=StandardScaler(), metric="manhattan", average="macro"), blobs, {}),
        (select(score_on=np.abs, n_scored=30), blobs, {}),
        (select(make_pipeline(columns, KMeans(n_init=3))), frame, {}),
        (select(scaled), blobs, {"standardscaler__sample_weight": weighted["sample_weight"]}),
        (select(Medoids()), blobs, {}),
        (select(metric="cosine"), sparse.csr_matrix(blobs.clip(2) - 2), {}),
        (
            select(AgglomerativeClustering(metric="precomputed", linkage="average")),
            pdist(blobs),
            {},
        ),
    ]
    fits += [
        (ours.AutoClusterer(random_state=0), frame, {}),
        (
            ours.AutoClusterer(metric="cosine", random_state=0),
            sparse.random(60, 900, 0.05, "csr", random_state=0),
            {},
        ),
        (select(metric="gower", criterion="graph"), frame, {}),
    ]
    selectors = [(selector.fit(X, **params), X) for selector, X, params in fits]
    assigners = [
        ours.ClusterAssigner().fit(frame, frame["kind"]),
        ours.ClusterAssigner.from_estimator(*selectors[8], names=list("pqr")),
        ours.ClusterAssigner.from_estimator(make_pipeline(columns, select()).fit(frame), frame),
        ours.ClusterAssigner.from_estimator(make_pipeline(columns, KMeans(3)).fit(frame), frame),
        ours.ClusterAssigner.from_estimator(*selectors[13], max_rows=30),
    ]
    moved, profile = frame.assign(a=frame["a"] * 1.3), ours.profile_clusters(groups, frame)
    return {
        "assigners": [
            (a, moved, (a.predict(moved), a.is_novel(moved), a.score_samples(moved)))
            for a in assigners
        ],
        "repeats": repeats(),
        "each algorithm": list(each_algorithm()),
        "batch": ours.silhouette_batch(blobs, pd.DataFrame({"true": groups})),
        "ksearch": silhouette_ksearch(blobs, 2, 5, algorithm=1, random_state=0).process(),
        "profiles": [(profile, str(profile))],
        "selectors": selectors,
        "predictions": [s.predict(X) if hasattr(s, "predict") else None for s, X in selectors],
        "diagnosis": ours.diagnose(*selectors[0], random_state=0),
        "findings": ours.diagnose(select().fit(rings), rings, random_state=0),
        "result": ours.silhouette_analysis(rings, np.arange(160) % 2, metric="density"),
        "scorer": ours.make_silhouette_scorer(average="macro"),
        "ari_scorer": ours.make_ari_scorer(unlabeled=-1),
        "splitter": ours.NoSplit(),
    }


def load(release):
    """A release's objects, as stored under this scikit-learn or else the nearest before it."""

    def version(text):
        return [int(part) for part in re.findall(r"\d+", text)[:3]]

    paths = {
        path: version(path.name.partition("sklearn")[2]) for path in FOLDER.glob(f"{release}-*")
    }
    path = max(
        (p for p in paths if paths[p] <= version(sklearn.__version__)),
        key=paths.get,
        default=min(paths, key=paths.get),
    )
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return pickle.loads(gzip.decompress(path.read_bytes()))


RELEASES = sorted({path.name.partition("-")[0] for path in FOLDER.glob("*.gz")})


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("release", RELEASES)
def test_stored_selectors_work(release):
    stored = load(release)
    for i, (selector, X) in enumerate(stored["selectors"]):
        selector = pickle.loads(pickle.dumps(selector))  # and can be stored again
        again = sklearn.clone(selector).fit(X)
        assert vars(selector).keys() == vars(again).keys()
        assert vars(selector.silhouette_).keys() == vars(again.silhouette_).keys()
        assert (
            ours.adjusted_rand_score(
                selector.labels_, selector.candidate_labels_[selector.best_index_]
            )
            == 1
        )
        weights = selector._record.weights
        assert selector.score(X, sample_weight=weights) == pytest.approx(
            selector.best_score_, abs=0.05 * bool(selector.silhouette_.stderr) + 1e-9
        )
        if (predicted := stored.get("predictions", [None] * 3)[i]) is not None:
            assert_array_equal(selector.predict(X), predicted)
        assert "winner" in ours.diagnose(selector, X, checks=["one_column", "unstable"]).summary
        with pytest.raises(ValueError, match="not the training data"):
            ours.diagnose(selector, X[::-1])
        assert selector.best_index_ == ours.SweepDisplay.from_estimator(selector).best_index
        if not isinstance(selector, ours.AutoClusterer):
            assert again.results_.keys() <= selector.results_.keys()
        for other in np.flatnonzero(np.isfinite(selector.results_["score"]))[[0, -1]]:
            chosen = selector.choose(X, index=other)
            assert_array_equal(chosen.labels_, selector.candidate_labels_[other])
            if hasattr(chosen, "predict"):
                assert_array_equal(chosen.predict(X), chosen.labels_)


@pytest.mark.parametrize("release", RELEASES)
def test_other_stored_objects_work(release):
    stored = load(release)
    selector, X = stored["selectors"][0]
    assert stored["scorer"](selector, X) == pytest.approx(selector.best_score_)
    assert "k=3" in str(stored["diagnosis"])
    if release == "0.1.0":
        return
    assert (
        stored["ari_scorer"](selector, X, selector.labels_)
        == stored["splitter"].get_n_splits()
        == 1
    )
    assert "shape: " in str(stored["findings"])
    assert f"score={stored['result'].samples.mean():.4f}" in repr(stored["result"])
    ours.SilhouetteDisplay.from_result(stored["result"])
    for assigner, rows, answers in stored.get("assigners", ()):
        assert_array_equal(assigner.predict(rows), answers[0])
        assert_array_equal(assigner.is_novel(rows), answers[1])
        assert_allclose(assigner.score_samples(rows), answers[2], rtol=0, atol=1e-9)
    if "batch" in stored:
        assert stored["batch"]["true"] is stored["batch"][0]
        assert stored["ksearch"].get_amount() == stored["ksearch"].process().get_amount() == 3
    for profile, text in stored.get("profiles", ()):
        assert str(profile) == text


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.gz")), ids=lambda path: path.name)
def test_no_stored_pickle_needs_one_version_of_pandas(path):
    assert not re.search(rb"pandas[.]|pyarrow", gzip.decompress(path.read_bytes()))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_autoclusterer_of_version_0_1():
    auto, rings = load("0.1.1")["selectors"][2]
    assert auto.choose(rings, index=auto.best_index_).reason_.endswith("is your choice.")
    assert len(ours.profile_clusters(auto, np.c_[rings, rings[:, 0] > 0]).sizes) == 2
    moons, y = make_moons(300, noise=0.08, random_state=0)
    model = sklearn.clone(auto.best_estimator_).set_params(min_cluster_size=30, min_samples=15)
    assert ours.adjusted_rand_score(y, model.fit(moons).labels_) > 0.98
    assert (model.probabilities_ == 0).any()  # noise rows, which were given a cluster
    assert set(model.set_params(min_cluster_size=200).fit(moons).labels_) == {-1}


@pytest.mark.filterwarnings("error")
def test_choose_repeats_the_fits_of_version_0_2_on_repeated_rows():
    selector, X = load("0.2.0")["repeats"]
    for index, labels in enumerate(selector.candidate_labels_):
        assert_array_equal(selector.choose(X, index=index).predict(X), labels)


# The format: each stored class, and its fields. Public classes also store their public attributes.
FIELDS = {
    "AriScorer": "predict_params unlabeled",
    "AutoClusterer": "_record",
    "Cells": "cells centres rows",
    "Checksums": "columns in_any_order in_order is_reliable",
    "ClusterAssigner": "_clusters _labeller _novelty _stored",
    "Code": "ends has_others reading scale unit weight",
    "Coding": "codes filler numbers_show_groups",
    "ColumnChecksums": "in_any_order in_order is_varied",
    "EstimatorRecipe": "estimator fit_params k_name varying",
    "Filler": "bounds categories deviations middle mixture scatter signatures unit",
    "KMedians": "labels_ n_clusters random_state",
    "Labeller": "exceptions model params renaming",
    "Mixture": "log_shares means variance",
    "NearestRows": "codes rows space voters weights",
    "Novelty": "follows_model threshold usual_reach",
    "PortfolioClusterer": "axes_ cells_ labels_ metric model_ "
    "origins_ params projection_ random_state sample_labels_",
    "PortfolioRecipe": "k_values metric",
    "Projection": "axes columns directional dtype middle origin size",
    "Reading": "had_words kind levels most_gaps name origin place role",
    "Record": "best_index candidate_labels checksums follows_gaps labeller levels near noise "
    "reason recipe results scoring silhouette space values weights",
    "Scale": "centre end knee least most spread start",
    "ScoringOptions": "average n_jobs n_scored random_state",
    "SilhouetteKSelector": "_record",
    "SilhouetteScorer": "average metric metric_params n_jobs "
    "n_scored noise_label predict_params random_state score_on",
    "SilhouetteSearch": "_record",
    "Space": "metric metric_params outer score_on steps",
    "TableEncoder": "_coding _sklearn_output_config",
    "UsefulColumns": "_kinds _most_gaps feature_names_in_ keeps_all n_features_in_ places_",
}


class Collector(pickle.Unpickler):
    """Notes what of ours a pickle names, and keeps each object that it restores."""

    def __init__(self, data):
        super().__init__(io.BytesIO(data))
        self.named, self.restored = set(), []

    def find_class(self, module, name):
        found = super().find_class(module, name)
        if not module.startswith("skclustereval._"):
            return found
        self.named.add(f"{module}.{name}")
        return lambda *kind: self.restored.append(found(*kind)) or self.restored[-1]


@pytest.mark.filterwarnings("ignore")
def test_a_pickle_names_one_function_and_these_fields():
    collector = Collector(pickle.dumps(make()))
    collector.load()
    assert collector.named == {"skclustereval._runtime.stored.restore"}
    found = {}
    for each in collector.restored:
        names = set(each.__getstate__())
        if type(each).__name__ in ours.__all__:
            names = {name for name in names if name.startswith("_")}
        found.setdefault(type(each).__name__, set()).update(names)
    assert {kind: " ".join(sorted(names)) for kind, names in found.items() if names} == FIELDS


class Subclass(ours.SilhouetteKSelector):
    def __init__(self, note="", k_values=None):
        super().__init__(k_values=k_values, random_state=0)
        self.note = note

    def __getstate__(self):
        return dict(vars(self))


@pytest.mark.parametrize(
    "copier", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_users_subclass_stays_one(copier):
    _, X = repeats()
    weights = np.arange(len(X)) % 3
    selector = Subclass("mine", [2, 3, 99]).fit(X, sample_weight=weights)
    copied = copier(selector)
    assert (type(copied), copied.note) == (Subclass, "mine")
    assert_array_equal(copied.predict(X), selector.labels_)
    assert copied.choose(X, k=2).best_score_ == pytest.approx(selector.results_["score"][0])


def test_a_class_from_a_later_version_is_refused():
    with pytest.raises(ValueError, match="later version"):
        pickle.loads(pickle.dumps(ours.NoSplit()).replace(b"NoSplit", b"Unknown"))


def test_unfitted_estimators_open():
    for estimator in (ours.AutoClusterer([2, 3]), ours.ClusterAssigner(max_rows=9)):
        assert pickle.loads(pickle.dumps(estimator)).get_params() == estimator.get_params()
    old = ours.SilhouetteKSelector.__new__(ours.SilhouetteKSelector)
    old.__setstate__({"estimator": None, "k_values": (2, 11)})  # as version 0.1 wrote it
    assigner = ours.ClusterAssigner.__new__(ours.ClusterAssigner)
    assigner.__setstate__(ours.ClusterAssigner(max_rows=9).get_params())  # as version 0.2 did
    assert vars(assigner) == vars(ours.ClusterAssigner(max_rows=9))
    assert old.get_params() == ours.SilhouetteKSelector(k_values=[2, 11]).get_params()


def test_a_stored_autoclusterer_knows_its_range():
    narrow, rings = load("0.2.0")["selectors"][2]
    assert narrow._record.recipe.k_values == [2, 3]
    assert narrow.choose(rings, k=3).n_clusters_ == 3


def test_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("skclustereval._runtime.stored.FORMAT", 99)
        stored = pickle.dumps(ours.AutoClusterer())
    with pytest.raises(ValueError, match="later version"):
        pickle.loads(stored)


@pytest.mark.parametrize("release", RELEASES[2:])
def test_each_algorithm_predicts_as_it_did(release):
    stored = load(release)["each algorithm"]
    on_tables = {auto.algorithm_ for auto, *_ in stored if auto.preprocessing_}
    assert on_tables == {"KMeans", "Graph", "HDBSCAN", "GaussianMixture"}
    for auto, X, new, predicted, assigner, answers in stored:
        auto, assigner = pickle.loads(pickle.dumps((auto, assigner)))
        assert_array_equal(auto.predict(X), auto.labels_)
        assert_array_equal(auto.predict(new), predicted)
        assert_array_equal(auto.best_estimator_.predict(new), predicted)
        assert_array_equal(assigner.predict(new), answers[0])
        assert_array_equal(assigner.is_novel(new), answers[1])
        assert_allclose(assigner.score_samples(new), answers[2], rtol=0, atol=1e-9)
        for index in {*auto.levels_[1:], np.nanargmax(auto.results_["score"])}:
            assert_array_equal(
                auto.choose(X, index=index).predict(X), auto.candidate_labels_[index]
            )


def test_the_encoder_of_version_0_2_keeps_to_max_rows_and_is_not_fitted_again():
    auto, X = load("0.2.0")["selectors"][13]
    assigner = ours.ClusterAssigner.from_estimator(auto, X, max_rows=30)
    assert_array_equal(assigner.predict(X), auto.labels_)
    with pytest.raises(TypeError, match="Fit a TableEncoder"):
        sklearn.clone(auto.best_estimator_).fit(X)


if __name__ == "__main__":
    name = f"{ours.__version__}-sklearn-{sklearn.__version__}.pickle.gz"
    (FOLDER / name).write_bytes(gzip.compress(portable.dumps(make()), mtime=0))
