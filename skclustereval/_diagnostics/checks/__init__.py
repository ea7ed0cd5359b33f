"""The checks. Each is a module with a function `check`, and a row of this table."""

from typing import NamedTuple

from ..examination import Check
from . import (
    finer_structure,
    near_tie,
    no_structure,
    one_column,
    range_edge,
    shape,
    stability,
    tiny_cluster,
    weak_cluster,
)


class Row(NamedTuple):
    check: Check
    # The diagnosis' first line, if this is its gravest finding.
    verdict: str
    # Graver findings that make this one beside the point, or that its advice would contradict.
    overruled_by: tuple[str, ...] = ()


_START_AGAIN = ("one_column", "no_structure", "tiny_cluster", "shape")

# The gravest first.
CHECKS = {
    "one_column": Row(one_column.check, "Do not use these clusters: one column decides them."),
    "no_structure": Row(no_structure.check, "Do not use these clusters: the data shows none."),
    "tiny_cluster": Row(
        tiny_cluster.check, "Do not use these clusters: they only set outliers apart."
    ),
    "shape": Row(
        shape.check, "Do not use these clusters: they cut through real groups.", _START_AGAIN
    ),
    "finer_structure": Row(
        finer_structure.check,
        "These clusters are coarse: there are finer groups within them.",
        _START_AGAIN,
    ),
    "range_edge": Row(
        range_edge.check, "Search further before you use these clusters.", _START_AGAIN
    ),
    "near_tie": Row(
        near_tie.check,
        "Use these clusters with care: others fit as well.",
        (*_START_AGAIN, "finer_structure"),
    ),
    "weak_cluster": Row(
        weak_cluster.check,
        "Use these clusters with care: some are weak.",
        (*_START_AGAIN, "finer_structure"),
    ),
    "unstable": Row(stability.check, "Use these clusters with care: some are unstable."),
}
