"""Scoring labelings exactly, on a sample, or on a sample that grows until it decides."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from .._distances.interface import Space
from .._distances.table import cheapest, is_quadratic
from .._runtime.notices import SlowScoringWarning, warn
from .._runtime.progress import Advance, silent
from .._runtime.threads import count_jobs, native_threads
from .clustering import Clustering
from .metric_names import is_count
from .sampling import Draw
from .scores import Score
from .widths import Widths, measure

# n_scored="auto" picks a labeling within TOLERANCE of the best, but for a chance RISK.
TOLERANCE = 0.005
RISK = 0.005
FIRST_SAMPLE = 512
# In rough seconds of one core: never worth sampling, and worth a warning.
QUICK = 2.0
SLOW = 120.0


@dataclass(frozen=True)
class Options:
    average: str = "micro"
    n_scored: int | str | None = None
    random_state: Any = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.average, str) and self.average in ("micro", "macro")):
            raise ValueError(f"average must be 'micro' or 'macro', not {self.average!r}.")
        automatic = isinstance(self.n_scored, str) and self.n_scored == "auto"
        if not (self.n_scored is None or automatic or is_count(self.n_scored)):
            raise ValueError(
                f"n_scored must be None, 'auto' or an integer >= 1, not {self.n_scored!r}."
            )
        if not (self.n_jobs is None or (isinstance(self.n_jobs, int | np.integer) and self.n_jobs)):
            raise ValueError(
                f"n_jobs must be None or an integer other than 0, not {self.n_jobs!r}."
            )


def warn_if_slow(space: Space, counts: Sequence[int], options: Options) -> None:
    method, seconds = cheapest(space, counts, space.n)
    if seconds <= SLOW or (options.n_scored is not None and is_quadratic(method)):
        return
    seconds /= count_jobs(options.n_jobs) or native_threads()
    if seconds > SLOW:
        advice = (
            f"Pass n_scored='auto' to score just enough rows to be right within {TOLERANCE}."
            if is_quadratic(method)
            else "With this metric, only fewer rows, columns or clusters would shorten it."
        )
        warn(
            f"Scoring {space.n:,} rows exactly will take roughly {seconds / 60:,.0f} minutes. "
            + advice,
            SlowScoringWarning,
        )


def score_all(
    space: Space,
    clusterings: Sequence[Clustering],
    weights: NDArray,
    options: Options,
    advance: Advance = silent,
) -> list[Score]:
    scorer = _Scorer(space, clusterings, weights, options)
    everyone = list(range(len(clusterings)))
    if options.n_scored == "auto":
        _race(scorer, advance)
    else:
        scorer.update(everyone, int(options.n_scored or space.n), advance)
    return [scorer.scores[i] for i in everyone]


class _Scorer:
    """Holds each labeling's latest score, and measures no row twice."""

    def __init__(
        self, space: Space, clusterings: Sequence[Clustering], weights: NDArray, options: Options
    ) -> None:
        self.space, self.clusterings = space, clusterings
        self.weights, self.options = weights, options
        self.scores: dict[int, Score] = {}
        self.sizes: dict[int, int] = {}
        self._draw: Draw | None = None

    def update(self, which: list[int], size: int, advance: Advance) -> None:
        """Bring some labelings up to a sample of `size` rows; n or more is exact."""
        which = [i for i in which if self.sizes.get(i, 0) < size]
        self.sizes.update(dict.fromkeys(which, size))
        chosen, average = [self.clusterings[i] for i in which], self.options.average

        def widths_of(targets: NDArray | None) -> list[Widths]:
            return measure(self.space, chosen, self.weights, targets, self.options.n_jobs, advance)

        if size >= self.space.n:
            for i, widths in zip(which, widths_of(None), strict=True):
                self.scores[i] = Score(self.clusterings[i], widths, self.weights, average)
            return
        self._draw = self._draw or Draw(self.weights, self.options.random_state)
        samples = [self._draw.sample(clustering, size, average) for clustering in chosen]
        known = [self._known(i) for i in which]
        missing = [np.setdiff1d(new.rows, old) for new, old in zip(samples, known, strict=True)]
        targets = np.unique(np.concatenate([*missing, self._draw.order[:1]]))
        for i, sample, old, widths in zip(which, samples, known, widths_of(targets), strict=True):
            rows = np.concatenate([targets, old])
            if len(old):
                columns = zip(widths, self.scores[i].widths, strict=True)
                widths = Widths(*map(np.concatenate, columns))
            order = rows.argsort(kind="stable")
            widths = widths.take(order[rows.searchsorted(sample.rows, sorter=order)])
            self.scores[i] = Score(self.clusterings[i], widths, self.weights, average, sample)

    def _known(self, i: int) -> NDArray:
        sample = self.scores[i].sample if i in self.scores else None
        return np.empty(0, np.intp) if sample is None else sample.rows

    def worth_sampling(self, which: list[int], size: int) -> bool:
        counts = [self.clusterings[i].count for i in which]
        method, exact = cheapest(self.space, counts, self.space.n)
        if exact < QUICK or not is_quadratic(method) or size >= self.space.n:
            return False
        return 2 * cheapest(self.space, counts, size)[1] < exact


def _race(scorer: _Scorer, advance: Advance) -> None:
    """Double the sample, and drop the labelings that the leader clearly beats."""
    n, scores = scorer.space.n, scorer.scores
    active, size, left = list(range(len(scorer.clusterings))), FIRST_SAMPLE, 1.0
    # The risk is shared among all comparisons in all rounds.
    looks = max(1.0, math.log2(n / FIRST_SAMPLE))
    z = -ndtri(RISK / (looks * len(active)))
    while True:
        if not scorer.worth_sampling(active, size):
            size = n
        part = left if size == n else left / 2
        scorer.update(active, size, lambda share, part=part: advance(share * part))  # type: ignore[misc]
        left -= part
        leader = max((scores[i] for i in active), key=lambda score: score.value)
        # The most by which each labeling could beat the leader.
        lead = {
            i: scores[i].value - leader.value + z * leader.stderr_of_gap(scores[i]) for i in active
        }
        # An early estimate must not outrank a winner that was measured better.
        stale = [i for i in scores if scores[i].value >= leader.value and scorer.sizes[i] < size]
        active = [i for i in active if lead[i] >= 0] + stale
        if stale:
            continue
        # With no rival, it is the score itself that must be within the tolerance.
        doubt = 1.96 * leader.stderr if len(scores) == 1 else max(lead.values())
        if doubt <= TOLERANCE:
            return
        size *= 2
