"""The values of k that a sweep tries."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

LARGEST_DEFAULT_K = 10


def allowed_clusters(n_rows: int, n_distinct: int) -> int:
    """The most clusters that have a silhouette; at least 2, so that a sweep can say why not."""
    return max(2, min(n_rows - 1, n_distinct))


def check_k_values(k_values: Any, most_clusters: int) -> list[int]:
    """Sorted Python ints without repeats; by default 2..10, as far as the data allows."""
    if k_values is None:
        return list(range(2, min(LARGEST_DEFAULT_K, most_clusters) + 1))
    if isinstance(k_values, str) or not isinstance(k_values, Iterable):
        raise TypeError(
            f"k_values must be a list or range, such as range(2, 11), not {k_values!r}."
        )
    values = list(k_values)
    for k in values:
        if isinstance(k, bool) or not (
            isinstance(k, Real) and float(k).is_integer() and float(k) >= 1
        ):
            raise ValueError(f"k_values must hold positive integers, but has {k!r}.")
    if not values:
        raise ValueError("k_values is empty. Pass at least one k, such as range(2, 11).")
    return sorted(set(map(int, values)))


def is_exhaustive(k_values: Any, most_clusters: int) -> bool:
    """Whether the data itself cut the default range short, so that no k lies beyond."""
    return k_values is None and most_clusters <= LARGEST_DEFAULT_K
