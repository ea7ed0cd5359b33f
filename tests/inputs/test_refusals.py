"""What is not a table gets an error that names the cause, and a fix that works."""

import re
from types import SimpleNamespace

import numpy
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

import skclustereval as ours

POINTS, Y = make_blobs(60, centers=12 * np.eye(4)[:3], random_state=0)
USES = {
    "score": lambda X: ours.silhouette_score(X, Y),
    "selector": lambda X: ours.SilhouetteKSelector(k_values=[3]).fit(X),
    "search": lambda X: ours.SilhouetteSearch(KMeans(), {"n_clusters": [3]}).fit(X),
    "auto": lambda X: ours.AutoClusterer([3]).fit(X),
    "assigner": lambda X: ours.ClusterAssigner().fit(X, Y),
    "diagnose": lambda X: ours.diagnose(Y, X, checks=["weak_cluster"]),
    "profile": lambda X: ours.profile_clusters(Y, X),
    "map": lambda X: ours.MapDisplay.from_labels(X, Y),
}


class AnnData(SimpleNamespace):
    """What we can see of one without importing anndata."""

    shape, obsm = POINTS.shape, {"X_pca": POINTS}


VECTORS = {"x": POINTS[:, 0], "embedding": POINTS.tolist()}
RECORDS = {"x": POINTS[:, 0], "place": [{"a": a, "b": b} for a, b in POINTS[:, 1:3].tolist()]}
TEXTS = [f"{['cat purrs', 'stock falls', 'rain pours'][y]} no{i}" for i, y in enumerate(Y)]
STACK = "numpy.stack(X['embedding'].to_numpy())"
STACK_ROWS = "numpy.stack(numpy.asarray(X))"
FLATTEN = "numpy.reshape(X, (len(X), -1))"

# The input, words of its cause, the fix as the message spells it, and the uses that take it as is.
REFUSED = {
    "pandas lists": (pd.DataFrame(VECTORS), "'embedding' holds lists", STACK, ()),
    "pandas arrays": (pa.table(VECTORS).to_pandas(), "'embedding' holds lists", STACK, ()),
    "polars lists": (pl.DataFrame(VECTORS), "'embedding' holds lists", STACK, ()),
    "polars arrays": (pl.DataFrame({"embedding": POINTS}), "'embedding' holds lists", STACK, ()),
    "Arrow lists": (pa.table(VECTORS), "'embedding' holds lists", STACK, ()),
    "polars structs": (pl.DataFrame(RECORDS), "'place' holds records", "X.unnest('place')", ()),
    "Arrow structs": (pa.table(RECORDS), "'place' holds records", "X.flatten()", ()),
    "pandas dicts": (
        pd.DataFrame(RECORDS),
        "'place' holds records",
        "pandas.json_normalize(X['place'].tolist())",
        (),
    ),
    "series of rows": (pd.Series(list(POINTS)), "cells are rows", STACK_ROWS, ()),
    "polars series of rows": (pl.Series(POINTS.tolist()), "cells are rows", STACK_ROWS, ()),
    "Arrow column of rows": (pa.table(VECTORS)["embedding"], "cells are rows", STACK_ROWS, ()),
    "polars series of arrays": (pl.Series(POINTS), None, None, USES),
    "records": (RECORDS["place"], "cells are records", "pandas.DataFrame(list(X))", ()),
    "dict": ({"x": POINTS[:, 0], "y": POINTS[:, 1]}, "is a dict", "pandas.DataFrame(X)", ()),
    "3-D": (POINTS.reshape(60, 2, 2), r"\(60, 2, 2\)", FLATTEN, ("assigner", "diagnose", "map")),
    "AnnData": (AnnData(), "AnnData", "X.obsm['X_pca']", ()),
    "LazyFrame": (pl.LazyFrame(POINTS), "LazyFrame", "X.collect()", ()),
    "texts": (TEXTS, "list of texts", "TfidfVectorizer().fit_transform(X)", ("profile",)),
    "series of texts": (
        pl.Series(TEXTS),
        "list of texts",
        "TfidfVectorizer().fit_transform(X)",
        ("profile",),
    ),
    "one column": (pd.Series(POINTS[:, 0]), "Series", "X.to_frame()", ()),
    "list of numbers": (POINTS[:, 0].tolist(), "2-D", "numpy.reshape(X, (-1, 1))", ()),
}


