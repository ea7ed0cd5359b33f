"""The way from the user's rows to the space in which they are scored."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, TypeGuard, cast

from numpy.typing import NDArray
from sklearn.pipeline import Pipeline, make_pipeline

from .._clusterers.parameters import configured
from .._clusterers.pipelines import can_transform, steps_of, transformed
from .._distances.interface import PreparedData
from .._distances.table import prepare
from .._inputs.arrays import shape_of
from .._inputs.tables import as_table, count_rows
from .._inputs.weights import Weights
from .._runtime.stored import Stored
from .._runtime.types import Estimator, MetricLike, Params, TableLike

ScoreOn = Estimator | Callable


@dataclass(frozen=True)
class Space(Stored):
    """Rows pass the `outer` steps, which come before a selector, and then the clusterer's `steps`.

    They are scored as they leave those, unless `score_on` takes the place of `steps`.
    """

    metric: MetricLike = "euclidean"
    metric_params: Params = field(default_factory=dict)
    steps: Pipeline | None = None
    score_on: ScoreOn | None = None
    outer: Pipeline | None = None

    @property
    def transformers(self) -> list[Estimator]:
        """Every step, in order, that rows pass on their way to be scored."""
        last = self.score_on if is_transformer(self.score_on) else self.steps
        return [*steps_of(self.outer), *steps_of(last)]

    @property
    def takes_new_rows(self) -> bool:
        return can_transform(self.steps) and all(map(can_transform, self.transformers))

    def enter(self, X: TableLike) -> TableLike:
        """New rows, as the selector or clusterer is given them."""
        return as_table(transformed(self.outer, X))

    def scored(self, entered: TableLike, training: bool = False) -> TableLike:
        """Rows that have passed the outer steps, as they are scored."""
        if self.score_on is None:
            return transformed(self.steps, entered, training)
        if is_transformer(self.score_on):
            return transformed(self.score_on, entered, training)
        return cast(Callable, self.score_on)(deepcopy(entered))

    def flattened(self, scored: TableLike) -> TableLike:
        """Named metrics see a series or an image as one long row."""
        if len(shape_of(scored)) <= 2 or callable(self.metric):
            return scored
        return cast(NDArray, scored).reshape(count_rows(scored), -1)

    def prepare(self, scored: TableLike, weights: Weights) -> PreparedData:
        n = len(weights)
        is_condensed = shape_of(scored) == (n * (n - 1) // 2,)
        if not is_condensed and count_rows(scored) != n:
            raise ValueError(
                f"X has {n} rows, but the space to score in has {count_rows(scored)}. "
                "Check score_on."
            )
        return prepare(self.flattened(scored), self.metric, self.metric_params, weights)


def is_transformer(score_on: object) -> TypeGuard[Estimator]:
    fits = hasattr(score_on, "fit_transform") or hasattr(score_on, "transform")
    return fits and not isinstance(score_on, type)


def fit_score_on(score_on: Any, X: TableLike, seed: int | None) -> tuple[ScoreOn, TableLike]:
    """`score_on`, fitted if it is a transformer, and what it makes of X."""
    if is_transformer(score_on):
        fitted = configured(score_on, {}, seed)
        return fitted, make_pipeline(fitted).fit_transform(deepcopy(X))
    if not callable(score_on) or isinstance(score_on, type):
        raise TypeError(f"score_on must be a transformer or a function of X, not {score_on!r}.")
    return score_on, score_on(deepcopy(X))
