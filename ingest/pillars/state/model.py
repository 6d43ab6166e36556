"""The things that state is about, in the words of the manual.

An **asset** is a table, and a **check** is a test of it. A **finding** is what a check says of one
period, or of the whole table. A **fault** is one thing that is wrong with one asset. An
**incident** is one cause, with the faults that it explains. A **decision** is a person's
acknowledgement or acceptance.
"""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from enum import Enum
from typing import NamedTuple

ALWAYS, NEVER = datetime.min, datetime.max
PIPELINE = "pipeline."  # how the id of a pipeline in the run log begins
DBT = "dbt"  # the name and the type of the asset to which a crash belongs
TOO_FEW_ROWS, TOO_MANY_ROWS = ROW_COUNTS = "too_few_rows", "too_many_rows"
CHANGED_PAST, LATE_ROWS = "changed_past", "late_rows"
SHAPE = ("added", "dropped", "retyped")  # the symptoms that are about a table's columns
# Their rows can change without a run of dbt.
_LIVE = ("view", "ephemeral", "materialized_view", "dynamic_table", "streaming_table")


class Word(str, Enum):
    """Its value is the word that history stores and the views show."""

    def __str__(self) -> str:
        return str(self.value)


class Pillar(Word):
    PIPELINE = "pipeline"
    QUALITY = "quality"
    FRESHNESS = "freshness"


class Grade(Word):
    WRONG = "wrong"  # no business could explain it
    UNUSUAL = "unusual"


class Scope(Word):
    TABLE = "table"  # its rows look odd
    STEP = "step"  # its rows do not follow from its input's


class Status(Word):
    UNKNOWN = "unknown"
    SKIPPED = "skipped"
    # Of a run.
    SUCCESS = "success"
    RUNNING = "running"
    FAILED = "failed"
    OVERDUE = "overdue"
    DEGRADED = "degraded"
    # Of a check.
    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"
    ERROR = "error"
    LEARNING = "learning"
    EXPIRED = "expired"
    OUTDATED = "outdated"
    ACCEPTED = "accepted"
    # Of a table that still holds bad rows from an input that has been mended.
    INHERITED = "inherited"


class FaultKind(Word):
    RUN = "run"  # it failed, was skipped, or is overdue or slow
    AGE = "age"  # new rows have missed a deadline
    ROWS = "rows"  # a check has found bad rows
    UNCHECKED = "unchecked"  # a check could not run
    INHERITED = "inherited"


class Resolution(Word):
    """How an incident ended, the least repaired first."""

    UNREPAIRED = "unrepaired"
    NEW_NORMAL = "new_normal"
    ACCEPTED = "accepted"
    REMOVED = "removed"
    FIXED = "fixed"
    MERGED = "merged"


class Ending(NamedTuple):
    at: datetime
    resolution: Resolution = Resolution.FIXED


@dataclass
class Asset:
    """A model, seed, snapshot, source or outside pipeline."""

    node_id: str
    resource_type: str = ""
    name: str = ""
    materialized: str | None = None
    parent_ids: list[str] = field(default_factory=list)
    relation_database: str | None = None
    relation_schema: str | None = None
    relation_identifier: str | None = None
    period: str = "day"  # the size of a microbatch model's batches
    tags: str | None = None
    exposures: str | None = None
    owner: str | None = None
    pipeline_owner: str | None = None
    quality_owner: str | None = None
    run_every_seconds: float | None = None
    max_duration_seconds: float | None = None
    days: str | None = None
    holidays: str | None = None
    monitoring_required: bool = False
    muted_until: datetime | None = None
    mute_reason: str | None = None
    intended: str | None = None
    config_error: str | None = None
    has_source_freshness: bool | None = None
    is_disabled: bool = False  # by one job's vars, so another may still run it
    is_provisional: bool = False  # known only from a result, until a manifest describes it

    @property
    def is_stored(self) -> bool:
        """Whether only dbt changes its rows."""
        return self.resource_type != "source" and self.materialized not in _LIVE

    @property
    def relation(self) -> tuple[str | None, ...]:
        return self.relation_database, self.relation_schema, self.relation_identifier

    def owner_for(self, pillar: Pillar) -> str | None:
        own = self.quality_owner if pillar is Pillar.QUALITY else self.pipeline_owner
        return own or self.owner


@dataclass
class Check:
    check_id: str  # which outlasts a change to its arguments, as `node_id` does not
    node_id: str = ""
    name: str = ""
    check_label: str = ""
    parent_ids: list[str] = field(default_factory=list)  # the assets that it counts toward
    other_input_ids: list[str] = field(default_factory=list)  # what else it reads
    column_name: str | None = None
    test_name: str = ""
    rule: str | None = None  # equal for checks of the same kind and arguments, on any table
    period: str = "day"
    due_after_seconds: float = 0  # from a period's start
    pillar: Pillar = Pillar.QUALITY
    severity: str = "error"
    is_disabled: bool = False
    is_removed: bool = False
    is_provisional: bool = False

    @property
    def label(self) -> str:
        return self.check_label or self.name

    @property
    def is_pillars_check(self) -> bool:
        return self.test_name.startswith("pillars.")

    @property
    def reads_real_rows(self) -> bool:
        return self.test_name != "unit_test"


