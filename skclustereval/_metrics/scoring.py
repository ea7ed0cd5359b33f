"""Scoring labelings exactly, on a sample, or on a sample that grows until it decides."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from .._distances.interface import PreparedData
from .._distances.table import cheapest
from .._inputs.arrays import is_count
from .._runtime.notices import SlowScoringWarning, warn
from .._runtime.progress import Advance, part_of, silent
from .._runtime.stored import Stored
from .._runtime.threads import native_threads
from .._runtime.types import Seed
from .._runtime.workers import check_n_jobs, count_jobs, count_threads, map_threads
from .estimate import SilhouetteEstimate
from .labeling import Labeling
from .sampling import Draw, Sample
from .widths import Widths, measure

# n_scored="auto" picks a labeling within TOLERANCE of the best, but for a chance RISK.
TOLERANCE = 0.005
RISK = 0.005
FIRST_SAMPLE = 512
# In rough nanoseconds of one core: never worth sampling, and worth a warning.
QUICK = 2e9
SLOW = 120e9


@dataclass(frozen=True)
class ScoringOptions(Stored):
    average: str = "micro"
    n_scored: int | str | None = None
    random_state: Seed = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.average, str) and self.average in ("micro", "macro")):
            raise ValueError(f"average must be 'micro' or 'macro', not {self.average!r}.")
        automatic = isinstance(self.n_scored, str) and self.n_scored == "auto"
        if not (self.n_scored is None or automatic or is_count(self.n_scored)):
            raise ValueError(
                f"n_scored must be None, 'auto' or an integer >= 1, not {self.n_scored!r}."
            )
        check_n_jobs(self.n_jobs)


def warn_if_slow(data: PreparedData, counts: Sequence[int], options: ScoringOptions) -> None:
    method, time = cheapest(data, counts, data.n)
    if time <= SLOW or (options.n_scored is not None and method.QUADRATIC):
        return
    time /= count_jobs(options.n_jobs) or native_threads()
    if time > SLOW:
        advice = "With this metric, only fewer rows, columns or clusters would shorten it."
        if method.QUADRATIC:
            advice = f"Pass n_scored='auto' to score just enough rows to be within {TOLERANCE}."
        warn(
            f"Scoring {data.n:,} rows exactly will take roughly "
            f"{time / 60e9:,.0f} minutes. {advice}",
            SlowScoringWarning,
        )


def score_all(
    data: PreparedData, labelings: Sequence[Labeling], options: ScoringOptions | None = None
) -> list[SilhouetteEstimate]:
    scorer = Scorer(data, options or ScoringOptions())
    scorer.add(dict(enumerate(labelings)))
    scorer.decide(dict.fromkeys(range(len(labelings)), 1.0))
    return [scorer.estimates[i] for i in range(len(labelings))]


class Scorer:
    """Holds each labeling's latest estimate, from one draw, and measures no row twice."""

    def __init__(self, data: PreparedData, options: ScoringOptions) -> None:
        self.data, self.options = data, options
        self.estimates: dict[int, SilhouetteEstimate] = {}
        self._labelings: dict[int, Labeling] = {}
        self._sizes: dict[int, int] = {}

    def add(self, labelings: Mapping[int, Labeling], advance: Advance = silent) -> None:
        """Score more labelings, in one pass. Under "auto" that is a first estimate."""
        self._labelings |= labelings
        if which := list(labelings):
            size = self.options.n_scored or self.data.n
            size = self._next_size(which, FIRST_SAMPLE) if size == "auto" else int(size)
            self._update(which, size, advance)

    def decide(self, factors: Mapping[int, float], advance: Advance = silent) -> None:
        """Under "auto", score rows until the highest score times its factor is known.

        Each round doubles the sample, and drops the labelings that the leader clearly beats.
        """
        if self.options.n_scored != "auto" or not factors:
            return
        scores, active, size, left = self.estimates, list(factors), FIRST_SAMPLE, 1.0
        # The risk is shared among all comparisons in all rounds.
        z = -ndtri(RISK / (max(1.0, math.log2(self.data.n / FIRST_SAMPLE)) * len(active)))
        while True:
            size, left = self._next_size(active, size), left / 2
            self._update(active, size, part_of(advance, left))
            value = {i: scores[i].value * factor for i, factor in factors.items()}
            top = max(active, key=value.__getitem__)
            # The most by which each labeling could beat the leader.
            lead = {}
            for i in active:
                error = scores[top].stderr_of_gap(scores[i], factors[top], factors[i])
                lead[i] = value[i] - value[top] + z * error
            # An early estimate must not outrank a winner that was measured better.
            stale = [i for i in factors if value[i] >= value[top] and self._sizes[i] < size]
            active = [i for i in active if lead[i] >= 0] + stale
            if stale:
                continue
            # With no rival, it is the score itself that must be within the tolerance.
            doubt = 1.96 * scores[top].stderr if len(factors) == 1 else max(lead.values())
            if doubt <= TOLERANCE:
                return
            size *= 2

    def _next_size(self, which: list[int], size: int) -> int:
        """`size`, or all rows where that is about as cheap."""
        n, counts = self.data.n, [self._labelings[i].count for i in which]
        method, exact = cheapest(self.data, counts, n)
        if exact < QUICK or not method.QUADRATIC or size >= n:
            return n
        return size if 2 * cheapest(self.data, counts, size)[1] < exact else n

    @cached_property
    def _draw(self) -> Draw:
        return Draw(self.data, self.options.random_state)

    def _update(self, which: list[int], size: int, advance: Advance) -> None:
        """Bring some labelings up to a sample of `size` rows; n or more is exact."""
        if not (which := [i for i in which if self._sizes.get(i, 0) < size]):
            return
        self._sizes.update(dict.fromkeys(which, size))
        chosen = [self._labelings[i] for i in which]
        average, n_jobs = self.options.average, self.options.n_jobs
        if size >= self.data.n:
            measured = measure(self.data, chosen, None, n_jobs, advance)
            for i, widths in zip(which, measured, strict=True):
                self.estimates[i] = SilhouetteEstimate(self._labelings[i], widths, average)
            return
        draw, kernel = self._draw, self.data.metric.kernel
        threads = count_threads(n_jobs) if kernel and not kernel.holds_gil else 1
        samples = list(map_threads(lambda each: draw.sample(each, size, average), chosen, threads))
        known = [self._known_rows(i) for i in which]
        missing = [np.setdiff1d(new.rows, old) for new, old in zip(samples, known, strict=True)]
        targets = np.unique(np.concatenate([*missing, draw.order[:1]]))
        measured = measure(self.data, chosen, targets, n_jobs, advance)
        for i, sample, old, widths in zip(which, samples, known, measured, strict=True):
            rows = np.concatenate([targets, old])
            if len(old):
                columns = zip(widths, self.estimates[i].widths, strict=True)
                widths = Widths(*map(np.concatenate, columns))
            order = rows.argsort(kind="stable")
            widths = widths.take(order[rows.searchsorted(sample.rows, sorter=order)])
            self.estimates[i] = SilhouetteEstimate(self._labelings[i], widths, average, sample)

    def _known_rows(self, i: int) -> np.ndarray:
        sample: Sample | None = self.estimates[i].sample if i in self.estimates else None
        return np.empty(0, np.intp) if sample is None else sample.rows
