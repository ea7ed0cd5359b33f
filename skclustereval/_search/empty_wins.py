"""High scores that say nothing: from splitting off a few outliers, or listing repeated rows.

Such a candidate wins only if the rest of the data has no clusters.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import PreparedData
from .._metrics.scoring import score_all
from .._structure.evidence import has_clusters
from .._structure.repeats import count_distinct, distinct_rows
from .candidates import CandidateResult

# "A few outliers": up to 10 rows or 1% of them, but never over 5%.
FEW_ROWS, FEW_SHARE, MOST_SHARE = 10, 0.01, 0.05
# A candidate lists repeated rows if its clusters average fewer distinct rows than this.
DISTINCT_PER_CLUSTER = 3
PLAINLY_GROUPED = 0.7


def few_rows(n: float) -> float:
    return max(1, min(MOST_SHARE * n, max(FEW_ROWS, FEW_SHARE * n)))


def count_outliers(sizes: NDArray) -> float:
    """The rows outside the largest cluster if they are a few outliers, and otherwise 0."""
    *small, large = np.sort(sizes[sizes > 0]).tolist()
    outliers = sum(small)
    are_few = small and small[-1] <= few_rows(large + outliers) and 9 * outliers <= large
    return outliers if are_few else 0


def empty_wins(data: PreparedData, ranked: Sequence[CandidateResult]) -> dict[CandidateResult, str]:
    """The candidates to pass over, and why. `ranked` has the sound ones, the best first."""
    if count_outliers(ranked[0].sound.sizes):
        return _outlier_splits(data, ranked)
    enough = DISTINCT_PER_CLUSTER * ranked[0].sound.n_clusters
    distinct = count_distinct(data, enough)
    if distinct < enough and 2 * distinct <= data.weights.counts.sum():
        return _repeat_listings(data, ranked)
    return {}


def _outlier_splits(
    data: PreparedData, ranked: Sequence[CandidateResult]
) -> dict[CandidateResult, str]:
    splits = {each: count for each in ranked if (count := count_outliers(each.sound.sizes))}
    bulk = data.weights.values > 0
    for each in splits:
        bulk &= each.sound.codes == each.sound.sizes.argmax()
    if not data.cached(("has clusters", bulk.sum()), lambda: has_clusters(data, bulk)):
        return {}
    return {
        each: f"It only splits off {count:,.0f} outlying row(s), and the other rows have clusters."
        for each, count in splits.items()
    }


def _repeat_listings(
    data: PreparedData, ranked: Sequence[CandidateResult]
) -> dict[CandidateResult, str]:
    rows = distinct_rows(data).rows
    once = data.take(rows).unweighted()
    others = [each for each in ranked if not count_outliers(each.sound.sizes)]
    folded = {each: each.sound.take(rows, once.weights) for each in others}
    folded = {each: labeling for each, labeling in folded.items() if not labeling.fault()}
    if not folded:
        return {}
    scores = [each.value for each in score_all(once.direct, list(folded.values()))]
    # A dozen rows are too few for the test of structure, but may still be plainly grouped.
    is_plain = max(scores) >= PLAINLY_GROUPED
    if not (is_plain or data.cached("distinct rows have clusters", lambda: has_clusters(once))):
        return {}
    best = list(folded)[np.argmax(scores)]
    reason = (
        f"Its score comes from repeated rows: on the {len(rows):,} distinct rows, a candidate "
        f"with {best.sound.n_clusters} clusters scores higher."
    )
    return dict.fromkeys(ranked[: ranked.index(best)], reason)
