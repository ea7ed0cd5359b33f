"""Scoring fitted candidates in one space, and ranking them. Every selector uses this."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import Space
from .._metrics.clustering import Clustering
from .._metrics.contingency import Known
from .._metrics.metric_names import is_count
from .._metrics.rand import rand_index
from .._metrics.scores import Score
from .._metrics.scoring import Options, score_all
from .._runtime.progress import Advance, silent
from .fits import Fit

# Scores this close differ by rounding alone.
TIE = 1e-12


@dataclass
class Outcome:
    """One candidate's fit, and its score unless it failed."""

    fit: Fit
    error: str | None
    clustering: Clustering | None = None
    score: Score | None = None

    @property
    def value(self) -> float:
        return np.nan if self.score is None else self.score.value


def check_smallest(limit: Any) -> None:
    if not (is_count(limit) or (isinstance(limit, Real) and 0 <= float(limit) <= 1)):
        raise ValueError(
            "reject_smaller_than must be a number of rows, or a float share of them "
            f"from 0 to 1, not {limit!r}."
        )


def screen(fit: Fit, weights: NDArray, noise_label: Any, smallest: float) -> Outcome:
    """Fail a candidate that cannot, or may not, be scored."""
    if fit.labels is None:
        return Outcome(fit, fit.error)
    clustering = Clustering(fit.labels, weights, noise_label)
    error = clustering.fault()
    if error is None:
        held = clustering.members > 0
        size = clustering.sizes[held].min()
        share = clustering.totals[held].min() / weights.sum()
        if size < smallest if is_count(smallest) else share < smallest * (1 - TIE):
            error = f"A cluster of size {size:g} is under reject_smaller_than={smallest}."
    return Outcome(fit, error, clustering)


def score_outcomes(
    outcomes: Sequence[Outcome],
    space: Space,
    weights: NDArray,
    options: Options,
    advance: Advance = silent,
) -> None:
    """Give a score to each outcome that has no error, in one pass."""
    sound = [outcome for outcome in outcomes if outcome.error is None]
    if sound:
        clusterings = [outcome.clustering for outcome in sound if outcome.clustering]
        scores = score_all(space, clusterings, weights, options, advance)
        for outcome, score in zip(sound, scores, strict=True):
            outcome.score = score


def ranks(values: NDArray) -> NDArray:
    """1 for the highest; ties share a rank, and NaN comes last."""
    filled = np.where(np.isnan(values), -np.inf, values)
    return 1 + len(values) - np.sort(filled).searchsorted(filled + TIE, side="right")


def tabulate(
    outcomes: Sequence[Outcome], weights: NDArray, known: Known | None
) -> dict[str, NDArray]:
    """The columns of `results_` that describe the outcomes."""

    def of_clusterings(read: Any, missing: float) -> NDArray:
        return np.array([read(o.clustering) if o.clustering else missing for o in outcomes])

    def of_scores(read: Any) -> NDArray:
        return np.array([read(o.score) if o.score else np.nan for o in outcomes])

    def smallest(clustering: Clustering) -> float:
        return min(clustering.sizes[clustering.members > 0], default=0)

    values = np.array([outcome.value for outcome in outcomes])
    columns = {
        "n_clusters": of_clusterings(lambda clustering: clustering.n_clusters, 0),
        "score": values,
        "score_stderr": of_scores(lambda score: score.stderr),
        "rank": ranks(values),
        "smallest_cluster": of_clusterings(smallest, 0),
        "noise_fraction": of_clusterings(lambda clustering: clustering.noise_share, np.nan),
        "negative_fraction": of_scores(Score.negative_fraction),
        "fit_time": np.array([outcome.fit.seconds for outcome in outcomes]),
        "error": np.array([outcome.error for outcome in outcomes], object),
    }
    if known is not None:
        columns["ari"] = np.full(len(outcomes), np.nan)
        if weights[known.codes >= 0].any():
            given = weights if (weights != 1).any() else None
            columns["ari"] = of_clusterings(lambda c: rand_index(known, c.labels, given), np.nan)
    return columns
