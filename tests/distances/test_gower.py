import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
from numpy.testing import assert_allclose

from skclustereval import (
    ClusterAssigner,
    MapDisplay,
    diagnose,
    profile_clusters,
    silhouette_analysis,
    silhouette_samples,
)
from skclustereval._distances.methods import tiles
from skclustereval._distances.table import cheapest, prepare

N = 600
LABELS = np.random.default_rng(0).integers(-1, 4, size=N)


def table(gaps):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(LABELS, 1) + 1.7e9,
            "visits": pd.array(rng.poisson(3, N), "Int64"),
            "city": rng.choice(["Oslo", "Bergen", "Bodø"], N),
            "id": [f"c{i}" for i in range(N)],
            "size": pd.Categorical(
                rng.choice(["S", "M", "XL"], N), ["XS", "S", "M", "L", "XL"], True
            ),
            "member": pd.array(rng.random(N) < 0.3, "boolean"),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=N), "D"),
            "constant": 1.0,
        }
    )
    holes = rng.random(frame.shape) < gaps
    holes[:, 1] = holes[:, 1] & (np.arange(N) > 0)
    holes[:, 7] = False
    return frame.mask(holes)


@pytest.mark.parametrize("weights", [None, [3, 1, 0.5, 0, 2, 1, 1, 1]])
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_equals_the_definition(gaps, weights):
    frame = table(gaps)
    got = silhouette_samples(frame, LABELS, metric="gower", weights=weights)
    assert_allclose(
        got, reference.widths(reference.gower(frame, weights), LABELS), rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_every_library_gives_the_same(gaps):
    frame = table(gaps)
    want = silhouette_samples(frame, LABELS, metric="gower")
    levels = pl.Enum(["XS", "S", "M", "L", "XL"])
    polars = pl.from_pandas(frame).with_columns(
        pl.col("size").cast(pl.String).cast(levels),
        pl.col("city").cast(pl.Categorical),
        pl.col("joined").dt.date(),
    )
    for other in (polars, pa.table(frame), frame.astype({"city": "category", "member": object})):
        assert_allclose(silhouette_samples(other, LABELS, metric="gower"), want, rtol=0, atol=1e-12)


def test_complete_tables_take_the_linear_method(force):
    frame, weights = table(0), np.random.default_rng(0).integers(3, size=N)
    assert not cheapest(prepare(pd.concat([frame] * 20), "gower"), [4], 20 * N)[0].QUADRATIC
    options = {"metric": "gower", "sample_weight": weights}
    force(prepare(frame, "gower").metric.methods[0])
    linear = silhouette_samples(frame, LABELS, **options)
    only_categories = silhouette_samples(frame[["city"]], LABELS, metric="gower")
    force(tiles)
    assert_allclose(linear, silhouette_samples(frame, LABELS, **options), rtol=0, atol=1e-12)
    assert_allclose(
        only_categories,
        silhouette_samples(frame[["city"]], LABELS, metric="hamming"),
        rtol=0,
        atol=1e-12,
    )


def test_by_hand_with_named_columns():
    frame = pd.DataFrame({"age": [20, 30, 60, 60], "zip": [1, 9, 5, 5], "empty": np.nan})
    params = {"categorical": ["zip"], "weights": {"age": 3}}
    result = silhouette_analysis(frame, [0, 0, 1, 1], metric="gower", metric_params=params)
    assert_allclose(result.cohesion, [7 / 16, 7 / 16, 0, 0], rtol=0, atol=1e-15)
    assert_allclose(result.separation[:2], [1, 13 / 16], rtol=0, atol=1e-15)


@pytest.mark.parametrize(
    ("rows", "params", "message"),
    [
        ([[1, "a"], [3, "a"], [2, "b"]], {"categorical": [True]}, "each of the 2 columns"),
        ([[1, "a"], [3, "a"], [2, "b"]], {"categorical": "zip"}, "no column 'zip'"),
        ([[1, "a"], [3, "a"], [2, "b"]], {"weights": [0, 0]}, "one column's weight"),
        ([[1, "a"], [np.inf, "a"], [2, "b"]], {}, "infinity in row 1"),
        ([[1, "a"], [3, "a"], [2, "b"]], {"weights": [1]}, "2 non-negative"),
        ([[1, "a"], [3, "a"], [2, "b"]], {"weights": {"age": 1}}, "no column 'age'"),
    ],
)
def test_clear_errors(rows, params, message):
    with pytest.raises(ValueError, match=message):
        silhouette_samples(rows, [0, 0, 1], metric="gower", **params)


ZIPS = pd.DataFrame({"z": [20, 30, 60, 60], "i": [1.0, 2, 3, 9], "zip": [1, 9, 5, 5], "p": 0.5})


@pytest.mark.parametrize(
    "categorical",
    [
        "zip",
        2,
        ("zip",),
        {"zip"},
        ZIPS.columns[[2]],
        [False, False, True, False],
        ZIPS.columns == "zip",
        pd.Series({"zip": True, "z": False}),
        pl.Series([False, False, True, False]),
    ],
    ids=repr,
)
def test_every_way_to_name_the_categorical_columns(categorical):
    got = silhouette_samples(ZIPS, [0, 0, 1, 1], metric="gower", categorical=categorical)
    want = reference.widths(reference.gower(ZIPS.astype({"zip": str})), [0, 0, 1, 1])
    assert_allclose(got, want, rtol=0, atol=1e-12)


def test_rows_that_share_no_column_are_at_distance_1():
    rows = [[1, None], [None, "a"], [None, None], [3, "b"], [3, "b"]]
    result = silhouette_analysis(rows, [0, 0, 0, 1, 1], metric="gower")
    assert_allclose(result.cohesion, [1, 1, 1, 0, 0])
    assert_allclose(result.separation, 1)


@pytest.mark.parametrize("gaps", [0.1, 0.35])
def test_a_table_with_many_gaps_serves_every_use(gaps):
    rng, y = np.random.default_rng(0), np.arange(1000) % 3
    frame = pd.DataFrame(rng.normal(6 * y[:, None], 1, (1000, 5)))
    frame = frame.mask(rng.random(frame.shape) < gaps)
    has = frame.notna().to_numpy()
    assert not (has @ has.T).all()
    want = reference.widths(reference.gower(frame), y)
    assert_allclose(silhouette_samples(frame, y, metric="gower"), want, rtol=0, atol=1e-9)
    assert_allclose(MapDisplay.from_labels(frame, y).scores, want, rtol=0, atol=1e-9)
    assert "no_structure" not in str(diagnose(y, frame, random_state=0))
    predicted = ClusterAssigner().fit(frame[:700], y[:700]).predict(frame[700:])
    assert np.mean(predicted == y[700:]) > 0.97


@pytest.mark.parametrize("unit", ["ns", "s"])
@pytest.mark.parametrize("zone", [None, "Europe/Oslo"])
def test_ordered_categories_of_dates(unit, zone):
    days = (
        pd.to_datetime(["2020-01-01", "2020-01-02", "2024-01-01"]).as_unit(unit).tz_localize(zone)
    )
    codes, labels = np.array([0, 0, 1, -1, 2, 2]), [0, 0, 0, 1, 1, 1]
    frame = pd.DataFrame({"day": pd.Categorical.from_codes(codes, days, True), "x": range(6)})
    want = reference.widths(reference.gower(frame), labels)
    for each in (frame, pa.table(frame), pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype)):
        assert_allclose(silhouette_samples(each, labels, metric="gower"), want, atol=1e-12)
        assert "median day 20" in str(profile_clusters(labels, each))
    assigner = ClusterAssigner().fit(frame, labels)
    as_dates = frame.astype({"day": days.dtype})
    assert_allclose(assigner.score_samples(as_dates), assigner.score_samples(frame))
