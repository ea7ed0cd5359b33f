"""Choosing any of a clusterer's parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from .._clusterers.parameters import k_parameter
from .._metrics.metric_names import MetricLike
from .wrapper import Grid, WrappingSelector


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
        As GridSearchCV takes it. It may swap whole steps of a Pipeline.
    metric : str or callable, default="auto"
        "auto" is the metric that all candidates work in. Pass "density" to find
        clusters that are not round.
    metric_params, score_on, average, noise_label, reject_smaller_than, n_scored, \
n_jobs, random_state, verbose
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

    def __init__(
        self,
        estimator: Any,
        param_grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        metric: MetricLike = "auto",
        metric_params: Mapping[str, Any] | None = None,
        score_on: Any = None,
        average: str = "micro",
        noise_label: Any = -1,
        reject_smaller_than: float = 1,
        n_scored: int | str | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.metric = metric
        self.metric_params = metric_params
        self.score_on = score_on
        self.average = average
        self.noise_label = noise_label
        self.reject_smaller_than = reject_smaller_than
        self.n_scored = n_scored
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _estimator(self) -> Any:
        return self.estimator

    def _grid(self, most_clusters: int) -> Grid:
        # Some clusterers refuse NumPy's integers, which np.arange yields.
        grid = [
            {
                name: value.item() if isinstance(value, np.generic) else value
                for name, value in params.items()
            }
            for params in ParameterGrid(self.param_grid)
        ]
        if not grid:
            raise ValueError("param_grid is empty. Pass a dict from parameter names to lists.")
        return grid

    def _k_name(self) -> str | None:
        return k_parameter(getattr(self, "best_estimator_", self.estimator))
