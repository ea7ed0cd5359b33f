"""Row weights."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._runtime.types import VectorLike
from .series import read_vector

# Weights with binary exponents beyond this are rescaled before they enter any sum.
SAFE_EXPONENT = 60


class Weights:
    """One checked weight for each row. A row of weight w > 1 stands for w equal rows.

    `given` is what estimators receive: the user's weights, or None if all are 1.
    `values` are the weights times a power of two that keeps their sums in range, and
    `unit` is the weight of one row on that scale.
    """

    def __init__(self, weights: NDArray) -> None:
        self.given = weights if (weights != 1).any() else None
        self.values, self.unit = weights, 1.0
        if self.given is not None and weights.any():
            low, high = (math.frexp(end(weights[weights > 0]))[1] for end in (np.min, np.max))
            if max(-low, high) > SAFE_EXPONENT:
                shift = max((low + high) // 2, high - 900)
                self.values = np.ldexp(weights, -shift)
                # If no row stands for several, any unit above all weights is equivalent.
                self.unit = 2.0 ** (min(high, 0) - shift)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def original(self) -> NDArray:
        return self.values if self.given is None else self.given

    @cached_property
    def copies(self) -> NDArray:
        """The weight of each row's other copies, on the scale of `values`."""
        return self.values - np.minimum(self.values, self.unit)

    @cached_property
    def counts(self) -> NDArray:
        """How many rows each row counts as: itself, if it has weight, and its copies."""
        return np.maximum(self.original, self.original > 0)

    def take(self, rows: NDArray | slice) -> Weights:
        return Weights(self.original[rows])


def read_weights(sample_weight: VectorLike | Weights, n: int) -> Weights:
    """Check the user's weights, and copy them. None gives ones."""
    if isinstance(sample_weight, Weights) and len(sample_weight) == n:
        return sample_weight
    if sample_weight is None:
        return Weights(np.ones(n))
    try:
        weights = np.array(read_vector(sample_weight), np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must be numbers: {error}") from None
    if weights.ndim == 0:
        weights = np.full(n, weights)
    if weights.shape not in ((n,), (n, 1)):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but needs one weight for each "
            f"of the {n} rows."
        )
    weights = weights.ravel()
    if not (good := (weights >= 0) & (weights < np.inf)).all():
        raise ValueError(
            f"sample_weight must be finite and not negative, but row {good.argmin()} "
            f"has {weights[good.argmin()]}."
        )
    if n and not weights.any():
        raise ValueError("sample_weight is zero for every row: one must be above zero.")
    return Weights(weights)


def given_weights(sample_weight: VectorLike, n: int) -> NDArray | None:
    """As estimators take them: checked, and None if there are none or all are 1."""
    return None if sample_weight is None else read_weights(sample_weight, n).given
