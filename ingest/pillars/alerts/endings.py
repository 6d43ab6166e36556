"""Whether all that a message told of has ended, and how, as pillars_incidents has it."""

from typing import NamedTuple

from pillars.alerts.situation import Situation
from pillars.alerts.subjects import Subject
from pillars.state.model import Resolution
from pillars.status.assets import PILLAR_STATES


class Ending(NamedTuple):
    resolution: str
    unrepaired_periods: str | None = None


def ending_of(subjects: tuple[Subject, ...], situation: Situation) -> Ending | None:
    """None while one of them goes on, as it does when it has only been merged into another."""
    endings = []
    for subject in subjects:
        row = situation.endings().get(subject.incident_id)
        while row and row["merged_into"]:
            if row["merged_into"] in situation.open_ids:
                return None
            row = situation.endings().get(row["merged_into"])
        if row:
            endings.append(Ending(row["resolution"], row["unrepaired_periods"]))
    if not endings and any(_is_in_doubt(subject, situation) for subject in subjects):
        return None
    endings = endings or [_without_a_row(subject, situation) for subject in subjects]
    return min(
        # Of many tables that were overdue together, one may have been removed.
        [ending for ending in endings if ending.resolution != "removed"] or endings,
        key=lambda ending: list(Resolution).index(Resolution(ending.resolution)),
        default=Ending("fixed"),
    )


def _is_in_doubt(subject: Subject, situation: Situation) -> bool:
    """Where history does not say how an incident ended, only evidence shows a recovery."""
    asset = situation.assets.get(subject.asset_id)
    is_well = not asset or asset[PILLAR_STATES[subject.pillar]] in ("healthy", "passed", "fresh")
    return not is_well and subject.incident_id not in situation.accepted()


def _without_a_row(subject: Subject, situation: Situation) -> Ending:
    """Only the clock had opened it and a late file has shown otherwise, or it was pruned."""
    if subject.incident_id in situation.accepted():
        return Ending("accepted")
    is_there = subject.asset_id in situation.assets or subject.asset_id.startswith("dbt.")
    return Ending("fixed" if is_there else "removed")
