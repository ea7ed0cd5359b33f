"""Using a record's winner on rows."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from .._clusterers.held_out import label_rows
from .._clusterers.labelling import accepts, call
from .._clusterers.pipelines import Params, can_transform, final_step, split, transformed
from .._inputs.arrays import TableLike
from .._inputs.fingerprint import fingerprint
from .._inputs.tables import count_rows
from .._search.kmeans import kmeans_input, kmeans_predict
from .._search.record import Record


def apply_winner(record: Record, method: str, X: TableLike, params: Params) -> TableLike:
    winner = record.best_estimator
    prefix, final = final_step(winner)
    if record.setup.estimator == "kmeans" and final is winner:
        # Ours is known to leave X alone, so it needs no copy.
        if method == "predict":
            return kmeans_predict(winner, X, **params)
        return getattr(winner, method)(kmeans_input(X), **params)
    # KPrototypes must be told its categorical columns at every call.
    told = {"categorical": record.setup.fit_params.get(f"{prefix}categorical")}
    if told["categorical"] is not None and accepts(getattr(final, method), told):
        params = {**told, **params}
    return call(winner, method, X, params)


def _renamed(record: Record, labels: NDArray) -> NDArray:
    if record.renaming:
        names, places = np.unique(labels, return_inverse=True)
        labels = np.array([record.renaming.get(name, name) for name in names.tolist()])[places]
    return labels.astype(np.int64)


def predict_labels(record: Record, X: TableLike, params: Params) -> NDArray:
    return _renamed(record, np.asarray(apply_winner(record, "predict", X, params)))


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
