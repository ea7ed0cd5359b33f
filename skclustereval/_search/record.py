"""What a fit leaves behind. Diagnostics, plots and scorers read nothing else."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from .._clusterers.parameters import configured
from .._clusterers.pipelines import Estimator, Params, transformed
from .._distances.interface import MetricLike, MetricParams, PreparedData
from .._distances.table import prepare
from .._inputs.arrays import TableLike, VectorLike
from .._inputs.tables import count_rows
from .._metrics.clustering import NoiseLabels
from .._metrics.result import SilhouetteResult
from .._metrics.scoring import ScoringOptions
from .estimators import EstimatorFamily
from .fits import Family, FitInputs
from .kmeans import KMeansFamily
from .naming import distinct_names
from .portfolio import Portfolio

# The reason of a winner that `choose` has set.
CHOSEN = "your choice"


@dataclass(frozen=True)
class Setup:
    """How the candidates were made and scored."""

    # The unfitted estimator that they are clones of, or the name of one of our families.
    # None where there are only labels.
    estimator: Estimator | Literal["kmeans", "portfolio"] | None = None
    # The candidates, or the first of them, and the parameters in which they differ. For
    # AutoClusterer, any numbers of clusters that the user asked for.
    grid: Sequence[Params] = ()
    varying: frozenset[str] = frozenset()
    k_name: str | None = None
    shared_steps: Pipeline | None = None
    score_on: Estimator | Callable | None = None
    metric: MetricLike = "euclidean"
    metric_params: MetricParams = field(default_factory=dict)
    noise: NoiseLabels = (-1,)
    average: str = "micro"
    n_scored: int | str | None = None
    seed: int = 0
    fit_params: Params = field(default_factory=dict)
    weights: NDArray | None = None
    # Version 0.2's default clusterer did not, and `choose` must repeat a stored selector's fits.
    folds_repeats: bool = True

    def family(self, inputs: FitInputs) -> Family:
        if self.estimator == "kmeans":
            return KMeansFamily(inputs, folds_repeats=self.folds_repeats)
        if self.estimator == "portfolio":
            return Portfolio(inputs, self.metric)
        return EstimatorFamily(self.estimator, set(self.varying), inputs)

    def options(self, n_jobs: int | None = None) -> ScoringOptions:
        return ScoringOptions(self.average, self.n_scored, self.seed, n_jobs)

    def scored(self, X: TableLike, received: TableLike, training: bool = False) -> TableLike:
        """The rows as they are scored, given X before and after the shared steps."""
        if self.score_on is None:
            return received
        return (
            transformed(self.score_on, X, training)
            if is_transformer(self.score_on)
            else self.score_on(deepcopy(X))
        )


@dataclass(frozen=True, eq=False)
class Record:
    setup: Setup
    results: dict[str, NDArray]
    candidate_labels: NDArray
    # The criterion's value for each candidate, and how close counts as a near tie.
    values: NDArray
    near: float
    best_index: int
    best_estimator: Estimator
    silhouette: SilhouetteResult
    # From `predict`'s cluster numbers to those of the labels, where they differ.
    renaming: dict[int, int] | None = None
    # Whether the data allows no larger k than those tried.
    exhaustive: bool = False
    # Checksums of the training rows, in their order and in any; and whether X would give
    # the first today, which for some tables it did not in version 0.1.
    fingerprint: int | None = None
    strict: bool = True
    contents: int | None = None
    # The fields of its `ColumnChecksums`.
    columns: tuple[NDArray, ...] | None = None
    # AutoClusterer's: the places of its levels, the winner first, and why that won.
    levels: tuple[int, ...] = ()
    reason: str = ""

    @property
    def best_params(self) -> Params:
        return self.results["params"][self.best_index]

    def candidate_names(self) -> list[str]:
        if "k" in self.results:
            return [f"k={k}" for k in self.results["k"]]
        return distinct_names(list(self.results["params"]))

    def find(self, k: int) -> int:
        """The place of the candidate with this k or, in a search, the best with k clusters."""
        ks = self.results.get("k", self.results["n_clusters"])
        if not len(places := (ks == k).nonzero()[0]):
            raise ValueError(f"k={k} was not tried. Choose from {sorted(set(ks.tolist()) - {0})}.")
        return int(places[self.results["rank"][places].argmin()])

    def check_sound(self, index: Any) -> int:
        count = len(self.values)
        if isinstance(index, bool) or not (hasattr(index, "__index__") and -count <= index < count):
            raise ValueError(
                f"index must be a place in results_, from 0 to {count - 1}, not {index!r}."
            )
        if error := self.results["error"][index]:
            raise ValueError(
                f"{self.candidate_names()[index]} failed, so it has no silhouette: {error}"
            )
        return int(index) % count


def is_transformer(score_on: object) -> bool:
    fits = hasattr(score_on, "fit_transform") or hasattr(score_on, "transform")
    return fits and not isinstance(score_on, type)


def fit_score_on(score_on: Any, X: TableLike, seed: int | None) -> tuple[Any, TableLike]:
    """`score_on`, fitted if it is a transformer, and what it makes of X."""
    if is_transformer(score_on):
        fitted = configured(score_on, {}, seed)
        if hasattr(fitted, "fit_transform"):
            return fitted, fitted.fit_transform(deepcopy(X))
        return fitted, transformed(fitted.fit(deepcopy(X), None), X)
    if not callable(score_on) or isinstance(score_on, type):
        raise TypeError(f"score_on must be a transformer or a function of X, not {score_on!r}.")
    return score_on, score_on(deepcopy(X))


def flattened(Z: TableLike, metric: MetricLike) -> TableLike:
    """Named metrics see a series or an image as one long row."""
    return (
        Z.reshape(Z.shape[0], -1)
        if len(getattr(Z, "shape", ())) > 2 and not callable(metric)
        else Z
    )


def prepare_scored(
    Z: TableLike, n: int, metric: MetricLike, params: MetricParams, sample_weight: VectorLike
) -> PreparedData:
    """The scoring space of n rows."""
    Z = flattened(Z, metric)
    shape = getattr(Z, "shape", ())
    condensed = tuple(shape) == (n * (n - 1) // 2,)
    if not condensed and count_rows(Z) != n:
        raise ValueError(
            f"X has {n} rows, but the space to score in has {count_rows(Z)}. Check score_on."
        )
    return prepare(Z, metric, params, sample_weight)


def stack_labels(labels: list[NDArray | None], n: int) -> NDArray:
    """Every candidate's labels in one array; all -1 for a fit that raised."""
    return np.array([np.full(n, -1, np.int8) if each is None else each for each in labels])
