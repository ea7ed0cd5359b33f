"""How one column differs between each cluster and the rest."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.columns import Column
from .._inputs.labels import members_of
from .._inputs.roles import Role
from .._metrics.labeling import Labeling

# The value that stands for having none.
MISSING = "(missing)"
# Of more categories or terms than this, each cluster lists only as many of its strongest.
MOST_LISTED = 30
# Rarer categories than these cannot describe a cluster: they are names or free text.
MOST_COUNTED = 2000


class Effects(NamedTuple):
    """Rows of the profile's table. `kind` is a column's kind, or "share" or "term"."""

    cluster: NDArray
    feature: NDArray
    value: NDArray
    inside: NDArray
    outside: NDArray
    effect: NDArray
    kind: NDArray
    # The share of the rows that have a value: inside or outside, whichever is less.
    known: NDArray
    # Where the medians are equal: None, or a side of them and its share inside and outside.
    beyond: NDArray

    @classmethod
    def of(cls, cluster: NDArray, **columns: object) -> Effects:
        """Where any column may be one value for all rows, and is by default None."""
        count = len(cluster)
        values: dict[str, Any] = {"cluster": cluster, "known": np.ones(count)} | columns
        for name in cls._fields:
            if not isinstance(value := values.get(name), np.ndarray):
                values[name] = np.fromiter([value] * count, object, count)
        return cls(**values)

    @classmethod
    def joined(cls, parts: Sequence[Effects]) -> Effects:
        none = np.empty(0)
        nothing = cls.of(none.astype(np.intp), inside=none, outside=none, effect=none)
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def take(self, rows: NDArray) -> Effects:
        return Effects(*(column[rows] for column in self))

    def strongest_first(self, clusters: NDArray) -> dict[str, NDArray]:
        """Of a category's two equal and opposite effects, the one that it has comes first."""
        order = np.lexsort((self.effect < 0, -np.abs(self.effect).round(12), self.cluster))
        table = {name: column[order] for name, column in self._asdict().items()}
        return table | {"cluster": clusters[table["cluster"]]}


def of_column(
    column: Column, role: Role, name: Hashable, groups: Labeling
) -> tuple[list[Effects], NDArray]:
    """The column's effects, and how odd each row's value is in its cluster, from 0 to 1."""
    if (times := column.as_number()) is not None and times.kind in ("date", "duration"):
        column = times  # even if they are stored as ordered categories
    if column.categories is not None or (
        role != "measurement" and column.kind not in ("date", "duration")
    ):
        column = column.as_category()
        assert column.categories is not None
        levels = np.append(column.categories.astype(object), MISSING)
        codes = np.where(column.missing, len(levels) - 1, column.values)
        return _of_categories(codes, levels, name, groups)
    effects, oddness = _of_numbers(column, name, groups)
    if column.missing.any():
        levels = np.array([None, MISSING])
        gaps, gap_oddness = _of_categories(column.missing.astype(np.intp), levels, name, groups)
        effects += [each.take(each.value == MISSING) for each in gaps]
        oddness += gap_oddness
    return effects, oddness


def _shares(held: NDArray, overall: NDArray, totals: NDArray) -> tuple[NDArray, NDArray]:
    """From the weight that each cluster has of each thing: its share inside, and outside."""
    return held / totals[:, None], ((overall - held) / (totals.sum() - totals)[:, None]).clip(0, 1)


def strongest(effects: NDArray) -> tuple[NDArray, NDArray]:
    """The cells to list, of a (clusters, things) array."""
    order = np.argsort(-effects, axis=1, kind="stable")[:, :MOST_LISTED]
    return np.arange(len(effects)).repeat(order.shape[1]), order.ravel()


def _of_categories(
    codes: NDArray, levels: NDArray, name: Hashable, groups: Labeling
) -> tuple[list[Effects], NDArray]:
    overall = np.bincount(codes, groups.weights.values, len(levels))
    commonest = np.argsort(-overall, kind="stable")[:MOST_COUNTED]
    kept = np.sort(commonest[overall[commonest] > 0])
    if len(kept) < 2:
        return [], np.zeros(len(codes))
    places = np.full(len(levels), len(kept))
    places[kept] = np.arange(len(kept))
    cells = groups.codes.astype(np.intp) * (len(kept) + 1) + places[codes]
    sums = np.bincount(cells, groups.weights.values, groups.count * (len(kept) + 1))
    held = sums.reshape(groups.count, -1)
    inside, outside = _shares(held[:, :-1], overall[kept], groups.totals)
    oddness = 1 - np.pad(inside, [(0, 0), (0, 1)]).take(cells)
    clusters, listed = at = strongest(np.abs(inside - outside))
    shares = {"inside": inside[at], "outside": outside[at], "effect": (inside - outside)[at]}
    effects = Effects.of(clusters, feature=name, value=levels[kept][listed], kind="share", **shares)
    return [effects], oddness


