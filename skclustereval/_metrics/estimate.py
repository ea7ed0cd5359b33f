"""From per-row widths to a labeling's score and its standard error."""

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import Metric
from .._distances.table import metric_name
from .labeling import Labeling
from .result import SilhouetteResult
from .sampling import Sample
from .widths import Widths


class SilhouetteEstimate:
    """A labeling's widths, on all rows or on a sample, and their averages."""

    def __init__(
        self, labeling: Labeling, widths: Widths, average: str, sample: Sample | None = None
    ) -> None:
        self.labeling, self.widths, self.sample = labeling, widths, sample
        codes, weights = labeling.codes, labeling.weights.values
        if sample is not None:
            codes, weights = codes[sample.rows], sample.stands_for
        self._bins, self._weights = codes + 1, weights
        held = labeling.totals > 0
        shares = self._shares(labeling.totals if average == "micro" else held)
        self._totals = labeling.totals if sample is None else self._sum(weights)
        means = self._means(widths.s)
        self.cluster_scores = np.where(held, means, np.nan)
        self.value, self.stderr = float(shares @ means), 0.0
        if sample is not None:
            # To first order the error is a sum of independent terms, one a row.
            pull = np.divide(shares, self._totals, out=np.zeros(len(held)), where=held)
            by_chance = weights * (sample.uncertainty > 0)
            centres = self._sum(widths.s * by_chance) / np.maximum(self._sum(by_chance), 1e-300)
            residuals = (widths.s - centres[codes]) * (pull[codes] * weights)
            self._errors = residuals * np.sqrt(sample.uncertainty)
            self.stderr = float(np.linalg.norm(self._errors))

    def _sum(self, values: NDArray) -> NDArray:
        return np.bincount(self._bins, values, self.labeling.count + 1)[1:]

    def _means(self, values: NDArray) -> NDArray:
        sums = self._sum(values * self._weights)
        return np.divide(sums, self._totals, out=sums, where=self._totals > 0)

    def _shares(self, parts: NDArray) -> NDArray:
        """Each cluster's share of an average, in which noise counts as 0."""
        return parts / parts.sum() * (1 - self.labeling.noise_share)

    def mark_as_sample_of(self, n: int) -> None:
        """Give an exact score on some of n rows the error of a mean of that many."""
        count = len(self.widths.s)
        self.stderr = float(self.widths.s.std() * np.sqrt((1 - count / n) / count))

    def negative_fraction(self) -> float:
        shares = self._shares(self.labeling.totals)
        return float(shares @ self._means(self.widths.s < 0))

    def stderr_of_gap(self, other: SilhouetteEstimate, a: float = 1, b: float = 1) -> float:
        """The standard error of a times this score, less b times another from one draw."""
        variance = (a * self.stderr) ** 2 + (b * other.stderr) ** 2
        if self.sample is not None and other.sample is not None:
            rows = self.sample.rows, other.sample.rows
            _, mine, theirs = np.intersect1d(*rows, assume_unique=True, return_indices=True)
            variance -= 2 * a * b * self._errors[mine] @ other._errors[theirs]
        return float(np.sqrt(max(variance, 0)))

    def typical_rows(self) -> NDArray:
        """The best-scoring row of each cluster."""
        best = np.full(self.labeling.count + 1, -np.inf)
        np.maximum.at(best, self._bins, self.widths.s)
        tops = ((self.widths.s == best[self._bins]) & (self._bins > 0)).nonzero()[0]
        tops = tops[np.unique(self._bins[tops], return_index=True)[1]]
        return tops if self.sample is None else self.sample.rows[tops]

    def _in_row_order(self, values: NDArray, elsewhere: NDArray | float) -> NDArray:
        if self.sample is None:
            return values
        full = np.full(len(self.labeling.codes), elsewhere, values.dtype)
        full[self.sample.rows[self.sample.drawn]] = values[self.sample.drawn]
        return full

    def samples(self) -> NDArray:
        return self._in_row_order(self.widths.s, np.nan)

    def result(self, metric: Metric) -> SilhouetteResult:
        """Everything, with distances back in the user's unit."""
        labeling, exponent = self.labeling, metric.exponent
        a, b = (self._in_row_order(x, np.nan) for x in (self.widths.a, self.widths.b))
        if exponent:
            with np.errstate(over="ignore"):  # squares of 1e200 are infinite
                a, b = np.ldexp(a, exponent), np.ldexp(b, exponent)
        neighbor = self._in_row_order(self.widths.neighbor, -1)
        return SilhouetteResult(
            score=self.value,
            stderr=self.stderr,
            samples=self.samples(),
            cohesion=a,
            separation=b,
            neighbors=np.where(neighbor < 0, labeling.labels, labeling.clusters[neighbor]),
            labels=labeling.labels.copy(),
            clusters=labeling.clusters,
            cluster_sizes=labeling.sizes,
            cluster_scores=self.cluster_scores,
            metric=metric_name(metric.name),
        )
