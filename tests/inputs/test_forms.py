"""The same data in another form gives the same result, and bad data a clear error."""

import datetime
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

from skclustereval import (
    ClusterAssigner,
    SilhouetteKSelector,
    silhouette_analysis,
    silhouette_samples,
)
from skclustereval._inputs.arrays import canonical_csr
from skclustereval._inputs.labels import read_labels

RNG = np.random.default_rng(0)
LABELS = RNG.integers(3, size=60)
X = (RNG.integers(9, size=(60, 12)) + 4 * LABELS[:, None]) * (RNG.random((60, 12)) < 0.2)
D = cdist(X, X)


def split_entries(X):
    """A CSR matrix that stores each value as two entries."""
    whole = sparse.csr_matrix(X.astype(float))
    return sparse.csr_matrix(
        (whole.data.repeat(2) / 2, whole.indices.repeat(2), 2 * whole.indptr), X.shape
    )


FORMS = {
    "list": lambda X: X.tolist(),
    "pandas": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "arrow": lambda X: pd.DataFrame(X).astype("float64[pyarrow]"),
    "mixed": lambda X: pd.DataFrame(X).astype({0: "float32", 1: "UInt8", 2: "category"}),
    "polars": pl.DataFrame,
    "polars Int128": lambda X: pl.DataFrame(X).cast(pl.Int128),
    "arrow table": lambda X: pa.table({str(j): column for j, column in enumerate(X.T)}),
    "uint8": lambda X: X.astype(np.uint8),
    "float16": lambda X: X.astype(np.float16),
    "big-endian": lambda X: X.astype(">f8"),
    "object": lambda X: X.astype(object),
    "fortran": lambda X: np.asfortranarray(X, float),
    "strided": lambda X: X.astype(float).repeat(2, axis=1)[:, ::2],
    "duplicate entries": split_entries,
    "hashed": lambda X: sparse.coo_array(
        (X[X > 0], (X.nonzero()[0], X.nonzero()[1] * 999)), shape=(60, 2**14)
    ),
    "csr_matrix": sparse.csr_matrix,
    "sparse frame": lambda X: pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix(X)),
    **{
        name: getattr(sparse, f"{name}_array")
        for name in ("csr", "csc", "coo", "lil", "dok", "bsr")
    },
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev"])
def test_forms_of_x(form, metric):
    got = silhouette_samples(FORMS[form](X), LABELS, metric=metric)
    assert_allclose(got, reference.silhouettes(X, LABELS, metric), rtol=0, atol=1e-9)


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_x_in_a_selector(form):
    data = np.c_[X, 90 * LABELS]
    selector = SilhouetteKSelector(k_values=[2, 3, 4], random_state=0).fit(FORMS[form](data))
    assert_allclose(selector.sample_scores_, reference.silhouettes(data, LABELS), rtol=0, atol=1e-9)


def test_inputs_are_untouched(tmp_path):
    np.save(tmp_path / "X.npy", X.astype(float))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_allclose(silhouette_samples(mapped, LABELS), reference.silhouettes(X, LABELS))
    matrix = split_entries(X)
    silhouette_samples(matrix, LABELS)
    assert matrix.nnz == 2 * np.count_nonzero(X)
    labels = LABELS.copy()
    silhouette_analysis(X, labels).labels[:] = 9
    assert_array_equal(labels, LABELS)


def test_bool_rows():
    assert_allclose(
        silhouette_samples(X > 0, LABELS), reference.silhouettes(X > 0, LABELS), rtol=0, atol=1e-12
    )


@pytest.mark.parametrize(
    "form", [D, D.astype(np.float32), pd.DataFrame(D), D.tolist(), pdist(X), np.asfortranarray(D)]
)
def test_forms_of_distances(form):
    assert_allclose(
        silhouette_samples(form, LABELS, metric="precomputed"),
        reference.widths(D, LABELS),
        rtol=0,
        atol=1e-6,
    )


