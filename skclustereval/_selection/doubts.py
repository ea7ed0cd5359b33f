"""The reasons to doubt a winner that need no further fits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._metrics.contingency import Known
from .._metrics.metric_names import is_count
from .._metrics.rand import rand_index
from .._metrics.result import SilhouetteResult
from .sweep import Outcome

# "A few outliers": up to 10 rows or 1% of them, but never over 5%.
FEW_ROWS, FEW_SHARE, MOST_SHARE = 10, 0.01, 0.05
# Scores this close are a near tie, unless the adjusted Rand index says that the
# partitions are the same anyway.
NEAR, SAME_PARTITION = 0.015, 0.9


def range_edge(grid: Sequence[Mapping[str, Any]], best: int, k_name: str | None) -> str | None:
    """Say so if the winner is the largest of several k."""
    if k_name is None:
        return None
    tried = {params[k_name] for params in grid if is_count(params.get(k_name))}
    if len(tried) < 2 or grid[best].get(k_name) != (k := max(tried)):
        return None
    return (
        f"The winner, k={k}, is the largest k tried, so a better one may lie beyond. "
        f"Extend the range, for example up to {2 * k}."
    )


def few_rows(n: float) -> float:
    return min(MOST_SHARE * n, max(FEW_ROWS, FEW_SHARE * n))


def outlier_split(result: SilhouetteResult) -> str | None:
    """Say so if all clusters but one are a few outliers."""
    sizes = sorted(result.cluster_sizes[result.cluster_sizes > 0])
    n, outliers = sum(sizes), sum(sizes[:-1])
    if sizes[-2] > max(1, few_rows(n)) or 10 * outliers > n:
        return None
    return (
        f"The winner's score of {result.score:.2f} comes from splitting off "
        f"{outliers:,.0f} of {n:,.0f} rows as outliers, beside one big cluster. Remove "
        f"those rows, or pass reject_smaller_than={int(sizes[-2]) + 1} with a wider range."
    )


def near_ties(outcomes: Sequence[Outcome], best: int) -> NDArray:
    """Mark the candidates that score about as well as the winner, and differ from it."""
    winner, tied = outcomes[best].score, np.zeros(len(outcomes), bool)
    assert winner is not None
    own = Known(winner.clustering.clusters, winner.clustering.codes.astype(np.intp))
    for i, score in enumerate(outcome.score for outcome in outcomes):
        if score is None or i == best:
            continue
        if abs(winner.value - score.value) <= NEAR + 2 * winner.stderr_of_gap(score):
            other = score.clustering
            tied[i] = other.n_clusters != winner.clustering.n_clusters or (
                rand_index(own, other.codes, None) < SAME_PARTITION
            )
    return tied
