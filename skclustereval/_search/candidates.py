"""One candidate's outcome, and the table of them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from .._inputs.arrays import is_count
from .._inputs.weights import Weights
from .._metrics.contingency import Known
from .._metrics.estimate import SilhouetteEstimate
from .._metrics.labeling import Labeling
from .._metrics.rand import rand_index
from .._model.recipe import FitResult
from .._runtime.types import NoiseLabels, Params

# Values this close differ by rounding alone.
TIE = 1e-12
# Reasons, and candidates for each, that one message quotes.
MOST_QUOTED = 5


@dataclass(eq=False)
class CandidateResult:
    params: Params
    fit: FitResult
    error: str | None
    labeling: Labeling | None = None
    estimate: SilhouetteEstimate | None = None
    # Why it ranks below candidates that score lower.
    passed_over: str | None = None
    # What a criterion has measured of it.
    measures: dict[str, float] = field(default_factory=dict)

    @property
    def sound(self) -> Labeling:
        """The labeling of a candidate that did not fail."""
        assert self.labeling is not None
        return self.labeling

    @property
    def scored(self) -> SilhouetteEstimate:
        """Likewise, its silhouette."""
        assert self.estimate is not None
        return self.estimate


def check_smallest(limit: object) -> None:
    is_share = isinstance(limit, Real) and 0 <= float(limit) <= 1
    if not (limit == "auto" or is_count(limit) or is_share):
        raise ValueError(
            "reject_smaller_than must be 'auto', a number of rows, or a float share of them "
            f"from 0 to 1, not {limit!r}."
        )


def reject_invalid(
    params: Params, fit: FitResult, weights: Weights, noise: NoiseLabels, smallest: float | str
) -> CandidateResult:
    """Give an error to a candidate that cannot, or may not, be scored."""
    if fit.error:
        return CandidateResult(params, fit, fit.error)
    labeling = Labeling(fit.output, weights, noise)
    error = labeling.fault()
    if error is None and not isinstance(smallest, str):
        held = labeling.members > 0
        size = labeling.sizes[held].min()
        share = labeling.totals[held].min() / weights.values.sum()
        is_too_small = size < smallest if is_count(smallest) else share < smallest * (1 - TIE)
        if is_too_small:
            error = f"A cluster of size {size:g} is under reject_smaller_than={smallest}."
    return CandidateResult(params, fit, error, labeling)


def check_failures(candidates: Sequence[CandidateResult]) -> str | None:
    """Raise if all the candidates failed. If only some did, say which and why."""
    failed: dict[str, list[str]] = {}
    for each in candidates:
        if each.error is not None:
            name = ", ".join(f"{name}={value!r}" for name, value in each.params.items())
            failed.setdefault(each.error, []).append(name)
    lines = [f"{_quoted(names, '; ')}: {reason}" for reason, names in failed.items()]
    reasons, count = _quoted(lines, "\n  "), sum(map(len, failed.values()))
    if count == len(candidates):
        raise ValueError(f"All {count} candidates failed:\n  {reasons}")
    if not count:
        return None
    return (
        f"{count} of {len(candidates)} candidates failed and score NaN; see "
        f"results_['error'].\n  {reasons}"
    )


def _quoted(items: list[str], separator: str) -> str:
    return separator.join(items if len(items) <= MOST_QUOTED else [*items[:MOST_QUOTED], "..."])


def measures_of(candidates: Sequence[CandidateResult], name: str) -> NDArray:
    return np.array([each.measures.get(name, np.nan) for each in candidates])


def stack_labels(candidates: Sequence[CandidateResult], n: int) -> NDArray:
    """Every candidate's labels in one array; all -1 for a fit that raised."""
    failed = np.full(n, -1, np.int8)
    return np.array([failed if each.fit.output is None else each.fit.output for each in candidates])


def ranks(values: NDArray, tiers: NDArray | None = None) -> NDArray:
    """1 for the highest value in the lowest tier. Ties share a rank, and NaN comes last."""
    failed = np.isnan(values)
    tiers = np.where(failed, np.inf, 0 if tiers is None else tiers)
    filled, result = np.where(failed, 0, values), np.empty(len(values), np.int64)
    for tier in np.unique(tiers):
        own = filled[members := tiers == tier]
        no_better = np.sort(own).searchsorted(own + TIE, side="right")
        result[members] = 1 + (tiers <= tier).sum() - no_better
    return result


def param_columns(grid: Sequence[Params]) -> dict[str, NDArray]:
    """A `param_` column for each parameter; None where a candidate does not set it."""
    columns = {}
    for name in dict.fromkeys(name for params in grid for name in params):
        values = [params.get(name) for params in grid]
        column = np.fromiter(values, object, len(grid))
        is_numeric = all(isinstance(value, Real) for value in values)
        columns[f"param_{name}"] = np.array(values) if is_numeric else column
    return columns


def tabulate(
    candidates: Sequence[CandidateResult], rank: NDArray, known: Known | None
) -> dict[str, NDArray]:
    """The columns of `results_` that describe the outcomes."""

    def of_labelings(read: Callable[[Labeling], float], missing: float) -> NDArray:
        return np.array([read(each.labeling) if each.labeling else missing for each in candidates])

    def of_estimates(read: Callable[[SilhouetteEstimate], float]) -> NDArray:
        return np.array([read(each.estimate) if each.estimate else np.nan for each in candidates])

    def ari(labeling: Labeling) -> float:
        assert known is not None
        weights = labeling.weights
        countable = weights.values[known.codes >= 0].any()
        return rand_index(known, labeling.labels, weights.given) if countable else np.nan

    columns = {
        "n_clusters": of_labelings(lambda each: each.n_clusters, 0),
        "score": of_estimates(lambda each: each.value),
        "score_stderr": of_estimates(lambda each: each.stderr),
        "rank": rank,
        "smallest_cluster": of_labelings(
            lambda each: min(each.sizes[each.members > 0], default=0), 0
        ),
        "noise_fraction": of_labelings(lambda each: each.noise_share, np.nan),
        "negative_fraction": of_estimates(SilhouetteEstimate.negative_fraction),
        "fit_time": np.array([each.fit.seconds for each in candidates]),
        "error": np.array([each.error for each in candidates], object),
        "passed_over": np.array([each.passed_over for each in candidates], object),
    }
    if any(each.fit.bic is not None for each in candidates):
        columns["bic"] = np.array([each.fit.bic for each in candidates], float)
    if known is not None:
        columns["ari"] = of_labelings(ari, np.nan)
    return columns