@dataclass
class Finding:
    symptom: str
    sentence: str = ""
    period: datetime | None = None  # none for one about the whole table
    partition: str = ""
    metric: str = ""
    subject: str = ""  # which values it is about, as digests between commas
    size: float | None = None  # how far off it is; only sizes of one metric compare
    grade: Grade = Grade.UNUSUAL
    scope: Scope = Scope.TABLE
    status: Status = Status.FAIL
    in_window: bool = True
    is_mild: bool = False  # a count between half and twice the usual
    follows: datetime | None = None  # the period that the check judged before this one
    digest: str = ""  # of all that was measured in its period

    @property
    def kinds(self) -> list[str]:
        """Tell the same fault in another period or table from a different one."""
        kind = f"{self.symptom}|{self.metric}|{self.partition}|"
        return [kind + subject for subject in self.subject.split(",")]


def has_doubled(size: float | None, before: float | None) -> bool:
    return size is not None and before is not None and size >= 2 * before and size > 0


class Cause(NamedTuple):
    """What stopped an asset from being built."""

    asset_id: str
    pillar: Pillar
    node_id: str | None = None


@dataclass
class Change:
    """A change to an asset's code, as it reached one table."""

    asset_id: str
    parts: list[str]  # such as "SQL" or "macro net"
    made_at: datetime  # the start of the first run with that code
    reached_at: datetime  # the start of the run that brought it into this table
    commit: str | None = None
    is_intended: bool = False
    is_by_refresh: bool = False  # a full refresh applied it to old rows


@dataclass(kw_only=True)
class Onset:
    """When something went wrong."""

    since: datetime
    opening: str  # the run or the deadline with which it began
    noticed_at: datetime | None = None  # none while only the clock has noticed
    good_until: datetime = ALWAYS  # the end of the last run that found it well
    bad_from: datetime = ALWAYS  # whatever read the table before this read nothing bad


@dataclass(kw_only=True)
class Fault(Onset):
    fault_id: str
    asset_id: str
    kind: FaultKind
    pillar: Pillar
    status: Status
    detail: str
    is_severe: bool = False
    grade: Grade = Grade.UNUSUAL
    symptom: str | None = None
    run_url: str | None = None
    check: Check | None = None
    failures: int | None = None
    findings: list[Finding] = field(default_factory=list)  # of a run: its failed batches
    continues: str | None = None  # the id of the same fault in the period before
    learned_until: datetime | None = None  # the last period that passes with the same fault
    cause: Cause | None = None
    error_class: str | None = None
    needs_refresh: bool = False  # an ordinary build will not replace its rows

    @property
    def period(self) -> datetime | None:
        return self.findings[0].period if self.check and self.findings else None

    @property
    def is_restatement(self) -> bool:
        """Whether rows of earlier periods have come, gone or changed."""
        return (self.symptom or "").startswith((CHANGED_PAST, LATE_ROWS))

    def shows_restatement(self, at: datetime) -> bool:
        """Whether it is how a check sees a change that was made to earlier periods at that time.

        That shows as a changed past in the next run, and as late rows once the day has ended.
        """
        return self.is_restatement and at > min(self.good_until, self.period or NEVER)

    @property
    def is_about_late_rows(self) -> bool:
        return (self.symptom or "").startswith(LATE_ROWS)

    @property
    def is_about_step(self) -> bool:
        return any(finding.scope is Scope.STEP for finding in self.findings)

    @property
    def subject(self) -> str:
        """What it is about, whenever it began."""
        check_id = self.check.check_id if self.check else ""
        return f"{self.asset_id}|{check_id}|{self.symptom if self.findings else ''}|{self.period}"

    @property
    def is_from_log(self) -> bool:
        return (self.cause.asset_id if self.cause else self.asset_id).startswith(PIPELINE)

    @property
    def stops_rows(self) -> bool:
        return self.is_severe and self.kind in (FaultKind.RUN, FaultKind.AGE)

    @property
    def state(self) -> str:
        """The word for its pillar."""
        if self.kind is FaultKind.RUN:
            return str(self.status)
        if self.pillar is not Pillar.FRESHNESS:
            milder = "warning" if self.pillar is Pillar.QUALITY else "degraded"
            return "failed" if self.is_severe else milder
        if self.status in (Status.FAIL, Status.WARN, Status.INHERITED):
            return "stale" if self.is_severe else "delayed"
        return "unknown"

    @property
    def urgency(self) -> tuple[object, ...]:
        """A sort key: an asset's most pressing fault comes first."""
        return (
            self.kind is FaultKind.INHERITED,
            _PILLAR_ORDER[self.pillar],
            not self.is_severe,
            self.kind is not FaultKind.RUN,
            self.status is not Status.FAIL,
            self.status is not Status.WARN,
            not self.findings,
            all(finding.partition for finding in self.findings),
            not any(finding.in_window for finding in self.findings),
            self.check.name if self.check else "",
        )

    def came_before(self, other: "Fault") -> bool:
        """Whether its rows can have been bad by the time that the other was found."""
        return self.bad_from < (other.noticed_at or other.since)

    def looks_like(self, other: "Fault") -> bool:
        """Whether two tables, or two checks, show the same fault."""
        if self.kind is not other.kind or not (self.check and other.check):
            return False
        if self.findings or other.findings:
            return (self.symptom, self.period) == (other.symptom, other.period)
        is_same_rule = self.check.rule is not None and self.check.rule == other.check.rule
        return is_same_rule or self.kind is FaultKind.AGE


