"""Each check, on data that it must flag and data that it must pass."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, load_iris, make_blobs, make_moons
from sklearn.manifold import TSNE
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skclustereval import AutoClusterer, SilhouetteKSelector, SilhouetteSearch, diagnose
from skclustereval._diagnostics.checks import stability

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::sklearn.exceptions.FitFailedWarning"
)
X, Y = make_blobs(400, centers=12 * np.eye(4), random_state=0)


def found(source, data, **options):
    return {
        each.code: each.message
        for each in diagnose(source, data, random_state=0, **options).findings
    }


def swept(data, *args, **options):
    return SilhouetteKSelector(*args, random_state=0, **options).fit(data)


@pytest.mark.parametrize("columns", [2, 30])
@pytest.mark.parametrize("kind", ["exponential", "lognormal", "standard_cauchy", "rounded"])
def test_noise_of_any_distribution(kind, columns):
    rng, size = np.random.default_rng(0), (600, columns)
    noise = (
        (2 * rng.normal(size=size)).round() if kind == "rounded" else getattr(rng, kind)(size=size)
    )
    codes = found(swept(noise), noise, checks=["no_structure", "shape"])
    assert list(codes) == ["no_structure"]


def test_digits_have_structure_finer_than_five_clusters():
    digits = load_digits().data
    codes = found(swept(digits, k_values=range(2, 6)), digits)
    assert "finer_structure" in codes
    assert "no_structure" not in codes


def test_an_embedding_does_not_pass_for_structure():
    noise = np.random.default_rng(0).normal(size=(200, 5))
    selector = swept(noise, make_pipeline(TSNE(perplexity=5, max_iter=300), KMeans()), range(2, 6))
    assert "TSNE" in found(selector, noise, checks=["no_structure"])["no_structure"]


def test_wards_fixed_graph_and_threshold():
    assert (
        found(
            swept(X, AgglomerativeClustering(connectivity=kneighbors_graph(X, 10)), range(2, 7)), X
        )
        == {}
    )
    assert found(AgglomerativeClustering(None, distance_threshold=60).fit(X), X) == {}


def test_the_advice_for_families_works():
    data, _ = make_blobs(
        600, centers=[[0, 0], [8, 0], [4, 7], [80, 0], [88, 0], [84, 7]], random_state=0
    )
    selector = swept(data)
    assert selector.best_k_ == 2
    assert "choose(X, k=6)" in found(selector, data)["finer_structure"]
    assert found(selector.choose(data, k=6), data) == {}


def test_one_column():
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"age": rng.normal(45, 12, 500), "visits": rng.normal(9, 3, 500)})
    for name, values, words in [
        ("customer", np.arange(500) + 1000, "ID"),
        ("income", rng.normal(5e4, 1e4, 500), "Scale"),
    ]:
        table = people.assign(**{name: values})
        message = found(swept(table), table)["one_column"]
        assert name in message
        assert words in message
    table = people.assign(plan=rng.choice(["a", "b", "c"], 500))
    columns = make_column_transformer(
        (OneHotEncoder(), ["plan"]), remainder=StandardScaler()
    ).set_params(transformer_weights={"onehotencoder": 3})
    assert (
        "restate column 'plan'"
        in found(swept(table, make_pipeline(columns, KMeans(n_init=3))), table)["one_column"]
    )


def test_range_edge_of_any_parameter():
    assert (
        "eps"
        in found(
            SilhouetteSearch(DBSCAN(), {"eps": [0.8, 1, 1.2]}).fit(X), X, checks=["range_edge"]
        )["range_edge"]
    )
    assert "range_edge" in found(swept(X, k_values=[5, 6, 7]), X, checks=["range_edge"])


@pytest.mark.parametrize(
    "source",
    [
        Y,
        np.array(list("abcd"))[Y],
        KMeans(4, n_init=3).fit(X),
        DBSCAN(3).fit(X),
        make_pipeline(StandardScaler(), KMeans(4, n_init=3)).fit(X),
    ],
)
def test_any_clustering(source, capsys):
    diagnosis = diagnose(source, X, random_state=0, verbose=1)
    assert (diagnosis.findings, diagnosis.favoured) == ([], {})
    assert str(diagnosis).startswith(diagnosis.verdict)
    assert "Diagnosing" in capsys.readouterr().err


def test_mixed_tables():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "x": rng.normal(size=400),
            "y": rng.normal(size=400),
            "a": rng.choice(list("pqr"), 400),
            "b": rng.choice(list("uv"), 400),
        }
    )
    assert "no_structure" in found(table["x"] > 0, table, checks=["no_structure"])
    assert (
        found(
            Y,
            table.assign(x=X[:, 0], y=X[:, 1], a=np.array(list("pqrs"))[Y]),
            checks=["no_structure"],
        )
        == {}
    )


def test_an_unknown_check():
    with pytest.raises(ValueError, match="Choose from"):
        diagnose(Y, X, checks=["shapes"])


def grid_of_clusters(side, size, spread):
    y = np.arange(side**2).repeat(size)
    return np.c_[y // side, y % side] + np.random.default_rng(0).normal(0, spread, (len(y), 2)), y


@pytest.mark.parametrize(
    ("side", "size", "spread"), [(20, 25, 0.05), (20, 5, 0.03), (25, 12, 0.13)]
)
def test_hundreds_of_small_clusters_are_structure(side, size, spread):
    data, y = grid_of_clusters(side, size, spread)
    assert found(y, data, checks=["no_structure"]) == {}
    assert found(data[:, 0] > side / 2, data, checks=["no_structure"]) == {}


@pytest.mark.parametrize("points", [2, 3, 12, 40])
def test_repeated_points_are_clusters(points):
    y = np.arange(points).repeat(50)
    data = np.random.default_rng(0).normal(size=(points, 2))[y]
    assert diagnose(y, data, random_state=0).verdict == "No findings."
    assert diagnose(swept(data, k_values=[points]), data, random_state=0).verdict == "No findings."


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=(500, 1)).round(),
        lambda rng: rng.integers(2, size=(500, 3)),
        lambda rng: rng.poisson(3, (1000, 1)),
    ],
    ids=["rounded", "coin flips", "counts"],
)
def test_a_cluster_for_each_value_of_coarse_noise_is_no_structure(draw):
    noise = draw(np.random.default_rng(0))
    assert (selector := swept(noise)).best_score_ > 0.9
    assert "no_structure" in found(selector, noise, checks=["no_structure"])


def test_a_cluster_for_each_row_of_repeated_noise_is_no_structure():
    noise = np.random.default_rng(1).normal(size=(200, 3)).repeat(5, axis=0)
    assert "no_structure" in found(np.arange(1000) // 5, noise, checks=["no_structure"])


def test_few_distinct_rows_are_too_few_to_tell():
    data = np.arange(6.0).repeat(50)[:, None]
    diagnosis = diagnose(data[:, 0] > 2, data, random_state=0)
    assert "too few distinct rows" in diagnosis.skipped["no_structure"]
    assert "too few distinct rows" in diagnosis.skipped["shape"]


@pytest.mark.parametrize("columns", [1, 2, 10])
@pytest.mark.parametrize("copies", [2, 6, "uneven"])
def test_noise_is_noise_however_often_its_rows_repeat(copies, columns):
    called_noise = []
    for rng in map(np.random.default_rng, range(3)):
        noise = rng.random((400, columns))
        repeated = noise.repeat(rng.integers(1, 6, 400) if copies == "uneven" else copies, axis=0)
        once, often = (
            found(swept(each), each, checks=["no_structure"]) for each in (noise, repeated)
        )
        assert once.keys() == often.keys()
        called_noise.append("no_structure" in often)
    assert sum(called_noise) >= 2  # now and then, noise has gaps by chance


@pytest.mark.parametrize("columns", [1, 2, 4])
def test_how_often_ratings_repeat_is_their_structure(columns):
    rng, y = np.random.default_rng(0), np.arange(900) % 2
    spread = 2.5 if columns == 1 else 0.8
    ratings = rng.normal(5 * spread * y[:, None], spread, (900, columns)).round()
    assert found(y, ratings, checks=["no_structure"]) == {}


def test_a_narrow_autoclusterer_is_faulted_like_its_labels():
    digits = load_digits().data
    auto = AutoClusterer([2, 3], random_state=0).fit(digits)
    assert "finer_structure" in found(auto.labels_, digits, checks=["finer_structure"])
    # HDBSCAN finds its own number of clusters, so a candidate has them.
    assert "choose(X, index=" in found(auto, digits)["finer_structure"]
    assert "levels_" in diagnose(auto, digits, checks=["near_tie"]).skipped["near_tie"]


def test_finer_groups_that_no_candidate_has():
    data, y = make_blobs(900, centers=3.2 * np.eye(9), random_state=0)
    auto = AutoClusterer([2], random_state=0).fit(data).choose(data, k=2)
    assert "k_values=None" in found(auto, data)["finer_structure"]
    assert auto.set_params(k_values=None).fit(data).n_clusters_ == len(set(y))


def test_an_autoclusterer_at_the_edge_of_its_range():
    data, _ = make_blobs(400, centers=6 * np.eye(12), random_state=0)
    auto = AutoClusterer([2, 3, 4], random_state=0).fit(data)
    for k, end in ((4, "largest"), (3, None), (2, None)):
        message = found(auto.choose(data, k=k), data, checks=["range_edge"]).get("range_edge")
        assert end in message if end else message is None


def test_an_autoclusterer_that_cuts_shapes():
    moons, _ = make_moons(400, noise=0.06, random_state=0)
    auto = AutoClusterer(random_state=0).fit(moons)
    assert {"range_edge", "weak_cluster"} <= set(diagnose(auto, moons).skipped)
    cut = auto.choose(moons, index=0)
    assert cut.algorithm_ == "KMeans"
    index = int(re.search(r"choose\(X, index=(\d+)\)", found(cut, moons)["shape"])[1])
    assert found(cut.choose(moons, index=index), moons) == {}


def test_advice_for_a_pipeline_works_on_it():
    data, _ = make_blobs(
        600, centers=[[0, 0], [8, 0], [4, 7], [80, 80], [88, 80], [84, 87]], random_state=0
    )
    pipeline = make_pipeline(StandardScaler(), SilhouetteKSelector(random_state=0)).fit(data)
    call = re.search(r"Take them with (.*)\.", found(pipeline, data)["finer_structure"])[1]
    assert eval(call, {"pipeline": pipeline, "X": data}).n_clusters_ == 6


def test_labels_list_the_checks_that_need_a_search():
    assert {"range_edge", "near_tie", "unstable"} <= set(diagnose(Y, X).skipped)


@pytest.mark.parametrize("estimator", [None, KMeans(n_init=3), AgglomerativeClustering()])
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_tiny_cluster_is_only_as_stable_as_it_is_often_drawn(rows, estimator):
    data = np.vstack([X, np.full((rows, 4), 300) + np.eye(rows, 4)])
    selector = swept(data, estimator, [5], reject_smaller_than=1)
    stability = diagnose(selector, data, checks=["unstable"], random_state=0).cluster_stability
    # For one row, fpc::clusterboot gives 0.62.
    assert stability[selector.labels_[-1]] == pytest.approx(1 - np.exp(-rows), abs=0.005)


def test_the_gap_statistic_is_tibshiranis():
    # R 4.2.2, cluster 2.1.4: clusGap(iris[, 1:4], kmeans, nstart=25, K.max=8, B=500, d.power=2).
    in_r = [0.592, 0.873, 1.002, 1.043, 1.063, 1.059, 1.083]
    iris = load_iris().data
    selector = swept(iris, k_values=range(2, 9))
    runs = [diagnose(selector, iris, checks="gap", random_state=i).indices for i in range(6)]
    assert_allclose(np.mean([run["gap"] for run in runs], axis=0), in_r, atol=0.02)
    assert np.mean([run["gap_stderr"] for run in runs]) == pytest.approx(0.042, abs=0.008)


def test_the_steps_before_an_embedding_are_applied():
    steps = make_pipeline(StandardScaler(), TSNE(perplexity=10, max_iter=300), KMeans())
    rows = np.c_[X, np.random.default_rng(0).normal(0, 1e4, 400)][:150]
    diagnosis = diagnose(swept(rows, steps, [4]), rows, checks=["one_column", "no_structure"])
    assert diagnosis.findings == []
    assert "cannot transform new rows" in diagnosis.skipped["one_column"]


def test_advice_where_there_are_only_distances():
    moons, _ = make_moons(300, noise=0.05, random_state=0)
    advice = found(moons[:, 0] > 0.5, cdist(moons, moons), metric="precomputed")["shape"]
    assert "metric='density' over this metric" in advice


def test_advice_where_autoclusterer_found_other_groups_than_its_check(monkeypatch):
    monkeypatch.setattr("skclustereval._diagnostics.advice.MATCH", 2)
    chosen = AutoClusterer(random_state=0).fit(X).choose(X, k=2)
    assert "k_values=[4]" in found(chosen, X)["finer_structure"]
    assert found(chosen.set_params(k_values=[4]).fit(X), X) == {}


def test_categories_alone():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.choice(list("abcd"), (400, 12)))
    assert "no_structure" in found(Y, noise, checks=["no_structure"])
    grouped = noise.mask(
        rng.random(noise.shape) < 0.7, pd.Series(list("abcd"))[Y].set_axis(noise.index), axis=0
    )
    assert found(Y, grouped, checks=["no_structure"]) == {}


def test_a_clusterer_without_k_is_not_refitted_on_a_sample(monkeypatch):
    monkeypatch.setattr(stability, "REFITTED_ROWS", 100)
    assert "without a k" in diagnose(DBSCAN(3).fit(X), X, checks="unstable").skipped["unstable"]


def test_resamples_that_miss_every_cluster_do_not_count():
    rows = np.r_[[0, 0.1, 50, 50.1], 100 + 10 * np.arange(40)][:, None]
    model = DBSCAN(1, min_samples=1).fit(rows)
    model.labels_ = np.r_[0, -1, 1, np.full(41, -1)]
    stabilities = [
        diagnose(model, rows, checks="unstable", random_state=i).cluster_stability for i in range(3)
    ]
    assert 0.3 < np.min(stabilities) <= np.max(stabilities) < 0.64


def test_indices_need_more_rows_than_clusters():
    diagnosis = diagnose(np.r_[0, 1, np.full(398, -1)], X, checks="indices")
    assert np.isnan(diagnosis.indices["davies_bouldin"]).all()


def test_noise_with_a_few_labelled_rows_is_still_noise():
    noise, labels = np.random.default_rng(1).random((300, 2)), np.r_[np.arange(10) % 2, [-1] * 290]
    assert "no_structure" in found(labels, noise, checks=["no_structure"])
