"""Who is to blame for a fault. There are two questions.

1. Is there evidence that this table did it? Then nothing upstream explains it.
2. If not, does an input hold a fault for that period, or has it stopped? Then that explains it,
   whatever the symptoms.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from pillars.dbt.artifacts.graph import reachable
from pillars.state.bad_rows import Holdings, is_known_dirt
from pillars.state.changes import changes_behind
from pillars.state.evidence import Evidence
from pillars.state.model import (
    ALWAYS,
    CHANGED_PAST,
    NEVER,
    TOO_FEW_ROWS,
    BadRows,
    Cause,
    Change,
    Fault,
    FaultKind,
    Grade,
    Status,
)

# A table that stopped long ago does not explain what goes wrong today, nor the other way round.
_RECENT = timedelta(days=2)
_SAME_JOB = timedelta(hours=1)
_SAME_SIZE = 0.1  # as a share of the larger


class Blame:
    def __init__(
        self, evidence: Evidence, faults: Mapping[str, list[Fault]], holdings: Holdings
    ) -> None:
        self._evidence, self._faults, self._holdings = evidence, faults, holdings
        self.logged_until = NEVER  # after this, the run log may yet get the rows that it lacks

    def is_own_doing(self, fault: Fault) -> bool:
        """The first question: the finding is about the step, or began with a change of its code."""
        if fault.is_about_step:
            return True
        change = self.change_behind(fault)
        if not change or change.asset_id != fault.asset_id:
            return False
        held = self._holdings.held_by(fault.asset_id)
        return not any(_shows_alike(rows.fault, fault) for rows in held)

    def change_behind(self, fault: Fault) -> Change | None:
        """The change of code, its own or an input's, with which the fault began."""
        if fault.kind is FaultKind.AGE or fault.status in (Status.SKIPPED, Status.DEGRADED):
            return None
        for change in changes_behind(self._evidence, fault):
            if change.parts and (change.asset_id == fault.asset_id or fault.good_until > ALWAYS):
                return change
        return None

    def explanation(self, fault: Fault) -> Fault | None:
        """The second question: the fault of another table, or of its own run, that explains it."""
        if fault.cause:
            return self._cause_of_skip(fault, fault.cause)
        if fault.kind is FaultKind.RUN:
            return self._unbuilt_parent(fault) or self._crash_behind(fault)
        if fault.check and (main := fault.check.parent_ids[0]) != fault.asset_id:
            return _first(one for one in self._of(main) if one.check is fault.check)
        if fault.kind not in (FaultKind.ROWS, FaultKind.AGE):
            return None
        if same := self._restatement_behind(fault):
            return same
        if self.is_own_doing(fault):
            return None
        held = self._holdings.held_by(fault.asset_id)
        # While an input is stale, whether that reaches this table is for `_stop_above` to say.
        held = [rows for rows in held if rows.is_mended or rows.fault.kind is not FaultKind.AGE]
        if fault.kind is FaultKind.AGE:
            absent = (rows.fault for rows in held if _runs_on(rows.fault, fault))
            return self._stop_above(fault) or _first(absent) or self._crash_behind(fault)
        alike = (rows.fault for rows in held if _is_the_same(rows.fault, fault))
        others = (rows.fault for rows in held if self._could_cause(rows, fault, held))
        return _first(alike) or _first(others) or self._stop_above(fault)

    def is_companion(self, fault: Fault, other: Fault, is_explained: bool) -> bool:
        """Whether two faults of one table began together, or run on from each other.

        `is_explained` says that an input is to blame for the other.
        """
        if not (fault.check and other.check) or (is_explained and self.is_own_doing(fault)):
            return False
        is_same_kind = (fault.check.check_id, fault.symptom) == (
            other.check.check_id,
            other.symptom,
        )
        if fault.opening == other.opening:
            return is_same_kind or not is_explained or fault.looks_like(other)
        # What another check has been seeing for days does not hide what this one sees now.
        is_seen_twice = fault.looks_like(other) and (fault.continues or not other.continues)
        return bool(
            fault.continues == other.fault_id
            or (is_same_kind and fault.is_about_step)
            or is_seen_twice
            or _runs_on(fault, other)
        )

    def _of(self, asset_id: str) -> list[Fault]:
        return self._faults.get(asset_id, [])

    def _stops(self, asset_id: str) -> list[Fault]:
        stops = (fault for fault in self._of(asset_id) if fault.stops_rows)
        return [one for one in stops if not (one.since > self.logged_until and one.is_from_log)]

    def _cause_of_skip(self, fault: Fault, cause: Cause) -> Fault | None:
        found = [
            one
            for one in self._of(cause.asset_id)
            if one.pillar is cause.pillar and one.kind is not FaultKind.INHERITED
            if fault.is_from_log or one.status is not Status.OVERDUE
        ]
        found.sort(
            key=lambda one: (not one.check or one.check.node_id != cause.node_id, one.urgency)
        )
        return _first(found)

    def _unbuilt_parent(self, fault: Fault) -> Fault | None:
        lineage = self._evidence.lineage
        parents = reachable(  # an ephemeral model has no runs
            lineage.parents,
            [fault.asset_id],
            lambda k: lineage.assets[k].materialized == "ephemeral",
        )
        return _first(
            other
            for parent in sorted(parents if fault.is_severe else ())
            for other in self._stops(parent)
            if other.kind is FaultKind.RUN
            # Two can fail in one run only if the parent has `on_error: continue`.
            if fault.status is not Status.FAILED
            or (other.status, other.opening) == (fault.status, fault.opening)
        )

    def _crash_behind(self, fault: Fault) -> Fault | None:
        """The crash for which a table has missed a deadline."""
        if fault.noticed_at or fault.status is Status.DEGRADED:
            return None
        table, crashes = self._evidence.builds(fault.asset_id), self._evidence.memory.crashes
        earlier = (one for one in crashes.values() if one.started_at <= fault.since)
        return _first(one.fault for one in earlier if one.holds_up(table))

    def _stop_above(self, fault: Fault) -> Fault | None:
        """What keeps new rows from the table. Lateness stops at a table that is fresh."""
        evidence, asset_id = self._evidence, fault.asset_id

        def explains(stop: Fault) -> bool:
            if fault.kind is FaultKind.AGE:
                return stop.since - fault.since < _RECENT
            if periods := self._evidence.named_periods(fault):
                is_cut_short = self._last_rows_at(stop) < periods[0][1]
                return is_cut_short and abs(stop.since - fault.since) <= _RECENT
            # Rows that do not come break no rule, but a count of the whole table may show them.
            return (
                bool(fault.findings) and fault.good_until <= stop.since <= fault.since + _SAME_JOB
            )

        own = (one for one in self._stops(asset_id) if one.kind is FaultKind.RUN)
        is_absence = fault.kind is FaultKind.AGE or fault.symptom == TOO_FEW_ROWS
        if stop := _first(filter(explains, own if is_absence else ())):
            return stop
        above = reachable(
            evidence.lineage.parents,
            [asset_id],
            lambda key: not any(map(explains, self._stops(key))) and not evidence.is_fresh(key),
        )
        stops = (stop for key in above & self._faults.keys() for stop in self._stops(key))
        return min(filter(explains, stops), key=lambda one: (one.since, one.fault_id), default=None)

    def _last_rows_at(self, stop: Fault) -> datetime:
        if not stop.check:
            return stop.good_until
        verdict = self._evidence.memory.verdicts[stop.check.check_id].verdict
        return (verdict.max_event_time or verdict.max_ingested_at or ALWAYS) if verdict else ALWAYS

    def _restatement_behind(self, fault: Fault) -> Fault | None:
        """The change to earlier periods, of which this fault is only another sign.

        Rows that changed a table's past came late too. And a table differs from its input, through
        no fault of its own, if the input has changed rows that it had read.
        """
        asset_id = fault.asset_id
        if fault.is_about_late_rows and fault.period:
            pasts = (one for one in self._of(asset_id) if one.symptom == CHANGED_PAST)
            return _first(one for one in pasts if fault.shows_restatement(one.since))
        change = self.change_behind(fault)
        is_edited = change is not None and change.asset_id == asset_id
        if is_edited or not (fault.check and fault.check.other_input_ids):
            return None
        known = [*self._holdings.held_by(asset_id), *self._holdings.waiting_for(asset_id)]
        return _first(rows.fault for rows in known if self._has_changed_since_read(rows, fault))

    def _has_changed_since_read(self, rows: BadRows, fault: Fault) -> bool:
        """The input has mended them, or changed a period that an incremental model has passed."""
        cause, periods = rows.fault, self._evidence.named_periods(fault)
        if rows.is_mended:
            is_just_mended = fault.good_until <= rows.mended_at <= fault.since
            return self._holdings.overlaps(fault, rows) if rows.periods else is_just_mended
        is_incremental = self._evidence.lineage.assets[fault.asset_id].materialized == "incremental"
        is_passed = all(end <= min(fault.good_until, cause.bad_from) for _, end in periods)
        is_restated = cause.is_restatement and (cause.noticed_at or ALWAYS) > fault.good_until
        is_there = is_restated or self._holdings.overlaps(fault, rows)
        return is_incremental and is_passed and is_there

    def _could_cause(self, rows: BadRows, fault: Fault, held: list[BadRows]) -> bool:
        cause, asset_id = rows.fault, fault.asset_id
        # A table that merely looks unusual breaks no rule downstream.
        is_enough = fault.findings or cause.grade is Grade.WRONG or cause.looks_like(fault)
        if is_known_dirt(cause) or not is_enough:
            return False
        together = [one for one in held if one.fault.opening == cause.opening]
        is_elsewhere = fault.period and rows.periods and not self._holdings.overlaps(fault, rows)
        if is_elsewhere and any(self._holdings.follows_by_period(asset_id, r) for r in together):
            return False
        # A view took the rows when a table under it did.
        lineage = self._evidence.lineage
        takers = [asset_id] if lineage.assets[asset_id].is_stored else lineage.inputs(asset_id)
        times = (one.taken_at[key] for one in together for key in takers if key in one.taken_at)
        held_since = max(cause.since, min(times, default=ALWAYS))
        was_passing_beside_it = fault.good_until > held_since and not cause.looks_like(fault)
        return cause.came_before(fault) and not was_passing_beside_it


