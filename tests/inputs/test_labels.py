"""Labels and weights from every table library, with their nulls."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from skclustereval import (
    SilhouetteKSelector,
    adjusted_rand_score,
    match_labels,
    silhouette_batch,
    silhouette_score,
)

WORDS = ["a", "a", None, "b", "b", None, "c", "c"]
CLUSTERS = [0, 0, 0, 1, 1, 1, 2, 2]
X = np.array(CLUSTERS)[:, None] * 10 + np.arange(8)[:, None] / 10
LARGE = [None if word is None else 2**60 + ord(word) for word in WORDS]


def dictionary(values):
    return pa.array(values).dictionary_encode()


FORMS = {
    "dictionary array": dictionary,
    "chunked dictionary": lambda values: pa.chunked_array([dictionary(values)]),
    "two dictionaries": lambda values: pa.chunked_array(
        [dictionary(values[:4]), dictionary(values[4:])]
    ),
    "null as a level": lambda values: pa.array(values).dictionary_encode(null_encoding="encode"),
    "table of one column": lambda values: pa.table({"y": dictionary(values)}),
    "Arrow-backed": lambda values: pd.Series(pd.arrays.ArrowExtensionArray(dictionary(values))),
    "Arrow-backed array": lambda values: pd.arrays.ArrowExtensionArray(dictionary(values)),
    "Arrow from polars": lambda values: pa.table(pl.DataFrame({"y": values}))["y"],
    "plain Arrow": pa.array,
    "polars": pl.Series,
    "polars categorical": lambda values: pl.Series(values).cast(pl.String).cast(pl.Categorical),
    "nullable": lambda values: pd.Series(pd.array(values)),
    "categorical": lambda values: pd.Series(pd.array(values)).astype("category"),
    "nullable array": pd.array,
    "index": lambda values: pd.Index(pd.array(values)),
    "Categorical": lambda values: pd.Categorical(pd.array(values)),
    "masked": lambda values: np.ma.array(
        [value or values[0] for value in values], mask=[value is None for value in values]
    ),
}


@pytest.mark.parametrize("values", [WORDS, LARGE], ids=["words", "large integers"])
@pytest.mark.parametrize("form", FORMS)
def test_a_null_is_no_class(form, values):
    known = FORMS[form](values)
    assert adjusted_rand_score(known, CLUSTERS) == 1
    matched = match_labels(known, CLUSTERS)
    assert_array_equal(matched.astype(str), [str(values[i]) for i in (0, 0, 0, 3, 3, 3, 6, 6)])
    assert SilhouetteKSelector(k_values=[3]).fit(X, known).results_["ari"][0] == 1
    with pytest.raises(ValueError, match="missing value in row 2"):
        silhouette_score(X, known)


def test_a_null_in_a_frame_of_labelings():
    with pytest.raises(ValueError, match=r"labelings\['b'\] has a missing value in row 2"):
        silhouette_batch(X, pa.table({"a": CLUSTERS, "b": dictionary(WORDS)}))


def test_a_null_is_no_weight():
    with pytest.raises(ValueError, match="row 2 has nan"):
        silhouette_score(X, CLUSTERS, sample_weight=dictionary([1.0, 2, None, 1, 1, 1, 1, 1]))


@pytest.mark.parametrize("build", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch, dict])
def test_a_batch_of_named_labelings_has_values(build):
    results = silhouette_batch(X, build({"fine": CLUSTERS, "coarse": [0] * 6 + [1] * 2}))
    assert [result.name for result in results.values()] == list(results.keys())
    assert next(iter(results.values())).score == silhouette_score(X, CLUSTERS)


@pytest.mark.parametrize(
    ("labels", "error", "message"),
    [
        ([[0, 1], [2]], ValueError, "not lists of rows"),
        (np.zeros((8, 2)), ValueError, r"has shape \(8, 2\)"),
        (3, ValueError, "but is 3"),
        (pd.Series([[0]] * 8), TypeError, "single values"),
    ],
)
def test_labels_that_are_not_one_a_row(labels, error, message):
    with pytest.raises(error, match=message):
        silhouette_score(X, labels)
