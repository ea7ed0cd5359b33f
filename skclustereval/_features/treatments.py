"""Saying what was done with each column."""

from collections.abc import Hashable, Mapping

import numpy as np
from numpy.typing import NDArray

from .._runtime.html import literal, table
from .coding import Code

AS_GIVEN = "kept in its own unit"
NAMES_SHOWN, NAMES_LEFT_OUT = 12, 60


def treatment_of(
    code: Code, values: NDArray, are_categories_minor: bool, remark: str | None
) -> str:
    reading, words = code.reading, [] if remark is None else [remark]
    if reading.role == "value or blank":
        assert reading.levels is not None
        words.append(f"{str(reading.levels[0])!r} or blank, as 1 or 0")
    elif np.isnan(values).any():
        words.append("mostly missing, and imputed" if np.isnan(values).mean() > 0.5 else "imputed")
    if reading.role == "category":
        pooled = (
            f", with all but its {code.width - 1} commonest levels as one"
            if code.has_others
            else ""
        )
        words.append(f"one-hot encoded{pooled}")
    elif code.scale is not None:
        if reading.kind == "ordered":
            words.append("numbered in order")
        words.append("scaled" if code.scale.knee is None else "scaled, with its long tail drawn in")
    elif not code.is_categorical:
        words.append(AS_GIVEN)
    elif reading.role == "two-valued":
        words.append("two-valued, as 0 or 1")
    if code.is_categorical and are_categories_minor:
        words.append("given little weight, as the numbers show groups")
    if code.weight != 1:
        words.append(f"weighted by {code.weight:.2g}")
    return "; ".join(words)


def _grouped(treatments: Mapping[Hashable, str]) -> dict[str, str]:
    """From each treatment to a short list of its columns."""
    groups: dict[str, list[str]] = {}
    for name, treatment in treatments.items():
        groups.setdefault(treatment, []).append(str(name))
    return {what: _listed(names, what) for what, names in groups.items()}


def _listed(names: list[str], treatment: str) -> str:
    if treatment == AS_GIVEN and len(names) > NAMES_SHOWN:
        return f"{len(names):,} of numbers"
    shown = names[: NAMES_LEFT_OUT if treatment.startswith("left out") else NAMES_SHOWN]
    return ", ".join(shown) + (f" and {len(names) - len(shown):,} more" if names != shown else "")


def summary(treatments: Mapping[Hashable, str]) -> str:
    parts = (f"{names} ({what})" for what, names in _grouped(treatments).items())
    return f"Columns: {'; '.join(parts)}."


def treatments_html(treatments: Mapping[Hashable, str]) -> str:
    """A row for each column or, in a wide table, for each treatment."""
    rows = [(str(name), what) for name, what in treatments.items()]
    if len(rows) > 10 * NAMES_SHOWN:
        rows = [(names, what) for what, names in _grouped(treatments).items()]
    return literal(table(["column", "treatment"], rows, "What was done with each column"))
