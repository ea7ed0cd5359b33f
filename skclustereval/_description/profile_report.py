"""A profile of clusters, and its text and notebook forms."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._runtime import html
from .._runtime.extras import optional
from .._runtime.stored import Stored
from .._runtime.wording import percent
from .effects import MISSING

if TYPE_CHECKING:
    import pandas as pd

# The text gives this many features, or terms, of each cluster, and none weaker than this.
FEATURES_SHOWN, TERMS_SHOWN, WEAKEST = 4, 8, 0.15
OWN_TERM_RATIO = 1.5
FRAME_COLUMNS = ("cluster", "feature", "value", "inside", "outside", "effect")


@dataclass(frozen=True, eq=False, repr=False)
class ClusterProfile(Stored):
    """What `profile_clusters` found. Print it, or show it in a notebook.

    Attributes
    ----------
    sizes : dict
        The rows in each cluster. A row of weight w > 1 counts w times.
    typical_rows : dict of ndarray
        Each cluster's most typical rows, by their places in X, the most typical first.
    n_noise : int
        The rows that are in no cluster.
    table : dict of ndarray
        The columns of `to_frame`, with dates as nanoseconds, and what the text is made from:
        each entry's `kind`, the share of rows in which it is `known`, and for equal medians the
        shares `beyond` them.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import profile_clusters
    >>> iris = load_iris(as_frame=True)
    >>> profile = profile_clusters(iris.target_names[iris.target], iris.data)
    >>> profile.sizes
    {'setosa': 50, 'versicolor': 50, 'virginica': 50}
    >>> profile.describe("setosa")[0]
    'median petal length (cm) 1.5, against 4.9 elsewhere'
    """

    sizes: dict[Hashable, float]
    typical_rows: dict[Hashable, NDArray]
    n_noise: int
    table: dict[str, NDArray]

    def to_frame(self) -> "pd.DataFrame":  # noqa: UP037  (pandas may be absent)
        """Return every comparison as a pandas DataFrame, the strongest first in each cluster.

        Returns
        -------
        pandas.DataFrame
            Columns `cluster`, `feature`, `value`, `inside`, `outside` and `effect`. For a
            number, `value` is missing, and `inside` and `outside` are medians. For a
            category or a term they are shares of the rows. The `value` "(missing)" stands
            for the rows that have none.

        Examples
        --------
        >>> from skclustereval import profile_clusters
        >>> profile_clusters([0, 0, 1, 1], [[1], [3], [7], [9]]).to_frame()
           cluster feature value  inside  outside  effect
        0        0       0  None     2.0      8.0    -1.0
        1        1       0  None     8.0      2.0     1.0
        """
        pandas, kinds = optional("pandas", "pandas"), self.table["kind"]
        columns = {name: self.table[name] for name in FRAME_COLUMNS}
        for kind, convert in (("date", pandas.Timestamp), ("duration", pandas.Timedelta)):
            for name in ("inside", "outside") if (rows := kinds == kind).any() else ():
                columns[name] = columns[name].astype(object)
                columns[name][rows] = [convert(_time(kind, value)) for value in columns[name][rows]]
        return pandas.DataFrame(columns)

    def entries(self, cluster: Hashable) -> NDArray:
        """Return the places in `table` of a cluster's telling features, one for a column."""
        if cluster not in self.sizes:
            raise KeyError(f"There is no cluster {cluster!r}.")
        table, chosen = self.table, dict[Hashable, int]()
        rows = (table["cluster"] == cluster).nonzero()[0]
        effects, is_term = table["effect"][rows], table["kind"][rows] == "term"
        # A column that few rows have says little, however it differs among those.
        strengths = np.abs(effects) * table["known"][rows]
        # A term that the cluster lacks tells only if it beats all that the cluster has.
        least = np.where(is_term, effects.max(initial=WEAKEST) + 1e-9, WEAKEST)
        # Even a cluster's own words are in few of its texts, so for those the ratio counts.
        is_own = table["inside"][rows] >= OWN_TERM_RATIO * table["outside"][rows]
        telling = (strengths >= least) | (is_term & (effects > 0) & (is_own | (effects >= WEAKEST)))
        order = np.argsort(-strengths[telling].round(12), kind="stable")
        for i in rows[telling][order].tolist():
            # What a cluster has tells more than what it lacks, if it is nearly as strong.
            first = chosen.setdefault(table["feature"][i], i)
            lack = -table["effect"][first] if table["kind"][first] == "share" else 0
            if 0 < lack < 2 * table["effect"][i]:
                chosen[table["feature"][i]] = i
        return np.array(list(chosen.values()), np.intp)

    def describe(self, cluster: Hashable) -> list[str]:
        """Return the phrases that the text form gives for one cluster."""
        entries, table = self.entries(cluster), self.table
        if not len(entries):
            return ["no column sets it apart"]
        is_term, is_higher = table["kind"][entries] == "term", table["effect"][entries] > 0
        phrases = {i: self._phrase(i) for i in entries[~is_term][:FEATURES_SHOWN]}
        for title, marks in (("top terms", is_higher), ("lower than elsewhere", ~is_higher)):
            if len(terms := entries[is_term & marks][:TERMS_SHOWN]):
                words = ", ".join(map(feature_text, table["feature"][terms]))
                phrases[terms[0]] = f"{title}: {words}"
        return [phrases[i] for i in entries if i in phrases]

    def inside_text(self, entry: int) -> str:
        """Return one entry's median or share, in a few characters."""
        kind, inside = self.table["kind"][entry], self.table["inside"][entry]
        other = 0 if kind in ("date", "duration") else np.nan
        return percent(inside) if kind in ("share", "term") else _shown(kind, inside, other)[0]

    def _phrase(self, i: int) -> str:
        entry = {name: column[i] for name, column in self.table.items()}
        feature, kind = feature_text(entry["feature"]), entry["kind"]
        inside, outside = entry["inside"], entry["outside"]
        if kind == "share":
            what = feature_text(entry["feature"], entry["value"])
        elif inside != outside:
            here, elsewhere = _shown(kind, inside, outside)
            return f"median {feature} {here}, against {elsewhere} elsewhere"
        elif entry["beyond"] is None:
            return (
                f"{feature} tends to be {'higher' if entry['effect'] > 0 else 'lower'} than "
                f"elsewhere, though both medians are {self.inside_text(i)}"
            )
        else:
            side, inside, outside = entry["beyond"]
            what = f"{feature} {side} its median of {self.inside_text(i)}"
        return f"{percent(inside)} have {what}, against {percent(outside)}"

    def _rows(self) -> Iterator[tuple[str, str, list[str], str]]:
        total = sum(self.sizes.values())
        for cluster, size in self.sizes.items():
            rows = f"{size:,.0f} row{'s' * (size != 1)} ({percent(size / total)})"
            typical = ", ".join(map(str, self.typical_rows[cluster]))
            yield str(cluster), rows, self.describe(cluster), typical

    def _noise_note(self) -> str:
        return f"Noise: {self.n_noise:,} rows, left out" if self.n_noise else ""

    def __repr__(self) -> str:
        blocks = [
            "\n  ".join([f"Cluster {name}: {size}", *phrases, f"typical rows: {typical}"])
            for name, size, phrases, typical in self._rows()
        ]
        return "\n".join([*blocks, self._noise_note()]).rstrip()

    def _repr_html_(self) -> str:
        heads = "cluster", "size", "what sets it apart", "typical rows"
        rows = [(name, size, "\n".join(lines), best) for name, size, lines, best in self._rows()]
        return html.literal(html.table(heads, rows, self._noise_note()))


