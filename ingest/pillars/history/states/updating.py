"""Brings the stored state up to date with the facts, the settings and the run log."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta

from pillars.dbt.artifacts.runs import Run
from pillars.dbt.artifacts.values import digest
from pillars.errors import PillarsError
from pillars.history import own_views, variables
from pillars.history.layout import (
    ASSET_STATES,
    BAD_PERIODS,
    CHECK_STATES,
    DECISIONS,
    INCIDENT_IDS,
    INCIDENTS,
    LOADS,
    LOGGED_RUNS,
    STATES,
    VARIABLES,
)
from pillars.history.loading import store
from pillars.history.markers import already_stored
from pillars.history.node_changes import BEFORE_ANY_MANIFEST
from pillars.history.states import checkpoints
from pillars.history.states.balance import (
    FINAL_TABLES,
    FinalRows,
    newest_balance,
    read_balance,
    write_balance,
)
from pillars.history.states.events import Facts, count_until
from pillars.history.states.run_log import unseen_rows
from pillars.history.store import History, Row
from pillars.history.variables import AS_OF, RUN_LOG, Remembered
from pillars.history.writers.base import DatabaseError
from pillars.state.engine import Engine
from pillars.state.memory import Memory
from pillars.state.model import ALWAYS, MOMENT, NEVER
from pillars.state.rows.forecast import state_rows
from pillars.state.settings import Settings
from pillars.text.clock import now
from pillars.text.dates import moment
from pillars.text.terminal import one_line

# Without a lock, another writer's older state may land after this one.
_ATTEMPTS = 4
_COUNTS = ("load_count", "last_loaded_at", "decision_count")
# A balance is struck this long ago if it can be, so that late files and undoings still count.
_BALANCE_AGE = timedelta(days=1)


@dataclass
class _Outcome:
    """Of working through the facts."""

    engine: Engine
    parent: Row | None = None
    event_count: int = 0
    final: FinalRows = field(default_factory=dict)  # that the balance holds
    lost_ids: list[str] = field(default_factory=list)  # of the loads that lack rows


class State:
    def __init__(
        self, history: History, remember: Callable[[Remembered], Remembered] | None = None
    ) -> None:
        """An ingest says with `remember` which vars its runs had."""
        self._history, self._stored_variables = history, Remembered()
        self._reread()
        self._remembered = remembered = self._read_variables()
        if (built := variables.built_with(history)) is None and remember:
            self._remembered = remembered = remember(remembered)
        history.variables, self.notices = (
            variables.in_effect(history, remembered) if built is None else (built, [])
        )
        # A history that was moved here goes on naming its incidents as it did.
        environment = self._facts["moved_from"] or f"{history.home.database}.{history.home.schema}"
        self.settings = Settings.from_variables(environment, history.variables)
        self.clock = moment(history.variables.get(AS_OF)) or now()

    def update(self) -> None:
        if self._history.options.is_apart:
            own_views.build_views(self._history)
        for _ in range(_ATTEMPTS):
            if self._is_current():
                return
            try:
                with self._history.exclusively():
                    self._reread()  # another writer may have come first
                    lost = None if self._is_current() else self._write()
                if lost:
                    store(self._history, [lost], self._history.project_name)
            except DatabaseError as error:
                if not self._has_seen_the_facts():
                    raise
                # A role that may only read still gets the states that the views work out.
                print(f"Note: incidents may be out of date. {one_line(error)}", file=sys.stderr)
                return
            self._reread()

    def engine(self) -> Engine:
        """As the stored state has it, with its clock moved on to the views'."""
        engine = self._work_out().engine
        engine.begin_forecast(self.clock)
        engine.pass_time(self.clock - MOMENT)
        return engine

    def can_go_back_to(self, time: datetime | None) -> bool:
        """Not beyond the balance."""
        return time is not None and (not self._balance or self._balance["finished_at"] < time)

    def strike_balance(self, cutoff: datetime) -> None:
        """See that state needs none of the facts before the cutoff, so that they can be deleted."""
        history = self._history
        with history.exclusively():
            self._reread()
            times = [cutoff, *(row["events_until"] for row in self._markers)]
            older, *counts = count_until(history, self._balance, times)
            if not older:
                return
            whole = [m for m, count in zip(self._markers, counts) if m["event_count"] == count]  # noqa: B905
            late_enough = [row for row in whole if row["events_until"] >= cutoff] or whole[:1]
            aged = [row for row in late_enough if row["events_until"] < now() - _BALANCE_AGE]
            chosen = aged[:1] or late_enough[-1:]
            if not (chosen and self._write_balance(chosen[0], cutoff)):
                raise PillarsError("Another command has just changed history: try again.")
        self._reread()

    def rewrite(self) -> None:
        """After ended incidents were deleted on purpose."""
        self._reread()
        self._is_whole = True
        self._write()

    def _write_balance(self, marker: Row, cutoff: datetime = ALWAYS) -> bool:
        """What had ended before the cutoff is left out, or it would come back with the state."""
        if memory := checkpoints.read_memory(self._history, marker):
            final = checkpoints.read_final_rows(self._history, marker)
            for table, ended_at in FINAL_TABLES.items():
                final[table] = [row for row in final[table] if (row[ended_at] or NEVER) >= cutoff]
            write_balance(self._history, memory, final, now())
        return memory is not None

    def _write(self) -> Run | None:
        """Returns a load to store if facts are missing, after which nothing is certified."""
        history = self._history
        while rows := self._unseen_log_rows():
            history.append(LOGGED_RUNS, rows)
            self._facts["logged_count"] += len(rows)
            if rows[0]["outcome"] != "retired":  # or else it may begin again
                break
        outcome = self._work_out()
        engine = outcome.engine
        if outcome.lost_ids and (lost := self._as_lost(outcome)):
            return lost
        self._store_ids_and_variables(engine)
        memory, until = checkpoints.encode_memory(engine.memory), engine.memory.until
        tables = checkpoints.final_rows(engine)
        for table, rows in outcome.final.items():
            tables[table] += rows
        state = state_rows(engine, self.clock)
        tables[INCIDENTS] += (row | {"is_final": False} for row in state.incidents)
        tables |= {ASSET_STATES: state.assets, CHECK_STATES: state.checks}
        tables[BAD_PERIODS] = state.bad_periods
        marker = {name: self._facts[name] for name in _COUNTS} | {
            "events_until": max(until, BEFORE_ANY_MANIFEST),
            "event_count": outcome.event_count,
            "balance_id": self._balance_id,
            "inputs": self._inputs(),
            "log_due_at": state.log_due_at,
            "variables": json.dumps(asdict(self._remembered), sort_keys=True),
        }
        checkpoints.write(history, marker, outcome.parent, memory, tables)
        return None

    def _work_out(self) -> _Outcome:
        history, balance = self._history, self._balance
        markers = self._markers if self._is_whole else []
        times = [marker["events_until"] for marker in markers]
        counts = count_until(history, balance, times) if markers else []
        knows_more = markers and (
            counts[0] < markers[0]["event_count"] or markers[0]["balance_id"] != self._balance_id
        )
        if knows_more and self._write_balance(markers[0]):
            self._say_lost("state goes on from what it knew of them")
            self._reread()
            return self._work_out()
        for marker, count in zip(markers, counts, strict=True):
            if marker["event_count"] == count and (
                memory := checkpoints.read_memory(history, marker)
            ):
                return self._go_on(_Outcome(Engine(memory, self.settings), marker, count), None)
        opening = balance and read_balance(history, balance)
        memory, final = opening or (Memory(), {})
        outcome = _Outcome(Engine(memory, self.settings), final=final)
        if balance and not opening:
            outcome.lost_ids.append(balance["invocation_id"])
        self._go_on(outcome, balance if opening else None)
        outcome.event_count = count_until(
            history, balance, [max(outcome.engine.memory.until, BEFORE_ANY_MANIFEST)]
        )[0]
        return outcome

    def _go_on(self, outcome: _Outcome, balance: Row | None) -> _Outcome:
        engine = outcome.engine
        facts = Facts(self._history, engine.memory.until, balance)
        for event in facts.events(engine.memory.defined_at):
            engine.take(event)
        outcome.event_count += facts.count
        outcome.lost_ids += facts.incomplete_ids
        return outcome

    def _as_lost(self, outcome: _Outcome) -> Run | None:
        """A load which says that any table may have changed, unless history has that already."""
        invocation_id = f"lost-{digest(str(sorted(outcome.lost_ids)))}"
        if already_stored(self._history, [invocation_id]):
            return None
        self._say_lost("no table is certified until it has been built and tested again")
        at = max(now(), outcome.engine.memory.until + MOMENT)
        marker = {"invocation_id": invocation_id, "kind": "rebuilds", "result_count": 0}
        rows = [
            {"asset_id": key, "rebuilt_at": at, "reason": "lost"}
            for key in outcome.engine.memory.assets
        ]
        return Run(marker | {"started_at": at, "finished_at": at}, rebuilds=rows)

    def _say_lost(self, consequence: str) -> None:
        place = self._history.place
        self.notices.append(
            f"Some facts are missing from the history in {place}, so {consequence}."
        )

    def _store_ids_and_variables(self, engine: Engine) -> None:
        """State alone has these so far, and it may be thrown away."""
        new = [naming for naming in engine.incidents.namings if not naming[1].is_named]
        rows = [
            {"effective_at": at, "incident_id": one.incident_id, "subject": s} for at, one, s in new
        ]
        self._history.append(INCIDENT_IDS, [row | {"written_at": now()} for row in rows])
        for _, incident, _ in new:
            incident.is_named = True
        if replace(self._stored_variables, run_at="") != replace(self._remembered, run_at=""):
            self._stored_variables = self._remembered
            row = {"variables": json.dumps(asdict(self._remembered)), "written_at": now()}
            self._history.append(VARIABLES, [row])

    def _unseen_log_rows(self, to_store: bool = True) -> list[Row]:
        if not (self._history.variables.get(RUN_LOG) or self._facts["logged_count"]):
            return []
        summed_until = self._balance["finished_at"] if self._balance else ALWAYS
        seen_until = max([summed_until, *(row["events_until"] for row in self._markers[:1])])
        until = max(self.clock, now())
        return unseen_rows(self._history, until, seen_until, summed_until, to_store)

    def _inputs(self) -> str:
        relevant = {name: value for name, value in self._history.variables.items() if name != AS_OF}
        return digest(json.dumps([relevant, self._facts["logged_count"]], sort_keys=True))

    def _has_seen_the_facts(self) -> bool:
        if not self._markers:
            return not self._facts["load_count"]
        names = (*_COUNTS, "state_number")
        return all(self._markers[0][name] == self._facts[name] for name in names)

    def _is_current(self) -> bool:
        if not self._has_seen_the_facts():
            return False
        for newest in self._markers[:1]:
            known = newest["inputs"], Remembered(**json.loads(newest["variables"]))
            is_due = (newest["log_due_at"] or NEVER) < self.clock
            if is_due or known != (self._inputs(), self._remembered) or not self._is_whole:
                return False
        return not self._unseen_log_rows(to_store=False)

    def _reread(self) -> None:
        history = self._history
        self._balance = newest_balance(history)
        self._balance_id = self._balance["invocation_id"] if self._balance else ""
        self._markers = checkpoints.resumable(history, self._balance_id)
        self._is_whole = all(checkpoints.is_whole(history, row) for row in self._markers[:1])
        (self._facts,) = history.rows(f"""
            select count(*) as load_count, max(loaded_at) as last_loaded_at,
                max(case when kind = 'moved' then invocation_id end) as moved_from,
                (select count(*) from {history.relation(DECISIONS)}) as decision_count,
                (select count(*) from {history.relation(LOGGED_RUNS)}) as logged_count,
                (select max(state_number) from {history.relation(STATES)}) as state_number
            from {history.relation(LOADS)}""")

    def _read_variables(self) -> Remembered:
        history = self._history
        stored = history.rows(
            f"select * from {history.relation(VARIABLES)} order by written_at desc limit 1"
        )
        self._stored_variables = Remembered(
            **json.loads(stored[0]["variables"] if stored else "{}")
        )
        if known := [*self._markers[:1], *stored]:
            return Remembered(
                **json.loads(max(known, key=lambda row: row["written_at"])["variables"])
            )
        if history.options.is_apart or history.built("stg_pillars__settings"):
            return Remembered()
        return Remembered().after_ingest(history.options)
