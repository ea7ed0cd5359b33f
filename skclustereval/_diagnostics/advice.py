"""What to call next, in words that hold for the object that the user has."""

import numpy as np
from numpy.typing import NDArray

from .._metrics.labeling import Labeling
from .._metrics.rand import agreement
from .._model.record import Record
from .examination import Alternative, Examination

# A candidate that agrees this well with some groups is advised as the way to get them.
MATCH = 0.8


def choose_call(exam: Examination, index: int) -> str:
    results = exam.search().results
    which = f"k={results['k'][index]}" if "k" in results else f"index={index}"
    if exam.fitted.space.outer is None:
        return f"selector.choose(X, {which})"
    return f"pipeline[-1].choose(pipeline[:-1].transform(X), {which})"


def way_to_groups(exam: Examination, other: Alternative, without_coordinates: str) -> str:
    """How to get the groups that AutoClusterer's rule found on a sample."""
    record, groups = exam.fitted.record, other.choice.winner.sound
    if record and (index := _matching_candidate(record, groups, other.rows)) is not None:
        return f"Take them with {choose_call(exam, index)}."
    if record and (advice := record.recipe.advice_to_find(groups.count)):
        return advice
    if exam.has_coordinates:
        return "Run AutoClusterer on the same features to get them."
    return without_coordinates


def _matching_candidate(record: Record, groups: Labeling, rows: NDArray) -> int | None:
    matches = [
        0 if error else agreement(groups.codes, labels[rows])
        for labels, error in zip(record.candidate_labels, record.results["error"], strict=True)
    ]
    best = int(np.argmax(matches))
    return best if matches[best] >= MATCH and best != record.best_index else None
