"""The opening balance: what the facts until some time came to, so that they can be deleted.

It is itself a fact, and a load like any other. Each row is one record as JSON: an asset, a check's
results, an open incident and so on, or an incident that has ended.
"""

import json
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from pillars.history import layout
from pillars.history.layout import BALANCES, INCIDENTS, LOADS, ODD_RUNS
from pillars.history.markers import new_load_id
from pillars.history.node_changes import BEFORE_ANY_MANIFEST
from pillars.history.store import History, Row
from pillars.state.memory import Memory, as_plain, from_plain

FinalRows = dict[str, list[Row]]  # of pillars_stored_incidents and pillars_stored_odd_runs
FINAL_TABLES = {INCIDENTS: "resolved_at", ODD_RUNS: "run_at"}  # with the column that dates a row


def newest_balance(history: History) -> Row | None:
    """Its marker."""
    rows = history.rows(f"""
        select * from {history.relation(LOADS)} where kind = 'balance'
        order by load_id desc limit 1""")
    return rows[0] if rows else None


def write_balance(
    history: History, memory: Memory, final: Mapping[str, Sequence[Row]], stored_until: datetime
) -> None:
    """It sums up the facts that had been stored by `stored_until`, up to the memory's own time."""
    records = [(table, None, _without_nulls(row)) for table in final for row in final[table]]
    for kind, content in as_plain(memory).items():
        entries = content.items() if isinstance(content, dict) else [(None, content)]
        records += ((kind, key, value) for key, value in entries)
    load_id = new_load_id()
    rows = [
        {"load_id": load_id, "kind": kind, "subject": key, "content": _as_json(value)}
        for kind, key, value in records
    ]
    history.append(BALANCES, rows)
    until = max(memory.until, BEFORE_ANY_MANIFEST)
    marker = {"load_id": load_id, "invocation_id": str(uuid.uuid4()), "kind": "balance"}
    times = {"started_at": until, "finished_at": until, "loaded_at": stored_until}
    counts = {"result_count": len(rows), "format_version": layout.format_version()}
    history.append(LOADS, [marker | times | counts])


def read_balance(history: History, marker: Row) -> tuple[Memory, FinalRows] | None:
    """None if some of it is missing."""
    rows = history.rows(f"""
        select kind, subject, content from {history.relation(BALANCES)}
        where load_id = {history.literal(marker["load_id"])} order by kind, subject""")
    plain: Row = defaultdict(dict)
    final: FinalRows = {table: [] for table in FINAL_TABLES}
    try:
        for row in rows:
            kind, value = row["kind"], json.loads(row["content"])
            if kind in final:
                final[kind].append(_with_times(kind, value))
            elif row["subject"] is None:
                plain[kind] = value
            else:
                plain[kind][row["subject"]] = value
        return (from_plain(dict(plain)), final) if len(rows) == marker["result_count"] else None
    except (ValueError, TypeError, LookupError):
        return None


def _as_json(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False, separators=(",", ":"))


def _without_nulls(row: Row) -> Row:
    return {name: value for name, value in row.items() if value is not None and name != "state_id"}


def _with_times(table: str, row: Row) -> Row:
    kinds = layout.tables()[table]
    return {k: datetime.fromisoformat(v) if kinds[k] == "timestamp" else v for k, v in row.items()}
