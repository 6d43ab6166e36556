"""The tests that a careful engineer would put on each asset, given what its table holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from pillars.history.writers.base import DatabaseError, Writer
from pillars.suggest import deadlines, keys
from pillars.suggest.assets import Asset
from pillars.suggest.calendar import Calendar
from pillars.suggest.deadlines import Deadline
from pillars.suggest.main_parent import main_parent
from pillars.suggest.rhythm import DAY, HOUR, Rhythm
from pillars.suggest.survey import Candidate, Survey, Timeline, survey, time_candidates
from pillars.suggest.tables import Column, Table
from pillars.text import names

TABLE_ANOMALIES = "pillars.table_anomalies"
FRESHNESS = "pillars.freshness"
SCHEMA_CHANGES = "pillars.schema_changes"
RECONCILES = "pillars.reconciles"
LATE_ARRIVALS = "pillars.late_arrivals"
OF_PERIODS = (TABLE_ANOMALIES, RECONCILES, LATE_ARRIVALS)  # these only warn by default
_MOST_CATEGORIES = 50
_ROWS_PER_CATEGORY = 5
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_UNIQUENESS_TESTS = ("unique", "unique_combination_of_columns", "expect_column_values_to_be_unique")


@dataclass(eq=False)
class Proposal:
    test: str
    reason: str
    arguments: dict[str, Any] = field(default_factory=dict)
    column: str | None = None  # that the test is about, as SQL
    other: Asset | None = None  # the table that it compares with
    guards_a_join: bool = False
    # Earlier times at which to replay a check that judges only the present.
    moments: list[datetime] = field(default_factory=list)
    replay: str = ""  # how often it would have alarmed
    alarms: list[str] = field(default_factory=list)  # the check's sentences, the latest first
    seconds: float = 0  # that the database spent on a replay
    whole_seconds: float = 0  # with dbt's own work
    changes: list[str] = field(default_factory=list)  # how it was loosened, and why
    left_out: str | None = None  # why
    is_over_budget: bool = False

    def definition(self, *, under_column: bool = False) -> dict[str, Any]:
        """As an item of `data_tests`."""
        about = {"column_name": self.column} if self.column and not under_column else {}
        parts = {
            "arguments": about | self.arguments,
            "config": self.test not in OF_PERIODS and {"severity": "warn"},
        }
        return {self.test: {name: part for name, part in parts.items() if part}}


@dataclass(eq=False)
class Plan:
    asset: Asset
    proposals: list[Proposal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problem: str | None = None  # why its table could not be read
    is_whole_table: bool = True  # whether it is small enough to read all of it
    column_names: list[str] = field(default_factory=list)
    has_periods: bool = False

    @property
    def kept(self) -> list[Proposal]:
        return [proposal for proposal in self.proposals if not proposal.left_out]


class Planner:
    """Takes assets after their parents, since what is watched upstream need not be again."""

    def __init__(self, database: Writer, calendar: Calendar, assets: Sequence[Asset]) -> None:
        self._database = database
        self._calendar = calendar
        self._assets = {asset.id: asset for asset in assets}
        self._watched = {asset.id for asset in assets if asset.has_test(TABLE_ANOMALIES)}
        self._without_times: set[str] = set()
        self._newest: dict[tuple[str, str], datetime] = {}  # by asset and column
        self._due: dict[str, Deadline] = {}  # by a load time, which tables downstream may lack

    def plan(self, asset: Asset) -> Plan:
        plan = Plan(asset)
        inherited = [self._due[parent] for parent in asset.parents if parent in self._due]
        if inherited:
            latest = max(due.length for due in inherited)
            self._due[asset.id] = Deadline(latest, "a table upstream is loaded that late")
        if asset.materialized == "ephemeral":
            return plan
        try:
            self._fill(plan, self._table(asset))
        except (DatabaseError, ValueError) as error:  # the latter for a time that is none
            return Plan(asset, problem=str(error))
        return plan

    def _table(self, asset: Asset) -> Table:
        return Table(self._database, asset.relation, self._calendar)

    def _fill(self, plan: Plan, table: Table) -> None:
        asset = plan.asset
        columns = table.columns()
        plan.column_names = [column.name for column in columns]
        candidates = time_candidates(asset, table, columns)
        parent = self._watched_parent(asset, candidates)
        found = survey(asset, table, columns, candidates, self._calendar)
        self._watched.add(asset.id)
        if parent.id in self._without_times if parent else not found.has_times:
            self._without_times.add(asset.id)
        plan.is_whole_table, plan.has_periods = found.is_whole_table, bool(found.events)
        watch = self._table_anomalies(asset, found)
        if parent:
            plan.notes.append(f"This view only passes on {parent.label}: watch its rows there.")
            # Its parent's checks would not see a new filter here, and its children would match it.
            proposals = list(self._reconciles(plan, found, watch))
        else:
            proposals = [
                watch,
                *_freshness(plan, found),
                *self._reconciles(plan, found, watch),
                *_late_arrivals(asset, found),
            ]
            watch.arguments |= _given({"show_values": _categories(asset, table, columns)})
            self._note_lag(plan, found)
        proposals.append(
            Proposal(SCHEMA_CHANGES, "a column may be dropped or retyped", {"allow": "added"})
        )
        plan.proposals = [proposal for proposal in proposals if not asset.has_test(proposal.test)]
        plan.proposals += _key_tests(asset, table, found, only_cheap=bool(parent))
        _add_other_keys(plan, found, table, columns)

    def _reconciles(self, plan: Plan, found: Survey, watch: Proposal) -> Iterator[Proposal]:
        asset, line = plan.asset, found.events
        if asset.kind != "model" or asset.has_test(RECONCILES):
            return
        is_incremental = asset.materialized == "incremental"
        parent = line and main_parent(asset, line, list(self._tables_read_by(asset)), self._table)
        if not (line and parent):
            if is_incremental:
                reason = "no parent has rows in its periods" if line else found.why_timeless
                plan.notes.append(f"It is not reconciled with a parent, as {reason}.")
            return
        ours, theirs = list(parent.sums), list(parent.sums.values())
        arguments = {
            "to": parent.asset.reference,
            **watch.arguments,
            "to_timestamp_column": parent.time != line.column.name and parent.time,
            "sum": ours,
            "to_sum": theirs != ours and theirs,
        }
        fault = "an incremental run may miss" if is_incremental else "a join or a filter may change"
        reason = f"{fault} what it takes from {parent.asset.label}"
        yield Proposal(RECONCILES, reason, _given(arguments), other=parent.asset)

    def _tables_read_by(self, asset: Asset) -> Iterator[Asset]:
        for parent in (self._assets[name] for name in asset.parents if name in self._assets):
            if parent.materialized == "ephemeral":
                yield from self._tables_read_by(parent)
            else:
                yield parent

    def _note_lag(self, plan: Plan, found: Survey) -> None:
        """A model that has not been built lately looks like one whose rows come late."""
        if not found.events:
            return
        asset, column, newest = plan.asset, found.events.column.name, found.events.rhythm.newest
        self._newest[asset.id, column] = newest
        for parent in asset.parents:
            if (lag := self._newest.get((parent, column), newest) - newest) > DAY:
                plan.notes.append(
                    f"It is {deadlines.in_words(lag)} behind {self._assets[parent].label}, and its"
                    " deadlines allow for that. If it only lacks a build, they are too lenient."
                )

    def _watched_parent(self, asset: Asset, candidates: Sequence[Candidate]) -> Asset | None:
        """The table at which a pass-through view's rows are watched, if there is one."""
        if not asset.is_pass_through or asset.parents[0] not in self._watched:
            return None
        # A view that casts text to a time is the first place at which periods can be judged.
        has_times = any(candidate.column.type in ("date", "timestamp") for candidate in candidates)
        if has_times and asset.parents[0] in self._without_times:
            return None
        return self._assets[asset.parents[0]]

    def _table_anomalies(self, asset: Asset, found: Survey) -> Proposal:
        line = found.events
        if not line and asset.has_default_timestamp:
            return Proposal(TABLE_ANOMALIES, "", left_out=found.why_timeless)
        if not line:
            return Proposal(TABLE_ANOMALIES, f"compared from run to run, as {found.why_timeless}")
        rhythm = line.rhythm
        period, due = rhythm.period, deadlines.due_after(rhythm, found.arrivals)
        if period == "day":
            inherited = self._due.get(asset.id)
            if inherited and (not due or due.length < inherited.length):
                due = inherited
            if due and due.length > DAY and found.arrivals:
                self._due[asset.id] = due
            if asset.kind == "source" and not due and rhythm.is_streaming and rhythm.has_busy_hours:
                period, due = "hour", Deadline(2 * HOUR, "rows stream in")
        arguments = {
            "timestamp_column": line.column.name,
            "period": period != "day" and period,
            "days": _days(rhythm),
            "due_after": due and str(due),
        }
        reasons = [
            line.reason,
            f"it has rows every {period}{_on_days(rhythm)}",
            due.reason if due else "",
        ]
        return Proposal(TABLE_ANOMALIES, "; ".join(filter(None, reasons)), _given(arguments))


