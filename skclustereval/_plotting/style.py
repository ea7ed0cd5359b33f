"""What the displays share."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._runtime.extras import optional
from .colours import INK

# matplotlib is optional, so its own types cannot be named.
type Axes = Any

LARGEST_FONT, SMALLEST_FONT = 9, 5

# A heat map's cells fill the axes, and have sharp edges.
CELLS = {"aspect": "auto", "interpolation": "nearest"}


def new_axes(width: float, height: float, rows: int = 1, columns: int = 1) -> Axes:
    """Of a new figure: one, or an array of them."""
    pyplot = optional("matplotlib.pyplot", "plot")
    return pyplot.subplots(rows, columns, figsize=(width, height), layout="constrained")[1]


def fitting_font(inches: float, count: int) -> tuple[float, int]:
    """The font for names stacked in this height, and every how many of them fit."""
    font = float(np.clip(0.7 * 72 * inches / count, SMALLEST_FONT, LARGEST_FONT))
    return font, math.ceil(font * count / (72 * inches))


def annotate_cells(ax: Axes, texts: NDArray, dark: NDArray) -> None:
    """Write in a heat map's cells, if they are large enough."""
    width, height = 72 * ax.bbox.size / ax.figure.dpi / texts.shape[::-1]
    longest = max(map(len, texts.flat))
    if (font := min(8, 0.7 * height, 1.3 * width / max(longest, 1))) < SMALLEST_FONT:
        return
    for (row, column), text in np.ndenumerate(texts):
        colour = "white" if dark[row, column] else INK
        ax.text(column, row, text, ha="center", va="center", fontsize=font, color=colour, **LITERAL)


def literal_legend(ax: Axes, **options: Any) -> None:
    for text in ax.legend(fontsize=9, **options).get_texts():
        text.update(LITERAL)


def shortened(text: object, most: int) -> str:
    """One line of at most `most` characters, with both ends: names often differ last."""
    line = " ".join(str(text).split())
    if len(line) <= most:
        return line
    return f"{line[: most // 2]}\N{HORIZONTAL ELLIPSIS}{line[-((most - 1) // 2) :]}"


# Users' text is neither mathematics nor TeX.
LITERAL = {"parse_math": False, "usetex": False}
