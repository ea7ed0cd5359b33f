"""The words of texts in any script.

Python's `\\w` leaves out vowel signs, and so breaks Hindi words. Chinese and Thai have no spaces,
so their words are learned from the texts: a word is a string that recurs among varied neighbours
(Feng et al., Computational Linguistics 30, 2004).
"""

import math
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
_HIRAGANA, _KATAKANA = "\u3041-\u309f", "\u30a1-\u30fa\u30fc\uff66-\uff9f"
_THAI_AND_KIN = "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"  # Lao, Burmese and Khmer
# Chinese particles and pronouns, which end a word as a space would.
_CHINESE_STOPS = "的了吗嗎呢吧啊我你他她们們很这這那是"
# A single kanji is a noun if one of these particles follows, and otherwise a verb's stem.
_PARTICLES = "がをはのにでともへ"

# In characters; and for Thai and its kin, in letters with their vowels.
LONGEST_HAN_WORD, LONGEST_THAI_WORD = 4, 7
# A string is part of a longer word if one neighbour goes with it more often than this.
BOUND_SHARE = 0.75
# Words are learned from about this many characters.
LEARNED_CHARACTERS = 300_000
UNSEEN_COST = math.log(LEARNED_CHARACTERS)

Units = tuple[str, ...]


@cache
def _marks() -> str:
    """Vowel signs, accents and joiners."""
    marks = (chr(i) for i in range(0x300, 0x2000) if unicodedata.category(chr(i)).startswith("M"))
    return "".join(marks) + "\u200c\u200d"


@cache
def _patterns() -> tuple[re.Pattern, re.Pattern, re.Pattern]:
    """For a character that scikit-learn's pattern misreads, for a token, and for one unit."""
    unspaced, marks = _HAN + _HIRAGANA + _KATAKANA + _THAI_AND_KIN, _marks()
    letter = f"[^\\W{unspaced}]"
    token = (
        f"(?P<run>[{_HAN}]{{2,}}|[{_THAI_AND_KIN}]+)|[{_HAN}](?=[{_PARTICLES}])"
        f"|[{_KATAKANA}]{{2,}}|{letter}(?:{letter}|[{marks}])+"
    )
    # Some Thai and Lao vowels are letters, written before or after their consonant.
    unit = f"[\u0e40-\u0e44\u0ec0-\u0ec4]?.[{marks}\u0e30\u0e32\u0e33\u0eb0\u0eb2\u0eb3]*"
    return re.compile(f"[{unspaced}{marks}]"), re.compile(token), re.compile(unit)


def has_plain_words(text: str) -> bool:
    """Whether scikit-learn's default pattern finds the text's words."""
    return text.isascii() or not _patterns()[0].search(text.lower())


def _tokens(text: str) -> Iterator[re.Match]:
    text = unicodedata.normalize("NFC", text).replace("İ", "i").lower()  # Turkish
    if not re.search(f"[{_HIRAGANA}{_KATAKANA}]", text):
        text = re.sub(f"[{_CHINESE_STOPS}]", " ", text)
    return _patterns()[1].finditer(text)


def _units(run: str) -> Units:
    return tuple(_patterns()[2].findall(run))


def _longest_word(units: Units) -> int:
    return LONGEST_HAN_WORD if _is_han(units) else LONGEST_THAI_WORD


def _is_han(units: Units) -> bool:
    return units[0] >= _HAN[0]


class WordFinder:
    """Splits texts into words, having learned those of the scripts without spaces."""

    def __init__(self, texts: Iterable[str]) -> None:
        runs = {token["run"] for text in texts for token in _tokens(text) if token["run"]}
        # In an order that follows neither the rows' nor the alphabet's.
        shuffled = sorted(runs, key=lambda run: (zlib.crc32(run.encode()), run))
        share = LEARNED_CHARACTERS / max(sum(map(len, runs)), 1)
        self._costs = _learn([_units(run) for run in shuffled[: math.ceil(share * len(runs))]])
        self._split_runs: dict[str, list[str]] = {}

    def __call__(self, text: str) -> list[str]:
        words = []
        for token in _tokens(text):
            if (run := token["run"]) is None:
                words.append(token[0])
                continue
            if run not in self._split_runs:
                self._split_runs[run] = self._split(_units(run))
            words += self._split_runs[run]
        return words

    def _split(self, units: Units) -> list[str]:
        """The words of two units or more, in the likeliest division of a run."""
        totals, starts, longest = [0.0], [0], _longest_word(units)
        for end in range(1, len(units) + 1):
            best, first = totals[-1] + self._costs.get(units[end - 1 : end], UNSEEN_COST), end - 1
            for start in range(max(end - longest, 0), end - 1):
                if (total := totals[start] + self._costs.get(units[start:end], math.inf)) < best:
                    best, first = total, start
            totals.append(best)
            starts.append(first)
        words, end = [], len(units)
        while end:
            if end - starts[end] > 1:
                words.append("".join(units[starts[end] : end]))
            end = starts[end]
        return words or _without_evidence(units)


def _without_evidence(units: Units) -> list[str]:
    """A short run is taken for a word. Most Chinese words have two characters."""
    if len(units) <= _longest_word(units):
        return ["".join(units)]
    return ["".join(units[i : i + 2]) for i in range(0, len(units) - 1, 2) if _is_han(units)]


def _learn(runs: list[Units]) -> dict[Units, float]:
    """Minus the logarithm of the frequency of each unit, and of each word."""
    counts = Counter(
        run[start : start + length]
        for run in runs
        for length in range(1, _longest_word(run) + 2)
        for start in range(len(run) - length + 1)
    )
    bound = {
        part
        for string, count in counts.items()
        for part in (string[1:], string[:-1])
        if len(part) > 1 and count > BOUND_SHARE * counts[part]
    }
    words = {
        string
        for string, count in counts.items()
        if 1 < len(string) <= _longest_word(string) and count > 1 and string not in bound
    }
    phrases = {
        word
        for word in words
        for cut in range(2, len(word) - 1)
        if word[:cut] in words and word[cut:] in words
    }
    units, total = {string for string in counts if len(string) == 1}, sum(map(len, runs))
    return {string: math.log(total / counts[string]) for string in units | (words - phrases)}
