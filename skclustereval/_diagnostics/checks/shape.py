"""Whether the winner cuts through groups that gaps in the density set apart."""

from contextlib import suppress

from ..._auto.rule import CLEARLY_APART
from ..._search.empty_wins import MOST_SHARE
from ..advice import way_to_groups
from ..examination import Alternative, Examination, Skipped, share_cut_off

# The groups' isolation is above the winner's by this much.
LEAD = 0.2
# At least this share of the rows is outside its group's main cluster.
CUT_SHARE = 0.03
WIDE_GAPS = 0.97


def _groups_apart(exam: Examination) -> Alternative | None:
    other = exam.alternative
    if other is None or other.choice.reason != "apart":
        return None
    groups = other.choice.winner
    lopsided = groups.sound.totals.max() > (1 - MOST_SHARE) * groups.sound.totals.sum()
    return None if lopsided or other.rule.isolation(groups) < CLEARLY_APART else other


def has_gaps(exam: Examination) -> bool:
    """Whether wide gaps set some groups apart, which is structure however little else shows."""
    with suppress(Skipped):
        other = _groups_apart(exam)
        if other is not None and other.rule.is_flat:
            return other.rule.isolation(other.choice.winner) > WIDE_GAPS
    return False


def check(exam: Examination) -> str | None:
    if (other := _groups_apart(exam)) is None:
        return None
    groups, winner = other.choice.winner, other.winner
    cut = share_cut_off(groups.sound, by=winner).sum()
    if cut < CUT_SHARE or other.rule.isolation_of(winner) > other.rule.isolation(groups) - LEAD:
        return None
    otherwise = "Run SilhouetteSearch over HDBSCAN, with metric='density' over this metric."
    advice = way_to_groups(exam, other, otherwise)
    return (
        f"Gaps in the density set {groups.sound.count} groups apart, and {cut:.0%} of the rows "
        f"lie outside their group's main cluster. {advice}"
    )
