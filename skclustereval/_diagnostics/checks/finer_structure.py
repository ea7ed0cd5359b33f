"""Whether the winner merges groups that are themselves clear."""

import numpy as np

from ..._search.portfolio_rule import LEVEL_RATIO
from ..._structure.evidence import has_clusters
from ..advice import way_to_groups
from ..examination import Examination, parted

# The finer groups lie within the winner's clusters but for this share of the rows.
CROSSING = 0.35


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
    for label in winner.clusters[np.argsort(-parted(winner, by=finer))[:2]].tolist():
        code = exam.clustering.clusters.tolist().index(label)
        rows = (exam.clustering.codes == code).nonzero()[0]
        if has_clusters(exam.training.data, rows, exam.seed, exam.threads):
            otherwise = f"Cluster again with settings that give about {finer.count} clusters."
            return (
                f"The neighbour graph shows about {finer.count} groups, and cluster {label} "
                f"alone has clear groups within it. {way_to_groups(exam, other, otherwise)}"
            )
    return None
