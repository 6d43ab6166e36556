"""The fewest tests that watch each asset: sources are judged, and models are tied to them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pillars.dbt.artifacts.secrets import Scrubber
from pillars.history.writers.base import DatabaseError, Writer
from pillars.suggest import deadlines
from pillars.suggest.assets import Asset
from pillars.suggest.calendar import Calendar
from pillars.suggest.deadlines import Deadline
from pillars.suggest.keys import keys_of
from pillars.suggest.proposals import (
    FRESHNESS,
    LATE_ARRIVALS,
    RECONCILES,
    SCHEMA_CHANGES,
    TABLE_ANOMALIES,
    Plan,
    Proposal,
)
from pillars.suggest.rhythm import DAY
from pillars.suggest.tables import Column, Table
from pillars.suggest.ties import Side, Tie, best_tie
from pillars.suggest.times import Times, times_of
from pillars.text import names

_UNIQUENESS_TESTS = ("unique", "unique_combination_of_columns", "expect_column_values_to_be_unique")
_UNREADABLE = (DatabaseError, ValueError)  # the latter for a time that is none


class Planner:
    """Takes assets after their parents, since what is watched upstream need not be again."""

    def __init__(self, database: Writer, calendar: Calendar, assets: Sequence[Asset]) -> None:
        self._database = database
        self._calendar = calendar
        self._assets = {asset.id: asset for asset in assets}
        self._sides: dict[Asset, Side] = {}
        self._summed = {name for asset in assets for name in asset.summed}
        watchers = {TABLE_ANOMALIES, RECONCILES}
        self._watched = {asset for asset in assets if watchers & {*asset.suggestible_tests}}
        self._due: dict[str, Deadline] = {}  # by a load time, which tables downstream may lack

    def plan(self, asset: Asset) -> Plan:
        if late := [self._due[parent].length for parent in asset.parents if parent in self._due]:
            self._due[asset.id] = Deadline(max(late), "a table upstream is loaded that late")
        try:
            return Plan(asset) if asset.materialized == "ephemeral" else self._plan(asset)
        except _UNREADABLE as error:
            return Plan(asset, problem=Scrubber().message(str(error)))

    def _plan(self, asset: Asset) -> Plan:
        side, parents = self._side(asset), list(self._parents(asset))
        times, line = side.times, side.times.periods
        plan = Plan(asset, is_whole_table=times.is_whole_table, has_periods=bool(line))
        plan.column_names = [column.name for column in side.table.columns]
        watch = self._table_anomalies(asset, times)
        tie = best_tie(side, line, parents, self._summed) if line and parents else None
        reconciles = [_reconciles(asset, tie, watch.arguments)] if tie else []
        keys = list(_key_tests(side))
        proposals = [watch, *_freshness(plan, times), *_late_arrivals(asset, times), *keys]

        if parent := self._watched_parent(side, tie, parents):
            plan.notes = [f"Its rows follow those of {parent.label}, and are watched there."]
            needless = _lacking(asset, [each for each in proposals if not each.guards_a_join])
            proposals = [key for key in keys if key.guards_a_join]
            if untied := _untied_columns(side, tie):
                reason = f"nothing ties these columns to {parent.label}"
                arguments = watch.arguments | {"columns": untied}
                proposals.append(replace(watch, reason=reason, arguments=arguments))
            for each in reconciles:
                each.replaces = needless
        elif asset.materialized == "incremental" and not tie:
            reason = "no parent's periods follow its own" if line else times.why_timeless
            plan.notes.append(f"It is not reconciled with a parent, as {reason}.")
        proposals = reconciles + proposals
        # A model's columns change only when someone edits it, but no table is trusted untested.
        if asset.kind == "source" or not (proposals or asset.tests):
            reason = "a column may be dropped or retyped"
            proposals.append(Proposal(SCHEMA_CHANGES, reason, {"allow": "added"}))
        plan.proposals = _lacking(asset, proposals)
        if not asset.package and (parent or watch in plan.kept):
            self._watched.add(asset)
        return plan

    def _side(self, asset: Asset) -> Side:
        if asset not in self._sides:
            table = Table(self._database, asset.relation, self._calendar)
            self._sides[asset] = Side(asset, table, times_of(asset, table))
        return self._sides[asset]

    def _parents(self, asset: Asset) -> Iterator[Side]:
        """The tables that a model reads."""
        for name in asset.parents if asset.kind == "model" else ():
            if (parent := self._assets.get(name)) and parent.materialized == "ephemeral":
                yield from self._parents(parent)
            elif parent:
                with suppress(*_UNREADABLE):  # its own plan says so
                    yield self._side(parent)

    def _watched_parent(self, side: Side, tie: Tie | None, parents: Sequence[Side]) -> Asset | None:
        """The table whose checks vouch for this one's rows, if there is one."""
        asset = side.asset
        is_declined = asset.has_test(RECONCILES) and RECONCILES not in asset.suggestible_tests
        if tie and tie.is_exact and not is_declined:
            parent = tie.parent
        elif asset.is_pass_through and len(parents) == 1:
            parent = parents[0]
        else:
            return None
        # A view that casts text to a time is the first place at which periods can be judged.
        has_as_much = parent.times.periods or not side.times.periods
        return parent.asset if parent.asset in self._watched and has_as_much else None

    def _table_anomalies(self, asset: Asset, times: Times) -> Proposal:
        if not (line := times.periods):
            reason = f"compared from run to run, as {times.why_timeless}"
            left_out = times.why_timeless if asset.has_default_timestamp else None
            return Proposal(TABLE_ANOMALIES, reason, left_out=left_out)
        rhythm = line.rhythm
        due = deadlines.due_after(rhythm, times.arrivals)
        if rhythm.period == "day":
            due = max(filter(None, [due, self._due.get(asset.id)]), default=None)
            if due and due.length > DAY and times.arrivals:
                self._due[asset.id] = due
        arguments = {
            "timestamp_column": line.name,
            "period": rhythm.period != "day" and rhythm.period,
            "days": rhythm.days_argument,
            "due_after": due and str(due),
        }
        reasons = [line.reason, f"it has rows every {rhythm.period}", due.reason if due else ""]
        return Proposal(TABLE_ANOMALIES, "; ".join(filter(None, reasons)), arguments)


