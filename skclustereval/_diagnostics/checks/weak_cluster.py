"""Whether some cluster is much less distinct than the others."""

import numpy as np

from ..._runtime.wording import percent
from ..examination import Examination, Skipped, listed

# A row is borderline under this share of the overall score.
BORDERLINE_SHARE = 0.5
# Where the overall score is lower, nearly all rows are near a border, as in many columns.
DISTINCT = 0.2


def check(exam: Examination) -> str | None:
    result, labeling, record = exam.fitted.silhouette, exam.fitted.labeling, exam.fitted.record
    if record and record.follows_gaps:  # a ring scores low however wide the gap around it
        raise Skipped("gaps set these clusters apart, which the silhouette does not measure")
    if result.score < DISTINCT:
        raise Skipped(f"with a score under {DISTINCT}, most rows of any cluster are near a border")
    bar, rows = BORDERLINE_SHARE * result.score, np.isfinite(result.cohesion)
    codes, weights = labeling.codes[rows], labeling.weights.values[rows]
    scored = np.bincount(codes, weights, labeling.count)
    low = np.bincount(codes, weights * (result.samples[rows] < bar), labeling.count)
    # A few sampled rows can be low by chance; the cluster's mean rests on more.
    weak = (2 * low > scored) & (result.cluster_sizes > 1) & (result.cluster_scores < bar)
    if not weak.any():
        return None
    shares = [
        f"cluster {result.clusters[c]} ({percent(low[c] / scored[c])})" for c in weak.nonzero()[0]
    ]
    return (
        f"Most rows score under {bar:.2f}, which is half the overall score, in {listed(shares)}. "
        "Such a cluster holds leftovers, or lies close to another. See what is in it with "
        "profile_clusters."
    )
