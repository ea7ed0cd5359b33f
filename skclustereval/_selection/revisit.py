"""A fitted selector, brought together again with its training data."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._clusterers.pipelines import final_step, split, transformed
from .._distances.interface import Space
from .._metrics.clustering import Clustering
from .._metrics.result import SilhouetteResult
from .._metrics.scoring import score_all
from .base import BaseSelector
from .data import as_table, count_rows, fingerprint, row_hashes
from .recipe import scoring_space, square_if_condensed, view


def fitted_selector(estimator: Any) -> BaseSelector:
    """The selector itself, or the one that ends a Pipeline."""
    _, selector = final_step(estimator)
    if not isinstance(selector, BaseSelector):
        raise TypeError(
            "Expected a SilhouetteKSelector, SilhouetteSearch or AutoClusterer, or a "
            f"Pipeline that ends in one, but got {type(selector).__name__}."
        )
    check_is_fitted(selector)
    return selector


def candidate_names(selector: BaseSelector) -> list[str]:
    """A short name for each candidate."""
    results = selector.results_
    if "k" in results:
        return [f"k={k}" for k in results["k"]]

    def short(name: str, value: Any) -> str:
        if name == "algorithm" or hasattr(value, "fit"):
            return " ".join(str(value).split())
        shown = f"{value:.4g}" if isinstance(value, float) else getattr(value, "__name__", value)
        return f"{name.rpartition('__')[2]}={shown}"

    hidden = "reg_covar" if "algorithm" in results else None
    return [
        ", ".join(short(*item) for item in params.items() if item[0] != hidden) or "defaults"
        for params in results["params"]
    ]


class Revisit:
    def __init__(self, estimator: Any, X: Any) -> None:
        self.selector = selector = fitted_selector(estimator)
        self.n = len(selector.labels_)
        outer, _ = split(estimator, set())
        self.X = square_if_condensed(as_table(transformed(outer, X)), selector.best_estimator_)
        same = count_rows(self.X) == self.n and (
            fingerprint(row_hashes(self.X)) == selector._fingerprint
            # A Pipeline's transform may round otherwise than its fit_transform did.
            or (isinstance(estimator, Pipeline) and self._scores_agree())
        )
        if not same:
            raise ValueError(
                f"X is not the training data. Pass the same {self.n} rows, in the same "
                "order, that the selector was fitted on."
            )

    @cached_property
    def received(self) -> Any:
        """What the candidates were fitted on."""
        return view(self.selector._head, self.X)

    @cached_property
    def scored(self) -> Any:
        """What they were scored on."""
        fitted = self.selector._view
        return self.received if fitted is None else view(fitted, self.X)

    @property
    def weights(self) -> NDArray:
        return np.ones(self.n) if self.selector._weights is None else self.selector._weights

    def space_of(self, Z: Any, weights: NDArray) -> Space:
        selector = self.selector
        return scoring_space(Z, len(weights), selector.metric_, selector.metric_params_, weights)[0]

    def results(self, candidates: Sequence[int], **changes: Any) -> list[SilhouetteResult]:
        """Score some candidates again, with the selector's options but for `changes`."""
        selector, weights = self.selector, self.weights
        space = self.space_of(self.scored, weights)
        clusterings = [
            Clustering(
                selector.candidate_labels_[i].astype(np.int64), weights, selector.noise_label
            )
            for i in candidates
        ]
        options = replace(selector._options(selector._fitted_seed), **changes)
        return [
            score.result(space.exponent)
            for score in score_all(space, clusterings, weights, options)
        ]

    def _scores_agree(self) -> bool:
        (again,) = self.results([self.selector.best_index_], n_scored=256)
        gaps = np.abs(again.samples - self.selector.sample_scores_)
        return not (gaps > 1e-4).any()
