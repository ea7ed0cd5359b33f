"""What a column's cells mean: numbers or dates that arrive as text, and categories by any spelling.

The encoder, Gower's distance, the profiles, the checks and the assigner all read columns this way.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._runtime.notices import warn
from . import spelling
from .columns import MOST_SORTED, Column, Kind
from .sampling import random_rows

# With more distinct values than this, numbers are no list of answers or codes.
MOST_LEVELS = 30
# A measurement may have words in this share of its cells, or in this many.
STRAY_SHARE, STRAY_CELLS = 0.1, 2
# If it has many distinct values, it may have words in up to half, of this many spellings.
STRAY_SPELLINGS = 3
# A step such as "3+" is a level, and no slip of the hand, if this share of the cells has it.
STEP_SHARE = 0.01
# The spellings that are examined for a message.
EXAMINED = 2000


class Doubt(NamedTuple):
    """Cells that hold numbers or dates, in a spelling that cannot be read without a guess."""

    kind: Kind
    example: str
    advice: str

    def message(self, name: Hashable) -> str:
        what = "numbers written like" if self.kind == "number" else "dates written like"
        return f"Column {name!r} has {what} {self.example!r}, which are not read. {self.advice}"

    def report(self, name: Hashable, outcome: str) -> None:
        """A table means something without its dates, but hardly without a measurement."""
        if self.kind != "date":
            raise ValueError(self.message(name))
        warn(f"{self.message(name)} {outcome}")


class Meaning(NamedTuple):
    column: Column
    # Of a column of text that became numbers or dates: marks the rows that had words instead.
    unread: NDArray | None = None
    doubt: Doubt | None = None


class _Texts:
    """A column's distinct cells, as numbers or dates where they can be parsed as such."""

    def __init__(self, column: Column, kind: Kind, local_time: bool = False) -> None:
        assert column.categories is not None
        self.column, self.kind = column, kind
        self.counts = column.level_counts()
        self.texts = list(map(spelling.text_of, column.categories))
        if kind == "number":
            self.values = spelling.numbers_in(self.texts)
        else:
            self.values = spelling.dates_in(self.texts, local_time)
        self.is_parsed = ~np.isnan(self.values) & (self.counts > 0)
        self.is_word = np.isnan(self.values) & (self.counts > 0)
        self.is_word[self.is_word] = list(map(_says_something, self.among(self.is_word)))

    def among(self, marked: NDArray) -> list[str]:
        return list(compress(self.texts, marked.tolist()))

    def are_values(self, is_value: NDArray) -> bool:
        """Whether the marked texts make the column what it is, and other words are strays."""
        is_stray = self.is_word & ~is_value
        values, strays = self.counts[is_value].sum(), self.counts[is_stray].sum()
        if is_value.sum() > MOST_LEVELS and is_stray.sum() <= STRAY_SPELLINGS:
            return bool(values > strays)
        return bool(values > strays and strays <= max(STRAY_CELLS, STRAY_SHARE * (values + strays)))

    def are_labels(self) -> bool:
        """Whether the numbers name categories, as in "1", "2" and "3+", or in "02134"."""
        labels = self.counts[self._marked(spelling.is_code, self.is_parsed)].sum()
        if self.is_parsed.sum() <= MOST_LEVELS:
            labels += self.counts[self._marked(spelling.is_step, self.is_word)].sum()
        return bool(labels > max(1, STEP_SHARE * self.counts.sum()))

    def _marked(self, test: Callable[[str], bool], among: NDArray) -> NDArray:
        marked = among.copy()
        marked[among] = list(map(test, self.among(among)))
        return marked

    def doubt(self) -> tuple[Doubt, NDArray] | None:
        """About the words that look like values, and marks on those."""
        name, words = self.column.name, self.among(self.is_word)[:EXAMINED]
        if self.kind == "date":
            if not (dates := list(filter(spelling.looks_like_date, words))):
                return None
            advice = f"Pass {spelling.date_options(name, dates)} to pandas' read_csv."
            return Doubt("date", dates[0], advice), self._marked(
                spelling.looks_like_date, self.is_word
            )
        spelled = list(filter(spelling.has_separator, words))
        if spelled and (options := spelling.separator_options(spelled, self.among(self.is_parsed))):
            advice = f"Pass {' or '.join(options)} to pandas' read_csv."
            return Doubt("number", spelled[0], advice), self._marked(
                spelling.has_separator, self.is_word
            )
        if len(amounts := list(filter(spelling.has_unit, words))) > MOST_LEVELS:
            cleaning = f"X[{name!r}].str.replace(r'[^-.\\d]', '', regex=True)"
            advice = (
                f"Keep only the numbers, as with {cleaning} if they have a decimal point or none."
            )
            return Doubt("number", amounts[0], advice), self._marked(
                spelling.has_unit, self.is_word
            )
        return None

    def meaning(self) -> Meaning:
        column = self.column
        values = np.append(self.values, np.nan)[column.places()]
        missing = np.isnan(values)
        values[missing] = 0
        unread = np.append(self.is_word, False)[column.places()]
        return Meaning(Column(column.name, self.kind, values, missing), unread)


