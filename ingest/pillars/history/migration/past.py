"""Works through old events as their release did: each asset's faults were its own incidents."""

from collections.abc import Callable
from datetime import datetime

from pillars.state.blame import Blame
from pillars.state.engine import Engine
from pillars.state.events import Event
from pillars.state.incidents import Incidents, incident_id
from pillars.state.memory import Memory
from pillars.state.model import DBT, Fault, FaultKind, Resolution, Root, Status
from pillars.state.settings import Settings

AnnouncedAs = Callable[[Root, datetime], str | None]


class _KeepingIds(Engine):
    blame_type = Blame

    def __init__(self, memory: Memory, settings: Settings, announced_as: AnnouncedAs) -> None:
        self._announced_as = announced_as
        super().__init__(memory, settings)

    def name(self, root: Root, opening: str, since: datetime) -> str:
        asset = DBT if root.resource_type == DBT else root.asset_id
        usual = incident_id(root.pillar, asset, opening, self.evidence.settings.environment)
        return self._announced_as(root, since) or usual

    def name_after(self, root: Root, fault: Fault) -> str:
        is_slow = fault.status is Status.DEGRADED  # all of an asset's slow runs had one id
        return self.name(root, "odd" if is_slow else fault.opening, fault.since)

    def _load(self, memory: Memory, settings: Settings) -> None:
        super()._load(memory, settings)
        engine = self

        class AsNamedThen(Incidents):
            def _id_for(self, root: Root, opening: str, fault: Fault) -> str:
                return engine.name_after(root, fault)

            def _opened_at(self, fault: Fault) -> datetime:
                return fault.since

        self.blame = self.blame_type(self.evidence, self.faults, self.holdings)
        self.incidents = AsNamedThen(self.evidence, self.faults, self.holdings, self.blame)


class _NoBlame(Blame):
    def explanation(self, fault: Fault) -> None:
        return None

    def is_companion(self, fault: Fault, other: Fault, is_explained: bool) -> bool:
        return False


class Past(_KeepingIds):
    blame_type = _NoBlame

    def __init__(self, settings: Settings, announced_as: AnnouncedAs) -> None:
        super().__init__(Memory(), settings, announced_as)

    def take(self, event: Event) -> None:
        """Nothing was held against the tables downstream, and no test counted as flapping."""
        super().take(event)
        self.memory.bad_rows.clear()
        self.memory.recoveries.clear()

    def as_of_today(self) -> Engine:
        """With what is still wrong grouped by cause."""
        memory = self.memory
        before, memory.incidents = memory.incidents, {}
        memory.ended_ids.clear()
        for record in memory.verdicts.values():
            # What the charts showed of earlier periods is not known, so none of them is news.
            record.periods.judged_from = record.periods.judged_until
        engine = _KeepingIds(memory, self.evidence.settings, self._announced_as)
        engine.incidents.ended, engine.odd_runs = self.incidents.ended, self.odd_runs
        homes = {key: one for one in memory.incidents.values() for key in one.members}
        for incident in memory.incidents.values():
            incident.is_named = True
        for key, incident in before.items():
            home = homes.get(min(incident.members))
            if home and key not in memory.incidents and incident.state != "degraded":
                incident.merged_into, incident.resolution = home.incident_id, Resolution.MERGED
                incident.ended_at = memory.until
                engine.incidents.ended.append(incident)
        return engine

    def faults_of(self, asset_id: str) -> list[Fault]:
        """What a skipped asset missed while it waited had no incident of its own."""
        faults = self.evidence.faults(asset_id)
        if not any(map(self._is_waiting, faults)):
            return faults
        return [one for one in faults if one.kind is not FaultKind.RUN and one.noticed_at]

    def name_after(self, root: Root, fault: Fault) -> str:
        return self.name(root, fault.opening, fault.since)

    def _is_waiting(self, fault: Fault) -> bool:
        cause = fault.cause and self.evidence.lineage.assets.get(fault.cause.asset_id)
        return bool(cause and cause.materialized != "ephemeral")
