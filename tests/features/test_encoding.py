import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skclustereval._features import encoding
from skclustereval._features.encoding import TableEncoder, needs_encoding


def customers(n=400):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(n),
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(40, 9, n)),
            "spend": rng.lognormal(3, 1.5, n),
            "plan": rng.choice(list("abc"), n),
            "country": "NO",
            "note": [f"called about case {i}" for i in range(n)],
        }
    )


def test_each_column_is_treated_by_its_kind():
    table = customers()
    encoder = TableEncoder().fit(table)
    assert encoder.treatments_ == {
        "id": "left out: an identifier",
        "age": "imputed and scaled",
        "spend": "made symmetric and scaled",
        "plan": "one-hot encoded",
        "country": "left out: constant",
        "note": "left out: free text",
    }
    encoded, age = encoder.transform(table), table["age"].fillna(table["age"].median())
    assert_allclose(encoded[:, 0], (age - age.mean()) / age.std(ddof=0))
    assert_allclose(encoded[:, 2:], pd.get_dummies(table["plan"]) * 0.5**0.5)


def test_only_a_raw_table_needs_it():
    table = customers()
    assert needs_encoding(table)
    assert needs_encoding(table[["age", "spend"]])
    assert not needs_encoding(table[["id", "spend"]])


@pytest.mark.parametrize("n", [300, 398, 700])
def test_a_long_table_of_before_and_after_rows_is_fitted_on_both(monkeypatch, n):
    monkeypatch.setattr(encoding, "FITTED_ROWS", 200)
    is_after = np.arange(n) % 2
    weight = np.random.default_rng(0).normal(80 - 20 * is_after)
    table = pd.DataFrame({"weight": weight, "visit": np.array(["before", "after"])[is_after]})
    encoded = TableEncoder().fit_transform(table)
    assert encoded.shape[1] == 3
    assert encoded[:, 0].std() == pytest.approx(1, abs=0.05)