def feature_text(feature: Hashable, value: object = None) -> str:
    """A column, or one of its values."""
    name = f"column {feature}" if isinstance(feature, int) else str(feature)
    if value is None:
        return name
    if isinstance(value, str) and value == MISSING:
        return f"no {name}"
    if isinstance(value, float) and abs(value) < 1 << 24 and float(np.float32(value)) == value:
        value = np.float32(value)  # which prints 0.1 as the user wrote it
    return f"{name} = {value!s}"


def _time(kind: str, nanoseconds: float) -> np.datetime64 | np.timedelta64:
    return (np.datetime64 if kind == "date" else np.timedelta64)(round(nanoseconds / 1e3), "us")


def _shown(kind: str, a: float, b: float) -> Sequence[str]:
    """Two values, with few digits but enough to tell them apart."""
    if kind == "date":
        unit = next((name for name, size in _DATE_UNITS.items() if abs(a - b) > 2 * size), "us")
        return [str(_time(kind, x).astype(f"M8[{unit}]")).replace("T", " ") for x in (a, b)]
    if kind == "duration":
        longest = max(abs(a), abs(b))
        name = next((name for name, size in _UNITS.items() if longest >= 2 * size), "seconds")
        return [f"{text} {name}" for text in _shown("number", a / _UNITS[name], b / _UNITS[name])]
    digits = next((count for count in range(3, 17) if _text(a, count) != _text(b, count)), 17)
    return _text(a, digits), _text(b, digits)


def _text(x: float, digits: int) -> str:
    return f"{x:,.0f}" if 10**digits <= abs(x) + 0.5 < 1e15 else f"{x:,.{digits}g}"


_UNITS = {"days": 86400e9, "hours": 3600e9, "minutes": 60e9, "seconds": 1e9}
_DATE_UNITS = {"D": _UNITS["days"], "s": _UNITS["seconds"]}
