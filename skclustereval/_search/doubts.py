"""The reasons to doubt a winner that need no further fits."""

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import PreparedData
from .._inputs.arrays import is_number
from .._metrics.rand import agreement
from .._metrics.result import SilhouetteResult
from .._model.record import Record
from .._structure.repeats import most_clusters
from .empty_wins import count_outliers

# Partitions that agree this well, by the adjusted Rand index, are the same.
SAME_PARTITION = 0.9
# Parameters that are numbers, but say nothing about how fine the clusters are.
_UNORDERED = {"random_state", "seed", "n_jobs", "verbose", "n_init", "max_iter", "tol", "leaf_size"}
# The least value of each that makes sense, where that is not 1 for an integer or 0 for a float.
_LEAST = dict.fromkeys(("k", "n_clusters", "min_cluster_size", "n_neighbors", "min_samples"), 2)


def largest_k(record: Record, data: PreparedData) -> str | None:
    """Say so if the winner is the largest of several k."""
    name = record.recipe.k_name
    ks = [record.recipe.settings(params).get(name or "") for params in record.results["params"]]
    tried, k = {each for each in ks if isinstance(each, int)}, ks[record.best_index]
    if len(tried) < 2 or not isinstance(k, int) or k < max(tried):
        return None
    if (further := most_clusters(data, 2 * k)) <= k:
        return None
    return (
        f"The winner, k={k}, is the largest k tried, so a better one may lie beyond. "
        f"Extend the range, for example up to {further}."
    )


def range_edges(record: Record, data: PreparedData) -> list[str]:
    """For each ordered parameter, say so if the winner is at an end that could go further."""
    messages = [message] if (message := largest_k(record, data)) else []
    results, best = record.results, record.best_index
    grid = list(map(record.recipe.settings, results["params"]))
    for name, value in grid[best].items():
        short, is_k = name.rpartition("__")[2], name == record.recipe.k_name
        values = [settings.get(name) for settings in grid]
        numbers = [each for each in values if is_number(each)]
        if short in _UNORDERED or value not in numbers or len(set(numbers)) < 2:
            continue
        # Where another value does as well, the winner is on a plateau, not on a slope.
        equals = (results["rank"] <= results["rank"][best]).nonzero()[0]
        if any(values[i] != value for i in equals):
            continue
        shown = "k" if is_k else short
        whole = all(isinstance(number, int) for number in numbers)
        least = _LEAST.get(shown, 1) if whole or is_k else 0
        if value == max(numbers) and not is_k and np.isfinite(value):
            end, direction = "largest", "larger"
        elif value == min(numbers) and value > least:
            end, direction = "smallest", "smaller"
        else:
            continue
        messages.append(
            f"The winner's {shown}={value:g} is the {end} tried, so a better one may lie "
            f"beyond. Add {direction} values of {shown}."
        )
    return messages


def outlier_split(result: SilhouetteResult) -> str | None:
    """Say so if all clusters but one are a few outliers."""
    if not (outliers := count_outliers(result.cluster_sizes)):
        return None
    return (
        f"The score of {result.score:.2f} comes from splitting off {outliers:,.0f} of "
        f"{result.cluster_sizes.sum():,.0f} rows as outliers, beside one big cluster. Remove "
        "those rows, and cluster the rest again."
    )


def near_ties(record: Record) -> NDArray:
    """Mark the candidates that do about as well as the winner, and differ from it."""
    results, best, labels = record.results, record.best_index, record.candidate_labels
    if record.near is None:
        return np.zeros(len(labels), bool)
    errors = np.hypot(results["score_stderr"], results["score_stderr"][best])
    tied = np.abs(record.values - record.values[best]) <= record.near + 2 * errors
    tied &= ~results["passed_over"].astype(bool) & (np.arange(len(tied)) != best)
    for i in (tied & (results["n_clusters"] == results["n_clusters"][best])).nonzero()[0]:
        tied[i] = agreement(labels[best], labels[i]) < SAME_PARTITION
    return tied
