"""Metrics that are Euclidean, or its square, after a linear change of coordinates."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._inputs.arrays import dense, is_sparse
from ..._inputs.weights import Weights
from ..._runtime.types import Points
from .minkowski import Euclidean, Squared


def _origin(rows: Points, weights: Weights) -> NDArray:
    """A row to measure from, so that an offset costs no digits. Sparse rows stay put."""
    if is_sparse(rows):
        return np.zeros(rows.shape[1])
    return rows[weights.values.argmax()].astype(np.promote_types(rows.dtype, float))


def _times(rows: Points, origin: NDArray, factors: NDArray) -> Points:
    if is_sparse(rows) and not origin.any():
        return sparse.csr_array(rows @ sparse.diags_array(factors))
    return (dense(rows) - origin).astype(float) * factors


def _shares(weights: Weights) -> tuple[NDArray, float]:
    """Each row's share in a mean, and Bessel's correction for a sample variance."""
    counts = weights.counts / weights.counts.max()
    return counts / counts.sum(), 1 / (1 - 1 / weights.counts.max() / counts.sum())


def _unit_columns(rows: Points, origin: NDArray) -> tuple[Points, NDArray]:
    """Columns from the origin, divided by their largest size; and those sizes."""
    sizes = dense(abs(_times(rows, origin, np.ones(len(origin)))).max(axis=0)).ravel()
    sizes[sizes == 0] = 1
    return _times(rows, origin, 1 / sizes), sizes


class WeightedSquared(Squared):
    parameters = ("w",)

    def learn(self, rows: Points, weights: Weights) -> None:
        if self.params:
            self.origin = _origin(rows, weights)
            self.factors = np.sqrt(self.column_vector("w", rows.shape[1]))

    def recode(self, rows: Points) -> Points:
        return _times(rows, self.origin, self.factors) if self.params else rows


class Standardised(Euclidean):
    parameters = ("V",)

    def learn(self, rows: Points, weights: Weights) -> None:
        self.origin = _origin(rows, weights)
        if "V" in self.params:
            deviations = np.sqrt(self.column_vector("V", rows.shape[1]))
        else:
            (unit, sizes), (shares, bessel) = _unit_columns(rows, self.origin), _shares(weights)
            mean = shares @ unit
            if is_sparse(unit):
                absent = (1 - shares @ (unit != 0)).clip(0)
                unit.data -= mean[unit.indices]
                variances = shares @ unit**2 + np.where(absent > 1e-12, absent, 0) * mean**2
            else:
                variances = shares @ (unit - mean) ** 2
            deviations = sizes * np.sqrt(bessel * variances)
        if not deviations.all():
            raise ValueError(
                f"The metric 'seuclidean' gives NaN: column {deviations.argmin()} has "
                "variance 0. Drop that column."
            )
        self.factors = 1 / deviations

    def recode(self, rows: Points) -> Points:
        return _times(rows, self.origin, self.factors)


class Mahalanobis(Euclidean):
    """`V` is the covariance, as scikit-learn's trees take it, and `VI` its inverse."""

    parameters = ("V", "VI")

    def learn(self, rows: Points, weights: Weights) -> None:
        rows, d = dense(rows), rows.shape[1]
        self.origin = _origin(rows, weights)
        if name := next((name for name in ("VI", "V") if name in self.params), None):
            self._from_matrix(name, np.asarray(self.params[name], np.float64), d)
            return
        (unit, sizes), (shares, bessel) = _unit_columns(rows, self.origin), _shares(weights)
        deviations = (unit - shares @ unit) * np.sqrt(shares * bessel)[:, None]
        triangle = np.linalg.qr(deviations, mode="r")
        _, spreads, axes = np.linalg.svd(triangle, full_matrices=False)
        if len(spreads) < d or spreads[-1] <= 1e-12 * spreads[0]:
            raise ValueError(
                "The metric 'mahalanobis' needs a covariance that can be inverted, but X "
                "has constant or dependent columns. Drop them, or pass VI."
            )
        self.factors, self.rotation = 1 / sizes, axes.T / spreads

    def _from_matrix(self, name: str, matrix: NDArray, d: int) -> None:
        if matrix.shape != (d, d):
            raise ValueError(f"{name} must have shape {(d, d)}, not {matrix.shape}.")
        # A unit diagonal keeps columns of any scale accurate.
        scale = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
        values, vectors = np.linalg.eigh((matrix + matrix.T) / 2 / np.outer(scale, scale))
        if values[0] < (1e-14 if name == "V" else -1e-10) * abs(values[-1]):
            kind = "definite V" if name == "V" else "semi-definite VI"
            raise ValueError(f"The metric 'mahalanobis' needs a positive {kind}.")
        power = -1 if name == "V" else 1
        self.factors, self.rotation = scale**power, vectors * np.sqrt(values.clip(0)) ** power

    def recode(self, rows: Points) -> Points:
        return _times(dense(rows), self.origin, self.factors) @ self.rotation
