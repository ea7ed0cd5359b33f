"""A rough silhouette of many rows, to find the rare ones that a sample would miss.

It only decides which rows are scored, so its errors cannot bias the estimate.
"""

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import PreparedData
from .._distances.neighbors import distances
from .._runtime.memory import budget, pieces
from .labeling import Labeling
from .widths import measure

# Rows of each cluster that stand for all of it.
LANDMARKS = 3
# An unusual row is up to this many times likelier to be scored.
MOST_BOOST = 64


def boosts(data: PreparedData, labeling: Labeling, rows: NDArray) -> NDArray:
    """How far each of some rows, given in random order, is from typical for its cluster."""
    codes = labeling.codes[rows].astype(np.intp)
    result, inside = np.ones(len(rows)), (codes >= 0).nonzero()[0]
    present, codes = np.unique(codes[inside], return_inverse=True)
    if len(present) < 2:
        return result
    rows, sizes = rows[inside], np.bincount(codes)
    order = rows.argsort()
    rough = np.empty(len(rows))
    if data.metric.kernel is None:  # the density's exact scores cost no more
        rough[order] = measure(data, [labeling], rows[order])[0].s
    else:
        grouped = codes.astype(labeling.codes.dtype).argsort(kind="stable")
        # The last rows of each cluster, which are the least likely to be in the sample.
        picks = (sizes.cumsum() - 1)[:, None] - np.arange(LANDMARKS) % sizes[:, None]
        rough[order] = _against(data, rows[grouped[picks]], rows[order], codes[order])
    gaps = np.abs(rough - (np.bincount(codes, rough) / sizes)[codes])
    # Only rare rows are boosted: unequal chances bias the mean of a cluster's few rows.
    usual = 4 * np.bincount(codes, gaps) / sizes + 0.002
    result[inside] = np.clip(gaps / usual[codes], 1, MOST_BOOST)
    return result


def _against(data: PreparedData, landmarks: NDArray, rows: NDArray, codes: NDArray) -> NDArray:
    sources, places = np.unique(landmarks, return_inverse=True)
    rough = np.zeros(len(rows))
    for cut in pieces(len(rows), min(budget() / 64, 2**18) / landmarks.size):
        means = distances(data, sources, rows[cut])[places.reshape(landmarks.shape)].sum(axis=1)
        own = codes[cut], np.arange(means.shape[1])
        a, means[own] = means[own], np.inf
        b = means.min(axis=0)
        np.divide(b - a, np.maximum(a, b), out=rough[cut], where=a + b > 0)
    return rough
