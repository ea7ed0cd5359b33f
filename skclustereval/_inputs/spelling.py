"""Numbers, dates and categories that are written as text.

Python's `float` and `fromisoformat` do the parsing. The patterns here only recognise what those
refuse, so that a message can say how to mend it.
"""

import calendar
import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from .sampling import random_rows

# If none of this many texts can be parsed, the others are not tried.
TRIAL_TEXTS = 200
_TRUTH = {"true": 1, "yes": 1, "false": 0, "no": 0}
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)

_WORDLIKE = re.compile(r"[^\W_]")
# As in "3+", "<5" and "10-19", or a code: "02134", a phone number, or too long for a float.
_STEP = re.compile(r"[<>=≤≥ ]*\d")
_CODE = re.compile(r"0\d+|\+\d{8,}|\d{16,}")
_SEPARATORS = {
    'thousands=","': re.compile(r"[-+]?\d{1,3}(,\d{3})+(\.\d+)?"),
    'decimal=","': re.compile(r"[-+]?\d+,\d+"),
    'thousands=".", decimal=","': re.compile(r"[-+]?\d{1,3}(\.\d{3})+(,\d+)?|[-+]?\d+,\d+"),
    'thousands=" ", decimal=","': re.compile(r"[-+]?\d{1,3}( \d{3})+(,\d+)?|[-+]?\d+,\d+"),
    'thousands=" "': re.compile(r"[-+]?\d{1,3}( \d{3})+(\.\d+)?"),
}
_AMOUNT = r"-?\d[\d.,'\s]*"
_WITH_UNIT = re.compile(
    rf"[-(]?([A-Z]{{0,2}}[$€£¥₹₩₽]|[A-Z]{{3}} |Rs\.?)\s*{_AMOUNT}[kKMB)]?"  # $1,200 and EUR 12
    rf"|{_AMOUNT}([%°$€£]\w?|[kKM]|[^\W\d]{{2,8}}|(?<= )([^\W\d][23]?|sq\.? ?\w+\.?))"  # 45%, 3 m
    rf"|\({_AMOUNT}\)|\d{{1,3}}(['\s]\d{{3}})+([.,]\d+)?"  # (3.9) and 1'200
)
_MONTH = f"({'|'.join(calendar.month_abbr[1:])})[a-z]*"
_DAYS = (
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d",
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    rf"\d\d?\w*[- ]{_MONTH}[-., ]+\d{{2,4}}",
    rf"{_MONTH}\.? \d\d?\w*,? \d{{4}}",
)
_DATE = re.compile(rf"([a-z]+, )?({'|'.join(_DAYS)})([ T,]+\d\d?:.*)?", re.IGNORECASE)


def text_of(cell: object) -> str:
    return (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)).strip()


def is_wordlike(text: str) -> bool:
    """Whether it has a letter or a digit, as "?" and "-" have not."""
    return _WORDLIKE.search(text) is not None


def is_step(text: str) -> bool:
    return _STEP.match(text) is not None


def is_code(text: str) -> bool:
    return _CODE.fullmatch(text) is not None


def _number(text: str) -> float:
    try:
        return np.nan if "_" in text else float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan


def _time(text: str, local_time: bool = False) -> float:
    """In nanoseconds, as a whole number."""
    try:
        moment = datetime.fromisoformat(f"{text}-01" if len(text) == len("2020-07") else text)
    except ValueError:
        return np.nan
    if moment.tzinfo:
        moment = (moment if local_time else moment.astimezone(UTC)).replace(tzinfo=None)
    return (moment - _EPOCH) // _MICROSECOND * 1000


def _parsed(parse: Callable[[str], float], texts: Sequence[str]) -> NDArray:
    if all(math.isnan(parse(texts[i])) for i in random_rows(len(texts), TRIAL_TEXTS)):
        return np.full(len(texts), np.nan)
    return np.fromiter(map(parse, texts), np.float64, len(texts))


def numbers_in(texts: Sequence[str]) -> NDArray:
    """NaN for each text that is no number."""
    return _parsed(_number, texts)


def dates_in(texts: Sequence[str], local_time: bool = False) -> NDArray:
    """NaN for each text that is no ISO date. Eight digits alone are a number."""
    return _parsed(lambda text: _time(text, local_time) if "-" in text else np.nan, texts)


def key_of(level: object) -> Hashable:
    """Equal for all spellings of one category: " Pro" and "pro", "2" and 2.0, "Yes" and True."""
    if isinstance(level, timedelta):
        return level // _MICROSECOND * 1000
    text = text_of(level)
    if math.isfinite(number := _number(text)):
        with suppress(ValueError):
            return int(text)  # which keeps every digit
        return number
    if "-" in text and not math.isnan(time := _time(text)):
        return time
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _TRUTH.get(text, text)


def looks_like_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def has_unit(text: str) -> bool:
    return _WITH_UNIT.fullmatch(text) is not None


def has_separator(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _SEPARATORS.values())


def separator_options(spelled: Sequence[str], plain: Sequence[str]) -> list[str]:
    """The options of `read_csv` that would read both the `spelled` numbers and the `plain` ones."""
    points = [text for text in plain if "." in text]
    options = [
        option
        for option, pattern in _SEPARATORS.items()
        if all(map(pattern.fullmatch, [*spelled, *(points if "decimal" in option else ())]))
    ]
    # A longer option that only adds to a shorter one says nothing new.
    return [each for each in options if not any(o != each and o in each for o in options)]


def unit_advice(name: Hashable, amounts: Sequence[str]) -> str:
    """A line of pandas that keeps only the numbers."""
    has_decimal_comma = any(re.search(r",\d\d?(\D|$)", text) for text in amounts)
    line = f"X[{name!r}]"
    if any(text.startswith("(") for text in amounts):  # an accountant's minus
        line += ".str.replace('(', '-')"
    point = "," if has_decimal_comma else "."
    line += f".str.replace(r'[a-z][.]|m[23]$|[^-{point}0-9]', '', regex=True)"
    if has_decimal_comma:
        line += ".str.replace(',', '.')"
    return f"If all are in one unit, replace the column with {line}"


def holds_a_number(text: str) -> bool:
    """As ">80000" does, and a spreadsheet's "#DIV/0!" does not."""
    return not text.startswith("#") and any(map(str.isdigit, text))


def date_options(name: Hashable, dates: Sequence[str]) -> str:
    """The options of `read_csv` that would read these dates."""
    options = f'parse_dates=[{name!r}], date_format="mixed"'
    starts = [match for text in dates if (match := re.match(r"(\d\d?)[-/.](\d\d?)\D", text))]
    if any(int(match[1]) > 12 for match in starts):
        return f"{options}, dayfirst=True"
    if starts and all(int(match[2]) <= 12 for match in starts):
        return f"{options}, and dayfirst=True if the day comes first"
    return options
