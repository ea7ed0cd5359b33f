"""Undoing rounding, so that ties are not read as gaps.

A recorded value stands for everything that rounds to it. Where a column's steps are as
wide as the distance to a row's neighbours, its values are spread evenly over their steps.
A column that is mostly one value is spread less, so that it gains no more variance than it has.
"""

import numpy as np
from numpy.typing import NDArray

from .._distances.nearest import nearest_rows
from .._distances.table import prepare_points
from .._inputs.sampling import random_rows
from .graph import NEIGHBORS

# With no more distinct rows than this, those are the data, and not rounding.
FEW_DISTINCT = 10


def spread_ties(X: NDArray, rng: np.random.Generator) -> NDArray:
    """X with its coarsely rounded columns spread out; X itself if it has none."""
    n = len(X)
    gaps = np.diff(np.sort(X[random_rows(n, 1000)], axis=0), axis=0)
    steps = np.zeros(X.shape[1], X.dtype)
    for j in (2 * np.count_nonzero(gaps, axis=0) < len(gaps)).nonzero()[0]:
        steps[j] = np.median(gaps[gaps[:, j] > 0, j]) if gaps[:, j].any() else 0
    if not steps.any():
        return X
    along_a_line = X @ np.asarray(rng.random(X.shape[1]), X.dtype)
    if len(np.unique(along_a_line)) <= FEW_DISTINCT:
        return X
    probes, k = random_rows(n, 64), min(NEIGHBORS, n // 3)
    lengths, _ = nearest_rows(prepare_points(X), probes, np.arange(n), k + 1)
    reach = np.median(lengths[:, -1])
    steps[steps < 0.7 * reach] = 0
    # Spread over its whole step, a rare flag would become noise that drowns the other columns.
    for j in steps.nonzero()[0]:
        commonest = np.unique(X[:, j], return_counts=True)[1].max() / n
        steps[j] *= min(1, 2 * (1 - commonest))
    return X + steps * (rng.random(X.shape, X.dtype) - 0.5) if steps.any() else X
