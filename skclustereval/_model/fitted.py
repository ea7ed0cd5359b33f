"""The one object for a fitted clustering. `sources.py` makes it from whatever the user has."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._clusterers.dissimilarity import square_if_condensed
from .._clusterers.pipelines import steps_of, transform_step, transformed
from .._distances.interface import PreparedData, Rows
from .._features.encoder import wishes_of
from .._features.wishes import Wishes
from .._inputs.refusals import USE_GOWER, advising
from .._inputs.tables import as_table
from .._inputs.weights import Weights
from .._metrics.estimate import SilhouetteEstimate
from .._metrics.labeling import Labeling
from .._metrics.result import SilhouetteResult
from .._metrics.scoring import ScoringOptions, score_all
from .._runtime.types import Estimator, TableLike
from .labeller import Labeller
from .record import Record
from .space import Space


@dataclass(eq=False, kw_only=True)
class FittedClustering:
    """The rows, their space, labels and weights, and a labeller for new rows.

    `X` is the user's table. Past the outer steps it has `entered`, and past the clusterer's own
    it is `received`. `scored` is the table that the metric measures, and `data` its prepared form.
    """

    X: TableLike
    space: Space
    labeling: Labeling
    # None for plain labels.
    labeller: Labeller | None = None
    # Of a selector: the search that these labels won, and the names of the columns that it saw.
    record: Record | None = None
    columns: list[Hashable] | None = None
    scoring: ScoringOptions

    @property
    def weights(self) -> Weights:
        return self.labeling.weights

    @property
    def n(self) -> int:
        return len(self.weights)

    @property
    def model(self) -> Estimator | None:
        return self.labeller.model if self.labeller else None

    @property
    def first_step(self) -> Estimator | None:
        """The estimator that is given X itself."""
        return next(steps_of(self.space.outer or self.model), None)

    @property
    def wishes(self) -> Wishes:
        """What the user has told an encoder of X's columns."""
        return wishes_of(self.first_step)

    @cached_property
    def entered(self) -> TableLike:
        X = self.X
        for step in steps_of(self.space.outer):  # X is not yet known to be the training data
            X = transform_step(step, X, training=not hasattr(step, "transform"))
        return square_if_condensed(as_table(X), self.model)

    @cached_property
    def received(self) -> TableLike:
        return transformed(self.space.steps, self.entered, training=True)

    @cached_property
    def scored(self) -> TableLike:
        if self.space.score_on is None:
            return self.received
        return self.space.scored(self.entered, training=True)

    @cached_property
    def data(self) -> PreparedData:
        with advising(gower=USE_GOWER):
            return self.space.prepare(self.scored, self.weights)

    @cached_property
    def silhouette(self) -> SilhouetteResult:
        if self.record is not None:
            return self.record.silhouette
        if fault := self.labeling.fault():
            raise ValueError(fault)
        (estimate,) = score_all(self.data, [self.labeling], self.scoring)
        return estimate.result(self.data.metric)

    def candidate(self, index: int, rows: Rows = slice(None)) -> Labeling:
        """The labeling of one of a selector's candidates. Any other clustering is its only one."""
        labels = self.record.candidate_labels[index] if self.record else self.labeling.labels
        return Labeling(labels[rows], self.weights.take(rows), self.labeling.noise)

    def estimates(self, candidates: Sequence[int]) -> list[SilhouetteEstimate]:
        """Score some candidates again, as the fit did."""
        return score_all(self.data, [self.candidate(i) for i in candidates], self.scoring)
