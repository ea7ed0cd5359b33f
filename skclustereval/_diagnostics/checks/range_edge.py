"""Whether the winner is at an end of the range tried."""

from dataclasses import replace

import numpy as np

from ..._search.doubts import range_edges
from ..._search.record import Record
from ..._structure.repeats import count_distinct
from ..examination import Examination, Skipped


def check(exam: Examination) -> str | None:
    exam.require_rivals()
    record = _as_sweep_over_k(exam) if exam.record.levels else exam.record
    return " ".join(range_edges(record)) or None


def _as_sweep_over_k(exam: Examination) -> Record:
    """Of AutoClusterer's parameters, the user can set only the numbers of clusters."""
    record = exam.record
    ks = [each.get("n_clusters", each.get("n_components")) for each in record.results["params"]]
    if (k := ks[record.best_index]) is None:
        raise Skipped("HDBSCAN won, and finds its own number of clusters")
    return replace(
        record,
        setup=replace(record.setup, k_name="k"),
        results=record.results | {"params": np.array([{"k": each} for each in ks])},
        exhaustive=count_distinct(exam.training.data, k + 1) <= k,
    )
