"""Reads one result of `dbt source freshness`."""

from collections.abc import Container, Mapping
from datetime import datetime, timedelta
from typing import Any

from pillars.dbt.artifacts.graph import name_in
from pillars.dbt.artifacts.values import Row, mapping, moment
from pillars.dbt.log import source_errors, sources_begun
from pillars.errors import PillarsError
from pillars.text.durations import seconds_in
from pillars.text.words import age, minute

_OUTCOMES = {"pass": "pass", "warn": "warn", "error": "fail", "runtime error": "error"}
_NOT_MEASURED = "dbt could not measure its freshness, and wrote no result: see dbt's log."


def describe_freshness(raw: dict[str, Any], row: Row) -> Row:
    source = row["node_id"]
    outcome = _OUTCOMES.get(row["status"], "unknown")
    checked_at = moment(raw.get("snapshotted_at")) or row["run_at"]
    newest = moment(raw.get("max_loaded_at"))
    criteria = mapping(raw.get("criteria"))
    warn_after, error_after = (
        _length(criteria.get("warn_after")),
        _length(criteria.get("error_after")),
    )
    if warn_after and error_after and warn_after >= error_after:
        warn_after = None  # dbt never warns then
    sla = error_after or warn_after
    facts: Row = {
        "outcome": outcome,
        "asset_id": source,
        "pillar": "freshness",
        "check_id": f"{source}:source_freshness",
        "check_name": "source_freshness",
        "test_name": "source_freshness",
        "severity": "error",
        "checked_at": checked_at,
        "max_event_time": newest,
        "sla_minutes": sla and sla.total_seconds() / 60,
    }
    if newest:
        # A row from the future must not put off the moment at which this measurement expires.
        since = min(newest, checked_at)
        facts["warn_at"] = warn_after and since + warn_after
        if sla and (error_after or outcome == "pass"):
            facts["expected_by"] = since + sla
    if outcome in ("pass", "warn", "fail"):
        limit = warn_after if outcome == "warn" else sla
        facts["detail"] = _sentence(name_in(source), newest, checked_at, limit)
    return facts


def dropped_sources(
    measured: Container[str], nodes: Mapping[str, Row], messages: list[str], selects_all: bool
) -> list[dict[str, Any]]:
    """The results that dbt leaves out: those of sources whose query failed.

    Its log's `messages` say which it tried. Without them, it did if it failed and `selects_all`.
    """
    begun, errors = sources_begun(messages), source_errors(messages)
    return [
        {
            "unique_id": node_id,
            "status": "runtime error",
            "error": errors.get(node["name"].partition(".")[2], _NOT_MEASURED),
        }
        for node_id, node in nodes.items()
        if node.get("resource_type") == "source" and node_id not in measured
        if (node["name"] in begun if begun else selects_all and node.get("has_source_freshness"))
    ]


def _length(threshold: object) -> timedelta | None:
    try:
        return timedelta(seconds=seconds_in(mapping(threshold)))
    except PillarsError:
        return None


def _sentence(
    name: str, newest: datetime | None, checked_at: datetime, limit: timedelta | None
) -> str:
    if not newest:
        return f"{name} has no rows"
    waited = age((checked_at - newest).total_seconds() / 60)
    allowed = f"; expected at most {age(limit.total_seconds() / 60)}" if limit else ""
    return f"{name}'s newest row, of {minute(newest)}, was {waited} old{allowed}"
