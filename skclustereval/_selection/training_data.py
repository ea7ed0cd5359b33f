"""A clustering, brought together again with the rows that it was made from."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform
from sklearn.utils.validation import check_is_fitted

from .._clusterers.dissimilarity import takes_pairwise
from .._clusterers.pipelines import (
    Estimator,
    can_transform,
    final_step,
    split,
    steps_of,
    transform_step,
    transformed,
)
from .._distances.interface import PreparedData
from .._inputs.arrays import TableLike
from .._inputs.tables import as_table, count_rows
from .._inputs.weights import read_weights
from .._metrics.clustering import Clustering
from .._metrics.estimate import SilhouetteEstimate
from .._metrics.scoring import score_all
from .._metrics.widths import measure
from .._search.fits import Family, FitInputs
from .._search.record import Record, is_transformer, prepare_scored
from .prediction import is_training_data


def is_selector(estimator: Estimator) -> bool:
    """Whether it is one of our selectors, or a Pipeline that ends in one."""
    return hasattr(final_step(estimator)[1], "choose") and hasattr(final_step(estimator)[1], "fit")


def record_of(estimator: Estimator) -> Record:
    _, selector = final_step(estimator)
    if not is_selector(selector):
        raise TypeError(
            "Expected a SilhouetteKSelector, SilhouetteSearch or AutoClusterer, or a "
            f"Pipeline that ends in one, but got {type(selector).__name__}."
        )
    check_is_fitted(selector)
    return selector.record_


def square_if_condensed(X: TableLike, estimator: Estimator) -> TableLike:
    """Clusterers take distances only as a square matrix."""
    condensed = isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype.kind in "iuf"
    final = final_step(estimator)[1]
    return (
        squareform(X) if condensed and hasattr(final, "get_params") and takes_pairwise(final) else X
    )


class TrainingData:
    """The user's table at each stage.

    `raw` passes any `outer` steps to become `X`, which the selector saw. That passes the
    shared steps to become `received`, which the candidates were fitted on. `data` is the
    space that they were scored in.
    """

    def __init__(
        self,
        source: Estimator | Record,
        X: TableLike,
        n_jobs: int | None = None,
        known: tuple[TableLike, PreparedData] | None = None,
    ) -> None:
        """`source` is a selector, which must have been fitted on X, or a record made for X.

        `known` has `received` and `data`, if those are at hand.
        """
        if known is not None:
            self.received, self.data = known
        self.record = record = source if isinstance(source, Record) else record_of(source)
        self.n, self.n_jobs = len(record.silhouette.labels), n_jobs
        self.weights = read_weights(record.setup.weights, self.n)
        self.outer, _ = split(source, set())
        self.raw = X = as_table(X)
        for step in steps_of(self.outer):  # X is not yet known to be the training data
            X = transform_step(step, X, training=not hasattr(step, "transform"))
        self.X = square_if_condensed(as_table(X), record.best_estimator)
        if source is record or is_training_data(record, self.X):
            return
        # A Pipeline's transform may round otherwise than its fit_transform did.
        lenient = self.outer is not None or not record.strict
        if not (lenient and count_rows(self.X) == self.n and self._scores_agree()):
            raise ValueError(
                f"X is not the training data. Pass the same {self.n} rows, in the same "
                "order, that the selector was fitted on."
                + " Any steps before the selector must also repeat their output."
                * (self.outer is not None)
            )

    @cached_property
    def received(self) -> TableLike:
        return transformed(self.record.setup.shared_steps, self.X, training=True)

    @cached_property
    def scored(self) -> TableLike:
        return self.record.setup.scored(self.X, self.received, training=True)

    @cached_property
    def data(self) -> PreparedData:
        setup = self.record.setup
        return prepare_scored(self.scored, self.n, setup.metric, setup.metric_params, self.weights)

    def can_transform(self) -> bool:
        """Whether every step from the user's X to the scored space takes new rows."""
        setup = self.record.setup
        score_on = setup.score_on if is_transformer(setup.score_on) else None
        return all(map(can_transform, (self.outer, setup.shared_steps, score_on)))

    def clustering(self, index: int | None = None, rows: NDArray | None = None) -> Clustering:
        """A candidate's, by default the winner's; on some rows, by default all."""
        record = self.record
        labels = (
            record.silhouette.labels
            if index in (None, record.best_index)
            else record.candidate_labels[index]
        )
        if rows is None:
            return Clustering(labels, self.weights, record.setup.noise)
        return Clustering(labels[rows], self.weights.take(rows), record.setup.noise)

    def family(self) -> Family:
        setup = self.record.setup
        return setup.family(
            FitInputs(self.received, self.weights, setup.seed, setup.fit_params, self.n_jobs)
        )

    def estimates(self, candidates: Sequence[int]) -> list[SilhouetteEstimate]:
        """Score some candidates again, as the fit did."""
        options = self.record.setup.options(self.n_jobs)
        return score_all(self.data, [self.clustering(i) for i in candidates], options)

    def _scores_agree(self) -> bool:
        """Whether some of the rows that the fit scored get the same scores again."""
        stored: NDArray = self.record.silhouette.samples
        rows = np.isfinite(stored).nonzero()[0]
        rows = rows[:: 1 + len(rows) // 256]
        (again,) = measure(self.data, [self.clustering()], rows, self.n_jobs)
        return bool((np.abs(again.s - stored[rows]) <= 1e-4).all())
