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
    record = exam.search()
    if record.near is None:
        raise Skipped("no one score ranks the candidates, and the winner's rivals are in levels_")
    values, labels, best = record.values, record.candidate_labels, record.best_index
    margins = NEAR_SHARE * abs(values[best]) + 2 * record.results["score_stderr"]
    tied = (near_ties(record) & (values >= values[best] - margins)).nonzero()[0]
    best_first = tied[np.argsort(-values[tied])]
    rivals = [i for i in best_first if agreement(labels[best], labels[i]) < DIFFERENT]
    if not rivals:
        return None
    names = record.candidate_names()
    shown = listed([f"{names[i]} ({record.results['score'][i]:.3f})" for i in rivals])
    return (
        f"The winner is nearly matched by {shown}. Compare them with "
        "SilhouetteDisplay.from_candidates, and take another with "
        f"{choose_call(exam, rivals[0])}."
    )
