"""Using a record's winner on rows."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from .._clusterers.held_out import label_rows
from .._clusterers.kmeans import kmeans_transform
from .._clusterers.labelling import accepts, call
from .._clusterers.pipelines import Params, can_transform, final_step, split, transformed
from .._inputs.arrays import TableLike
from .._inputs.fingerprint import fingerprint
from .._inputs.tables import count_rows
from .._search.record import Record


def remembered_params(record: Record, method: str) -> Params:
    """KPrototypes must be told its categorical columns at every call."""
    prefix, final = final_step(record.best_estimator)
    told = {"categorical": record.setup.fit_params.get(f"{prefix}categorical")}
    return told if told["categorical"] is not None and accepts(getattr(final, method), told) else {}


def apply_winner(record: Record, method: str, X: TableLike, params: Params) -> TableLike:
    winner = record.best_estimator
    if record.setup.estimator == "kmeans" and method == "transform":
        received = transformed(record.setup.shared_steps, X)
        return kmeans_transform(final_step(winner)[1], received, **params)
    return call(winner, method, X, {**remembered_params(record, method), **params})


def renamed(labels: NDArray, renaming: dict[int, int] | None) -> NDArray:
    if not renaming:
        return labels
    names, places = np.unique(labels, return_inverse=True)
    return np.array([renaming.get(name, name) for name in names.tolist()])[places]


def predict_labels(record: Record, X: TableLike, params: Params) -> NDArray:
    labels = np.asarray(apply_winner(record, "predict", X, params))
    return renamed(labels, record.renaming).astype(np.int64)


def is_training_data(record: Record, X: TableLike) -> bool:
    return count_rows(X) == len(record.silhouette.labels) and fingerprint(X) == record.fingerprint


def winners_labels(
    record: Record, X: TableLike, weights: NDArray | None, params: Params
) -> NDArray:
    """The winner's own labels for X, even if it has no `predict`."""
    head, tail = split(record.best_estimator, set())
    _, final = final_step(tail)
    if (
        hasattr(final, "predict")
        and hasattr(record.best_estimator, "predict")
        and can_transform(head)
    ):
        with suppress(NotImplementedError):  # as for k-medoids on distances
            return predict_labels(record, X, params)
    return label_rows(final, transformed(head, X), weights, params)
