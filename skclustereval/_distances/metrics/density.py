"""The density-connectivity distance of Beer et al. (arXiv:2503.00127), over a base metric."""

from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from ..._inputs.weights import Weights
from ..._runtime.types import Points, TableLike
from ..interface import Metric, PreparedData
from ..methods import density

DEFAULT_MIN_SAMPLES = 5


class Density(Metric):
    """It has no kernel, since the distance between two rows depends on all the others."""

    methods = (density,)

    def __init__(self, base: Metric, min_samples: int) -> None:
        super().__init__("density", {"min_samples": min_samples, "metric": base.name})
        self.base, self.exponent = base, base.exponent

    def read(self, X: TableLike) -> Points:
        return self.base.read(X)

    def fit(self, rows: Points, weights: Weights) -> Points:
        points = self.base.fit(rows, weights)
        self.exponent = self.base.exponent
        return points

    def place(self, rows: Points) -> Points:
        return self.base.place(rows)

    def fixed_params(self) -> dict[str, Any]:
        return self.params | self.base.fixed_params()

    def count_rows(self, points: Points) -> int:
        return self.base.count_rows(points)

    def take(self, points: Points, rows: NDArray) -> Points:
        return self.base.take(points, rows)


def under_density(data: PreparedData) -> PreparedData:
    """The same rows, under the density distance over their own metric."""
    base = data.direct
    return replace(base, metric=Density(base.metric, min(DEFAULT_MIN_SAMPLES, data.n - 1)))
