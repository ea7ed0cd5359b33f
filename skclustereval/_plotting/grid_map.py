"""The scores of a grid of two parameters, as a heat map."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._model.naming import value_text
from .style import CELLS, LITERAL, Axes, annotate_cells, shortened

MOST_TICKS = 20


class GridAxis(NamedTuple):
    name: str
    ticks: list[str]
    places: NDArray  # of each candidate


def grid_axes(results: Mapping[str, NDArray]) -> list[GridAxis] | None:
    """The two parameters, the one with more values first, if the candidates form such a grid."""
    axes = []
    for name in [name for name in results if name.startswith("param_")]:
        values = results[name].tolist()
        distinct = list({repr(value): value for value in values}.values())
        if all(isinstance(value, Real) for value in distinct):
            distinct.sort()
        place = {repr(value): i for i, value in enumerate(distinct)}
        if len(distinct) > 1:
            ticks = [shortened(value_text(value), 28) for value in distinct]
            places = np.array([place[repr(value)] for value in values])
            axes.append(GridAxis(name.removeprefix("param_"), ticks, places))
    if len(axes) != 2:
        return None
    cells, count = set(zip(axes[0].places, axes[1].places, strict=True)), len(results["score"])
    # Random draws would leave nearly every cell empty.
    is_grid = len(cells) == count and 3 * count >= len(axes[0].ticks) * len(axes[1].ticks)
    return sorted(axes, key=lambda axis: -len(axis.ticks)) if is_grid else None


def draw_grid(
    ax: Axes, grid: list[GridAxis], scores: NDArray, title: str
) -> tuple[Axes, NDArray, NDArray]:
    """Return the image, and each candidate's column and row."""
    across, down = grid
    cells = np.full((len(down.ticks), len(across.ticks)), np.nan)
    cells[down.places, across.places] = scores
    image = ax.imshow(cells, cmap="Blues", origin="lower", **CELLS)
    for axis, own in ((ax.xaxis, across), (ax.yaxis, down)):
        step = math.ceil(len(own.ticks) / MOST_TICKS)
        is_crowded = own is across and len("".join(own.ticks[::step])) > 60
        slanted = {"rotation": 30, "ha": "right"} if is_crowded else {}
        axis.set_ticks(range(0, len(own.ticks), step), own.ticks[::step], **slanted, **LITERAL)
        axis.set_label_text(own.name, **LITERAL)
    texts = np.where(np.isnan(cells), "", np.char.mod("%.3f", cells))
    annotate_cells(ax, texts, image.norm(np.nan_to_num(cells)) > 0.6)
    ax.figure.colorbar(image, ax=ax).set_label(title, **LITERAL)
    return image, across.places, down.places
