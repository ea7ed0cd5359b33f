"""Euclidean tiles from one matrix product, repaired wherever that form cancels.

With rows centred on the sources' mean, the product's error in a squared distance is
a few roundings of |x|^2, x being the source. So an entry is safe if it is not far
below |x|^2. The others are found and taken again, by direct differences.
"""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..._runtime.memory import pieces
from .. import tuning
from ..backend import Array, Backend
from ..interface import Kernel, Measure, PreparedData, Rows, SelfPairs

# Entries under this share of |x|^2 are at risk. It keeps a distance's relative error
# near 1e-10 in float64, where it is multiplied by sqrt(d), and under 5e-6 in float32,
# where the error grows as the cube root of d up to about 128 columns.
RISK_FLOAT64 = 4e-6
RISK_FLOAT32 = 0.2
FLOAT32_UNDERFLOW = 1e-30


def middle(rows: Array) -> Array:
    """About the mean of some rows. A plain sum would lose a large offset's digits."""
    some = rows[:: max(1, len(rows) // 64)]  # as any origin will do, these need be no sample
    offset = (some - rows[0]).mean(0)
    # Rounded to 8 bits (Veltkamp's split), it keeps the distances of small integers exact.
    stretched = offset * (2.0 ** (16 if rows.itemsize == 4 else 45) + 1)
    return rows[0] + (stretched - (stretched - offset))


class Anchored:
    """Source rows, ready to be multiplied with any targets."""

    def __init__(
        self, backend: Backend, rows: Array, dtype: DTypeLike, extra: Array = None
    ) -> None:
        """`extra` is each row's squared length in columns handled elsewhere."""
        self.backend, self.dtype = backend, dtype
        # Rows wider than float64 (large integers) stay so until they are centred.
        self.rows = backend.cast(rows, dtype) if rows.itemsize == 4 else rows
        self.centre = middle(self.rows)
        self.left, lengths = self._operand(rows, -2, extra)
        self.left[:, :-2] *= -2
        if dtype == np.float32:
            risk = RISK_FLOAT32 * min(1, self.left.shape[1] / 128) ** (1 / 3)
            self.limits = lengths * risk + FLOAT32_UNDERFLOW
        else:
            self.limits = lengths * (RISK_FLOAT64 * self.left.shape[1] ** 0.5)
        self.limit = self.limits.max()

    def _operand(self, rows: Array, column: int, extra: Array) -> tuple[Array, Array]:
        """[x, |x|^2, 1] or [x, 1, |x|^2], by the `column` that takes the length."""
        operand = self.backend.empty((len(rows), rows.shape[1] + 2), self.dtype)
        centred = operand[:, :-2]
        self.backend.xp.subtract(rows, self.centre, out=centred)
        lengths = self.backend.squared_lengths(centred)
        if extra is not None:
            lengths += extra
        operand[:, column], operand[:, -3 - column] = lengths, 1
        return operand, lengths

    def product(self, targets: Array, scratch: Array, extra: Array = None) -> Array:
        """Squared distances, unchecked."""
        shape = (len(self.rows), len(targets))
        tile = scratch[: shape[0] * shape[1]].reshape(shape)
        right, _ = self._operand(targets, -1, extra)
        return self.backend.xp.matmul(self.left, right.T, out=tile)

    def at_risk(self, squared: Array, same: SelfPairs) -> Array:
        """Flat positions of the entries that may have cancelled, or None.

        Zeroes the pairs of a row with itself.
        """
        if same is not None:
            diagonal = tuple(map(self.backend.put, same))
            squared[diagonal] = np.inf
        xp, width, risky = self.backend.xp, squared.shape[1], None
        if self.backend.may_be_under(squared, self.limit):
            (rows,) = xp.where(xp.amin(squared, 1) < self.limits)
            if len(rows):
                (found,) = xp.where((squared[rows] < self.limits[rows][:, None]).reshape(-1))
                risky = rows[found // width] * width + found % width
        if same is not None:
            squared[diagonal] = 0
        return risky

    def distances(self, targets: Array, same: SelfPairs, scratch: Array) -> Array:
        backend, xp = self.backend, self.backend.xp
        tile = self.product(targets, scratch)
        risky = self.at_risk(tile, same)
        if risky is None:
            return xp.sqrt(tile, out=tile)
        height, width = tile.shape
        if len(risky) * tuning.REPAIR_COST > height * width and height > tuning.REPAIR_COST:
            return self._again(targets, tile)
        flat = tile.reshape(-1)
        flat[risky] = 0
        xp.sqrt(tile, out=tile)
        for piece in pieces(len(risky), height * width / (4 * self.left.shape[1])):
            entries = risky[piece]
            gaps = self.rows[entries // width] - targets[entries % width]
            gaps = backend.cast(gaps, np.float64)
            flat[entries] = backend.cast(xp.sqrt(backend.squared_lengths(gaps)), self.dtype)
        return tile

    def _again(self, targets: Array, tile: Array) -> Array:
        """Redo a tile in float64, in halves that each have a nearer centre."""
        backend, wide = self.backend, np.float64
        for half in pieces(len(tile), (len(tile) + 1) // 2):
            part = tile[half].reshape(-1)
            scratch = part if self.dtype == wide else backend.empty(part.shape, wide)
            redone = Anchored(backend, self.rows[half], wide).distances(targets, None, scratch)
            if self.dtype != wide:
                tile[half] = redone
        return tile


def _fit_float32(weights: NDArray) -> bool:
    return weights.min(where=weights > 0, initial=1) > 1e-20 and weights.sum() < 1e20


class EuclideanKernel(Kernel):
    foldable = True

    def __init__(self, data: PreparedData, order: NDArray | None) -> None:
        super().__init__(data, order)
        self.backend, self.rows = data.backend, data.backend.put(self.points)
        is_wide = self.points.shape[1] >= tuning.FLOAT32_COLUMNS
        is_worth_it = self.points.dtype == np.float32 and is_wide
        if is_worth_it and _fit_float32(data.weights.values) and self.backend.has_true_float32():
            self.dtype = np.float32

    @staticmethod
    def nanoseconds(data: PreparedData) -> float:
        return (1.2 + 0.033 * data.points.shape[1]) / (2 if data.points.dtype == np.float32 else 1)

    def against(self, sources: Rows, scratch: Array) -> Measure:
        put = self.backend.put
        anchored = Anchored(self.backend, self.rows[put(sources)], self.dtype)
        return lambda targets, same: anchored.distances(self.rows[put(targets)], same, scratch)
