"""Whether a clearly different partition does as well as the winner."""

import numpy as np

from ..._metrics.rand import agreement
from ..._search.doubts import near_ties
from ..advice import choose_call
from ..examination import Examination, Skipped, listed

# On real data all scores are low and close, so a rival must also be within this share.
NEAR_SHARE = 0.03
# Partitions that agree better than this lead to the same conclusions.
DIFFERENT = 0.7


def check(exam: Examination) -> str | None:
    record, best = exam.record, exam.record.best_index
    exam.require_rivals()
    if record.levels:
        raise Skipped("AutoClusterer does not rank by one score, and has its rivals in levels_")
    values, labels, names = record.values, record.candidate_labels, record.candidate_names()
    close = (
        values >= values[best] - NEAR_SHARE * abs(values[best]) - 2 * record.results["score_stderr"]
    )
    tied = (near_ties(record) & close).nonzero()[0]
    rivals = [
        i for i in tied[np.argsort(-values[tied])] if agreement(labels[best], labels[i]) < DIFFERENT
    ]
    if not rivals:
        return None
    shown = listed([f"{names[i]} ({record.results['score'][i]:.3f})" for i in rivals])
    return (
        f"The winner is nearly matched by {shown}. Compare them with "
        "SilhouetteDisplay.from_candidates, and take another with "
        f"{choose_call(exam, rivals[0])}."
    )
