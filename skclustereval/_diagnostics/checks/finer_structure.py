"""Whether the winner merges groups that are themselves clear."""

import numpy as np

from ..._structure.evidence import has_clusters
from ..advice import way_to_groups
from ..examination import Examination, share_cut_off

# The finer groups lie within the winner's clusters but for this share of the rows.
CROSSING = 0.35
# They are at least this many times as many.
FINER = 1.25


def check(exam: Examination) -> str | None:
    if (other := exam.alternative) is None or other.choice.reason == "mixture":
        return None
    finer, winner = other.choice.winner.sound, other.winner
    is_finer = finer.count >= FINER * winner.count
    if not is_finer or share_cut_off(finer, by=winner).sum() > CROSSING:
        return None
    # Any large cluster can be cut up, so the most divided ones must show structure themselves.
    most_divided = np.argsort(-share_cut_off(winner, by=finer))[:2]
    for label in winner.clusters[most_divided].tolist():
        members = exam.fitted.labeling.labels == label
        if has_clusters(exam.fitted.data, members, exam.seed, exam.threads):
            otherwise = f"Cluster again with settings that give about {finer.count} clusters."
            return (
                f"The neighbour graph shows about {finer.count} groups, and cluster {label} "
                f"alone has clear groups within it. {way_to_groups(exam, other, otherwise)}"
            )
    return None
