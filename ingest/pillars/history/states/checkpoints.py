"""Stores a state with the memory from which the next goes on, and finds the one to go on from.

All of this is a cache. Whatever is in doubt is passed over, and worked out again from the facts.
"""

import base64
import json
import zlib
from collections.abc import Iterable, Mapping

from pillars.dbt.package import call_macro
from pillars.history.layout import (
    ASSET_STATES,
    BAD_PERIODS,
    CHECK_STATES,
    INCIDENTS,
    MEMORY,
    ODD_RUNS,
    STATES,
)
from pillars.history.markers import new_load_id
from pillars.history.states.balance import FINAL_TABLES, FinalRows
from pillars.history.store import History, Row
from pillars.state.engine import Engine
from pillars.state.memory import RULES_VERSION, Memory, as_plain, from_plain
from pillars.state.rows.incidents import ended_row
from pillars.text.clock import now

# Each state has its own rows in these, where only the incidents' final rows outlast it.
OWN_TABLES = (ASSET_STATES, CHECK_STATES, BAD_PERIODS, INCIDENTS, MEMORY)
_PART = 400_000  # characters, which fit into one statement on every database
# A late file goes back to the last state before it: one of the newest, or the first of a day.
_NEWEST_KEPT, _DAYS_KEPT = 3, 7
_CLEANED_EVERY = 4  # states, since a deletion takes a second on Iceberg


def counted_states(history: History) -> str:
    states = call_macro("history/rules.sql", "_counted_states", history.relation(STATES))
    return f"({states}) as counted"


def resumable(history: History, balance_id: str) -> list[Row]:
    """The markers of the states worth going back to, newest first."""
    rows = history.rows(f"""
        select * from {counted_states(history)}
        where state_id in (select state_id from {history.relation(MEMORY)})
            and rules_version = {RULES_VERSION}
            and {f"balance_id = {history.literal(balance_id)}" if balance_id else "true"}
        order by state_number desc, state_id desc""")
    firsts = {row["events_until"].date(): row for row in rows}
    kept = [*rows[:_NEWEST_KEPT], *list(firsts.values())[:_DAYS_KEPT]]
    return [row for row in rows if row in kept]


def is_whole(history: History, marker: Row) -> bool:
    """Whether the state still has all the rows that it was written with."""
    own = f"state_id = {history.literal(marker['state_id'])}"
    counts = [f"(select count(*) from {history.relation(t)} where {own})" for t in OWN_TABLES]
    (row,) = history.rows(f"""
        select {" + ".join(counts)} as row_count,
            (select count(*) from {_final(history, INCIDENTS, marker)}) as ended_count""")
    return all(row[name] == marker[name] for name in row)


def read_memory(history: History, marker: Row) -> Memory | None:
    """None if it is damaged, or another command has just replaced it."""
    parts = history.rows(f"""
        select content from {history.relation(MEMORY)}
        where state_id = {history.literal(marker["state_id"])} order by part""")
    try:
        return decode_memory("".join(part["content"] for part in parts))
    except (ValueError, TypeError, LookupError, zlib.error):
        return None


def encode_memory(memory: Memory) -> str:
    text = json.dumps(as_plain(memory), separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode(), 1)).decode()


def decode_memory(content: str) -> Memory:
    return from_plain(json.loads(zlib.decompress(base64.b64decode(content))))


def final_rows(engine: Engine) -> FinalRows:
    """What the engine's events have added for good."""
    return {
        INCIDENTS: [ended_row(one) | {"is_final": True} for one in engine.incidents.ended],
        ODD_RUNS: [
            {"asset_id": run.asset_id, "run_at": run.run_at}
            | {"oddity": oddity.kind, "expected": oddity.expected}
            for run, oddity in engine.odd_runs
        ],
    }


def read_final_rows(history: History, marker: Row) -> FinalRows:
    """What this state and those before it have added for good."""
    return {t: history.rows(f"select * from {_final(history, t, marker)}") for t in FINAL_TABLES}


def write(
    history: History,
    marker: Row,
    parent: Row | None,
    memory: str,
    tables: Mapping[str, Iterable[Row]],
) -> None:
    """Rows go first and the marker last, as in a load."""
    state_id = new_load_id()
    parts = [memory[start : start + _PART] for start in range(0, len(memory), _PART)]
    memory_rows = [{"part": n, "part_count": len(parts), "content": p} for n, p in enumerate(parts)]
    rows = {
        table: [row | {"state_id": state_id} for row in content]
        for table, content in {**tables, MEMORY: memory_rows}.items()
    }
    for table, content in rows.items():
        history.append(table, content)
    ended = f"(select count(*) from {_final(history, INCIDENTS, parent)})" if parent else "0"
    (before,) = history.rows(
        f"select max(state_number) as last, {ended} as ended from {history.relation(STATES)}"
    )
    number = (before["last"] or 0) + 1
    own = {
        "state_id": state_id,
        "state_number": number,
        "parent_id": parent and parent["state_id"],
        "parent_number": parent["state_number"] if parent else 0,
        "is_base": False,
        "written_at": now(),
        "rules_version": RULES_VERSION,
        "row_count": sum(len(rows[table]) for table in OWN_TABLES),
        "ended_count": before["ended"] + sum(row["is_final"] for row in rows[INCIDENTS]),
    }
    history.append(STATES, [marker | own])
    if number % _CLEANED_EVERY == 0 and history.can_delete:
        _clean(history, number, marker["balance_id"])


def _final(history: History, table: str, marker: Row) -> str:
    """For FROM: the rows that the states up to this one have added for good."""
    states = f"select state_id from {counted_states(history)}"
    return f"""(
        select * from {history.relation(table)}
        where state_id in ({states} where state_number <= {marker["state_number"]})
            and {"is_final" if table == INCIDENTS else "true"}
    ) as final_rows"""


def _clean(history: History, number: int, balance_id: str) -> None:
    """The state before the newest stays, since a query may be reading it."""
    older = f"select state_id from {history.relation(STATES)} where state_number < {number - 1}"
    kept = {row["state_id"] for row in resumable(history, balance_id)}
    for table in OWN_TABLES:
        where = "not is_final" if table == INCIDENTS else "true"
        rows = history.rows(f"""
            select distinct state_id from {history.relation(table)}
            where state_id in ({older}) and {where}""")
        ids = {row["state_id"] for row in rows}
        history.delete(table, "state_id", ids - kept if table == MEMORY else ids, where)
