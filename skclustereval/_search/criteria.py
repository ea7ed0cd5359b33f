"""What picks the winner. Each criterion gives every candidate a value; the highest wins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import PreparedData
from .._inputs.arrays import is_integer
from .._model.record import Results
from .._runtime.workers import count_threads
from .._structure.graph import GRAPH_ROWS, NeighborGraph, neighbor_graph
from .._structure.repeats import distinct_rows, sample_distinct
from .candidates import CandidateResult, measures_of


@dataclass(eq=False)
class Criterion:
    """The silhouette."""

    data: PreparedData
    seed: int
    n_jobs: int | None
    # Values this close to the winner's are a near tie.
    near: ClassVar[float | None] = 0.015

    def factor(self, candidate: CandidateResult) -> float | None:
        """What the silhouette is multiplied by, or None if it plays no part."""
        return 1.0

    def value(self, candidate: CandidateResult) -> float:
        return candidate.scored.value * (self.factor(candidate) or 0)

    def values(self, candidates: Sequence[CandidateResult]) -> NDArray:
        """NaN for the candidates that failed."""
        return np.array([np.nan if each.error else self.value(each) for each in candidates])

    def is_promising(self, value: float, best: float) -> bool:
        """Whether a k with this value makes it worth trying larger ones."""
        return value >= best - 0.2 * abs(best)

    def columns(self, candidates: Sequence[CandidateResult]) -> Results:
        """Its own columns of `results_`."""
        return {}

    def winner(self, results: Results) -> int | None:
        """The winner, where that is not simply the first in rank."""
        return None


class GraphCriterion(Criterion):
    """The silhouette errs coarse and modularity errs fine, so their product does better."""

    @cached_property
    def _graph(self) -> tuple[NDArray, NeighborGraph]:
        # Repeated rows would be each other's only neighbours.
        rng = np.random.default_rng(self.seed)
        rows, weights = sample_distinct(distinct_rows(self.data), GRAPH_ROWS, rng)
        sample = replace(self.data.take(rows), weights=weights)
        return rows, neighbor_graph(sample, count_threads(self.n_jobs))

    def factor(self, candidate: CandidateResult) -> float:
        if "modularity" not in candidate.measures:
            rows, graph = self._graph
            candidate.measures["modularity"] = graph.modularity(candidate.sound.codes[rows])
        # Two negative numbers must not make a good product.
        return max(candidate.measures["modularity"], 0)

    def columns(self, candidates: Sequence[CandidateResult]) -> Results:
        values = self.values(candidates)
        return {"modularity": measures_of(candidates, "modularity"), "graph": values}


class BicCriterion(Criterion):
    """The lowest BIC. Its column is there under any criterion."""

    near: ClassVar[float] = 2.0  # Kass and Raftery (1995) find less not worth a mention

    def factor(self, candidate: CandidateResult) -> None:
        return None

    def value(self, candidate: CandidateResult) -> float:
        return np.nan if candidate.fit.bic is None else -candidate.fit.bic

    def is_promising(self, value: float, best: float) -> bool:
        return value >= best - 5 * self.near


@dataclass(eq=False)
class FunctionCriterion(Criterion):
    """The user's function picks the winner, and the others rank by silhouette."""

    function: Callable[[Results], Any]

    def winner(self, results: Results) -> int:
        index = self.function({name: column.copy() for name, column in results.items()})
        count = len(results["score"])
        if not (is_integer(index) and 0 <= index < count):
            raise ValueError(
                f"criterion must return a place in results_, from 0 to {count - 1}, not {index!r}."
            )
        if results["error"][index]:
            raise ValueError(
                f"criterion chose candidate {index}, which failed: {results['error'][index]} "
                "Failed candidates score NaN, which numpy.nanargmax skips."
            )
        return int(index)


CRITERIA = {"silhouette": Criterion, "graph": GraphCriterion, "bic": BicCriterion}
MakeCriterion = Callable[[PreparedData, int, int | None], Criterion]


def read_criterion(criterion: object) -> MakeCriterion:
    if callable(criterion):
        return partial(FunctionCriterion, function=criterion)
    if not (isinstance(criterion, str) and criterion in CRITERIA):
        raise ValueError(
            f"criterion must be one of {', '.join(map(repr, CRITERIA))}, or a function from "
            f"results_ to an index, not {criterion!r}."
        )
    return CRITERIA[criterion]
