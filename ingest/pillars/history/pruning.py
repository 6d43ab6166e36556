"""Deletes old history, and keeps what a check's next run needs. The balance sums up the rest."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history.layout import (
    BALANCES,
    FINDINGS,
    INCIDENTS,
    LOADS,
    LOGGED_RUNS,
    NODES,
    ODD_RUNS,
    REBUILDS,
    RESULTS,
)
from pillars.history.markers import LOAD_ID_TIME, counted_loads
from pillars.history.opening import current_state, open_history
from pillars.history.states.balance import newest_balance
from pillars.history.states.checkpoints import OWN_TABLES, counted_states
from pillars.history.states.run_log import OVERLAP
from pillars.history.states.updating import State
from pillars.history.store import History
from pillars.text.clock import now
from pillars.text.durations import seconds_in

# A load that has had no marker for this long was killed.
_ABANDONED_AFTER = timedelta(days=1)


@dataclass(frozen=True)
class Pruned:
    """How many rows went, or would go."""

    cutoff: datetime  # in UTC
    results: int
    findings: int
    nodes: int
    loads: int


def prune(options: DbtOptions, keep: str, dry_run: bool) -> Pruned:
    length = timedelta(seconds=seconds_in(keep))
    # `--keep 6m` is more likely to mean months than minutes, and deletion cannot be undone.
    if length < timedelta(hours=1):
        raise PillarsError(
            f'--keep {keep} is less than an hour: give days or weeks, as in "90 days".'
        )
    cutoff = now() - length
    with open_history(options) as history:
        state = current_state(history)
        if not history.can_delete:
            raise PillarsError(
                f"Rows cannot be deleted from the tables in {history.place}, so nothing was "
                "pruned: keep history in Delta or Iceberg tables, or in a file."
            )
        if not dry_run:
            state.strike_balance(cutoff)
        counts = _delete(history, cutoff, dry_run)
        if not dry_run:
            _delete_old_state(history, cutoff)
    return Pruned(cutoff, *(counts[table] for table in (RESULTS, FINDINGS, NODES, LOADS)))


def _delete(history: History, cutoff: datetime, dry_run: bool) -> dict[str, int]:
    """Returns the number of rows that each table loses.

    Nothing needs these rows, so they are found without the lock, which is held only to delete.
    Markers go last, and a killed prune is completed by the next.
    """
    counts, in_use = {}, set()
    counted = {row["load_id"] for row in history.rows(counted_loads(history))}
    for table, (key, old) in _old_rows(history, history.literal(cutoff)).items():
        totals, doomed = (_by_load(history, rows) for rows in (history.relation(table), old))
        doomed |= {load: totals[load] for load in _abandoned(totals.keys() - counted)}
        whole = {load for load in doomed if doomed[load] == totals.get(load)}
        counts[table] = sum(doomed.values())
        in_use |= totals.keys() - whole
        if dry_run:
            continue
        with history.exclusively():
            history.delete(table, "load_id", whole)
        if doomed.keys() - whole:
            rows = history.rows(f"select distinct {key} as row_key from {old}")
            with history.exclusively():
                history.delete(table, key, (row["row_key"] for row in rows))
    markers = _emptied_markers(history, cutoff, in_use)
    if not dry_run:
        with history.exclusively():
            history.delete(LOADS, "load_id", list(markers))
    return counts | {LOADS: sum(kind != "balance" for kind in markers.values())}


def _old_rows(history: History, cutoff: str) -> dict[str, tuple[str, str]]:
    """By table: what tells its rows apart, and for FROM those that are no longer needed."""
    counted, balance = counted_loads(history), newest_balance(history)
    # Each node's last result, and the last with which a check will compare its next run.
    recent = f"""(
        select * from (
            select load_id, node_id, check_id, charted_from, window_start, row_number() over (
                partition by node_id, outcome = 'skipped', baseline is null order by run_at desc
            ) as age
            from {history.relation(RESULTS)} where load_id in ({counted})
        ) as results
        where age <= 1
    )"""
    conditions = {
        RESULTS: f"""
            left join {recent} as needed
                on needed.load_id = stored.load_id and needed.node_id = stored.node_id
            where run_at < {cutoff} and needed.load_id is null""",
        # A finding is not stored again while it stays the same, so its period dates it too.
        FINDINGS: f"""
            left join (
                select check_id, max(coalesce(charted_from, window_start)) as judged_from
                from {recent} as latest group by check_id
            ) as judged on judged.check_id = stored.check_id
            where run_at < {cutoff} and period_start < {cutoff}
                and coalesce(period_start < judged_from, true)""",
        NODES: f"""
            join (
                select node_id, max(defined_at) as replaced_at from {history.relation(NODES)}
                where defined_at < {cutoff} and load_id in ({counted}) group by node_id
            ) as newer on newer.node_id = stored.node_id
            where defined_at < replaced_at""",
        REBUILDS: f"where rebuilt_at < {cutoff}",
        BALANCES: f"where load_id < {history.literal(balance['load_id'] if balance else '')}",
    }
    as_text = f"cast({{}} as {history.writer.dialect['string']})".format
    keys = {
        RESULTS: "node_id",
        FINDINGS: f"coalesce(check_id, '') || {as_text('period_start')}",
        NODES: f"node_id || {as_text('defined_at')}",
        REBUILDS: f"asset_id || {as_text('rebuilt_at')}",
        BALANCES: "kind",
    }
    return {
        table: (
            f"load_id || {keys[table]}",
            f"(select stored.* from {history.relation(table)} as stored {condition}) as doomed",
        )
        for table, condition in conditions.items()
    }


def _by_load(history: History, rows: str) -> dict[str, int]:
    query = f"select load_id, count(*) as total from {rows} group by load_id"
    return {row["load_id"]: row["total"] for row in history.rows(query)}


def _abandoned(uncounted: set[str]) -> set[str]:
    """Of these ids of loads or states, those that can no longer be under way."""
    return {key for key in uncounted if key < f"{now() - _ABANDONED_AFTER:{LOAD_ID_TIME}}"}


def _delete_old_state(history: History, cutoff: datetime) -> None:
    """Also what was worked out again since, and what a killed command left."""
    before = history.literal(cutoff)
    # A pipeline's last rows say how far the run log has been read.
    busy = history.rows(f"""
        select asset_id from {history.relation(LOGGED_RUNS)}
        group by asset_id having max(run_at) > {history.literal(cutoff + OVERLAP)}""")
    state = State(history)
    state.update()
    with history.exclusively():
        ids = (row["asset_id"] for row in busy)
        history.delete(LOGGED_RUNS, "asset_id", ids, f"effective_at < {before}")
        for table, condition in {
            INCIDENTS: f"is_final and resolved_at < {before}",
            ODD_RUNS: f"run_at < {before}",
        }.items():
            history.execute(f"delete from {history.relation(table)} where {condition}")
        state.rewrite()
        for table in (*OWN_TABLES, ODD_RUNS):
            rows = history.rows(f"""
                select distinct state_id from {history.relation(table)}
                where state_id not in (select state_id from {counted_states(history)})""")
            history.delete(table, "state_id", _abandoned({row["state_id"] for row in rows}))


def _emptied_markers(history: History, cutoff: datetime, in_use: set[str]) -> dict[str, str]:
    """The kinds of old markers with no rows left. The newest of a kind stays: it dates the rest."""
    markers = history.rows(f"""
        select load_id, invocation_id, kind, finished_at,
            load_id in ({counted_loads(history)}) as is_counted
        from {history.relation(LOADS)}
        order by finished_at""")
    balance = newest_balance(history)
    in_use.update([balance["load_id"]] if balance else [])
    in_use.update({row["kind"]: row["load_id"] for row in markers if row["is_counted"]}.values())
    # An invocation's markers go together, or one that had lost would begin to count.
    kept = {
        (marker["invocation_id"], marker["kind"])
        for marker in markers
        if marker["load_id"] in in_use
        or (marker["finished_at"] >= cutoff and marker["kind"] != "balance")
    }
    return {
        marker["load_id"]: marker["kind"]
        for marker in markers
        if (marker["invocation_id"], marker["kind"]) not in kept
    }
