"""Telling the new rows that fit no cluster."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .._distances.interface import PreparedData
from .._inputs.arrays import dense
from .._inputs.sampling import sample_rows, share_out
from .._runtime.stored import Stored
from .voting import NearestRows, Neighbors

# Stored rows from which the bar is set.
CALIBRATION_ROWS = 4000
# Each cluster's usual reach borrows this many rows' worth from the overall figure.
PRIOR_ROWS = 3
# A value is wild this many ranges beyond the stored ones.
WILD_RANGES = 3


@dataclass(frozen=True, eq=False)
class Novelty(Stored):
    """A row's reach is its mean distance to its nearest stored rows."""

    usual_reach: NDArray  # in each cluster, as they differ in density
    threshold: float  # of a row's reach over that
    # Whether a row is held to the cluster that a model predicts, or else to that of the vote.
    follows_model: bool

    def marks(self, neighbors: Neighbors, codes: NDArray) -> NDArray:
        ratios = neighbors.lengths.mean(axis=1) / self.usual_reach[codes]
        return ratios > self.threshold * (1 + 1e-9)


def hidden_by_gaps(stored: NearestRows, both: PreparedData) -> NDArray:
    """Mark the new rows in `both` that have a wild value in a column with gaps.

    Under Gower's distance, such a row is still near the stored rows that lack that column.
    """
    n = stored.data.n
    if both.metric.name != "gower":
        return np.zeros(both.n - n, bool)
    points = dense(both.points)[:, np.isnan(dense(stored.data.points)).any(axis=0)]
    low, high = np.fmin.reduce(points[:n]), np.fmax.reduce(points[:n])
    beyond = np.maximum(points[n:] - high, low - points[n:])
    return ((beyond > WILD_RANGES * (high - low)) & (high > low)).any(axis=1)


def calibrate(
    stored: NearestRows, rate: float, follows_model: bool, rng: Generator, n_jobs: int | None
) -> Novelty:
    """Measure stored rows as if each were new, so that a share `rate` of them is novel."""
    weights, n_clusters = stored.data.weights, int(stored.codes.max()) + 1
    sample = sample_rows(weights, CALIBRATION_ROWS, rng, stored.codes)
    neighbors = stored.neighbors(stored.data, sample.rows, n_jobs)
    reach, own = neighbors.lengths.mean(axis=1), stored.codes[sample.rows]
    is_member = own >= 0
    codes = np.where(is_member & follows_model, own, stored.vote(neighbors))

    overall = np.median(reach) or reach.mean() or 1.0
    logs = np.log(np.maximum(reach[is_member] / overall, 0.01))
    sums = np.bincount(codes[is_member], logs, n_clusters)
    sizes = np.bincount(codes[is_member], minlength=n_clusters)
    usual = overall * np.exp(sums / (sizes + PRIOR_ROWS))

    # A new row is the furthest of n + 1 about once in n + 1 times.
    share = min((1 - rate) * (len(reach) + 1) / len(reach), 1)
    shares = share_out(weights.values, stored.codes, sample)
    threshold = np.quantile(reach / usual[codes], share, weights=shares, method="inverted_cdf")
    return Novelty(usual, float(threshold), follows_model)
