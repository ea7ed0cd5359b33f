"""What part a column can play: whether it describes the rows, only names them, or says nothing."""

import re
from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .columns import Column
from .meaning import MOST_LEVELS
from .spelling import text_of

Role = Literal[
    "measurement",
    "category",
    "two-valued",
    "value or blank",
    "an identifier",
    "free text",
    "constant",
    "empty",
]
NAMES_ROWS = ("an identifier", "free text")
SAYS_NOTHING = ("constant", "empty")

# One value and blanks are a yes and a no if this share is blank. Fewer blanks are only gaps.
BLANK_SHARE = 0.1
# With fewer rows, only its name can show that a column is an identifier.
FEWEST_ROWS = 20
# Categories are names if the commonest of them cover under this share of the rows.
COVERED = 0.2
# Running numbers take at least this share of their range, and no gap is over the second share.
PACKED, WIDEST_GAP = 1 / 6, 0.1
# They have under a fifth of the repeats that chance would give, which must be at least this many.
CHANCE_REPEATS = 7
_THINGS = (
    "account|card|case|client|cust|customer|emp|employee|invoice|item|member|order|patient|"
    "policy|product|record|row|serial|session|ticket|transaction|user"
)
# These names say that whole numbers are labels.
_LABEL_NAME = re.compile(
    rf"(?i:(^|[\W_])(({_THINGS}|u|uu|gu)?id|key|sku)$|^id[\W_]|^Unnamed: 0(\.\d+)?$)|[a-z](Id|ID)$"
)
# These do so only if hardly any number is repeated.
_SERIAL_NAME = re.compile(
    rf"^(index|idx|no\.?|row.?names?)$|^phone(.?number)?$|({_THINGS})[\W_]?(no|nr|num|number|code)\.?$",
    re.IGNORECASE,
)


def role_of(column: Column) -> Role:
    """Of a column from `meaning_of`. It does not depend on the order of the rows."""
    values = column.values[~column.missing] if column.missing.any() else column.values
    if not len(values):
        return "empty"
    low, high = values.min(), values.max()
    if low == high:
        return "value or blank" if column.missing.mean() > BLANK_SHARE else "constant"
    if column.kind in ("date", "duration"):
        return "measurement"
    if _holds_for_all(lambda some: (some == low) | (some == high), values):
        return "two-valued"
    if column.kind == "category":
        return _role_of_names(column) or "category"
    if column.kind == "ordered" or not _holds_for_all(lambda some: np.floor(some) == some, values):
        return "measurement"
    return _role_of_whole_numbers(str(column.name).strip(), values)


def _holds_for_all(test: Callable[[NDArray], NDArray], values: NDArray) -> bool:
    """The first few values mostly settle it."""
    return bool(test(values[:100]).all() and test(values).all())


def _role_of_names(column: Column) -> Role | None:
    """Of categories that nearly all rows have to themselves. None for ordinary ones."""
    assert column.categories is not None
    counts = column.level_counts()
    is_named = _LABEL_NAME.search(str(column.name).strip()) is not None
    if not (_are_names(counts) and (counts.sum() >= FEWEST_ROWS or is_named)):
        return None
    has_words = np.mean([" " in text_of(level) for level in column.categories[:200]]) > 0.5
    return "free text" if has_words else "an identifier"


def _are_names(counts: NDArray) -> bool:
    n, commonest = counts.sum(), np.sort(counts)[-MOST_LEVELS:]
    return bool(counts[counts <= 2].sum() > n / 2 or commonest.sum() < COVERED * n)


def _role_of_whole_numbers(name: str, values: NDArray) -> Role:
    distinct, counts = np.unique(values, return_counts=True)
    if np.isinf(distinct).any():
        return "measurement"
    if _LABEL_NAME.search(name):
        is_index = name.startswith("Unnamed") and len(distinct) > MOST_LEVELS
        return "an identifier" if is_index or _are_names(counts) else "category"
    n, repeats = len(values), len(values) - len(distinct)
    if _SERIAL_NAME.search(name) and n >= FEWEST_ROWS and repeats <= n / 100:
        return "an identifier"
    span = float(int(distinct[-1]) - int(distinct[0]) + 1)
    is_packed = (
        n >= max(FEWEST_ROWS, PACKED * span) and np.diff(distinct).max() <= WIDEST_GAP * span
    )
    by_chance = n + span * np.expm1(-n / span)  # among n numbers drawn evenly from the span
    is_running = is_packed and by_chance >= max(CHANCE_REPEATS, 5 * repeats)
    return "an identifier" if is_running else "measurement"
