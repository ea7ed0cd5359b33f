"""scikit-learn's own checks of an estimator."""

import pytest
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.mixture import GaussianMixture
from sklearn.utils.estimator_checks import parametrize_with_checks

from skclustereval import (
    AutoClusterer,
    ClusterAssigner,
    SilhouetteKSelector,
    SilhouetteSearch,
    TableEncoder,
)

ESTIMATORS = [
    AutoClusterer([2, 3]),
    ClusterAssigner(),
    TableEncoder(),
    SilhouetteKSelector(),
    SilhouetteKSelector(AgglomerativeClustering(), [2, 3, 4]),
    SilhouetteKSelector(GaussianMixture(), [2, 3]),
    SilhouetteSearch(KMeans(n_init=2), {"n_clusters": [2, 3]}),
]


def expected_failures(estimator):
    if isinstance(estimator, ClusterAssigner | TableEncoder):
        return {}
    wrapped = getattr(estimator, "estimator", None)
    if not (wrapped is None or isinstance(wrapped, KMeans | GaussianMixture)):
        return {}
    reason = "random starts differ for repeated rows, and a mixture takes no weights"
    return {
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": reason,
    }


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)
