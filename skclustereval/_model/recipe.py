"""What a clustering knows of how it was made, and what it asks of the code that can fit it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from .._inputs.tables import take_rows
from .._inputs.weights import Weights
from .._runtime.notices import Notice
from .._runtime.progress import Advance, silent
from .._runtime.stored import Stored
from .._runtime.types import Estimator, Params, TableLike


class FitInputs(NamedTuple):
    """What candidates are fitted on, and how."""

    X: TableLike
    weights: Weights
    seed: int
    n_jobs: int | None = None


class FitResult(NamedTuple):
    model: Any = None  # also None if it was dropped, or could not leave its process
    output: Any = None  # a clusterer's labels, or a transformer's rows
    error: str | None = None
    seconds: float = 0.0
    bic: float | None = None
    notices: Sequence[Notice] = ()


class Family(Protocol):
    """Fits candidates of one kind on one set of rows, and shares work among them."""

    def fit(self, grid: Sequence[Params], advance: Advance = silent) -> Iterator[list[FitResult]]:
        """Yield each candidate's fit in order, a batch at a time."""


class Resample(NamedTuple):
    rows: NDArray
    copies: NDArray  # how often each was drawn

    def weigh(self, weights: Weights) -> Weights:
        """A row that counts as one keeps its weight for each time that it is drawn."""
        return Weights(weights.original[self.rows] / weights.counts[self.rows] * self.copies)


class Recipe(Stored):
    """Each family has a subclass, whose fields are all that it needs to fit a candidate again."""

    # The parameter, among `settings`, that sets the number of clusters.
    k_name: str | None = None

    def family(self, inputs: FitInputs) -> Family:
        raise NotImplementedError

    def fit_one(self, params: Params, inputs: FitInputs) -> FitResult:
        ((fit,),) = self.family(inputs).fit([params])
        return fit

    def fit_resample(self, params: Params, inputs: FitInputs, resample: Resample) -> FitResult:
        """With one label for each of the resample's rows."""
        X, weights = take_rows(inputs.X, resample.rows), resample.weigh(inputs.weights)
        return self.fit_one(params, inputs._replace(X=X, weights=weights))

    def model_for(self, params: Params, labels: NDArray, inputs: FitInputs) -> Estimator | None:
        """A model built from a candidate's labels. None if it must be fitted again."""
        return None

    def call_params(self, model: Estimator) -> Params:
        """The arguments of `fit` that the model needs again at every call."""
        return {}

    def releases_gil(self) -> bool:
        return True

    def suits_a_sample(self, params: Params) -> bool:
        """Whether these parameters mean the same on fewer rows."""
        return True

    def settings(self, params: Params) -> Params:
        """Those of a candidate's parameters whose range the user can extend."""
        return params

    def advice_to_find(self, n_clusters: int) -> str | None:
        """How a new fit could find groups that none of the candidates has."""
        return None
