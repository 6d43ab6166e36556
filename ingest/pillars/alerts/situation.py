"""What the views say in one round of alerts."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from pillars.status.assets import Row, items, owners_in, owners_of
from pillars.status.incidents import asset_ids_of


class Party(NamedTuple):
    """An asset or exposure that an incident concerns, as routes see it."""

    owners: list[str]
    tags: list[str]


@dataclass(frozen=True)
class Situation:
    project: str
    now: datetime
    status: Sequence[Row]
    incidents: Sequence[Row]
    exposures: Sequence[Row]  # of pillars_exposure_status
    # These are read only if an incident may have ended: rows of pillars_incidents by id, and the
    # ids of the incidents that someone has accepted.
    endings: Callable[[], Mapping[str, Row]]
    accepted: Callable[[], Collection[str]]
    traced: Callable[[Row], Row]  # asked only of an incident that is being announced
    report_url: str | None = None
    # Each exposure's `exposure_name`, `owner` and `answer`. Read only if one is affected.
    exposure_answers: Callable[[], Sequence[Row]] = list

    @cached_property
    def assets(self) -> dict[str, Row]:
        return {row["asset_id"]: row for row in self.status}

    @property
    def as_of(self) -> datetime | None:
        """Set when the views replay an earlier time."""
        return self.status[0]["as_of"] if self.status else None

    @cached_property
    def open_ids(self) -> set[str]:
        return {incident["incident_id"] for incident in self.incidents}

    def affected_by(self, incident: Row) -> list[Row]:
        known = (self.assets[id] for id in asset_ids_of(incident)[1:] if id in self.assets)
        return sorted(known, key=lambda row: row["asset_name"])

    def parties_to(self, incident: Row) -> list[Party]:
        """A page for `tag: tier1` must also fire when an untagged parent spoils a tier1 table."""
        root = self.assets.get(incident["root_cause_asset_id"])
        parties = [Party(owners_in(incident["owner"]), items(root["tags"]) if root else [])]
        parties += (
            Party(owners_in(owner_for(row, incident["pillar"])), items(row["tags"]))
            for row in self.affected_by(incident)
            if not row["is_muted"]
        )
        parties += (
            Party(owners_in(row["owner"]), [])
            for row in self.exposures
            if row["exposure_name"] in exposures_of(incident)
        )
        return parties

    def answers_for(self, exposure_names: Collection[str], owners: Collection[str]) -> list[Row]:
        """Those of these exposures that belong to one of `owners`, or all if none is given."""
        return [
            row
            for row in (self.exposure_answers() if exposure_names else [])
            if row["exposure_name"] in exposure_names
            and (not owners or any(name.casefold() in owners for name in owners_in(row["owner"])))
        ]

    def is_muted(self, asset_id: str) -> bool:
        return asset_id in self.assets and bool(self.assets[asset_id]["is_muted"])

    @cached_property
    def labels(self) -> set[tuple[str, str]]:
        """Every owner and tag in use, in lower case, as in ("tag", "daily")."""
        return (
            {("tag", tag.casefold()) for row in self.status for tag in items(row["tags"])}
            | {("owner", name) for row in self.status for name in owners_of(row)}
            | {("owner", to.casefold()) for row in self.exposures for to in owners_in(row["owner"])}
        )


def exposures_of(incident: Row) -> list[str]:
    return incident["affected_exposures"].split(", ") if incident["affected_exposures"] else []


def owner_for(asset: Row, pillar: str) -> str | None:
    owner: str | None = asset["quality_owner" if pillar == "quality" else "pipeline_owner"]
    return owner or asset["owner"]
