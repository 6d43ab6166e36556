"""The migration's steps. Until the last is done, the next command begins again."""

import json
import uuid
from collections.abc import Callable
from copy import deepcopy
from datetime import timedelta

from pillars.errors import PillarsError
from pillars.history import layout
from pillars.history.layout import (
    ALERTS,
    INCIDENTS,
    LOADS,
    LOGGED_RUNS,
    ODD_RUNS,
    STATES,
    VARIABLES,
)
from pillars.history.markers import counted_loads, note
from pillars.history.migration import second_format
from pillars.history.migration.first_facts import FirstFacts
from pillars.history.migration.leftovers import CACHES
from pillars.history.migration.masking import mask_stored
from pillars.history.migration.past import Past
from pillars.history.migration.rewriting import finish_rewriting
from pillars.history.migration.sent_alerts import SentAlerts
from pillars.history.states import checkpoints
from pillars.history.states.balance import FinalRows, newest_balance, write_balance
from pillars.history.states.run_log import unseen_rows
from pillars.history.states.updating import State
from pillars.history.store import History, Row
from pillars.history.variables import RUN_LOG
from pillars.state import wording
from pillars.state.engine import Engine
from pillars.state.memory import Memory
from pillars.state.model import ALWAYS, Resolution, Root
from pillars.state.settings import Settings
from pillars.text.clock import now

_RECENT, _, _SETTLED_INCIDENTS = CACHES


def migrate_if_due(history: History) -> None:
    """Before anything is added to a history of an earlier format, or to half of a moved one."""
    finish_rewriting(history)
    (stored,) = history.rows(f"""
        select min(format_version) as oldest, max(format_version) as newest,
            max(case when kind in ('move', 'moved') then kind end) as last_step,
            count(case when kind = 'balance' then 1 end) as balances
        from {history.relation(LOADS)}""")
    if stored["last_step"] == "move":
        raise PillarsError(
            f"Only part of a history file has reached {history.place}: run "
            "`pillars move-history` again."
        )
    if stored["balances"] or stored["oldest"] in (None, layout.format_version()):
        return
    if stored["newest"] < layout.format_version():
        with history.exclusively():  # earlier releases refuse a history with a later format in it
            note(history, "migration", str(uuid.uuid4()))
    mask_stored(history)
    history.was_migrated = True
    _keep_variables(history)
    settings = State(history).settings
    with history.exclusively():
        if not newest_balance(history):  # or else another command has done it
            _migrate(history, settings, stored["oldest"])


def _migrate(history: History, settings: Settings, oldest_format: int) -> None:
    marker = second_format.newest_state(history)
    if marker or oldest_format > 1:
        memory = second_format.read_memory(history, marker, settings)
        final = checkpoints.read_final_rows(history, marker) if marker else {}
        _store_logged_runs(history, memory)
        write_balance(history, memory, final, marker["written_at"] if marker else now())
    else:
        _store_logged_runs(history, None)
        write_balance(history, *_from_first_format(history, settings), now())
    stale = [*checkpoints.OWN_TABLES, ODD_RUNS, STATES, *({_RECENT} & {*history.tables})]
    empty = "delete from {} where true" if history.can_delete else "truncate table {}"
    for table in stale:
        history.execute(empty.format(history.relation(table)))


def _keep_variables(history: History) -> None:
    """Format 2 kept them in its states, and format 1 in the setup of a history that is apart."""
    newest = "order by written_at desc limit 1"
    if history.rows(f"select variables from {history.relation(VARIABLES)} {newest}"):
        return
    rows = history.rows(f"select variables from {history.relation(STATES)} {newest}")
    if not rows and history.options.is_apart:
        rows = [{"variables": json.dumps(history.stored_setup().get("variables", {}))}]
    with history.exclusively():
        history.append(VARIABLES, [row | {"written_at": now()} for row in rows])


def _store_logged_runs(history: History, memory: Memory | None) -> None:
    """The rows of the run log that the balance sums up, so that none is counted again."""
    rows = unseen_rows(history, now(), ALWAYS) if history.variables.get(RUN_LOG) else []
    if memory:
        seen = {key: pipeline.logged_until for key, pipeline in memory.pipelines.items()}
        rows = [row for row in rows if row["run_at"] <= seen.get(row["asset_id"], ALWAYS)]
    history.append(LOGGED_RUNS, rows)


def _from_first_format(history: History, settings: Settings) -> tuple[Memory, FinalRows]:
    facts, alerts = FirstFacts(history), SentAlerts(history)
    past = Past(settings, alerts.id_of)
    for event in facts.events():
        past.take(event)
    engine = past.as_of_today()
    for incident in engine.incidents.ended:
        # A period could leave one check's window, and be repaired while another still failed.
        by = incident.ended_at + timedelta(minutes=10)
        is_repaired = facts.are_repaired(incident.origin.asset_id, incident.unrepaired, by)
        if incident.resolution is Resolution.UNREPAIRED and is_repaired:
            incident.resolution, incident.unrepaired = Resolution.FIXED, []
    final = checkpoints.final_rows(engine)
    ended = _with_settled(history, final[INCIDENTS], past.name)
    final[INCIDENTS] = [row for row in ended if row["incident_id"] not in engine.memory.incidents]
    today = Engine(deepcopy(engine.memory), settings)
    today.begin_forecast(now())
    today.pass_time(now())
    history.append(ALERTS, alerts.recognised(today, final[INCIDENTS]))
    return engine.memory, final


def _with_settled(history: History, ended: list[Row], name: Callable[..., str]) -> list[Row]:
    """The first format stored incidents now and then. Their results may have been pruned since."""
    if _SETTLED_INCIDENTS not in history.tables:
        return ended
    (settlement,) = history.rows(f"""
        select max(finished_at) as settled_until from {history.relation(LOADS)}
        where kind = 'settlement'""")
    until = settlement["settled_until"] or ALWAYS
    kept = [row for row in ended if row["resolved_at"] > until or row["resource_type"] == "dbt"]
    for row in history.rows(f"""
        select * from {history.relation(_SETTLED_INCIDENTS)}
        where load_id in ({counted_loads(history)})"""):
        root = Root(row["asset_id"], row["asset_name"], row["resource_type"], row["pillar"])
        # All of an asset's slow runs had one id.
        opening = str(row["opened_at"]) if row["opening"] == "odd" else row["opening"]
        ends = (row[end] for end in ("first_period", "last_period"))
        periods = wording.periods(filter(None, ends)) if row["resolution"] == "unrepaired" else None
        kept.append(
            {column: row[column] for column in row.keys() & layout.tables()[INCIDENTS]}
            | {"incident_id": name(root, opening, row["opened_at"])}
            | {"unrepaired_periods": periods, "is_final": True}
        )
    return kept
