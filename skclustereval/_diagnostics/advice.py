"""What to call next, in words that hold for the object that the user has."""

import numpy as np

from .._metrics.clustering import Clustering
from .._metrics.rand import agreement
from .examination import Alternative, Examination

# A candidate that agrees this well with some groups is advised as the way to get them.
MATCH = 0.8


def choose_call(exam: Examination, index: int) -> str:
    results = exam.record.results
    which = f"k={results['k'][index]}" if "k" in results else f"index={index}"
    if exam.training.outer is None:
        return f"selector.choose(X, {which})"
    return f"pipeline[-1].choose(pipeline[:-1].transform(X), {which})"


def way_to_groups(exam: Examination, other: Alternative, without_coordinates: str) -> str:
    """How to get the groups that AutoClusterer's rule found on a sample."""
    record, groups = exam.record, other.choice.winner.sound
    if (index := _matching_candidate(exam, other, groups)) is not None:
        return f"Take them with {choose_call(exam, index)}."
    if record.levels and record.setup.grid:
        return "Fit again with k_values=None to get them."
    if record.levels:
        return f"Fit again with k_values=[{groups.count}] to look for them."
    if exam.has_coordinates:
        return "Run AutoClusterer on the same features to get them."
    return without_coordinates


def _matching_candidate(exam: Examination, other: Alternative, groups: Clustering) -> int | None:
    record = exam.record
    if record.setup.estimator is None:  # it has no choose
        return None
    matches = [
        0 if error else agreement(groups.codes, labels[other.rows])
        for labels, error in zip(record.candidate_labels, record.results["error"], strict=True)
    ]
    best = int(np.argmax(matches))
    return best if matches[best] >= MATCH and best != record.best_index else None
