"""What a column's cells mean: numbers or dates, even if they arrive as text, or else categories.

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
from .categories import as_categories
from .columns import MOST_SORTED, Column, Kind
from .sampling import random_rows

# With more distinct values than this, numbers are no list of answers or codes.
MOST_LEVELS = 30
# A measurement may have words in this share of its cells, or in this many.
STRAY_SHARE, STRAY_CELLS = 0.1, 2
# With more distinct values than this, it may have as many distinct words, in up to half its cells.
STRAY_SPELLINGS = 10
# A step such as "3+" is a level, and no slip of the hand, if this share of the cells has it.
STEP_SHARE = 0.01
# The spellings that are examined for a message.
EXAMINED = 2000


class Doubt(NamedTuple):
    """Cells that hold numbers or dates, in a spelling that cannot be read without a guess."""

    kind: Kind
    example: str
    advice: str
    concerns: Callable[[str], bool]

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
        if is_value.sum() > STRAY_SPELLINGS >= is_stray.sum():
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

    def doubt(self) -> Doubt | None:
        """About the words that look like values."""
        name, words = self.column.name, self.among(self.is_word)[:EXAMINED]
        if self.kind == "date":
            dates = list(filter(spelling.looks_like_date, words))
            if not dates:
                return None
            advice = self._advice([spelling.date_options(name, dates)], spelling.looks_like_date)
            return Doubt("date", dates[0], advice, spelling.looks_like_date)
        spelled = list(filter(spelling.has_separator, words))
        if spelled and (options := spelling.separator_options(spelled, self.among(self.is_parsed))):
            advice = self._advice(options, spelling.has_separator)
            if np.count_nonzero(self.counts) <= MOST_LEVELS:
                advice += " If they are labels, name the column in `categorical`."
            return Doubt("number", spelled[0], advice, spelling.has_separator)
        if len(amounts := list(filter(spelling.has_unit, words))) > MOST_LEVELS:
            advice = spelling.unit_advice(name, amounts)
            return Doubt("number", amounts[0], advice, spelling.has_unit)
        return None

    def _advice(self, options: list[str], concerns: Callable[[str], bool]) -> str:
        """`read_csv` converts a column only if it can read every cell."""
        assert self.column.categories is not None
        is_unparsed = np.isnan(self.values) & (self.counts > 0)
        strays = self.column.categories[is_unparsed & ~self._marked(concerns, is_unparsed)]
        missing = f"na_values={list(map(str, strays[:MOST_LEVELS]))}, " if len(strays) else ""
        return f"Pass {missing}{' or '.join(options)} to pandas' read_csv."

    def would_be_values(self, doubt: Doubt) -> bool:
        """Whether the column is a measurement, once the doubted words are read."""
        is_value = self.is_parsed | self._marked(doubt.concerns, self.is_word)
        return is_value.sum() > 2 and self.are_values(is_value)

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
    if column.kind != "category" or _are_names(column):
        return Meaning(column)
    is_declared = column.is_declared and np.count_nonzero(column.level_counts()) <= MOST_LEVELS
    if (typed := column.as_number()) is not None:
        is_code = is_declared and typed.kind == "number"
        return Meaning(as_categories(column) if is_code else typed)
    kinds: tuple[Kind, ...] = ("number", "date")
    for kind in kinds:
        texts = _Texts(column, kind, local_time)
        is_measured = texts.is_parsed.sum() > 1 and texts.are_values(texts.is_parsed)
        # A few other dates among ISO ones are slips. A few "1,200" are a column's largest values.
        doubt = None if is_measured and kind == "date" else texts.doubt()
        if doubt and texts.would_be_values(doubt):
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
    places = np.arange(EXAMINED)
    some = column.categories[random_rows(len(column.categories), EXAMINED)]
    trial = meaning_of(Column(column.name, "category", places, places < 0, some))
    return trial.column.kind == "category" and trial.doubt is None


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
    if (doubt := texts.doubt()) and not (expects_words and texts.are_values(texts.is_parsed)):
        raise ValueError(doubt.message(name))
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
