"""Which candidates to try: those that the user lists, or a search for k."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from .._inputs.arrays import check_count, is_number
from .._runtime.types import Params
from .._structure.repeats import count_distinct, most_clusters
from .sweep import Sweep

MOST_CANDIDATES = 10_000
# Every k is tried up to this one. Beyond it, each is this much larger than the last.
LAST_DENSE_K, GROWTH = 10, 1.25
# The search ends after this many unpromising k in a row.
PATIENCE = 3


def _check_count(count: float, what: str, advice: str) -> None:
    if count > MOST_CANDIDATES:
        raise ValueError(
            f"{what} over {MOST_CANDIDATES:,} candidates, which is the limit. {advice}"
        )


def read_k_values(k_values: Any) -> list[int]:
    """Sorted Python ints without repeats."""
    if isinstance(k_values, str) or not isinstance(k_values, Iterable):
        raise TypeError(
            f"k_values must be a list or range, such as range(2, 11), not {k_values!r}."
        )
    values = list(islice(k_values, MOST_CANDIDATES + 1))
    _check_count(len(values), "k_values has", "Pass fewer, or None to search in growing steps.")
    for k in values:
        if not (is_number(k) and float(k).is_integer() and k >= 1):
            raise ValueError(f"k_values must hold positive integers, but has {k!r}.")
    if not values:
        raise ValueError("k_values is empty. Pass at least one k, such as range(2, 11).")
    if isinstance(k_values, tuple) and len(values) == 2:
        low, high = map(int, values)
        raise ValueError(
            f"k_values={k_values} could mean a range or two values. Pass range({low}, {high}) "
            f"for every k from {low} to {high - 1}, or [{low}, {high}] for just those two."
        )
    return sorted(set(map(int, values)))


def read_grid(param_grid: Any, n_iter: int | None, seed: int) -> list[Params]:
    """Every point of a grid, or `n_iter` random ones."""
    if n_iter is not None:
        check_count("n_iter", n_iter, or_none=True)
        _check_count(n_iter, "n_iter asks for", "Pass a smaller one.")
        points = ParameterSampler(param_grid, n_iter, random_state=seed)
    elif _has_distribution(param_grid):
        raise ValueError(
            "param_grid has a distribution. Pass n_iter, the number of points to draw."
        )
    else:
        points = ParameterGrid(param_grid)
        _check_count(points.__len__(), "param_grid has", "Pass n_iter to try a random few of them.")
    grid: list[Params] = [{name: _plain(each[name]) for name in each} for each in points]
    if not grid:
        raise ValueError("param_grid is empty. Pass a dict from parameter names to lists.")
    return grid


def _has_distribution(param_grid: object) -> bool:
    parts = param_grid if isinstance(param_grid, Sequence) else [param_grid]
    grids = [part for part in parts if isinstance(part, Mapping)]
    return any(hasattr(values, "rvs") for grid in grids for values in grid.values())


def _plain(value: object) -> object:
    """Some clusterers refuse NumPy's integers, which np.arange yields."""
    return value.item() if isinstance(value, np.generic) else value


def growing_steps(top: float) -> list[int]:
    """2 to 10, and then ever larger steps, up to `top`."""
    ks = list(range(2, LAST_DENSE_K + 1))
    while ks[-1] < top:
        ks.append(int(ks[-1] * GROWTH))
    return [k for k in ks if k <= top]


def search_k(sweep: Sweep, name: str) -> None:
    """Go on past k=10 while a better k is plausible, and then try the peak's neighbours."""

    def tried() -> list[int]:
        return [each.params[name] for each in sweep.candidates]

    def evaluate(ks: Iterable[int]) -> None:
        sweep.evaluate([{name: k} for k in ks], order=lambda params: params[name])

    # At least 2, so that a sweep can say why that fails.
    evaluate(growing_steps(max(2, most_clusters(sweep.data, LAST_DENSE_K))))
    count = PATIENCE
    while _worth_going_on(sweep):
        # Counting distinct rows keeps the search from climbing toward a cluster for each.
        last, root = tried()[-1], math.sqrt(count_distinct(sweep.data, sweep.data.n))
        at_edge = sweep.ranked[0] in sweep.candidates[-2:]
        steps = [k for k in growing_steps((2 if at_edge else GROWTH) * root) if k > last]
        if not steps:
            break
        evaluate(steps[:count])
        count *= 2
    while sweep.ranked and (ks := _around(sweep.ranked[0].params[name], tried())):
        evaluate(ks)


def _worth_going_on(sweep: Sweep) -> bool:
    if not sweep.ranked:
        return False
    if (leader := sweep.ranked[0]).passed_over:  # outliers have taken every cluster so far
        return True
    best = sweep.values[sweep.candidates.index(leader)]
    return any(sweep.criterion.is_promising(value, best) for value in sweep.values[-PATIENCE:])


def _around(peak: int, tried: list[int]) -> list[int]:
    """Up to four untried k on each side of the peak, as far as the nearest tried ones."""
    place = tried.index(peak)
    sides = tried[max(place - 1, 0)], tried[min(place + 1, len(tried) - 1)]
    between = {round(k) for side in sides for k in np.linspace(peak, side, 6).tolist()}
    return sorted(between - set(tried))
