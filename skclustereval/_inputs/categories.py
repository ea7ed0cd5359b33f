"""Categories by any spelling: letter case, padding and type do not make a new one."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from .columns import Column
from .spelling import is_wordlike, key_of


def _is_sign(key: Hashable) -> bool:
    return isinstance(key, str) and key != "" and not is_wordlike(key)


def as_categories(column: Column) -> Column:
    """With one level for each category, named by its commonest spelling.

    A blank is missing. So is a sign such as "?", if it is the only sign among words.
    """
    column = column.as_category()
    assert column.categories is not None
    cells, counts = column.categories.tolist(), column.level_counts()
    commonest_first = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    spellings: dict[Hashable, list[int]] = {}
    for place in commonest_first.tolist():
        spellings.setdefault(key_of(cells[place]), []).append(place)
    spellings.pop("", None)
    if len(signs := list(filter(_is_sign, spellings))) == 1 < len(spellings):
        del spellings[signs[0]]

    levels, renumbered = np.empty(len(spellings), object), np.full(len(cells) + 1, -1)
    for level, key in enumerate(sorted(spellings, key=lambda key: (isinstance(key, str), key))):
        cell = cells[spellings[key][0]]
        levels[level] = cell.strip() if isinstance(cell, str) else cell
        renumbered[spellings[key]] = level
    codes = renumbered[column.places()]
    return Column(column.name, "category", codes.clip(0), codes < 0, levels)


def codes_as_fitted(column: Column, levels: NDArray) -> NDArray:
    """Each row's place among fitted levels: -1 if it is new, and NaN if it is missing."""
    column = column.as_category()
    assert column.categories is not None
    places = {key_of(level): place for place, level in enumerate(levels.tolist())}
    signs_are_levels = any(map(_is_sign, places))

    def code(key: Hashable) -> float:
        is_missing = key == "" or (_is_sign(key) and not signs_are_levels)
        return places.get(key, np.nan if is_missing else -1)

    codes = [code(key_of(cell)) for cell in column.categories.tolist()]
    return np.array([*codes, np.nan])[column.places()]
