"""Euclidean tiles from one matrix product, repaired wherever that form cancels.

With rows centred on the sources' mean, the product's error in a squared distance is
a few roundings of |x|^2, x being the source. So an entry is safe if it is not far
below |x|^2. The others are found and taken again, by direct differences.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from .._runtime.device import HOST, Array, Device
from .._runtime.memory import pieces
from .interface import Kernel, Measure, Rows, SelfPairs, Space

# Entries under this share of |x|^2 are at risk. It keeps a distance's relative error
# near 1e-10 in float64, where it is multiplied by sqrt(d), and under 5e-6 in float32,
# where the error grows as the cube root of d up to about 128 columns.
RISK_FLOAT64 = 4e-6
RISK_FLOAT32 = 0.2
FLOAT32_UNDERFLOW = 1e-30
# A direct difference costs about as much as this many entries of a product.
REPAIR_COST = 32
# With fewer columns, too many pairs are close for float32 to pay.
FLOAT32_COLUMNS = 12
# Up to this many terms, differences are quicker than setting up a product.
DIRECT_TERMS = 2**17


def middle(rows: Array) -> Array:
    """The mean of some rows, through the first: a plain sum loses a large offset's digits."""
    some = rows[:: max(1, len(rows) // 64)]
    return some[0] + (some - some[0]).mean(0)


class Anchored:
    """Source rows, ready to be multiplied with any targets."""

    def __init__(self, device: Device, rows: Array, dtype: Any, extra: Array = None) -> None:
        """`extra` is each row's squared length in columns handled elsewhere."""
        xp = device.xp
        self.device, self.dtype = device, dtype
        # Rows wider than float64 (large integers) stay so until they are centred.
        self.rows = device.cast(rows, dtype) if rows.dtype == xp.float32 else rows
        self.centre = middle(self.rows)
        self.left, lengths = self._operand(rows, -2, extra)
        self.left[:, :-2] *= -2
        if dtype == xp.float32:
            risk = RISK_FLOAT32 * min(1, self.left.shape[1] / 128) ** (1 / 3)
            self.limits = lengths * risk + FLOAT32_UNDERFLOW
        else:
            self.limits = lengths * (RISK_FLOAT64 * self.left.shape[1] ** 0.5)
        self.limit = self.limits.max()

    def _operand(self, rows: Array, column: int, extra: Array) -> tuple[Array, Array]:
        """[x, |x|^2, 1] or [x, 1, |x|^2], by the `column` that takes the length."""
        operand = self.device.empty((len(rows), rows.shape[1] + 2), self.dtype)
        centred = operand[:, :-2]
        self.device.xp.subtract(rows, self.centre, out=centred)
        lengths = self.device.row_dots(centred, centred)
        if extra is not None:
            lengths += extra
        operand[:, column], operand[:, -3 - column] = lengths, 1
        return operand, lengths

    def product(self, targets: Array, scratch: Array, extra: Array = None) -> Array:
        """Squared distances, unchecked."""
        shape = (len(self.rows), len(targets))
        tile = scratch[: shape[0] * shape[1]].reshape(shape)
        right, _ = self._operand(targets, -1, extra)
        return self.device.xp.matmul(self.left, right.T, out=tile)

    def at_risk(self, squared: Array, same: SelfPairs) -> Array:
        """Flat positions of the entries that may have cancelled, or None.

        Zeroes the pairs of a row with itself.
        """
        if same is not None:
            diagonal = tuple(map(self.device.put, same))
            squared[diagonal] = np.inf
        xp, width, risky = self.device.xp, squared.shape[1], None
        # Only NumPy finds a whole tile's minimum sooner than each row's.
        if self.device is not HOST or squared.min() < self.limit:
            (rows,) = xp.where(xp.amin(squared, 1) < self.limits)
            if len(rows):
                (found,) = xp.where((squared[rows] < self.limits[rows][:, None]).reshape(-1))
                risky = rows[found // width] * width + found % width
        if same is not None:
            squared[diagonal] = 0
        return risky

    def distances(self, targets: Array, same: SelfPairs, scratch: Array) -> Array:
        device, xp = self.device, self.device.xp
        tile = self.product(targets, scratch)
        risky = self.at_risk(tile, same)
        if risky is None:
            return xp.sqrt(tile, out=tile)
        height, width = tile.shape
        if len(risky) * REPAIR_COST > height * width and height > REPAIR_COST:
            return self._again(targets, tile)
        flat = tile.reshape(-1)
        flat[risky] = 0
        xp.sqrt(tile, out=tile)
        for piece in pieces(len(risky), height * width / (4 * self.left.shape[1])):
            entries = risky[piece]
            gaps = self.rows[entries // width] - targets[entries % width]
            gaps = device.cast(gaps, xp.float64)
            flat[entries] = device.cast(xp.sqrt(device.row_dots(gaps, gaps)), self.dtype)
        return tile

    def _again(self, targets: Array, tile: Array) -> Array:
        """Redo a tile in float64, in halves that each have a nearer centre."""
        device, wide = self.device, self.device.xp.float64
        for half in pieces(len(tile), (len(tile) + 1) // 2):
            part = tile[half].reshape(-1)
            scratch = part if self.dtype == wide else device.empty(part.shape, wide)
            redone = Anchored(device, self.rows[half], wide).distances(targets, None, scratch)
            if self.dtype != wide:
                tile[half] = redone
        return tile


class EuclideanKernel(Kernel):
    foldable = True

    def __init__(self, space: Space, order: NDArray | None, weights: NDArray) -> None:
        super().__init__(space, order, weights)
        xp = self.device.xp
        if (
            self.points.dtype == xp.float32
            and self.points.shape[1] >= FLOAT32_COLUMNS
            and weights.min(where=weights > 0, initial=1) > 1e-20
            and weights.max() < 1e20
            and self.device.has_true_float32()
        ):
            self.dtype = xp.float32

    @staticmethod
    def nanoseconds(space: Space) -> float:
        narrow = space.points.dtype == space.device.xp.float32
        return (1.2 + 0.033 * space.points.shape[1]) / (2 if narrow else 1)

    def against(self, sources: Rows, scratch: Array) -> Measure:
        rows = self.take(sources)
        n, d = self.points.shape
        if self.device is HOST and n * n * d <= DIRECT_TERMS:
            return lambda targets, _: cdist(rows, self.take(targets)).astype(self.dtype, copy=False)
        anchored = Anchored(self.device, rows, self.dtype)
        return lambda targets, same: anchored.distances(self.take(targets), same, scratch)
