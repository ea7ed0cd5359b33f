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
from .._metrics.contingency import Known, tabulate
from .._metrics.metric_names import DEFAULT_MIN_SAMPLES
from .._metrics.roundness import round_evidence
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
# A partition merely merges blobs if it crosses their borders for at most this share of
# the rows, and keeps this share of their plain silhouette.
CROSSING = 0.05
STILL_COMPACT = 0.5
# The lead in BIC at which round blobs overrule a partition that has gaps or valleys.
CLEARLY_ROUND = 25

Ground = Literal["apart", "valleys", "faint gaps", "blobs", "mixture", "nothing"]


class Verdict(NamedTuple):
    winner: int
    ground: Ground


def density_space(space: Space) -> Space:
    return replace(space, min_samples=min(DEFAULT_MIN_SAMPLES, space.n - 1))


class Judge:
    """Picks among outcomes that have no noise, on rows that all have weight.

    `favourite` is the plain silhouette's winner, and `by_density` are HDBSCAN's.
    Labelings that are `passed_over` cannot win, but help to tell if the data is round.
    """

    def __init__(
        self,
        space: Space,
        weights: NDArray,
        outcomes: Sequence[Outcome],
        favourite: int,
        by_density: Sequence[int],
        n_jobs: int | None,
        passed_over: Sequence[NDArray] = (),
    ) -> None:
        self.passed_over = [np.unique(labels, return_inverse=True)[1] for labels in passed_over]
        self.space, self.weights, self.options = space, weights, Options(n_jobs=n_jobs)
        self.sound = {
            i: o.clustering for i, o in enumerate(outcomes) if o.clustering and not o.error
        }
        self.favourite = favourite
        self.by_density = [i for i in by_density if i in self.sound]
        scores = score_all(density_space(space), list(self.sound.values()), weights, self.options)
        self.density = dict(zip(self.sound, scores, strict=True))
        self.rank = dict(
            zip(self.sound, ranks(np.array([score.value for score in scores])), strict=True)
        )
        X = np.asarray(space.points - space.points[0], np.float64)
        self.X, self.counts = X - X.mean(axis=0), multiplicity(weights)

    def verdict(self) -> Verdict:
        sound, favourite = self.sound, self.favourite
        finest_first = sorted(sound, key=lambda i: (-sound[i].count, self.rank[i], i))
        best = next(filter(self._all_apart, finest_first), None)
        finer = best is None or sound[favourite].count > sound[best].count
        if finer and (self._valleys(favourite) >= LIKELY_VALLEY).mean() >= 0.5:
            return Verdict(favourite, "valleys")
        ground: Ground = "apart"
        if best is None:
            best, ground = (max(self.by_density, key=self._gaps, default=favourite), "faint gaps")
            if self._gaps(best) < FAINT_GAPS or self.rank[best] >= self.rank[favourite]:
                return Verdict(favourite, "blobs" if self._round(favourite) > 0 else "nothing")
        if self._merely_merges(best) and self._round(best) > CLEARLY_ROUND:
            return Verdict(favourite, "blobs")
        return Verdict(best, ground)

    def parted(self, groups: int, by: int) -> float:
        """The share of rows that one partition parts from most of their group in another."""
        whole, cut = self.sound[groups], self.sound[by]
        known = Known(whole.clusters, whole.codes.astype(np.intp))
        table = tabulate(known, cut.codes, cut.count, [self.weights])
        largest = np.zeros(whole.count)
        np.maximum.at(largest, table.true, table.counts[0])
        return float(1 - largest.sum() / self.weights.sum())

    def _valleys(self, i: int) -> NDArray:
        return valley_evidence(self.X, self.sound[i].codes, self.counts)

    def _all_apart(self, i: int) -> bool:
        sizes, gaps = self.sound[i].sizes, self.density[i].cluster_scores >= CLEAR_GAP
        testable = (sizes >= ROWS_PER_COLUMN * self.X.shape[1]) | (i == self.favourite)
        if sizes.min() < SMALLEST_CLUSTER or not (gaps | testable).all():
            return False
        return bool(gaps.all() or (gaps | (self._valleys(i) >= CLEAR_VALLEY)).all())

    def _gaps(self, i: int) -> float:
        # Either average alone is met by one large, or many small, lucky clusters.
        return min(self.density[i].value, float(self.density[i].cluster_scores.mean()))

    def _merely_merges(self, i: int) -> bool:
        pair = [self.sound[i], self.sound[self.favourite]]
        crossing = self.parted(self.favourite, by=i)
        if pair[0].count > pair[1].count or crossing > CROSSING:
            return False
        if pair[0].count == pair[1].count and crossing < 1e-12:  # the same partition
            return False
        own, best = score_all(self.space, pair, self.weights, self.options)
        return own.value >= STILL_COMPACT * best.value

    def _round(self, rival: int) -> float:
        tried = [c.codes for i, c in self.sound.items() if i == rival or i not in self.by_density]
        return round_evidence(self.X, tried + self.passed_over, self.counts)
