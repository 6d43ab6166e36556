"""All the rows of a state: as it is, and as each deadline will leave it if no event comes."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from pillars.dbt.artifacts.values import Row
from pillars.state.engine import Engine
from pillars.state.model import ALWAYS, MOMENT, NEVER, Incident
from pillars.state.rows.assets import AssetRows, is_listed
from pillars.state.rows.bad_periods import bad_period_rows
from pillars.state.rows.checks import check_row
from pillars.state.rows.incidents import ended_row, open_row
from pillars.state.rows.timeline import Timeline


@dataclass
class StateRows:
    assets: list[Row]
    checks: list[Row]
    incidents: list[Row]
    bad_periods: list[Row]
    log_due_at: datetime | None  # when a pipeline's silence next needs another look


def state_rows(engine: Engine, now: datetime) -> StateRows:
    """`now` is the views' clock, until which the run log has been read. It uses up the engine."""
    engine.begin_forecast(now)
    bad_periods, forecast = list(bad_period_rows(engine)), _Forecast(engine)
    forecast.add_all(ALWAYS)
    # In between, a deadline adds only the rows that it changes most.
    if last := forecast.run(until=now - MOMENT):
        forecast.add_all(last)
    dues = filter(None, map(engine.evidence.next_deadline, engine.memory.pipelines))
    log_due_at = min(dues, default=None)
    forecast.run(until=NEVER)
    timelines = forecast.assets, forecast.checks, forecast.incidents
    assets, checks, incidents = (timeline.rows() for timeline in timelines)
    return StateRows(assets, checks, incidents, bad_periods, log_due_at)


class _Extent(NamedTuple):
    is_severe: bool
    has_spread: bool


class _Forecast:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.assets, self.checks, self.incidents = Timeline(), Timeline(), Timeline()
        self._shown: dict[str, _Extent] = {}  # each incident, as its last row has it

    def add_all(self, time: datetime) -> None:
        engine = self._engine
        self._asset_rows = AssetRows(engine)
        self._add_assets(engine.evidence.lineage.order, time, with_checks=True)
        for incident in engine.incidents.open.values():
            self._add_incident(incident, time)

    def run(self, until: datetime) -> datetime | None:
        """Returns the last deadline that it has passed."""
        engine, time = self._engine, None
        for time, asset_ids, incidents in engine.pass_deadlines(until):
            self._add_assets(asset_ids, time, with_checks=True)
            self._add_assets(self._asset_rows.upstream.take_deadline(asset_ids) - asset_ids, time)
            faults = [fault for key in asset_ids for fault in engine.faults.get(key, ())]
            severe = {engine.incidents.of(one).incident_id for one in faults if one.is_severe}
            for incident in incidents:
                key = incident.incident_id
                shown = self._shown.get(key)
                if engine.incidents.open.get(key) is not incident:
                    self.incidents.add(key, time, ended_row(incident) if shown else None)
                elif (
                    not shown
                    or incident.root.asset_id in asset_ids
                    or (key in severe and not shown.is_severe)
                    or (len(incident.members) > 1 and not shown.has_spread)
                ):
                    self._add_incident(incident, time)
        return time

    def _add_assets(
        self, asset_ids: Iterable[str], time: datetime, with_checks: bool = False
    ) -> None:
        engine = self._engine
        for asset_id in asset_ids:
            if is_listed(engine, asset_id):
                self.assets.add(asset_id, time, self._asset_rows.row(asset_id))
                checks = engine.evidence.checks(asset_id) if with_checks else ()
                for state in (one for one in checks if time == ALWAYS or one.deadlines):
                    row = check_row(state, engine.evidence.clock)
                    self.checks.add((asset_id, state.check.check_id), time, row)

    def _add_incident(self, incident: Incident, time: datetime) -> None:
        row = open_row(self._engine, incident)
        extent = _Extent(row["severity"] == "error", len(incident.members) > 1)
        self._shown[incident.incident_id] = extent
        self.incidents.add(incident.incident_id, time, row)
