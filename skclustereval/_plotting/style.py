"""What the displays share."""

from typing import Any

from .._runtime.extras import optional

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
)
CYCLE = (BLUE, ORANGE, GREEN, PINK, SKY, RED)
INK, GREY = "#222222", "#777777"


def subplots(rows: int, columns: int, size: tuple[float, float], **options: Any) -> tuple[Any, Any]:
    """A new figure, and its axes as a flat array."""
    pyplot = optional("matplotlib.pyplot", "plot")
    figure, axes = pyplot.subplots(
        rows, columns, figsize=size, layout="constrained", squeeze=False, **options
    )
    return figure, axes.ravel()


def shortened(text: object, most: int) -> str:
    """One line of at most `most` characters, with both ends: names often differ last."""
    line = " ".join(str(text).split())
    if len(line) <= most:
        return line
    return f"{line[: most // 2]}\N{HORIZONTAL ELLIPSIS}{line[-((most - 1) // 2) :]}"


# Users' text is neither mathematics nor TeX.
LITERAL = {"parse_math": False, "usetex": False}
