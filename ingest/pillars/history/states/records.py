"""Turns the rows of history into the typed records that state takes."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import datetime, timedelta
from functools import cache
from typing import Any, TypeVar

from pillars.dbt.artifacts.graph import ASSET_TYPES
from pillars.dbt.artifacts.values import Row, items
from pillars.state.events import Build, DbtRun, Decision, Definitions, LoggedRun, Rebuild, Verdict
from pillars.state.model import (
    ALWAYS,
    Acceptance,
    Acknowledgement,
    Asset,
    Cause,
    Check,
    Finding,
    Grade,
    Pillar,
    Scope,
    Status,
)

Record = TypeVar("Record")


def definitions_from(at: datetime, rows: Iterable[Row]) -> Definitions:
    event = Definitions(at)
    for row in rows:
        if row.get("is_removed") and not row.get("is_disabled"):
            event.removed_ids.append(row["node_id"])
        elif row.get("check_id"):
            event.checks.append(_check_from(row))
        elif row["resource_type"] in ASSET_TYPES:
            event.assets.append(typed(Asset, row, parent_ids=items(row.get("parent_ids"))))
    return event


def _check_from(row: Row) -> Check:
    lists = {name: items(row.get(name)) for name in ("parent_ids", "other_input_ids")}
    pillar = Pillar(row.get("pillar") or Pillar.QUALITY)
    return typed(Check, row, pillar=pillar, is_removed=False, **lists)


def run_from(marker: Row, results: Sequence[Row] = (), rebuilds: Sequence[Row] = ()) -> DbtRun:
    """Its times are corrected where its runner's clock was seen to be off."""
    end = marker.get("ordered_at") or marker["finished_at"]
    if shift := end - marker["finished_at"]:
        marker = _shifted(marker, shift)
        results = [_shifted(row, shift) for row in results]
        rebuilds = [_shifted(row, shift) for row in rebuilds]
    return typed(
        DbtRun,
        marker,
        at=end,
        started_at=marker.get("started_at") or end,
        builds=[build_from(row) for row in results if row.get("asset_id") and _is_build(row)],
        verdicts=[_verdict_from(row) for row in results if not _is_build(row)],
        rebuilds=[typed(Rebuild, row) for row in rebuilds],
        describe=lambda node_id: _check_in(next(r for r in results if r["node_id"] == node_id)),
    )


def build_from(row: Row) -> Build:
    cause = row.get("cause_asset_id") if row["outcome"] == "skipped" else None
    pillar = Pillar(row.get("cause_pillar") or Pillar.PIPELINE)
    return typed(
        Build,
        row,
        outcome=Status(row["outcome"]),
        cause=Cause(cause, pillar, row.get("cause_node_id")) if cause else None,
        failed_batches=list(map(datetime.fromisoformat, items(row.get("failed_batches")))),
        built_batches=list(map(datetime.fromisoformat, items(row.get("built_batches")))),
        code=json.loads(row.get("code") or "{}"),
    )


def logged_run_from(row: Row) -> LoggedRun:
    run = build_from(row) if row["outcome"] != "retired" else None
    return typed(LoggedRun, row, at=row["effective_at"], run=run)


def decision_from(at: datetime, rows: Sequence[Row]) -> Decision:
    if undoing := [row for row in rows if row["kind"] == "undo"]:
        checks = [row["check_id"] for row in rows if row["kind"] == "accept" and row["check_id"]]
        return typed(Decision, undoing[0], at=at, misled_check_ids=checks)
    event = typed(Decision, rows[0], at=at)
    if rows[0]["kind"] == "ack":
        event.acknowledgement = typed(Acknowledgement, rows[0])
        event.incident_ids = {row["fault_id"]: row["incident_id"] for row in rows}
    for row in rows if rows[0]["kind"] == "accept" else ():
        findings = findings_from(row.get("bad_findings"))
        acceptance = typed(
            Acceptance,
            row,
            effective_at=at,
            status=row.get("status") and Status(row["status"]),
            findings=findings,
            last_seen=max((one.period or ALWAYS for one in findings), default=None),
        )
        event.acceptances.append((row["asset_id"], acceptance))
    return event


def findings_from(stored: str | None) -> list[Finding]:
    times = dict.fromkeys(["period", "follows"], datetime.fromisoformat)
    readers: dict[str, Any] = times | {"grade": Grade, "scope": Scope, "status": Status}
    return [
        typed(Finding, {k: readers[k](v) if v and k in readers else v for k, v in entry.items()})
        for entry in (json.loads(stored) if stored else ())
    ]


def as_stored_findings(findings: Iterable[Finding]) -> str:
    usual = vars(Finding(""))
    entries = [{k: v for k, v in vars(one).items() if v != usual[k]} for one in findings]
    return json.dumps(entries, default=str, ensure_ascii=False, separators=(",", ":"))


def typed(record: type[Record], row: Row, **given: Any) -> Record:
    """A record with the row's columns of the same names. A null leaves a field's default."""
    values = {name: row[name] for name in _names(record) if row.get(name) is not None}  # type: ignore[arg-type]
    return record(**values | given)


@cache
def _names(record: Any) -> list[str]:
    return [one.name for one in fields(record)]


def _check_in(result: Row) -> Check:
    credited = "\n".join(filter(None, [result.get("asset_id"), result.get("other_asset_ids")]))
    given = {"name": result.get("check_name"), "parent_ids": credited, "is_provisional": True}
    return _check_from(result | given)


def _is_build(row: Row) -> bool:
    return not row.get("check_id")


def _verdict_from(row: Row) -> Verdict:
    return typed(
        Verdict,
        row,
        outcome=Status(row["outcome"]),
        grade=Grade(row.get("grade") or Grade.UNUSUAL),
        findings=findings_from(row.get("bad_findings")),
        sees=items(row.get("sees")),
    )


def _shifted(row: Row, shift: timedelta) -> Row:
    names = ("run_at", "started_at", "checked_at", "rebuilt_at")
    return {**row, **{name: row[name] + shift for name in names if row.get(name)}}
