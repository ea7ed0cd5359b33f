"""What a sweep fits, and the one space in which it scores."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from .._clusterers.dissimilarity import takes_pairwise
from .._clusterers.parameters import check_clusterer, configured
from .._clusterers.pipelines import final_step, split, transformed, varying_names
from .._clusterers.routing import head_params, tail_params
from .._distances.interface import Space
from .._metrics.metric_names import MetricLike
from .._metrics.spaces import make_space
from .data import count_rows
from .fits import Candidate


@dataclass
class Recipe:
    """The steps that all candidates share, and each one's own remainder."""

    head: Any
    tails: list[Any]
    grid: Sequence[Mapping[str, Any]]

    @classmethod
    def of(cls, estimator: Any, grid: Sequence[Mapping[str, Any]], seed: int | None) -> "Recipe":
        varying = varying_names(grid)
        halves = [split(configured(estimator, params, seed), varying) for params in grid]
        for _, tail in halves:
            check_clusterer(tail)
        return cls(halves[0][0], [tail for _, tail in halves], grid)

    def prepare(self, X: Any, params: Mapping[str, Any], weights: Any) -> Any:
        """Fit the shared steps, once, and return what the candidates receive."""
        if self.head is None:
            return X
        routed = head_params(self.head, params, weights)
        return self.head.fit_transform(deepcopy(X), **deepcopy(routed))

    def candidates(self, params: Mapping[str, Any], weights: Any) -> list[Candidate]:
        return [
            Candidate(own, tail, tail_params(self.head, tail, params, weights))
            for own, tail in zip(self.grid, self.tails, strict=True)
        ]


def square_if_condensed(X: Any, estimator: Any) -> Any:
    """Clusterers take distances only as a square matrix."""
    condensed = isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype.kind in "iuf"
    return squareform(X) if condensed and takes_pairwise(final_step(estimator)[1]) else X


def fit_view(score_on: Any, X: Any, seed: int | None) -> tuple[Any, Any]:
    """`score_on`, fitted if it is a transformer, and what it makes of X."""
    if hasattr(score_on, "fit_transform") and not isinstance(score_on, type):
        score_on = configured(score_on, {}, seed)
        return score_on, score_on.fit_transform(deepcopy(X))
    if not callable(score_on) or isinstance(score_on, type):
        raise TypeError(f"score_on must be a transformer or a function of X, not {score_on!r}.")
    return score_on, view(score_on, X)


def view(fitted: Any, X: Any) -> Any:
    """X through a fitted transformer or a function; None leaves it alone."""
    if fitted is None or hasattr(fitted, "fit_transform"):
        return transformed(fitted, X)
    return fitted(deepcopy(X))


def scoring_space(
    Z: Any, n: int, metric: MetricLike, metric_params: Mapping[str, Any], sample_weight: Any
) -> tuple[Space, NDArray]:
    """The space for n rows. Named metrics see a series or an image as one long row."""
    if len(getattr(Z, "shape", ())) > 2 and not callable(metric):
        Z = Z.reshape(count_rows(Z), -1)
    space, weights = make_space(Z, metric, metric_params, sample_weight)
    if space.n != n:
        raise ValueError(
            f"X has {n} rows, but the space to score in has {space.n}. Check score_on."
        )
    return space, weights
