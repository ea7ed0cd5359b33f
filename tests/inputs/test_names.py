"""New rows must have the fitted columns, whatever their names and library."""

import pickle

import forms
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture

from skclustereval import (
    AutoClusterer,
    ClusterAssigner,
    SilhouetteKSelector,
    SilhouetteSearch,
    silhouette_scorer,
)

X, Y = make_blobs(90, centers=12 * np.eye(3), random_state=0)
FITS = {
    "selector": lambda table: SilhouetteKSelector(k_values=[3]).fit(table),
    "search": lambda table: SilhouetteSearch(GaussianMixture(), {"n_components": [3]}).fit(table),
    "auto": lambda table: AutoClusterer([3]).fit(table),
    "assigner": lambda table: ClusterAssigner().fit(table, Y),
    "from_estimator": lambda table: ClusterAssigner.from_estimator(KMeans(3).fit(table), table),
}
TABLES = {
    "default numbers": ([0, 1, 2], pd.DataFrame),
    "years": ([2020, 2021, 2022], pd.DataFrame),
    "tuples": ([("a", 1), ("a", 2), ("b", 1)], pd.DataFrame),
    "text": (list("abc"), pd.DataFrame),
    "polars": (list("abc"), forms.polars),
    "Arrow": (list("abc"), forms.arrow),
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("fit", FITS)
def test_other_columns_are_refused(fit, table):
    names, convert = TABLES[table]
    frame = pd.DataFrame(X, columns=names)
    fitted = pickle.loads(pickle.dumps(FITS[fit](convert(frame))))
    assert len(set(fitted.predict(convert(frame)))) == 3
    if isinstance(names[0], str):
        assert fitted.feature_names_in_.tolist() == names
    methods = [
        getattr(fitted, name)
        for name in ("predict", "predict_proba", "transform", "score", "is_novel", "score_samples")
        if hasattr(fitted, name)
    ]
    if hasattr(fitted, "choose"):
        methods.append(lambda rows: silhouette_scorer(fitted, rows))
    renamed = frame.set_axis([*names[:2], names[2] * 2], axis=1)
    reordered, goes_by_name = frame.iloc[:, ::-1], fit not in ("selector", "search")
    for method in methods:
        for other in [renamed] if goes_by_name else [renamed, reordered]:
            with pytest.raises(ValueError, match="feature names should match"):
                method(convert(other))
        if goes_by_name:
            assert_array_equal(method(convert(reordered)), method(convert(frame)))


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize("names", [[2020, 2021, 2022], list("abc"), [0, "b", 2.5]])
def test_rows_without_names_go_by_position(names):
    selector = SilhouetteKSelector(k_values=[3]).fit(pd.DataFrame(X, columns=names))
    assert_array_equal(selector.predict(X), selector.labels_)
    if 0 not in names:
        assert_array_equal(selector.predict(pd.DataFrame(X)), selector.labels_)
    with pytest.raises(ValueError, match="2 features"):
        selector.predict(X[:, :2])
    assert_array_equal(selector.fit(X).predict(pd.DataFrame(X[:, :])), selector.labels_)


@pytest.mark.parametrize("fit", FITS)
def test_a_column_that_is_named_nan(fit):
    dummies = pd.get_dummies(pd.Series([1, 2, None])[Y], dummy_na=True)
    assert len(set(FITS[fit](dummies).predict(dummies))) == 3