def leave_out_run_to_run(plans: Sequence[Plan]) -> None:
    for proposal in (proposal for plan in plans for proposal in plan.kept):
        is_timeless = "timestamp_column" not in proposal.arguments
        if proposal.test in (SCHEMA_CHANGES, TABLE_ANOMALIES) and is_timeless:
            proposal.left_out = "it compares runs, which needs history inside the warehouse"


def _lacking(asset: Asset, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Tests of a column have been compared with the user's already."""
    return [each for each in proposals if each.column or not asset.has_test(each.test)]


def _reconciles(asset: Asset, tie: Tie, of_time: dict[str, Any]) -> Proposal:
    parent, ours, theirs = tie.parent.asset, list(tie.sums), list(tie.sums.values())
    has_every_row = tie.keeps_rows or bool(tie.count)
    arguments = {
        "to": parent.reference,
        **of_time,
        "to_timestamp_column": tie.time != of_time["timestamp_column"] and tie.time,
        "sum": ours,
        "to_sum": theirs != ours and theirs,
        "count": tie.filled,
        "row_count_column": tie.count,
        # A learned ratio would follow a rebuild that changes every period alike.
        "ratio": int(has_every_row),
        "sum_ratio": int(tie.has_equal_sums and not has_every_row),
    }
    is_incremental = asset.materialized == "incremental"
    fault = "an incremental run may miss" if is_incremental else "a join or a filter may change"
    reason = f"{fault} what it takes from {parent.label}" + "; they match now" * tie.is_exact
    return Proposal(RECONCILES, reason, arguments, other=parent)


def _untied_columns(side: Side, tie: Tie | None) -> list[str]:
    """Those that could change unseen by `reconciles` and the parent's checks: each number that is
    not summed, since the model's code may scale it, and the columns that the model adds."""
    tied = [
        side.times.periods and side.times.periods.name,
        *([tie.count, *tie.sums] if tie else []),
    ]
    origin = tie.parent if tie and not side.asset.is_pass_through else side
    copied = {column.name.lower() for column in origin.table.columns}
    encoded_times = [line.name for line in side.times.lines]

    def is_untied(column: Column) -> bool:
        name = column.name
        has_size = not (names.sounds_like_label(name) or side.asset.privacy.is_marked(name))
        is_amount = column.is_number and has_size and name not in encoded_times
        return is_amount or name.lower() not in copied

    return [
        c.name for c in side.table.columns if c.is_plain and c.name not in tied and is_untied(c)
    ]


def _freshness(plan: Plan, times: Times) -> Iterator[Proposal]:
    asset, line = plan.asset, times.freshness
    if asset.has_test(FRESHNESS) or asset.kind in ("seed", "snapshot"):
        return
    if not line or line.rhythm.span < 7 * DAY:
        reason = "no column shows a week of arrivals" if times.periods else times.why_timeless
        plan.notes.append(f"No SLA, as {reason}.")
        return
    sla = deadlines.sla(
        line.rhythm,
        is_load_time=line.role != "event",
        is_date_type=line.time.form in ("date", "yyyymmdd"),
        is_built=asset.kind != "source",
    )
    arguments = {"timestamp_column": line.name, "sla": str(sla), "days": line.rhythm.days_argument}
    yield Proposal(FRESHNESS, f"{line.reason}; {sla.reason}", arguments)


def _late_arrivals(asset: Asset, times: Times) -> Iterator[Proposal]:
    event, load = times.periods, times.load
    if asset.kind == "source" and asset.feeds_an_incremental and event and load and event != load:
        late = deadlines.late_after(times.arrivals)
        arguments = {"event_column": event.name, "loaded_at_column": load.name}
        reason = "an incremental model may miss late rows" + (f"; {late.reason}" if late else "")
        yield Proposal(LATE_ARRIVALS, reason, arguments | {"late_after": late and str(late)})


def _key_tests(side: Side) -> Iterator[Proposal]:
    asset = side.asset
    for key in keys_of(asset, side.table):
        column = side.table.as_one_column(key.columns).name
        name = "" if key.columns[1:] else key.columns[0].name.lower()
        is_tested = any((test, name) in asset.tests for test in _UNIQUENESS_TESTS)
        if not is_tested and not key.is_joined_on and asset.has_test(*_UNIQUENESS_TESTS):
            continue  # the user has chosen another key
        if not is_tested and ("unique", column.lower()) not in asset.tests:
            yield Proposal("unique", key.reason, column=column, guards_a_join=key.is_joined_on)
        if name and asset.kind == "source" and ("not_null", name) not in asset.tests:
            yield Proposal("not_null", key.reason, column=column)
