"""Finding out what a table's columns are, and reading those that are of use."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.columns import Column, read_places
from .._inputs.layout import check_index, check_layout
from .._inputs.meaning import Meaning
from .._inputs.roles import NAMES_ROWS, SAYS_NOTHING, Role
from .._inputs.spelling import holds_a_number
from .._inputs.tables import column_names, take_rows
from .._runtime.notices import warn
from .._runtime.types import TableLike
from .gaps import rows_without_values
from .reading import Reading, reading_of
from .wishes import Wishes


class Survey(NamedTuple):
    """What a table's columns turned out to be."""

    readings: list[Reading]
    # For each reading, its values in the `rows` of X that have both weight and a value.
    values: list[NDArray]
    rows: NDArray
    # By the columns' places: why each is left out, and what is worth saying of one that is used.
    left_out: dict[int, str]
    remarks: dict[int, str]


def survey(X: TableLike, weights: NDArray, wishes: Wishes) -> Survey:
    names, rows = column_names(X), weights.nonzero()[0]
    X = X if len(rows) == len(weights) else take_rows(X, rows)
    left_out = {j: "as you asked" for j, name in enumerate(names) if wishes.ignores(name)}
    places = [j for j in range(len(names)) if j not in left_out]
    check_index(X)
    cells = read_places(X, places)
    meanings = list(map(wishes.meaning_of, cells))
    check_layout(cells, meanings, rows)

    has_cell = ~rows_without_values([each.column.missing for each in meanings], len(rows))
    used: dict[int, tuple[Meaning, Role]] = {}
    for place, meaning in zip(places, meanings, strict=True):
        role = wishes.role_of(meaning.column if has_cell.all() else meaning.column.take(has_cell))
        if doubt := meaning.doubt:
            doubt.report(names[place], "The column is left out.")
            left_out[place] = f"dates written like {doubt.example!r}. {doubt.advice[:-1]}"
        elif role in NAMES_ROWS + SAYS_NOTHING:
            has_blanks = role == "constant" and meaning.column.missing[has_cell].any()
            left_out[place] = "constant, but for a few blanks" if has_blanks else role
        else:
            used[place] = meaning, role

    gaps = [meaning.column.missing for meaning, role in used.values() if role != "value or blank"]
    has_value = ~rows_without_values(gaps, len(rows)) if gaps else has_cell
    found = Survey([], [], rows[has_value], left_out, {})
    weights = weights[found.rows]
    for place, (meaning, role) in used.items():
        column = meaning.column if has_value.all() else meaning.column.take(has_value)
        had_words = meaning.unread is not None and bool(meaning.unread.any())
        reading = reading_of(column, place, role, weights, had_words)
        found.readings.append(reading)
        found.values.append(reading.values(column))
        if meaning.unread is not None:
            found.remarks[place] = _parsing_remark(cells[places.index(place)], meaning)
    return found


def _parsing_remark(cells: Column, meaning: Meaning) -> str:
    """It is also a warning where numbers are lost, as they may be all the largest ones."""
    remark = f"{meaning.column.kind}s read from text"
    if count := np.count_nonzero(is_lost := meaning.column.missing & ~cells.missing):
        assert cells.categories is not None
        assert meaning.unread is not None
        lost = cells.values[meaning.unread if meaning.unread.any() else is_lost]
        texts = list(map(str, cells.categories[np.unique(lost)]))
        cell = next(filter(holds_a_number, texts), texts[0])
        some = f"the cell {cell!r}" if count == 1 else f"{count:,} cells such as {cell!r}"
        remark += f", with {some} as missing"
        if holds_a_number(cell):
            warn(f"Column {cells.name!r} has {remark}. Mend such cells, if their values matter.")
    return remark
