"""What state is worked out from: the rows of history, as typed records.

Fields are named after the columns of their history tables.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any, TypeVar

from pillars.dbt.artifacts.code import Code
from pillars.dbt.artifacts.graph import ASSET_TYPES
from pillars.dbt.artifacts.values import items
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

StoredRow = Mapping[str, Any]
Record = TypeVar("Record")


@dataclass(kw_only=True)
class Result:
    outcome: Status
    run_at: datetime  # when it ended
    started_at: datetime | None = None
    node_id: str = ""
    asset_id: str = ""
    invocation_id: str | None = None
    run_url: str | None = None
    message: str | None = None
    detail: str | None = None


@dataclass(kw_only=True)
class Build(Result):
    """An attempt to build an asset, by dbt or by an outside pipeline."""

    resource_type: str = "pipeline"
    status: str | None = None  # in its own word
    duration_seconds: float | None = None
    error_class: str | None = None
    is_retry: bool = False
    is_full_refresh: bool = False
    cause: Cause | None = None
    failed_batches: list[datetime] = field(default_factory=list)
    built_batches: list[datetime] = field(default_factory=list)
    code: Code = field(default_factory=dict)


@dataclass(kw_only=True)
class Verdict(Result):
    """A check's result."""

    check_id: str
    severity: str | None = None
    failures: int | None = None
    failing_findings: int | None = None
    grade: Grade = Grade.UNUSUAL
    symptom: str | None = None
    checked_at: datetime | None = None  # on the check's own clock
    baseline_key: str | None = None  # set if it compares the table with its own past
    max_event_time: datetime | None = None
    max_ingested_at: datetime | None = None
    warn_at: datetime | None = None
    expected_by: datetime | None = None
    sla_minutes: float | None = None
    charted_from: datetime | None = None
    window_start: datetime | None = None
    window_end: datetime | None = None
    is_new_normal: bool = False
    findings: list[Finding] = field(default_factory=list)  # that fail
    period_digests: str = ""  # of each period that it measured, between spaces
    sees: list[str] = field(default_factory=list)  # the symptoms and metrics that it looks for

    @property
    def began_at(self) -> datetime:
        return self.started_at or self.run_at

    @property
    def speaks_of(self) -> datetime:
        """Earlier than its run under pillars_as_of."""
        return min(self.checked_at or self.run_at, self.run_at)

    @property
    def first_deadline(self) -> datetime | None:
        return self.warn_at or self.expected_by


@dataclass
class Definitions:
    """The nodes that a manifest added, changed, disabled or removed."""

    at: datetime
    assets: list[Asset] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    removed_ids: list[str] = field(default_factory=list)


@dataclass
class Rebuild:
    """A table that dbt replaced, or a test that it ran, without a result that counts."""

    asset_id: str
    rebuilt_at: datetime
    reason: str


@dataclass
class DbtRun:
    """A dbt command that ended, with its results, with tables that it replaced, or in a crash."""

    at: datetime
    started_at: datetime
    kind: str = "run_results"
    invocation_id: str = ""
    command: str | None = None
    selection: str | None = None  # empty for the whole project, and none if it is not known
    project_name: str = ""
    git_commit: str | None = None
    run_url: str | None = None
    message: str | None = None
    builds: list[Build] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    rebuilds: list[Rebuild] = field(default_factory=list)
    result_rows: Sequence[StoredRow] = ()  # which describe the checks that no manifest has


@dataclass
class LoggedRun:
    """A row of the run log. It has no run if the pipeline has left the log."""

    at: datetime
    asset_id: str
    run: Build | None
    batch_date: date | None = None
    target_table: str | None = None
    finished_at: datetime | None = None
    rows_loaded: int | None = None


@dataclass
class Decision:
    """One `pillars ack` or `pillars accept`, or its undoing, which has neither."""

    at: datetime
    decision_id: str
    decided_at: datetime
    acceptances: list[tuple[str, Acceptance]] = field(default_factory=list)  # with the asset
    acknowledgement: Acknowledgement | None = None
    incident_ids: dict[str, str] = field(default_factory=dict)  # acknowledged, by fault id


@dataclass
class Naming:
    """The id under which an incident was first shown, and which it keeps."""

    at: datetime
    incident_id: str
    subject: str  # of one of its faults at that time


Event = Definitions | DbtRun | LoggedRun | Decision | Naming


def in_order(event: Event) -> tuple[datetime, int]:
    """A sort key. At the same time, a run comes after its manifest and before decisions."""
    return event.at, (Definitions, DbtRun, LoggedRun, Decision, Naming).index(type(event))


def definitions_from(at: datetime, rows: Iterable[StoredRow]) -> Definitions:
    event = Definitions(at)
    for row in rows:
        if row.get("is_removed") and not row.get("is_disabled"):
            event.removed_ids.append(row["node_id"])
        elif row.get("check_id"):
            event.checks.append(check_from(row))
        elif row["resource_type"] in ASSET_TYPES:
            event.assets.append(typed(Asset, row, parent_ids=items(row.get("parent_ids"))))
    return event


def check_from(row: StoredRow) -> Check:
    lists = {name: items(row.get(name)) for name in ("parent_ids", "other_input_ids")}
    pillar = Pillar(row.get("pillar") or Pillar.QUALITY)
    return typed(Check, row, pillar=pillar, is_removed=False, **lists)


def run_from(
    marker: StoredRow, results: Sequence[StoredRow] = (), rebuilds: Sequence[StoredRow] = ()
) -> DbtRun:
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
        result_rows=results,
    )


def build_from(row: StoredRow) -> Build:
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


def logged_run_from(row: StoredRow) -> LoggedRun:
    run = build_from(row) if row["outcome"] != "retired" else None
    return typed(LoggedRun, row, at=row["effective_at"], run=run)


def decision_from(at: datetime, rows: Sequence[StoredRow]) -> Decision:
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


def typed(record: type[Record], row: StoredRow, **given: Any) -> Record:
    """A record with the row's columns of the same names. A null leaves a field's default."""
    values = {name: row[name] for name in _names(record) if row.get(name) is not None}  # type: ignore[arg-type]
    return record(**values | given)


@cache
def _names(record: Any) -> list[str]:
    return [one.name for one in fields(record)]


def _is_build(row: StoredRow) -> bool:
    return not row.get("check_id")


def _verdict_from(row: StoredRow) -> Verdict:
    return typed(
        Verdict,
        row,
        outcome=Status(row["outcome"]),
        grade=Grade(row.get("grade") or Grade.UNUSUAL),
        findings=findings_from(row.get("bad_findings")),
        sees=items(row.get("sees")),
    )


def _shifted(row: StoredRow, shift: timedelta) -> StoredRow:
    names = ("run_at", "started_at", "checked_at", "rebuilt_at")
    return {**row, **{name: row[name] + shift for name in names if row.get(name)}}
