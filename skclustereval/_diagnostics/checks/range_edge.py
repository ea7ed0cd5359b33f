"""Whether the winner is at an end of the range tried."""

from ..._search.doubts import range_edges
from ..examination import Examination


def check(exam: Examination) -> str | None:
    if exam.record.levels:  # AutoClusterer chooses its own range
        return None
    return " ".join(range_edges(exam.record)) or None
