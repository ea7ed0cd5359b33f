"""Choosing any of a clusterer's parameters."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from .._clusterers.parameters import k_parameter
from .._runtime.types import Estimator, Params
from .._search.strategies import read_grid
from .wrapping import WrappingSelector


@dataclass(eq=False, repr=False)
class SilhouetteSearch(WrappingSelector):
    """Choose a clusterer's parameters, from a grid, by the silhouette.

    All candidates are scored in one space: the output of the leading Pipeline steps
    that they share. Scored each in its own, the one with the fewest dimensions would
    win. The highest score wins; on a tie, the earliest candidate.

    Parameters
    ----------
    estimator : clusterer or Pipeline
        Anything that clones and has `fit_predict`, or `fit` and `labels_`.
    param_grid : dict or list of dict
        As GridSearchCV takes it. It may swap whole steps of a Pipeline. Each distinct
        setting of the leading steps is fitted once.
    n_iter : int, default=None
        Try this many random points, as RandomizedSearchCV does; `param_grid` may then
        hold distributions. None tries every point, up to 10,000.
    metric : str or callable, default="auto"
        "auto" is the metric that all candidates work in. Pass "density" to find
        clusters that are not round.
    criterion, metric_params, score_on, average, noise_label, reject_smaller_than, \
n_scored, n_jobs, random_state, verbose
        As in `SilhouetteKSelector`.

    Attributes
    ----------
    best_params_ : dict
        The winning point of the grid.
    n_clusters_, best_score_, best_index_, best_estimator_, labels_, sample_scores_, \
silhouette_, candidate_labels_, results_, metric_, metric_params_
        As in `SilhouetteKSelector`; `results_` has no `k`.

    Examples
    --------
    >>> from sklearn.cluster import DBSCAN
    >>> from sklearn.datasets import make_moons
    >>> from skclustereval import SilhouetteSearch
    >>> X, _ = make_moons(400, noise=0.05, random_state=0)
    >>> search = SilhouetteSearch(DBSCAN(), {"eps": [0.05, 0.08, 0.2]}, metric="density")
    >>> search.fit(X).best_params_, search.n_clusters_
    ({'eps': 0.2}, 2)
    """

    estimator: Estimator
    param_grid: Params | Sequence[Params]
    _: KW_ONLY
    n_iter: int | None = None

    def _prototype(self) -> Estimator:
        return self.estimator

    def _grid(self, seed: int) -> Sequence[Params]:
        return read_grid(self.param_grid, self.n_iter, seed)

    def _k_name(self, estimators: Sequence[Estimator]) -> str | None:
        return next(filter(None, map(k_parameter, estimators)), None)
