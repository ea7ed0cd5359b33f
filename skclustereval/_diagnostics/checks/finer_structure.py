"""Whether the winner merges groups that are themselves clear."""

import numpy as np

from ..._metrics.rand import agreement
from ..._search.portfolio_rule import LEVEL_RATIO
from ..._structure.evidence import FEWEST_ROWS, weigh_evidence
from ..examination import Examination, parted

# The finer groups lie within the winner's clusters but for this share of the rows.
CROSSING = 0.35
# A candidate that agrees this well with them is advised.
MATCH = 0.8


def check(exam: Examination) -> str | None:
    if (other := exam.alternative) is None or other.choice.reason == "mixture":
        return None
    finer, winner = other.choice.winner.sound, other.winner.sound
    if (
        finer.count < (LEVEL_RATIO - 0.25) * winner.count
        or parted(finer, by=winner).sum() > CROSSING
    ):
        return None
    # Any large cluster can be cut up, so the most divided ones must show structure themselves.
    for cluster in np.argsort(-parted(winner, by=finer))[:2]:
        rows = other.rows[winner.codes == cluster]
        rng = exam.rng(f"within {cluster}")
        if (
            len(rows) >= FEWEST_ROWS
            and weigh_evidence(exam.training.data, rows, rng, exam.threads).is_clear
        ):
            break
    else:
        return None
    record = exam.record
    matches = [
        0 if error else agreement(finer.codes, labels[other.rows])
        for labels, error in zip(record.candidate_labels, record.results["error"], strict=True)
    ]
    best = int(np.argmax(matches))
    if matches[best] >= MATCH and best != record.best_index:
        which = f"k={record.results['k'][best]}" if "k" in record.results else f"index={best}"
        advice = f"Take them with selector.choose(X, {which})."
    elif exam.has_coordinates:
        advice = "Run AutoClusterer on the same features to get them."
    else:
        advice = f"Cluster again with settings that give about {finer.count} clusters."
    return (
        f"The neighbour graph shows about {finer.count} groups, and cluster "
        f"{winner.clusters[cluster]} alone has clear groups within it. {advice}"
    )
