"""Whether the winner is at an end of the range tried."""

from ..._search.doubts import range_edges
from ..examination import Examination, Skipped


def check(exam: Examination) -> str | None:
    record = exam.search()
    if not record.recipe.settings(record.best_params):
        raise Skipped("the winner finds its own number of clusters, and has no range to extend")
    return " ".join(range_edges(record, exam.fitted.data)) or None
