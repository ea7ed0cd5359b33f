"""The types that every layer speaks in."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


class Estimator(Protocol):
    """With scikit-learn's interface, whether or not it inherits from BaseEstimator."""

    def fit(self, X: Any, *args: Any, **params: Any) -> Any: ...
    def get_params(self, deep: bool = True) -> dict[str, Any]: ...
    def set_params(self, **params: Any) -> Any: ...


class Shaped(Protocol):
    """An array, a tensor, a sparse matrix, or a table or column of any library."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, key: Any, /) -> Any: ...


# Checked rows of numbers, one for each point.
type Points = NDArray | sparse.csr_array
# X as a user may pass it, and likewise one value for each row, if there are any.
type TableLike = Shaped | Sequence
type VectorLike = Shaped | Sequence | None

type MetricLike = str | Callable
type Params = Mapping[str, Any]
type Seed = int | np.random.RandomState | None
# The labels that mean noise. The first is the user's `noise_label`.
type NoiseLabels = tuple[Hashable, ...]
