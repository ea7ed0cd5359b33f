"""Choosing among partitions whose clusters may have any shape.

AutoClusterer picks by this rule, and `diagnose` asks it whether a winner cuts through
real structure. The constants were fitted on generated shapes and on half of
Gagolewski's suite; benchmarks/quality.py reports the other half apart.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import Space, multiplicity
from .._metrics.metric_names import DEFAULT_MIN_SAMPLES
from .._metrics.scores import Score
from .._metrics.scoring import Options, score_all
from .._metrics.valleys import valley_evidence
from .portfolio import SMALLEST_CLUSTER
from .sweep import Outcome, ranks

# Density silhouettes: of one cluster behind a clear gap, and of a partition that has
# at least faint ones.
CLEAR_GAP = 0.35
FAINT_GAPS = 0.2
# Standard errors of evidence for a valley: for any partition, and for the favourite.
CLEAR_VALLEY = 2.0
LIKELY_VALLEY = 1.0
# With fewer rows for each column, a clusterer can find a valley in pure noise.
ROWS_PER_COLUMN = 5


class Verdict(NamedTuple):
    index: int | None
    ground: Literal["apart", "valleys", "faint gaps", "nothing"]
    density: dict[int, Score]  # of every candidate that did not fail


def density_space(space: Space) -> Space:
    return replace(space, min_samples=min(DEFAULT_MIN_SAMPLES, space.n - 1))


def judge(
    space: Space,
    weights: NDArray,
    outcomes: Sequence[Outcome],
    favourite: int,
    by_density: Sequence[int],
    n_jobs: int | None,
) -> Verdict:
    """Pick among the outcomes, which have no noise; every row must have weight.

    `favourite` is the plain silhouette's winner, and `by_density` are HDBSCAN's.
    """
    sound = {
        i: o.clustering for i, o in enumerate(outcomes) if o.clustering and not o.error
    }
    scores = score_all(
        density_space(space), list(sound.values()), weights, Options(n_jobs=n_jobs)
    )
    density = dict(zip(sound, scores, strict=True))
    X = np.asarray(space.points - space.points[0], np.float64)
    X, counts = X - X.mean(axis=0), multiplicity(weights)

    def valleys(i: int) -> NDArray:
        return valley_evidence(X, sound[i].codes, counts)

    def all_apart(i: int) -> bool:
        sizes, gaps = sound[i].sizes, density[i].cluster_scores >= CLEAR_GAP
        testable = (sizes >= ROWS_PER_COLUMN * X.shape[1]) | (i == favourite)
        if sizes.min() < SMALLEST_CLUSTER or not (gaps | testable).all():
            return False
        return bool(gaps.all() or (gaps | (valleys(i) >= CLEAR_VALLEY)).all())

    rank = dict(
        zip(density, ranks(np.array([score.value for score in scores])), strict=True)
    )
    finest_first = sorted(sound, key=lambda i: (-sound[i].count, rank[i], i))
    best = next(filter(all_apart, finest_first), None)
    finer = best is None or sound[favourite].count > sound[best].count
    if finer and (valleys(favourite) >= LIKELY_VALLEY).mean() >= 0.5:
        return Verdict(favourite, "valleys", density)
    if best is not None:
        return Verdict(best, "apart", density)

    def gaps(i: int) -> float:
        # Either average alone is met by one large, or many small, lucky clusters.
        return min(density[i].value, float(density[i].cluster_scores.mean()))

    densest = max((i for i in by_density if i in sound), key=gaps, default=favourite)
    if gaps(densest) >= FAINT_GAPS and rank[densest] < rank[favourite]:
        return Verdict(densest, "faint gaps", density)
    return Verdict(None, "nothing", density)
