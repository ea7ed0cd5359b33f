"""Each check, on data that it must flag and data that it must pass."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, make_blobs
from sklearn.manifold import TSNE
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skclustereval import SilhouetteKSelector, SilhouetteSearch, diagnose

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
