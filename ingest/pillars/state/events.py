"""What state is worked out from. Fields are named after the columns of their history tables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime

from pillars.dbt.artifacts.code import Code
from pillars.state.model import (
    Acceptance,
    Acknowledgement,
    Asset,
    Cause,
    Check,
    Finding,
    Grade,
    Status,
)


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
    catches_up_on: int = 1  # how many usual runs it has to do the work of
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
    describe: Callable[[str], Check] = Check  # by dbt's id, a check as its result tells of it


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
    misled_check_ids: list[str] = field(default_factory=list)  # by the acceptance that it undoes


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
