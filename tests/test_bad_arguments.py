"""Each wrong argument is refused, in words that name it."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

from skclustereval import (
    AutoClusterer,
    MapDisplay,
    ProfileDisplay,
    SilhouetteDisplay,
    SilhouetteKSelector,
    SilhouetteSearch,
    SweepDisplay,
    adjusted_rand_score,
    diagnose,
    profile_clusters,
    pyclustering,
    silhouette_analysis,
    silhouette_batch,
    silhouette_score,
    silhouette_scorer,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::sklearn.exceptions.FitFailedWarning"
)
X, Y = make_blobs(60, centers=12 * np.eye(3), random_state=0)
TABLE = pd.DataFrame(X).add_prefix("x").assign(kind=np.array(list("abc"))[Y])
SWEPT = SilhouetteKSelector(k_values=[2, 3, 4], random_state=0).fit(X)


def score(rows=X, **options):
    return silhouette_score(rows, Y, **options)


def select(*args, rows=X, **options):
    return SilhouetteKSelector(*args, **options).fit(rows)


def predict_table(rows):
    return AutoClusterer([3]).fit(TABLE).best_estimator_.predict(rows)


class Naming(BaseEstimator):
    def __init__(self, n_clusters=2):
        self.n_clusters = n_clusters

    def fit(self, X, y=None):
        self.labels_ = np.array(list("ab"))[Y % 2]
        return self


# By the words that the message must have.
REFUSALS = {
    # X, labels and weights
    "equal lengths": lambda: score([[1, 2], [3]] * 30),
    "must be a table.*not 5": lambda: score(5),
    "must be a table.*not 'text'": lambda: select(rows="text"),
    "0 feature": lambda: score(TABLE[[]]),
    "and the like in 5 more": lambda: score(np.full((60, 25), np.inf)),
    r"text \(<object": lambda: score([[object()]] * 60),
    "NaN in row 0, column 1": lambda: score(np.ma.masked_equal(X, X[0, 1])),
    "single value, not": lambda: score(noise_label=[-1, -2]),
    "sample_weight must be numbers": lambda: score(sample_weight=["a"] * 60),
    "sample_size must be": lambda: score(sample_size=0.5),
    "both a known label and a weight": lambda: adjusted_rand_score(
        [0, None], [0, 1], sample_weight=[0, 1]
    ),
    # Metrics
    "metric_params must be a dict": lambda: score(metric_params=[3]),
    "p must be a number above 0": lambda: score(metric="minkowski", p=0),
    "w must hold 3": lambda: score(metric="sqeuclidean", w=[1, 2]),
    "needs two columns": lambda: score(metric="haversine"),
    "column 3 has variance 0": lambda: score(np.c_[X, 0 * Y], metric="seuclidean"),
    "constant or dependent": lambda: score(np.c_[X, X], metric="mahalanobis"),
    r"VI must have shape \(3, 3\)": lambda: score(metric="mahalanobis", VI=np.eye(2)),
    "positive definite V": lambda: score(metric="mahalanobis", V=np.ones((3, 3))),
    "column 'kind'. Impute": lambda: score(TABLE.mask(TABLE == "a"), metric="hamming"),
    "must be 2-D": lambda: score(X[:, 0], metric=lambda a, b: abs(a - b)),
    "zero diagonal.*table of features": lambda: silhouette_score(
        [[1, 5, 2], [3, 1, 9], [4, 4, 1]], [0, 0, 1], metric="precomputed"
    ),
    # Selectors
    "takes no 'tol'": lambda: select(param_name="tol"),
    "criterion must be one of": lambda: select(criterion="best"),
    "criterion chose candidate 0, which failed": lambda: select(
        None, [1, 2], criterion=lambda _: 0
    ),
    "Cannot make 61 clusters from 60 rows": lambda: select(None, [61]),
    "Cannot make 62 clusters from 60 rows": lambda: select(AgglomerativeClustering(), [62]),
    "labels must be integers": lambda: select(Naming()),
    "rows of X are not plain vectors": lambda: select(Naming(), rows=X[:, :, None]),
    "n_iter must be": lambda: SilhouetteSearch(KMeans(), {"n_clusters": [2]}, n_iter=0).fit(X),
    "param_grid is empty": lambda: SilhouetteSearch(KMeans(), []).fit(X),
    "preprocessing differs": lambda: SilhouetteSearch(
        make_pipeline(PCA(), GaussianMixture(2)), {"pca__n_components": [1, 2]}, criterion="bic"
    ).fit(X),
    "either k or index": lambda: SWEPT.choose(X),
    "index must be a place": lambda: SWEPT.choose(X, index=3),
    "metric must be one of": lambda: AutoClusterer(metric="chebyshev").fit(X),
    "unexpected argument 'mass'": lambda: AutoClusterer().fit(X, mass=Y),
    r"All \d+ candidates failed": lambda: AutoClusterer([1]).fit(X[:8]),
    "no column to cluster on": lambda: AutoClusterer().fit(
        TABLE.assign(x0=1, kind="a")[["x0", "kind"]]
    ),
    "X lacks the columns": lambda: predict_table(TABLE[["x0"]]),
    "'x0' held numbers in fit": lambda: predict_table(TABLE.assign(x0="a")),
    "infinity in row 0, column 'x0'": lambda: predict_table(TABLE.assign(x0=np.inf)),
    # Scorers, diagnose and profiles
    "0 clusters": lambda: silhouette_scorer(DBSCAN(1e-3).fit(X), X),
    "cannot label rows": lambda: silhouette_scorer(
        AgglomerativeClustering(None, distance_threshold=20).fit(X), X[::-1]
    ),
    "PCA is not a clusterer": lambda: diagnose(PCA().fit(X), X),
    "metric and weights of its own fit": lambda: diagnose(SWEPT, X, metric="cosine"),
    "there is 1 cluster": lambda: diagnose(0 * Y, X),
    "predicts other labels": lambda: diagnose(KMeans(3).fit(X), X[::-1]),
    "n_typical must be": lambda: profile_clusters(Y, X, n_typical=0),
    "there is only 1": lambda: profile_clusters(0 * Y, X),
    "feature_names has 1 names": lambda: profile_clusters(Y, X, feature_names=["a"]),
    "no cluster 9": lambda: profile_clusters(Y, X).describe(9),
    # Displays
    "Expected a SilhouetteKSelector": lambda: SweepDisplay.from_estimator(KMeans().fit(X)),
    "of another sweep": lambda: SweepDisplay.from_estimator(
        SWEPT, diagnosis=diagnose(Y, X, checks=[])
    ),
    "No labeling has": lambda: SweepDisplay.from_results(silhouette_batch(X, [0 * Y])),
    "different metrics": lambda: SweepDisplay.from_results(
        [silhouette_analysis(X, Y, metric=metric) for metric in ("cosine", "euclidean")]
    ),
    "Expected a SilhouetteResult": lambda: SilhouetteDisplay(0.5),
    "max_clusters must be": lambda: SilhouetteDisplay(SWEPT.silhouette_, max_clusters=0),
    "has no silhouette, so": lambda: SilhouetteDisplay(*silhouette_batch(X, [0 * Y])),
    "3 panels to draw, but 2": lambda: SilhouetteDisplay.from_candidates(
        SWEPT, X, ax=plt.subplots(2)[1]
    ),
    "not both": lambda: SilhouetteDisplay.from_candidates(SWEPT, X, [2], indices=[0]),
    "the list is empty": lambda: SilhouetteDisplay.from_candidates(SWEPT, X, indices=[]),
    "Expected a ClusterProfile": lambda: ProfileDisplay(SWEPT),
    "every column is constant": lambda: ProfileDisplay.from_labels(0 * X, Y),
    r"coordinates must have shape \(60, 2\)": lambda: MapDisplay.from_labels(X, Y, coordinates=X),
    # pyclustering's interface
    "data_type must be": lambda: pyclustering.silhouette(X, [[0], [1]], data_type="rows"),
    "kmin and kmax": lambda: pyclustering.silhouette_ksearch(X, 1, 5),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_the_message_names_the_cause(words):
    with pytest.raises((ValueError, TypeError, KeyError), match=words):
        REFUSALS[words]()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match=r"pip install tqdm.*\[progress\]"):
        select(verbose=1)
