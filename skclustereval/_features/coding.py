"""From the values that were read to coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._runtime.stored import Stored
from .filling import Filler
from .reading import Reading
from .scales import Scale


@dataclass(frozen=True, eq=False)
class Code(Stored):
    """One column's coordinates. Numbers without a `scale` stay as they are."""

    reading: Reading
    scale: Scale | None = None
    # Of two values that stay as they are: those values.
    ends: tuple[float, float] | None = None
    # Whether a category has a coordinate for its rare levels.
    has_others: bool = False
    # The distance between two levels, or the length of one deviation.
    unit: float = 1.0
    weight: float = 1.0

    @property
    def is_categorical(self) -> bool:
        return self.reading.role != "measurement" and self.ends is None

    @property
    def is_as_given(self) -> bool:
        is_plain = self.reading.kind == "number" and not self.reading.origin
        return is_plain and not self.is_categorical and self.scale is None and self.weight == 1

    @property
    def width(self) -> int:
        levels = self.reading.levels if self.reading.role == "category" else None
        return 1 if levels is None else len(levels) + self.has_others

    @property
    def one(self) -> float:
        """A category's coordinate where it applies."""
        return self.unit if self.width == 1 else self.unit * 0.5**0.5

    def write(self, values: NDArray, out: NDArray) -> None:
        """Into (rows, width) zeros, with NaN where a value is missing."""
        role = self.reading.role
        if role == "category":
            places = np.where(values < 0, self.width - 1, values) if self.has_others else values
            (rows,) = (places >= 0).nonzero()
            out[rows, places[rows].astype(np.intp)] = self.one
            out[np.isnan(values)] = np.nan
        elif self.ends is not None:
            out[:, 0] = self.ends[0] * (1 - values) + self.ends[1] * values
        elif role == "value or blank":
            out[:, 0] = ~np.isnan(values) * self.unit
        else:
            np.multiply(self.scale(values) if self.scale else values, self.unit, out=out[:, 0])


def spans_of(codes: Sequence[Code]) -> list[slice]:
    ends = np.cumsum([code.width for code in codes]).tolist()
    return [slice(end - code.width, end) for code, end in zip(codes, ends, strict=True)]


def coordinates_of(codes: Sequence[Code], values: Sequence[NDArray]) -> NDArray:
    """Before any filling, and without the weights."""
    spans = spans_of(codes)
    out = np.zeros((len(values[0]), spans[-1].stop), order="F")
    for code, own, span in zip(codes, values, spans, strict=True):
        code.write(own, out[:, span])
    return out


@dataclass(frozen=True, eq=False)
class Coding(Stored):
    codes: list[Code]
    filler: Filler
    numbers_show_groups: bool

    def __call__(self, values: Sequence[NDArray]) -> NDArray:
        out = coordinates_of(self.codes, values)
        has_gap = np.zeros(len(out), bool)
        for code, own in zip(self.codes, values, strict=True):
            if code.reading.role != "value or blank":
                has_gap |= np.isnan(own)
        self.filler.fill(out, has_gap.nonzero()[0])
        for code, span in zip(self.codes, spans_of(self.codes), strict=True):
            if code.weight != 1:
                out[:, span] *= code.weight
        return out