def test_condensed_distances_over_many_tiles():
    points, labels = RNG.normal(size=(1100, 2)), RNG.integers(-1, 4, size=1100)
    for options in ({}, {"n_scored": 200, "random_state": 0}):
        want = silhouette_samples(points, labels, **options)
        for distances in (pdist(points), cdist(points, points)):
            assert_allclose(
                silhouette_samples(distances, labels, metric="precomputed", **options),
                want,
                rtol=0,
                atol=1e-10,
            )


WORDS = np.array(["b", "a", "c"])[LABELS]


@pytest.mark.parametrize(
    "labels",
    [
        WORDS, WORDS.tolist(), pd.Categorical(WORDS), pd.Series(WORDS, dtype="string"),
        pl.Series(WORDS), LABELS.astype(float), LABELS * 10**12, LABELS.astype(np.uint64),
        LABELS[:, None], pd.DataFrame(LABELS), pd.array(LABELS, "Int8"),
        pd.Series(LABELS, dtype="Int64").values, pd.Series(LABELS / 2, dtype="Float64").values,
        [[1, "1", "-1"][i] for i in LABELS], (LABELS * 127 - 127).astype(np.int8),
    ],
)  # fmt: skip
def test_forms_of_labels(labels):
    result = silhouette_analysis(X, labels)
    assert_allclose(result.samples, reference.silhouettes(X, LABELS), rtol=0, atol=1e-12)
    assert len(result.clusters) == 3
    assert (result.neighbors != result.labels).all()


def test_bool_labels():
    assert_allclose(silhouette_samples(X, LABELS > 0), reference.silhouettes(X, LABELS > 0))


def test_offset_example_by_hand():
    got = silhouette_samples(np.array([[0], [2], [6], [10]]) + 1.7e9, [0, 0, 1, 1])
    assert_allclose(got, [3 / 4, 2 / 3, 1 / 5, 5 / 9], rtol=1e-14)


@pytest.mark.parametrize(
    "form", ["pandas", "polars", "nullable", "list", "datetime", "arrow", "dates"]
)
def test_nanoseconds_beside_floats(form):
    ticks, other = np.array([0, 2, 6, 10]) + 1_700_000_000 * 10**9, np.full(4, 0.5)
    data = {
        "pandas": pd.DataFrame({"t": ticks, "x": other}),
        "polars": pl.DataFrame({"t": ticks, "x": other}),
        "nullable": pd.DataFrame({"t": ticks, "x": other}).convert_dtypes(),
        "arrow": pa.table({"t": ticks, "x": other}),
        "dates": pd.DataFrame({"t": pd.to_datetime(ticks, utc=True), "x": other}),
        "list": [[int(tick), 0.5] for tick in ticks],
        "datetime": ticks.astype("datetime64[ns]")[:, None],
    }[form]
    assert_allclose(silhouette_samples(data, [0, 0, 1, 1]), [3 / 4, 2 / 3, 1 / 5, 5 / 9])


def test_bursts_of_unix_seconds():
    seconds = (1.7e9 + 10 * LABELS + RNG.normal(0, 0.8, 60))[:, None]
    selector = SilhouetteKSelector(random_state=0).fit(seconds)
    assert selector.best_k_ == 3
    assert_allclose(
        selector.sample_scores_, reference.silhouettes(seconds, LABELS), rtol=0, atol=1e-9
    )


def test_a_callable_gets_floats_not_bytes():
    got = silhouette_samples(X.astype(np.uint8), LABELS, metric=lambda a, b: np.abs(a - b).sum())
    assert_allclose(got, reference.silhouettes(X, LABELS, "manhattan"), rtol=0, atol=1e-12)


@pytest.mark.parametrize("metric", ["minkowski", "seuclidean", "mahalanobis", "correlation"])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_other_metrics_at_any_scale(metric, scale):
    data, params = X + RNG.random(X.shape), {"p": 7} if metric == "minkowski" else {}
    want = silhouette_samples(data, LABELS, metric=metric, **params)
    assert_allclose(
        silhouette_samples(data * scale, LABELS, metric=metric, **params), want, rtol=0, atol=1e-9
    )