def leave_out_run_to_run(plans: Sequence[Plan]) -> None:
    for proposal in (proposal for plan in plans for proposal in plan.proposals):
        is_timeless = "timestamp_column" not in proposal.arguments
        if proposal.test in (SCHEMA_CHANGES, TABLE_ANOMALIES) and is_timeless:
            reason = "it compares runs, which needs history inside the warehouse"
            proposal.left_out = proposal.left_out or reason


def _freshness(plan: Plan, found: Survey) -> Iterator[Proposal]:
    asset, line = plan.asset, found.loads
    if asset.has_test(FRESHNESS) or asset.kind in ("seed", "snapshot"):
        return
    if not line or line.rhythm.span < 7 * DAY:
        reason = "it has less than a week of rows" if line else found.why_timeless
        plan.notes.append(f"No SLA, as {reason}.")
        return
    rhythm = line.rhythm
    sla = deadlines.sla(
        rhythm,
        is_load_time=names.role_of(line.column.name) in ("load", "update"),
        is_date_type=line.form in ("date", "yyyymmdd"),
        is_built=asset.kind != "source",
    )
    arguments = {"timestamp_column": line.column.name, "sla": str(sla), "days": _days(rhythm)}
    reason = f"{line.reason}; {sla.reason}"
    yield Proposal(FRESHNESS, reason, _given(arguments), moments=_stalest_moments(line, sla))


