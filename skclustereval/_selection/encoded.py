"""Fitting our own encoder ahead of a search."""

from typing import NamedTuple

from sklearn.pipeline import Pipeline

from .._features.by_name import rows_unknown_to
from .._features.encoder import TableEncoder
from .._inputs.weights import Weights
from .._runtime.types import TableLike


class Encoded(NamedTuple):
    steps: Pipeline | None
    rows: TableLike
    # A row with no value says nothing of the clusters, and so has no weight.
    weights: Weights


def encode(encoder: TableEncoder | None, X: TableLike, weights: Weights) -> Encoded:
    if encoder is None:
        return Encoded(None, X, weights)
    rows = encoder.set_output(transform="default").fit_transform(X, sample_weight=weights)
    if (is_empty := rows_unknown_to(encoder, X)).any():
        weights = Weights(weights.original * ~is_empty)
    return Encoded(Pipeline([("encode", encoder)]), rows, weights)