def _says_something(text: str) -> bool:
    return spelling.is_wordlike(text) and text.casefold() != "nan"


def meaning_of(column: Column, local_time: bool = False) -> Meaning:
    """Decide a column's kind from its values."""
    if column.kind != "category":
        return Meaning(column)
    if _are_names(column):
        return Meaning(column)
    is_declared = column.is_declared and np.count_nonzero(column.level_counts()) <= MOST_LEVELS
    if (typed := column.as_number()) is not None:
        is_code = is_declared and typed.kind == "number"
        return Meaning(as_categories(column) if is_code else typed)
    kinds: tuple[Kind, ...] = ("number", "date")
    for kind in kinds:
        texts = _Texts(column, kind, local_time)
        is_measured = texts.are_values(texts.is_parsed)
        if (found := texts.doubt()) and not (is_measured and kind == "date"):
            doubt, is_doubted = found
            is_value = texts.is_parsed | is_doubted
            if is_value.sum() > 2 and texts.are_values(is_value):
                return Meaning(as_categories(column), doubt=doubt)
        are_codes = is_declared and not texts.is_word.any()
        if is_measured and (kind == "date" or not (are_codes or texts.are_labels())):
            return texts.meaning()
    return Meaning(as_categories(column))


def _are_names(column: Column) -> bool:
    """Whether it has a great many distinct texts, and a sample shows that they are only text."""
    assert column.categories is not None
    if len(column.categories) <= MOST_SORTED:
        return False
    some = column.categories[random_rows(len(column.categories), EXAMINED)]
    trial = meaning_of(
        Column(column.name, "category", np.arange(EXAMINED), np.zeros(EXAMINED, bool), some)
    )
    return trial.column.kind == "category" and trial.doubt is None


def as_categories(column: Column) -> Column:
    """With one level for each category, however it is spelled, named by its commonest spelling.

    A blank is missing. So is a sign such as "?", if it is the only sign among words.
    """
    column = column.as_category()
    assert column.categories is not None
    counts = column.level_counts()
    commonest_first = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    keys = {i: spelling.key_of(column.categories[i]) for i in commonest_first}
    known = {i: key for i, key in keys.items() if key != ""}
    signs = {
        key for key in known.values() if isinstance(key, str) and not spelling.is_wordlike(key)
    }
    if len(signs) == 1 < len(set(known.values())):
        known = {i: key for i, key in known.items() if key not in signs}
    spellings: dict[Hashable, int] = {}
    for i, key in known.items():
        spellings.setdefault(key, i)
    in_order = sorted(spellings, key=lambda key: (isinstance(key, str), key))
    places = {key: place for place, key in enumerate(in_order)}
    renumbered = np.full(len(counts) + 1, -1)
    renumbered[list(known)] = [places[key] for key in known.values()]
    cells = column.categories.astype(object)[[spellings[key] for key in in_order]]
    levels = np.fromiter(
        (c.strip() if isinstance(c, str) else c for c in cells), object, len(cells)
    )
    codes = renumbered[column.places()]
    return Column(column.name, "category", codes.clip(0), codes < 0, levels)


def codes_as_fitted(column: Column, levels: NDArray) -> NDArray:
    """Each row's place among fitted levels, by any spelling: -1 if it is new, NaN if missing."""
    column = column.as_category()
    assert column.categories is not None
    places: dict[Hashable, float] = {spelling.key_of(level): i for i, level in enumerate(levels)}
    has_signs = any(isinstance(key, str) and not spelling.is_wordlike(key) for key in places)

    def code(key: Hashable) -> float:
        is_sign = isinstance(key, str) and not spelling.is_wordlike(key)
        return places.get(key, np.nan if key == "" or (is_sign and not has_signs) else -1)

    codes = [code(spelling.key_of(level)) for level in column.categories]
    return np.array([*codes, np.nan])[column.places()]


def measured_as_fitted(column: Column, kind: Kind, expects_words: bool = False) -> Column:
    """A column of new rows, as the numbers, dates or durations that it held in `fit`."""
    name = column.name
    if column.missing.all():
        return Column(name, kind, np.zeros(len(column.missing)), column.missing)
    if (typed := column.as_number()) is not None:
        if typed.kind != kind and {typed.kind, kind} != {"number", "boolean"}:
            raise ValueError(f"Column {name!r} held {kind}s in fit, but now holds {typed.kind}s.")
        return typed
    texts = _Texts(column, "date" if kind == "date" else "number")
    if (found := texts.doubt()) and not (expects_words and texts.are_values(texts.is_parsed)):
        raise ValueError(found[0].message(name))
    words, n_words = texts.among(texts.is_word), texts.counts[texts.is_word].sum()
    is_text = n_words > STRAY_CELLS and not (texts.is_parsed.any() or expects_words)
    if is_text or kind == "duration":
        example = (words or texts.texts)[0]
        raise ValueError(f"Column {name!r} held {kind}s in fit, but now holds text: {example!r}.")
    if words and not expects_words:
        warn(
            f"Column {name!r} held {kind}s in fit, so text such as {words[0]!r} counts as missing."
        )
    return replace(texts.meaning().column, kind=kind)