def changed(array, place, value):
    array = np.array(array, object if not isinstance(value, float) else float)
    array[place] = value
    return array


PRE = {"metric": "precomputed"}
BAD = [
    (changed(X, (5, 2), np.nan), LABELS, {}, "NaN in row 5, column 2"),
    (sparse.csr_array(changed(X, (5, 2), np.inf)), LABELS, {}, "infinity in row 5, column 2"),
    (
        pd.DataFrame(changed(X, (5, 2), None)).astype("Int64").add_prefix("c"),
        LABELS,
        {},
        "row 5, column 'c2'",
    ),
    (
        pd.DataFrame(X).assign(city="Oslo"),
        LABELS,
        {},
        "text \\('Oslo'\\) in row 0, column 'city'.*gower",
    ),
    (pl.DataFrame({"a": X[:, 0], "zip": ["0150"] * 60}), LABELS, {}, "column 'zip'"),
    (X[:, 0], LABELS, {}, "2-D"),
    (np.degrees(RNG.random((60, 2))), LABELS, {"metric": "haversine"}, "latitude.*radians"),
    (RNG.random((60, 2)) * (1, 99), LABELS, {"metric": "haversine"}, "longitude.*radians"),
    (X + 0j, LABELS, {}, "Complex"),
    (X, changed(LABELS, 4, None), {}, "missing value in row 4"),
    (X, changed(LABELS, 4, np.nan), {}, "missing value in row 4"),
    (X, changed(WORDS, 4, pd.NA), {}, "missing value in row 4"),
    (X, [*WORDS[:-1].tolist(), float("nan")], {}, "missing value in row 59"),
    (X, LABELS[1:], {}, "60 rows but labels has 59"),
    (X, np.zeros(60), {}, "1 cluster"),
    (X, np.where(LABELS, 1, -1), {}, "1 cluster.*noise_label=None"),
    (X, np.arange(60), {}, "60, one cluster a row"),
    (
        changed(X + RNG.random(X.shape), 8, 1.0),
        LABELS,
        {"metric": "correlation"},
        "'correlation'.*row 8",
    ),
    (changed(X + 1, [8, 9], 0.0), LABELS, {"metric": "braycurtis"}, "'braycurtis'.*row 8"),
    (X, LABELS, {"metric": lambda a, b: -1.0}, "not negative"),
    (X, LABELS, {"metric": "euclid"}, "one of.*euclidean"),
    (np.triu(D), LABELS, PRE, "symmetric"),
    (changed(D, (3, 40), D[3, 40] * 1.01), LABELS, PRE, "symmetric.*(3|40)"),
    (changed(D, (3, 40), np.nan), LABELS, PRE, "row 3, column 40 is nan"),
    (-D, LABELS, PRE, "negative"),
    (X, LABELS, PRE, "square.*features"),
    (np.exp(-D), LABELS, PRE, "similarity matrix"),
    (sparse.csr_array(D * (D < 9)), LABELS, PRE, "absent entries are not distances"),
    (np.ones(8), LABELS, PRE, "condensed"),
    (X, LABELS, {"sample_weight": -np.ones(60)}, "row 0"),
    (X, LABELS, {"sample_weight": np.ones(9)}, "60 rows"),
    (X, LABELS, {"sample_weight": LABELS == 0}, "1 cluster"),
    (X, LABELS, {"average": "weighted"}, "'micro' or 'macro'"),
    (X, LABELS, {"n_scored": 0.1}, "n_scored"),
    (X, LABELS, {"n_jobs": 0}, "n_jobs"),
]


@pytest.mark.parametrize(("data", "labels", "options", "message"), BAD, ids=[bad[3] for bad in BAD])
def test_clear_errors(data, labels, options, message):
    with pytest.raises(ValueError, match=message):
        silhouette_samples(data, labels, **options)


