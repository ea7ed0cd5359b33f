"""Refusing a file that was loaded with the wrong separator, or with rows that are not data."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._runtime.types import TableLike
from .arrays import is_instance
from .columns import Column
from .meaning import Meaning
from .spelling import text_of

# A total is the sum of at least this many other values, to within this share for its rounding.
FEWEST_TERMS, ROUNDING = 8, 1e-4
# A row of units is among this many first rows. Headers that recur are at most this share of all.
TOP_ROWS, HEADER_SHARE = 2, 0.1
_UNNAMED = re.compile(r"Unnamed: [1-9]\d*|_duplicated_\d+")


def check_index(X: TableLike) -> None:
    """Under a title of one cell, pandas takes all but the last column for an index."""
    if not (is_instance(X, "pandas", "DataFrame") and X.shape[1] == 1 < X.index.nlevels):
        return
    if not any(X.index.names) and all(isinstance(cell, str) for cell in X.index[0]):
        raise ValueError(
            f"X has one column, {X.columns[0]!r}, since a title stands above its file's header. "
            "Pass skiprows=1 to pandas' read_csv."
        )


def check_layout(cells: Sequence[Column], meanings: Sequence[Meaning], rows: NDArray) -> None:
    """`cells` are the columns as they arrived, and `rows` the numbers of their rows in X."""
    _check_separator(cells)
    if (place := _header_under_title(cells)) is not None:
        raise ValueError(
            f"Row {rows[place]} of X holds the columns' names, and a title stands in their place. "
            f"Pass header={rows[place] + 1} to pandas' read_csv."
        )
    if len(places := _header_rows(cells, meanings)):
        found, shown = rows[places].tolist(), ", ".join(map(repr, _texts_in(cells, places[0])[:4]))
        is_nameless = [column.name for column in cells] == list(range(len(cells)))
        lines = [row + (not is_nameless) for row in found]
        raise ValueError(
            f"Row {found[0]} of X is a header or a row of units ({shown}), and not data. Drop "
            f"it, or pass skiprows={lines} to pandas' read_csv."
        )
    if total := _total_row([each.column for each in meanings]):
        place, name = total
        is_last = place == len(rows) - 1
        raise ValueError(
            f"Row {rows[place]} of X is a total: its {name!r} is the sum of the other rows'. Drop "
            f"it, or pass {'skipfooter=1' if is_last else f'skiprows=[{rows[place] + 1}]'} to "
            "pandas' read_csv."
        )


def _check_separator(cells: Sequence[Column]) -> None:
    if len(cells) != 1 or cells[0].categories is None:
        return
    for separator in ";\t|,":
        if separator in str(cells[0].name):
            raise ValueError(
                f"X has one column, {cells[0].name!r}, since its file has another separator. Pass "
                f"sep={separator!r} to pandas' read_csv."
            )


def _texts_in(cells: Sequence[Column], place: int) -> list[str]:
    known = [column for column in cells if not column.missing[place]]
    return [text_of(c.categories[c.values[place]]) for c in known if c.categories is not None]


def _header_under_title(cells: Sequence[Column]) -> int | None:
    filled = [column for column in cells if not column.missing.all()]
    unnamed = [column for column in filled if _UNNAMED.fullmatch(str(column.name))]
    if not unnamed or 2 * len(unnamed) < len(filled):
        return None
    place = int(np.argmin([column.missing[:100] for column in unnamed], axis=1).max())
    return place if len(set(_texts_in(unnamed, place))) == len(unnamed) else None


def _header_rows(cells: Sequence[Column], meanings: Sequence[Meaning]) -> NDArray:
    """Rows without a number that repeat the names, or are at the top and have units instead."""
    if not cells:
        return np.empty(0, np.intp)
    n = len(cells[0].missing)
    texts = [c for c in cells if c.categories is not None and isinstance(c.name, str)]
    repeats = [_rows_with(column, str(column.name)) for column in texts]
    # A ticked box often holds its own name.
    repeats = [rows for rows in repeats if len(rows) <= max(1, HEADER_SHARE * n)]
    places, counts = np.unique(np.concatenate([np.empty(0, np.intp), *repeats]), return_counts=True)
    places = places[counts >= max(2, len(cells) / 2)]
    pairs = zip(cells, meanings, strict=True)
    parsed = [column for column, each in pairs if each.unread is not None]
    if not len(places):
        top = range(min(n, TOP_ROWS))
        places = np.array([i for i in top if _are_units(_texts_in(parsed, i))], np.intp)
    for each in meanings:
        if each.column.kind == "number":
            places = places[each.column.missing[places]]
    return places


def _are_units(texts: list[str]) -> bool:
    """Unlike "n/a" in each column, or a spreadsheet's errors."""
    return len(set(texts) - {""}) >= 2 and any(text[:1].isalpha() for text in texts)


def _rows_with(column: Column, text: str) -> NDArray:
    assert column.categories is not None
    (levels,) = (column.categories.astype(object) == text).nonzero()
    return np.isin(column.places(), levels).nonzero()[0] if len(levels) else levels


def _total_row(columns: Sequence[Column]) -> tuple[int, object] | None:
    """One column's sum may match by chance, so it must be in the last row or have company."""
    names: dict[int, list] = {}
    for column in columns:
        if column.kind == "number" and np.count_nonzero(column.values) > FEWEST_TERMS:
            place, whole = int(column.values.argmax()), column.values.sum(dtype=np.float64)
            if np.isfinite(whole) and abs(whole / 2 - column.values[place]) < ROUNDING * whole:
                names.setdefault(place, []).append(column.name)
    n_numbers = sum(column.kind == "number" for column in columns)
    for place, own in names.items():
        is_last = place == len(columns[0].values) - 1
        if len(own) >= max(2 - is_last, n_numbers / 10):
            return place, own[0]
    return None
