"""Whether the winner is at an end of the range tried."""

from dataclasses import replace

from ..._inputs.arrays import is_count
from ..._search.doubts import range_edges
from ..._structure.repeats import count_distinct
from ..examination import Examination, Skipped


def check(exam: Examination) -> str | None:
    record = exam.search()
    settings = record.recipe.settings(record.best_params)
    if not settings:
        raise Skipped("the winner finds its own number of clusters, and has no range to extend")
    k = settings.get(record.recipe.k_name or "")
    if k and is_count(k) and count_distinct(exam.fitted.data, k + 1) <= k:
        record = replace(record, exhaustive=True)
    return " ".join(range_edges(record)) or None
