"""Labelling new rows with a fitted model, in the numbering of its training labels."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._clusterers.held_out import label_rows
from .._clusterers.labelling import accepts, call
from .._clusterers.pipelines import final_step, leading_steps, serves, transformed
from .._inputs.fingerprint import rounded_row_hashes
from .._runtime.stored import Stored
from .._runtime.types import Estimator, Params, TableLike


@dataclass(frozen=True, eq=False)
class Labeller(Stored):
    # A clusterer, or a Pipeline that ends in one.
    model: Estimator
    # What it must be told at every call, as KPrototypes must its categorical columns.
    params: Params = field(default_factory=dict)
    # From the model's cluster numbers to those of the labels, where they differ.
    renaming: dict[int, int] | None = None
    # The sorted checksums, and the labels, of the training rows that the model would mislabel.
    exceptions: tuple[NDArray, NDArray] | None = None

    @property
    def can_predict(self) -> bool:
        return serves(self.model, "predict")

    def apply(self, method: str, X: TableLike, params: Params) -> Any:
        takes_own = accepts(getattr(final_step(self.model), method), self.params)
        return call(self.model, method, X, {**self.params, **params} if takes_own else params)

    def predict(self, X: TableLike, params: Params | None = None) -> NDArray:
        labels = np.asarray(self.apply("predict", X, params or {}))
        if self.renaming:
            names, places = np.unique(labels, return_inverse=True)
            labels = np.array([self.renaming.get(name, name) for name in names.tolist()])[places]
        if self.exceptions is None:
            return labels
        known, their_labels = self.exceptions
        hashes = rounded_row_hashes(X)
        places = known.searchsorted(hashes).clip(max=len(known) - 1)
        return np.where(known[places] == hashes, their_labels[places], labels)

    def label(self, X: TableLike, weights: NDArray | None, params: Params) -> NDArray:
        """The model's own labels for X, even if it has no `predict`."""
        if self.can_predict:
            with suppress(NotImplementedError):  # as for k-medoids on distances
                return self.predict(X, params)
        if (steps := leading_steps(self.model)) is None:
            return label_rows(final_step(self.model), X, weights, params)
        return Labeller(final_step(self.model)).label(transformed(steps, X), weights, params)

    def repeating(self, X: TableLike, labels: NDArray) -> Labeller:
        """A labeller that gives the training rows these labels, where equal rows have one."""
        is_missed = self.predict(X) != labels
        if not is_missed.any():
            return self
        hashes = rounded_row_hashes(X)
        is_missed &= ~np.isin(hashes, hashes[~is_missed])
        known, firsts = np.unique(hashes[is_missed], return_index=True)
        return replace(self, exceptions=(known, labels[is_missed][firsts]) if len(known) else None)
