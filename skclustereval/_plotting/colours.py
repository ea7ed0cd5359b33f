"""The displays' colours."""

from .._runtime.extras import optional

# Okabe and Ito's colours, which colour-blind readers can tell apart.
CYCLE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
BLUE, ORANGE, GREEN, PINK, SKY, RED = CYCLE
INK, GREY = "#222222", "#777777"


def colours(count: int) -> list[str]:
    """Different colours for up to 40 clusters."""
    if count <= len(CYCLE):
        return list(CYCLE[:count])
    library = optional("matplotlib", "plot")
    shades = [*library.colormaps["tab20"].colors, *library.colormaps["tab20b"].colors]
    shades = [shade for shade in shades[::2] + shades[1::2] if len(set(shade)) > 1]  # grey is noise
    return [library.colors.to_hex(shades[i % len(shades)]) for i in range(count)]