def test_a_misspelt_keyword_is_not_swallowed():
    with pytest.raises(TypeError, match="sample_weights"):
        silhouette_samples(X, LABELS, sample_weights=np.ones(60))


def test_distances_passed_as_features_warn():
    with pytest.warns(UserWarning, match="precomputed") as caught:
        silhouette_samples(D, LABELS)
    assert caught[0].filename == __file__


def test_one_error_names_every_bad_column():
    frame = pd.DataFrame(
        {"ok": X[:, 0], "city": "Oslo", "empty": np.nan, "age": changed(LABELS, 7, np.nan)}
    )
    for table in (frame, pl.from_pandas(frame), pa.table(frame)):
        with pytest.raises(ValueError, match=r"'city'.*'empty'.*row 7, column 'age'") as error:
            silhouette_samples(table, LABELS)
        assert "Drop each empty column" in str(error.value)
        assert "metric='gower'" in str(error.value)
        assert np.isfinite(silhouette_samples(table, LABELS, metric="gower")).all()


def test_dates_have_one_unit_in_every_library():
    days = np.datetime64("2024-01-01") + X[:, 0]
    frame = pd.DataFrame({"day": days, "x": X[:, 1] * 1e14})
    want = reference.silhouettes(np.c_[X[:, 0] * 86400e9, X[:, 1] * 1e14], LABELS)
    as_objects = frame.assign(day=frame["day"].dt.date)
    for table in (
        frame,
        as_objects,
        pl.DataFrame({"day": days, "x": X[:, 1] * 1e14}),
        pa.table(as_objects),
    ):
        assert_allclose(silhouette_samples(table, LABELS), want, rtol=0, atol=1e-9)


def test_repeated_column_names():
    frame = pd.DataFrame(X, columns=["a"] * 12)
    assert_array_equal(silhouette_samples(frame, LABELS), silhouette_samples(X, LABELS))


def test_hamming_tells_large_ids_apart(monkeypatch):
    monkeypatch.setattr(np, "longdouble", np.float64)  # as on Windows
    got, want = (silhouette_samples(A, LABELS, metric="hamming") for A in (X + 2**62, X))
    assert_array_equal(got, want)


@pytest.mark.parametrize(
    "cells",
    [[datetime.timedelta(days=day) for day in (0, 2, 6, 10)], [2**70 * x for x in (0, 2, 6, 10)]],
)
def test_python_objects(cells):
    got = silhouette_samples(np.array(cells, object)[:, None], [0, 0, 1, 1])
    assert_allclose(got, [3 / 4, 2 / 3, 1 / 5, 5 / 9])


def test_new_floats_are_measured_from_the_origin_of_large_integers():
    ticks = np.array([[0], [2048], [6144], [10240]]) + 2**60
    assigner = ClusterAssigner().fit(ticks, [0, 0, 1, 1])
    assert_allclose(assigner.score_samples(ticks.astype(float)), assigner.score_samples(ticks))


def test_one_weight_for_all_rows():
    got = silhouette_samples(X, LABELS, sample_weight=2)
    assert_allclose(got, reference.silhouettes(X.repeat(2, axis=0), LABELS.repeat(2))[::2])


def test_a_full_sparse_matrix_of_distances():
    got = silhouette_samples(sparse.csr_array(D + 1 - np.eye(60)), LABELS, metric="precomputed")
    assert_allclose(got, reference.widths(D + 1 - np.eye(60), LABELS))


def test_more_columns_than_32_bits_count():
    rows, columns = X.nonzero()
    wide = sparse.csr_array((X[rows, columns], (rows, columns + 2**31)), shape=(60, 2**32))
    assert canonical_csr(wide).indices.tolist() == (columns + 2**31).tolist()


def test_pandas_needs_no_arrow(monkeypatch):
    labels = pd.Series(LABELS)
    monkeypatch.delitem(sys.modules, "pyarrow")
    assert_array_equal(read_labels(labels, "labels"), LABELS)
