from enum import IntEnum

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from skclustereval._algorithms.medians import KMedians, KMedoids
from skclustereval.pyclustering import silhouette, silhouette_ksearch, silhouette_ksearch_type

X = np.random.default_rng(0).random((12, 3))
CLUSTERS = [[5, 0, 1, 2], [3, 4, 9, 7], [], [8], [10, 11]]
LABELS = [0, 0, 0, 1, 1, 0, -1, 1, 3, 1, 4, 4]
Kind = IntEnum(
    "Kind",
    "EUCLIDEAN EUCLIDEAN_SQUARE MANHATTAN CHEBYSHEV MINKOWSKI CANBERRA "
    "CHI_SQUARE GOWER USER_DEFINED",
)


class Metric:
    """Has the interface of pyclustering's distance_metric, and counts its calls."""

    def __init__(self, kind, function, **arguments):
        self.kind, self.function, self.arguments, self.calls = (Kind[kind], function, arguments, 0)

    def get_type(self):
        return self.kind

    def get_arguments(self):
        return self.arguments

    def __call__(self, a, b):
        self.calls += 1
        return self.function(np.abs(a - b), a + b)


def test_matches_pyclustering(shared):
    data = np.load(shared / "simple" / "Simple03.npz")
    clusters = [
        np.flatnonzero(data["labels"][0] == c).tolist() for c in np.unique(data["labels"][0])
    ]
    got = silhouette(data["X"].tolist(), clusters[::-1], ccore=False).process().get_score()
    assert type(got) is list
    assert_allclose(got, np.load(shared / "pyclustering_Simple03.npz")["score"], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "metric",
    [
        Metric("EUCLIDEAN", lambda gap, _: np.sqrt(gap @ gap)),
        Metric("EUCLIDEAN_SQUARE", lambda gap, _: gap @ gap),
        Metric("MANHATTAN", lambda gap, _: gap.sum()),
        Metric("CHEBYSHEV", lambda gap, _: gap.max()),
        Metric("MINKOWSKI", lambda gap, _: (gap**4).sum() ** 0.25, degree=4),
        Metric("CANBERRA", lambda gap, total: (gap / total).sum()),
        Metric("GOWER", lambda gap, _: gap[0] / 2 + gap[2] / 5, max_range=[2, 0, 5]),
        Metric("CHI_SQUARE", lambda gap, total: (gap**2 / total).sum()),
        Metric("USER_DEFINED", lambda gap, _: gap[0]),
    ],
    ids=lambda metric: metric.kind.name,
)
def test_metric_objects(metric):
    got = silhouette(X, CLUSTERS, metric=metric).process().get_score()
    assert (metric.calls > 0) == (metric.kind.name in ("CHI_SQUARE", "USER_DEFINED"))
    assert_allclose(got, reference.widths(cdist(X, X, metric), LABELS), rtol=0, atol=1e-12)


def test_distance_matrix():
    got = (
        silhouette(cdist(X, X).tolist(), CLUSTERS, data_type="distance_matrix")
        .process()
        .get_score()
    )
    assert_allclose(got, reference.silhouettes(X, LABELS), rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("clusters", "message"),
    [
        ([[0, 1], [1, 2]], "Row 1"),
        ([[0], [12]], "12, out of range"),
        ([[0], [-1]], "-1, out of range"),
        ([0, 1], "lists of row"),
    ],
)
def test_bad_clusters(clusters, message):
    with pytest.raises((ValueError, TypeError), match=message):
        silhouette(X, clusters)


@pytest.mark.parametrize("algorithm", silhouette_ksearch_type)
def test_ksearch(algorithm):
    data, y = make_blobs(150, centers=12 * np.eye(4), random_state=0)
    search = silhouette_ksearch(data.tolist(), 2, 7, algorithm=algorithm, random_state=0)
    assert (search.get_amount(), search.get_score()) == (-1, -1)
    assert search.process().get_amount() == 4
    assert search.get_score() == pytest.approx(reference.silhouettes(data, y, "sqeuclidean").mean())


@pytest.mark.parametrize("model", [KMedians, KMedoids])
def test_each_row_ends_at_the_nearest_median_or_medoid(model):
    data = np.random.default_rng(0).lognormal(size=(300, 2))
    labels = model(4, random_state=0).fit(data).labels_
    groups = [data[labels == c] for c in range(4)]
    centres = [
        np.median(rows, axis=0)
        if model is KMedians
        else rows[cdist(rows, rows, "sqeuclidean").sum(axis=1).argmin()]
        for rows in groups
    ]
    assert (cdist(data, centres).argmin(axis=1) == labels).all()
    means = [rows.mean(axis=0) for rows in groups]
    assert (cdist(data, means).argmin(axis=1) != labels).any()  # so it is not k-means