def _is_the_same(cause: Fault, fault: Fault) -> bool:
    """Without a period, it is the same fault only if neither table has been well since."""
    last_well, first_bad = max(cause.good_until, fault.good_until), min(cause.since, fault.since)
    is_together = cause.opening == fault.opening or last_well < first_bad
    is_alike = cause.looks_like(fault) and cause.came_before(fault)
    return is_alike and (fault.period is not None or is_together)


def _shows_alike(cause: Fault, fault: Fault) -> bool:
    """Whether it is the same fault, and no larger in this table than in its input."""
    above, here = (f.findings[0].size if f.findings else f.failures for f in (cause, fault))
    is_no_larger = above is None or here is None or here - above <= _SAME_SIZE * here
    return is_no_larger and _is_the_same(cause, fault)


def _runs_on(one: Fault, other: Fault) -> bool:
    """Whether both say that rows have stopped coming, as an empty day and then staleness do."""
    kinds = [f.kind is FaultKind.AGE or f.symptom == TOO_FEW_ROWS for f in (one, other)]
    times = [(fault.period and fault.noticed_at) or fault.since for fault in (one, other)]
    is_recent = abs(times[0] - times[1]) <= _RECENT or one.kind is other.kind
    return all(kinds) and FaultKind.AGE in (one.kind, other.kind) and is_recent


def _first(faults: Iterable[Fault]) -> Fault | None:
    return next(iter(faults), None)