_PILLAR_ORDER = {pillar: place for place, pillar in enumerate(Pillar)}


@dataclass
class BadRows:
    """The rows that one fault has spoilt, and the tables that they were carried into."""

    fault: Fault
    periods: list[tuple[datetime, datetime]]  # each one's start and end; none for the whole table
    incident_id: str = ""  # known once the fault itself has ended
    mended_at: datetime = NEVER
    taken_at: dict[str, datetime] = field(default_factory=dict)  # by each table that holds them
    cleared_at: dict[str, datetime] = field(default_factory=dict)
    seen_in: list[str] = field(default_factory=list)  # by a check of their own

    @property
    def is_mended(self) -> bool:
        return self.mended_at < NEVER


@dataclass(frozen=True)
class Root:
    asset_id: str
    name: str
    resource_type: str
    pillar: Pillar


@dataclass
class Incident:
    incident_id: str
    origin: Root  # where it began
    root: Root  # what must be mended now
    opened_at: datetime
    # By fault id, what explains each: another fault, an asset that has none, or nothing.
    members: dict[str, str | None] = field(default_factory=dict)
    is_named: bool = False  # history has its id, which therefore stays
    change: str | None = None  # the sentence about the code that changed when it began
    is_flapping: bool = False
    # For its row once it has ended.
    state: str = "unknown"
    detail: str | None = None
    check_label: str | None = None
    resolution: Resolution = Resolution.FIXED
    ended_at: datetime = ALWAYS
    unrepaired: list[datetime] = field(default_factory=list)
    merged_into: str | None = None
    # Each time that there is news its revision rises, and it is announced again.
    revision: int = 0
    sizes: dict[str, float | None] = field(default_factory=dict)  # by asset and kind of finding
    news: tuple[str, str] | None = None  # a fault's id, and its sentence

    @property
    def title(self) -> str:
        return f"{self.root.pillar} incident in {self.root.name}"

    def is_explained(self, fault: Fault) -> bool:
        """Whether another fault is to blame for this one, or was."""
        return self.members[fault.fault_id] not in (None, self.root.asset_id)

    def is_root_fault(self, fault: Fault) -> bool:
        return (fault.asset_id, fault.pillar) == (self.root.asset_id, self.root.pillar)


@dataclass
class Acknowledgement:
    decision_id: str
    decided_at: datetime
    decided_by: str | None = None
    note: str | None = None


@dataclass
class Acceptance:
    """That something on one asset is expected. It hides faults, and changes no evidence."""

    decision_id: str
    effective_at: datetime = ALWAYS
    check_id: str | None = None  # with dates, none means every check
    first_date: date | None = None
    last_date: date | None = None
    # Without dates: the fault as it was.
    status: Status | None = None
    failures: int | None = None
    detail: str | None = None
    findings: list[Finding] = field(default_factory=list)
    is_lasting: bool = False
    counts_as_pass: bool = False  # its findings are how the table is meant to be
    last_seen: datetime | None = None  # the latest period in which a lasting change has shown


@dataclass(frozen=True)
class Clock:
    """Says which deadlines have passed."""

    until: datetime  # the time of the last event
    ahead: datetime = ALWAYS  # how far a forecast has moved the views' clock

    def moved_to(self, time: datetime) -> "Clock":
        return Clock(self.until, time) if self.ahead > ALWAYS else Clock(max(self.until, time))

    def has_passed(self, deadline: datetime, measured_at: datetime = ALWAYS) -> bool:
        """A deadline before its own measurement is of a replay, and only the views pass it."""
        return deadline <= self.ahead or measured_at <= deadline <= self.until

    def is_before(self, deadline: datetime, measured_at: datetime) -> bool:
        """Whether this clock will come to pass it."""
        is_in_reach = deadline >= measured_at or self.ahead > ALWAYS
        return is_in_reach and not self.has_passed(deadline, measured_at)


def to_the_second(time: datetime) -> str:
    return time.isoformat(" ", "seconds")


MOMENT = timedelta(microseconds=1)
