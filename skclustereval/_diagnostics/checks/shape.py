"""Whether the winner cuts through groups that gaps in the density set apart."""

from contextlib import suppress

from ..._search.empty_wins import MOST_SHARE
from ..._search.portfolio_rule import CLEARLY_APART
from ..advice import way_to_groups
from ..examination import Alternative, Examination, Skipped, parted

# The groups' separation is above the winner's by this much.
LEAD = 0.2
# The winner parts at least this share of the rows from most of their group.
CUT_SHARE = 0.03


def _groups_apart(exam: Examination) -> Alternative | None:
    other = exam.alternative
    if other is None or other.choice.reason != "apart":
        return None
    groups = other.choice.winner
    lopsided = groups.sound.totals.max() > (1 - MOST_SHARE) * groups.sound.totals.sum()
    return None if lopsided or other.rule.separation(groups) < CLEARLY_APART else other


def has_gaps(exam: Examination) -> bool:
    """Whether wide gaps set some groups apart, which is structure however little else shows."""
    with suppress(Skipped):
        other = _groups_apart(exam)
        return (
            other is not None
            and other.rule.is_flat
            and other.rule.separation(other.choice.winner) > 0.97
        )
    return False


def check(exam: Examination) -> str | None:
    if (other := _groups_apart(exam)) is None:
        return None
    groups, winner = other.choice.winner, other.winner
    cut = parted(groups.sound, by=winner.sound).sum()
    if cut < CUT_SHARE or other.rule.separation(winner) > other.rule.separation(groups) - LEAD:
        return None
    otherwise = "Run SilhouetteSearch over HDBSCAN, with metric='density' over this metric."
    advice = way_to_groups(exam, other, otherwise)
    return (
        f"Gaps in the density set {groups.sound.count} groups apart, and the winner parts "
        f"{cut:.0%} of the rows from their group. {advice}"
    )
