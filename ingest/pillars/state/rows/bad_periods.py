"""The rows of pillars_stored_bad_periods: each table's own bad rows, and those that it holds."""

from collections.abc import Iterator
from datetime import datetime

from pillars.dbt.artifacts.values import Row
from pillars.state.bad_rows import is_known_dirt, outlasts_a_build, spoils_rows
from pillars.state.engine import Engine
from pillars.state.model import TOO_FEW_ROWS, Fault, FaultKind, Grade
from pillars.state.rows.timeline import as_stored

Period = tuple[datetime, datetime] | tuple[None, None]


def bad_period_rows(engine: Engine) -> Iterator[Row]:
    for asset_id in engine.evidence.lineage.order:
        rows: dict[object, Row] = {}
        for fault, period, grade, is_inherited in bad_rows_in(engine, asset_id):
            incident = engine.incidents.behind(fault)
            row = {
                "asset_id": asset_id,
                "asset_name": engine.evidence.lineage.assets[asset_id].name,
                "incident_id": incident and incident.incident_id,
                "period_start": period[0],
                "period_end": period[1],
                "grade": grade,
                "is_inherited": is_inherited,
                "symptom": "no_rows" if _is_empty(fault) else fault.symptom,
                "detail": fault.detail,
            }
            # An incident has one row for each period, at its worst grade.
            first = rows.setdefault((row["incident_id"], period), row)
            first["grade"] = grade if grade is Grade.WRONG else first["grade"]
        yield from map(as_stored, rows.values())


def bad_rows_in(engine: Engine, asset_id: str) -> Iterator[tuple[Fault, Period, Grade, bool]]:
    """Each fault with a period, its grade here, and whether it came from an input."""
    holdings, whole = engine.holdings, [(None, None)]
    period: Period
    for fault in engine.faults.get(asset_id, ()):
        if spoils_rows(fault) and fault.kind is not FaultKind.AGE:
            is_inherited = engine.incidents.of(fault).is_explained(fault)
            grade = Grade.UNUSUAL if is_known_dirt(fault) else fault.grade
            for period in holdings.spoilt_periods(fault) or whole:
                yield fault, period, grade, is_inherited
            for period in engine.evidence.learned_periods(fault):
                yield fault, period, Grade.UNUSUAL, is_inherited
    for rows in holdings.held_by(asset_id):
        if outlasts_a_build(rows.fault) and not is_known_dirt(rows.fault):
            is_dated = rows.periods and holdings.follows_by_period(asset_id, rows)
            for period in rows.periods if is_dated else whole:
                yield rows.fault, period, rows.fault.grade, True
            for period in engine.evidence.learned_periods(rows.fault) if is_dated else ():
                yield rows.fault, period, Grade.UNUSUAL, True


def _is_empty(fault: Fault) -> bool:
    """Whether its whole period has no rows."""
    return fault.symptom == TOO_FEW_ROWS and any(
        not (one.partition or one.metric not in ("", "row_count")) and (one.size or 1) >= 1
        for one in fault.findings
        if one.grade is Grade.WRONG or not fault.check
    )