def follow(fix, X):
    names = {"numpy": numpy, "pandas": pd, "TfidfVectorizer": TfidfVectorizer}
    return eval(fix, names | {"X": X})


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("kind", REFUSED)
def test_the_cause_is_named_and_the_fix_works(kind, use):
    X, cause, fix, taken_by = REFUSED[kind]
    if use in taken_by:
        assert USES[use](X) is not None
        return
    with pytest.raises((ValueError, TypeError), match=cause) as error:
        USES[use](X)
    assert fix in str(error.value)
    assert USES[use](follow(fix, X)) is not None


def test_tags():
    frame = pd.DataFrame({"tags": [["a", "b"], ["b"], ["c"]] * 20})
    with pytest.raises(TypeError, match="MultiLabelBinarizer"):
        ours.AutoClusterer().fit(frame)
    assert (
        ours.AutoClusterer().fit(MultiLabelBinarizer().fit_transform(frame["tags"])).n_clusters_
        == 3
    )


def test_a_pipeline_may_deal_with_lists():
    frame = pd.DataFrame(VECTORS | {"y": POINTS[:, 1]})
    steps = make_pipeline(make_column_transformer(("passthrough", ["x", "y"])), KMeans())
    selector = ours.SilhouetteKSelector(steps, [3], random_state=0).fit(frame)
    assert "lists" in ours.diagnose(selector, frame, checks=["one_column"]).skipped["one_column"]


TABLE = pd.DataFrame(POINTS).add_prefix("x")


@pytest.mark.parametrize(
    ("use", "table"),
    [
        *((use, TABLE) for use in ("selector", "search", "auto", "assigner")),
        *((use, TABLE.assign(plan=np.array(list("abc"))[Y])) for use in ("auto", "assigner")),
        *((use, pd.DataFrame({"a": Y, "b": Y}).astype(str)) for use in ("auto", "assigner")),
    ],
)
def test_one_row_as_a_series(use, table):
    fitted = USES[use](table)
    with pytest.raises(ValueError, match=re.escape("table.iloc[[i]]")):
        fitted.predict(table.iloc[5])
    assert fitted.predict(table.iloc[[5]]) == fitted.predict(table)[5]


GAPPY = np.where(np.arange(60)[:, None] == 7, [np.nan, 1, 1, 1], 1) * POINTS
WITH_METRIC = {
    "score": lambda X, metric: ours.silhouette_score(X, Y, metric=metric),
    "selector": lambda X, metric: ours.SilhouetteKSelector(None, [3], metric=metric).fit(X),
    "assigner": lambda X, metric: ours.ClusterAssigner(metric).fit(X, Y),
    "diagnose": lambda X, metric: ours.diagnose(Y, X, metric=metric, checks=["weak_cluster"]),
    "auto": lambda X, metric: ours.AutoClusterer([3], encoder=None, metric=metric).fit(X),
    "predict": lambda X, metric: USES["selector"](POINTS).predict(X),
}


@pytest.mark.parametrize("use", WITH_METRIC)
@pytest.mark.parametrize(
    ("X", "metric", "takers"),
    [
        (GAPPY, "gower", {"score", "selector", "assigner", "diagnose"}),
        (pl.DataFrame(GAPPY), "gower", {"score", "selector", "assigner", "diagnose"}),
        (pdist(POINTS), "precomputed", {"score"}),
    ],
    ids=["NaN", "NaN in polars", "condensed"],
)
@pytest.mark.filterwarnings("ignore:X has feature names")
def test_a_metric_is_advised_only_where_it_works(use, X, metric, takers):
    with pytest.raises(ValueError, match=r"NaN in row 7|2-D|rows but") as error:
        WITH_METRIC[use](X, "euclidean")
    assert (f"metric={metric!r}" in str(error.value)) == (use in takers)
    if use in takers:
        assert WITH_METRIC[use](X, metric) is not None
