"""Cross-tabulating known labels with predicted ones, in linear memory."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.labels import factorize, read_labels, set_aside
from .._runtime.types import VectorLike


class Known(NamedTuple):
    classes: NDArray
    codes: NDArray  # -1 where the label is not known


class Table(NamedTuple):
    """The occupied cells of a contingency table."""

    true: NDArray
    predicted: NDArray
    counts: list[NDArray]  # one array for each array of weights


def read_known(labels_true: VectorLike, unlabeled: Hashable, name: str = "labels_true") -> Known:
    return Known(*set_aside(*factorize(read_labels(labels_true, name)), unlabeled))


def cross_tabulate(
    known: Known, predicted: NDArray, n_predicted: int, weights: list[NDArray | None]
) -> Table:
    """Sum each array of weights (None: count) by cell, over the rows with known labels."""
    cells = known.codes * n_predicted
    cells += predicted
    if len(cells) and known.codes.min() < 0:
        keep = known.codes >= 0
        if not keep.any():
            raise ValueError("No row has a known label: all are missing or marked as unlabeled.")
        cells = cells[keep]
        weights = [None if each is None else each[keep] for each in weights]
    if len(known.classes) * n_predicted <= 2 * len(cells):
        counts = [np.bincount(cells, each) for each in weights]
        occupied = counts[0].nonzero()[0]
        counts = [count[occupied] for count in counts]
    elif weights[0] is None:
        occupied, count = np.unique(cells, return_counts=True)
        counts = [count]
    else:
        occupied, places = np.unique(cells, return_inverse=True)
        counts = [np.bincount(places, each) for each in weights]
    true, predicted = np.divmod(occupied, max(n_predicted, 1))
    return Table(true, predicted, counts)
