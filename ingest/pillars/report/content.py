"""What the report shows."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from pillars.history import History
from pillars.history.store import Row
from pillars.report.past import MAX_ENDED, read_code_changes, read_ended
from pillars.report.series import read_finding_series, read_run_series
from pillars.status.answer import Answers
from pillars.status.assets import items
from pillars.status.commands import LABELS, suggested_commands
from pillars.status.evidence import tracer, with_rows
from pillars.status.incidents import read_incidents
from pillars.status.overview import read_answers
from pillars.status.reading import read_checks, read_exposures, read_status, warn_if_replayed
from pillars.text.clock import now

_ASSET_COLUMNS = """
    asset_id asset_name resource_type description owner pipeline_owner quality_owner
    relation_schema relation_identifier pipeline_health data_quality_status freshness_status
    data_contract_status pipeline_detail quality_detail freshness_detail
    uncertified_reason certify_step upstream_incidents run_url last_run_at
    last_successful_run_at is_muted muted_until mute_reason config_error pending_refresh
"""
_INCIDENT_COLUMNS = """
    incident_id pillar state root_cause_asset_id root_cause_asset_name resource_type owner
    opened_at noticed_at detail next_step check_id check_label run_url is_muted
    acknowledged_at acknowledged_by acknowledged_note
"""
_CHECK_COLUMNS = """
    asset_id check_id check_name check_label pillar severity status detail checked_at expected_by
    max_event_time sla_minutes
"""
_EXPOSURE_COLUMNS = "exposure_name owner description data_contract_status"
_WORST_FIRST = ("blocked", "warning", "unknown", "certified")


def read_content(history: History, project: str, days: int) -> dict[str, Any]:
    status = read_status(history)
    warn_if_replayed(status)
    as_of = status[0]["as_of"] if status else None
    written_at = now()
    clock = as_of or written_at
    since = clock - timedelta(days=days)
    incidents = with_rows(history, read_incidents(history))
    incidents = list(map(tracer(history, status, incidents), incidents))
    ended = read_ended(history, since)
    checks = read_checks(history)
    answers = read_answers(history, status, checks, incidents)

    lists = "tags parent_ids loaded_by exposures"
    assets = {row["asset_id"]: _fields(row, _ASSET_COLUMNS, lists) for row in status}
    for asset_id, fields in assets.items():
        fields.update(answers.of_asset(asset_id).as_fields())
    for asset_id, change in read_code_changes(history, since).items():
        assets.get(asset_id, {})["code"] = change
    has_run_log = any(row["resource_type"] == "pipeline" for row in status)
    series = [
        *read_finding_series(history, clock, checks, [row["detail"] for row in incidents]),
        *read_run_series(history, since, has_run_log),
    ]
    shown = [_fields(check, _CHECK_COLUMNS) for check in checks]
    for field, rows in (("checks", shown), ("series", series)):
        for row in rows:
            if asset := assets.get(row.pop("asset_id")):
                asset.setdefault(field, []).append(row)
                if (error := row.pop("error", None)) and asset["pipeline_health"] == "failed":
                    asset["error"] = error

    return {
        "project": project or None,
        "written_at": written_at,
        "as_of": as_of,
        "days": days,
        "today": answers.calendar.today,
        "incidents": list(map(_incident, incidents)),
        "ended": ended[:MAX_ENDED],
        "is_past_cut": len(ended) > MAX_ENDED,
        "exposures": list(_exposures(history, answers)),
        "assets": list(assets.values()),
    }


def _fields(row: Row, columns: str, lists: str = "") -> Row:
    plain = {name: row[name] for name in columns.split()}
    return plain | {name: items(row[name]) for name in lists.split()}


def _incident(row: Row) -> Row:
    exposures = row["affected_exposures"]
    return _fields(row, _INCIDENT_COLUMNS, "affected_asset_ids") | {
        "exposures": exposures.split(", ") if exposures else [],
        "commands": {LABELS[key]: line for key, line in suggested_commands(row).items()},
    }


def _exposures(history: History, answers: Answers) -> Iterator[Row]:
    rows = read_exposures(history)
    rows.sort(key=lambda r: (_WORST_FIRST.index(r["data_contract_status"]), r["exposure_name"]))
    for row in rows:
        answer = answers.of_exposure(row)
        fields = _fields(row, _EXPOSURE_COLUMNS, "parent_ids incident_ids")
        yield fields | answer.as_fields() | {"tables": list(answer.tables)}