def _stalest_moments(line: Timeline, sla: Deadline) -> list[datetime]:
    """The ends of the pauses that outlasted the SLA, or else of the longest. A table is never
    staler than at the end of a pause, so these stand for all of its past."""
    pauses = line.rhythm.pauses
    longer = [pause for pause in pauses if pause.length > sla.length]
    return [pause.end - timedelta(seconds=1) for pause in longer or pauses[:1]]


def _categories(asset: Asset, table: Table, columns: Sequence[Column]) -> list[str]:
    """The columns whose values look harmless, and would make a finding plainer."""
    named = [
        column
        for column in columns
        if column.type == "text"
        and column.name.isidentifier()
        and names.sounds_like_category(column.name)
        and column.name.lower() not in asset.private_columns
    ]
    if asset.is_private or not named:
        return []
    first = table.first_rows([], named)
    most = min(_MOST_CATEGORIES, first.count // _ROWS_PER_CATEGORY)
    return [column.name for column in named if 0 < first.distinct[column] <= most]


def _late_arrivals(asset: Asset, found: Survey) -> Iterator[Proposal]:
    line, load = found.events, found.load_time
    if (
        asset.kind == "source"
        and asset.feeds_an_incremental
        and line
        and load
        and line.column != load
    ):
        late = deadlines.late_after(found.arrivals)
        arguments = {
            "event_column": line.column.name,
            "loaded_at_column": load.name,
            "late_after": late and str(late),
        }
        reason = "an incremental model may miss rows that come late"
        yield Proposal(
            LATE_ARRIVALS, reason + (f"; {late.reason}" if late else ""), _given(arguments)
        )


def _key_tests(asset: Asset, table: Table, found: Survey, only_cheap: bool) -> Iterator[Proposal]:
    has_unique = asset.has_test(*_UNIQUENESS_TESTS)
    if has_unique and not any(("unique", name.lower()) in asset.tests for name in found.key):
        return  # the user has chosen another key
    column = table.as_one_column(found.key)
    if found.key and not (has_unique or (only_cheap and len(found.key) == 1)):
        yield Proposal("unique", found.key_reason, column=column)
    if len(found.key) == 1 and ("not_null", found.key[0].lower()) not in asset.tests:
        yield Proposal("not_null", found.key_reason, column=column)


def _add_other_keys(plan: Plan, found: Survey, table: Table, columns: Sequence[Column]) -> None:
    asset = plan.asset
    unique = {each.column: each for each in plan.proposals if each.test == "unique"}
    if asset.unique_key and not (found.key or asset.has_test(*_UNIQUENESS_TESTS)):
        plan.notes.append("Its unique_key is not tested, as that is not made of plain columns.")
    needs_grain = not (found.key or asset.has_test(*_UNIQUENESS_TESTS))
    if needs_grain and (grain := keys.grain(asset, table, columns)):
        unique[grain] = Proposal("unique", "it is what the model groups by", column=grain)
    for column, reader in keys.joined_keys(asset, table, columns).items():
        tested = {(test, column.strip('"').lower()) for test in _UNIQUENESS_TESTS}
        if "||" in column:
            tested.add(("unique_combination_of_columns", ""))
        if not tested & asset.tests:
            proposal = unique.setdefault(column, Proposal("unique", "", column=column))
            proposal.reason = f"{reader} joins on it, and a repeat would multiply its rows"
            proposal.guards_a_join = True
    plan.proposals += [each for each in unique.values() if each not in plan.proposals]


def _days(rhythm: Rhythm) -> str | list[str] | None:
    if not (days := rhythm.weekdays):
        return None
    starts = [day for day in days if (day - 1) % 7 not in days]
    if len(starts) > 1:
        return [_WEEKDAYS[day] for day in days]
    return f"{_WEEKDAYS[starts[0]]}-{_WEEKDAYS[(starts[0] + len(days) - 1) % 7]}"


def _on_days(rhythm: Rhythm) -> str:
    days = _days(rhythm)
    return f" of {days if isinstance(days, str) else ', '.join(days)}" if days else ""


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value}
