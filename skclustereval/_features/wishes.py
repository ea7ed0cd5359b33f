"""What the user has said of a table's columns."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._inputs.arrays import is_number
from .._inputs.categories import as_categories, codes_as_fitted
from .._inputs.columns import Column
from .._inputs.meaning import Meaning, meaning_of
from .._inputs.roles import NAMES_ROWS, Role, role_of
from .._inputs.spelling import key_of


@dataclass(frozen=True)
class Wishes:
    """By the columns' names."""

    ignore: Collection[Hashable] = ()
    categorical: Collection[Hashable] = ()
    ordered: Mapping[Hashable, Sequence] = field(default_factory=dict)
    weights: Mapping[Hashable, float] = field(default_factory=dict)

    def check(self, names: list[Hashable]) -> None:
        """Against the names of a table's columns."""
        for option, wanted in vars(self).items():
            if unknown := [name for name in wanted if name not in names]:
                shown = names if len(names) <= 50 else f"{names[:50]} and more"
                raise ValueError(f"{option} names {unknown[0]!r}, but X's columns are {shown}.")
        if both := [name for name in self.ordered if name in self.categorical]:
            raise ValueError(f"Column {both[0]!r} is in both categorical and ordered. Choose one.")
        for name, levels in self.ordered.items():
            is_list = np.ndim(levels) == 1 or isinstance(levels, range)
            if not is_list or len({key_of(level) for level in levels}) < max(2, len(levels)):
                raise ValueError(
                    f"ordered[{name!r}] must list 2 or more distinct levels, not {levels!r}."
                )
        for name, weight in self.weights.items():
            if not (is_number(weight) and 0 <= weight < np.inf):
                raise ValueError(f"weights[{name!r}] must be a number from 0 up, not {weight!r}.")

    def ignores(self, name: Hashable) -> bool:
        return name in self.ignore or self.weights.get(name) == 0

    def insists_on(self, name: Hashable) -> bool:
        return name in self.categorical or name in self.ordered or name in self.weights

    def meaning_of(self, column: Column, local_time: bool = False) -> Meaning:
        if column.name in self.ordered:
            return Meaning(_in_order(column, self.ordered[column.name]))
        if column.name in self.categorical:
            return Meaning(as_categories(column))
        return meaning_of(column, local_time)

    def role_of(self, column: Column) -> Role:
        role = role_of(column)
        if role in NAMES_ROWS and self.insists_on(column.name):
            return "category" if column.kind == "category" else "measurement"
        return role


def _in_order(column: Column, order: Sequence) -> Column:
    levels = np.fromiter(order, object, len(order))
    codes = codes_as_fitted(column, levels)
    if (is_new := codes < 0).any():
        column = column.as_category()
        assert column.categories is not None
        (level,) = column.categories[column.values[is_new][:1]].tolist()
        raise ValueError(
            f"Column {column.name!r} has the value {level!r}, which its levels in ordered lack: "
            f"{list(order)}."
        )
    places = np.nan_to_num(codes).astype(np.intp)
    return Column(column.name, "ordered", places, np.isnan(codes), levels)


def read_wishes(params: Mapping[str, Any], names: list[Hashable]) -> Wishes:
    """From an encoder's parameters."""

    def listed(option: str) -> tuple:
        choice = () if params[option] is None else params[option]
        is_name = isinstance(choice, str) or (isinstance(choice, tuple) and choice in names)
        return tuple(choice) if np.iterable(choice) and not is_name else (choice,)

    def mapped(option: str) -> dict:
        given = {} if params[option] is None else params[option]
        if not hasattr(given, "items"):
            raise TypeError(f"{option} must be a dict from column names, not {given!r}.")
        return dict(given.items())

    wishes = Wishes(listed("ignore"), listed("categorical"), mapped("ordered"), mapped("weights"))
    wishes.check(names)
    return wishes