def mid_ranks(is_new: NDArray, below: NDArray) -> NDArray:
    """The weight below each sorted value, with half of that of its ties.

    `is_new` tells whether each value after the first differs from the one before it. `below` is
    the weight before each place, and ends with the total.
    """
    starts = np.r_[0, is_new.nonzero()[0] + 1, len(below) - 1]
    return ((below[starts[:-1]] + below[starts[1:]]) / 2).repeat(np.diff(starts))


def _of_numbers(column: Column, name: Hashable, groups: Labeling) -> tuple[list[Effects], NDArray]:
    order = column.values.argsort()
    order = order[~column.missing[order]] if column.missing.any() else order
    values, codes = column.values[order], groups.codes[order]
    weights = np.ones(len(order)) if groups.weights.given is None else groups.weights.values[order]
    below = np.r_[0, weights.cumsum()]
    ranks = mid_ranks(values[1:] != values[:-1], below) / below[-1]
    totals = np.bincount(codes, weights, groups.count)
    sizes = np.bincount(codes, minlength=groups.count)
    mean_ranks = np.bincount(codes, weights * ranks, groups.count) / np.where(totals > 0, totals, 1)
    (clusters,) = ((sizes > 0) & (sizes < len(order))).nonzero()
    deltas = (2 * mean_ranks[clusters] - 1) * below[-1] / (below[-1] - totals[clusters])
    members = members_of(codes, groups.count)
    ladder, whole = _Ladder(values, weights, below), groups.totals.sum()
    medians = np.array([ladder.medians(members[c]) for c in clusters]).reshape(-1, 2)
    beyond = np.full(len(clusters), None)
    for i in (medians[:, 0] == medians[:, 1]).nonzero()[0]:
        own = groups.totals[clusters[i]]
        beyond[i] = ladder.telling_side(members[clusters[i]], medians[i, 0], deltas[i], own, whole)
    known = np.minimum(totals / groups.totals, (below[-1] - totals) / (whole - groups.totals))
    oddness = np.zeros(len(column.values))
    oddness[order] = 2 * np.abs(ranks - mean_ranks[codes])
    effects = Effects.of(
        clusters,
        feature=name,
        inside=medians[:, 0],
        outside=medians[:, 1],
        effect=deltas.clip(-1, 1),
        kind=column.kind,
        known=known[clusters].clip(0, 1),
        beyond=beyond,
    )
    return [effects], oddness


class _Ladder(NamedTuple):
    """A column's values in order. A cluster's members are places among them."""

    values: NDArray
    weights: NDArray
    below: NDArray  # the weight before each place

    def medians(self, members: NDArray) -> tuple[float, float]:
        """The weighted median of the members, and that of all the others."""
        values, weights, below = self
        own = np.r_[0, weights[members].cumsum()]
        halves = np.array([1 - 1e-12, 1 + 1e-12]) / 2
        inside = members[own[1:].searchsorted(own[-1] * halves)]
        # Skip the members that come before the others' halfway point.
        goal = (below[-1] - own[-1]) * halves
        skipped = own[(below[members] - own[:-1]).searchsorted(goal)]
        outside = below[1:].searchsorted(goal + skipped).clip(0, len(values) - 1)
        return values[inside].astype(float).mean(), values[outside].astype(float).mean()

    def telling_side(
        self, members: NDArray, median: float, delta: float, own: float, whole: float
    ) -> tuple[str, float, float] | None:
        """The side of a common median whose share shows most of the effect, if one does.

        `own` and `whole` are the weights of the cluster and of all rows, with or without a value.
        """
        low, high = (self.values.searchsorted(median, side) for side in ("left", "right"))
        sides = (
            ("above", 1, members[members >= high], self.below[-1] - self.below[high]),
            ("below", -1, members[members < low], self.below[low]),
        )
        best, most = None, abs(delta) / 2
        for side, sign, beyond, overall in sides:
            held = self.weights[beyond].sum()
            inside, outside = float(held / own), float(max(overall - held, 0) / (whole - own))
            if (shown := np.sign(delta) * sign * (inside - outside)) > most:
                best, most = (side, inside, outside), shown
        return best
