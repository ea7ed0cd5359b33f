"""Checking sample weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._runtime.device import device_of


def check_weights(sample_weight: Any, n: int) -> NDArray:
    """One finite, non-negative float a row, in a new array; ones for None."""
    if sample_weight is None:
        return np.ones(n)
    try:
        weights = np.array(device_of(sample_weight).get(sample_weight), np.float64)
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
    return weights
