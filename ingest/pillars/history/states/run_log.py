"""Stores the new rows of the run log as facts, so that state outlasts the log's own retention."""

from bisect import bisect_right
from collections import defaultdict
from datetime import datetime, timedelta
from operator import itemgetter

from pillars.dbt.artifacts.secrets import Scrubber
from pillars.dbt.artifacts.values import digest
from pillars.history.layout import LOGGED_RUNS
from pillars.history.log_copy import newest_entries
from pillars.history.store import History, Row
from pillars.state.model import ALWAYS, MOMENT

# Older rows that are not stored may have been pruned, or left out of a long log.
OVERLAP = timedelta(days=1)
_COLUMNS = (
    *("asset_id", "run_at", "started_at", "finished_at", "batch_date", "target_table"),
    *("status", "outcome", "rows_loaded"),
)


def unseen_rows(
    history: History,
    until: datetime,
    seen_until: datetime,
    summed_until: datetime = ALWAYS,
    to_store: bool = True,
) -> list[Row]:
    """Rows for pillars_stored_logged_runs. They count from after `seen_until`, state's own time.

    One that was written late counts from just before its pipeline's next, so that state goes back
    for it as for a late file, though not beyond `summed_until`, the time of the balance.
    A pipeline whose newest rows have left the log is retired, and begins again with what is left.
    Only rows that are `to_store` have their texts, which takes the right to read the log itself.
    """
    if to_store:
        log = f"({history.compiler.unmasked_run_log()})"
    else:
        log = history.compiler.render("{{ ref('stg_pillars__run_log').render() }}")
    log = f"(select * from {log} as entries where run_at <= {history.literal(until)})"
    pipelines = history.rows(f"""
        select known_id, oldest, newest, logged_until
        from (
            select asset_id as known_id, min(run_at) as oldest, max(run_at) as newest
            from {_stored(history)} group by asset_id
        ) as known
        left join (
            select asset_id, max(run_at) as logged_until from {log} as logged group by asset_id
        ) as present on asset_id = known_id""")
    if retired := [row for row in pipelines if (row["logged_until"] or ALWAYS) < row["newest"]]:
        return [
            dict.fromkeys(["asset_id", "entry_id"], row["known_id"])
            | {"outcome": "retired", "run_at": row["newest"]}
            | {"effective_at": max(row["newest"], seen_until) + MOMENT}
            for row in retired
        ]
    # From its first stored row or the balance on, and always its last day.
    starts = {
        row["known_id"]: min(max(row["oldest"] + OVERLAP, summed_until), row["newest"]) - OVERLAP
        for row in pipelines
    }
    logged = _not_stored(history, log, starts or {"": until})
    stored = _stored_since(history, logged)
    known = {row["entry_id"] for rows in stored.values() for row in rows}

    def effective_at(row: Row) -> datetime:
        own = stored[row["asset_id"]]
        place = bisect_right(own, row["run_at"], key=itemgetter("run_at"))
        in_order = max(row["run_at"], seen_until + 2 * MOMENT)
        at: datetime = own[place]["effective_at"] if place < len(own) else in_order
        return max(at, summed_until + MOMENT)

    scrub = Scrubber(history.options.variables)
    return [
        {name: row[name] for name in _COLUMNS}
        | {"message": scrub.message(row["message"]), "run_url": scrub(row["run_url"])}
        | {"entry_id": key, "effective_at": effective_at(row)}
        for row in logged
        if (key := _entry_id(row)) not in known
    ]


def _entry_id(row: Row) -> str:
    return digest(str([row[name] for name in _COLUMNS if name != "rows_loaded"]))


def _stored(history: History) -> str:
    """For FROM: each pipeline's rows since it was last retired."""
    return f"""(
        select * from (
            select *, max(case when outcome = 'retired' then effective_at end)
                over (partition by asset_id) as retired_at
            from {history.relation(LOGGED_RUNS)}
        ) as entries
        where coalesce(effective_at > retired_at, true)
    ) as stored"""


def _not_stored(history: History, log: str, starts: dict[str, datetime]) -> list[Row]:
    rows = [{"known_id": key, "since": at} for key, at in starts.items()]
    return history.rows(
        newest_entries(f"""
            select logged.* from {log} as logged
            left join {history.listed(rows, known_id="text", since="timestamp")} as known
                on known_id = logged.asset_id
            left join {_stored(history)}
                on stored.asset_id = logged.asset_id and stored.run_at = logged.run_at
                and stored.batch_date is not distinct from logged.batch_date
                and stored.target_table is not distinct from logged.target_table
                and stored.status is not distinct from logged.status
            where coalesce(logged.run_at >= since, true) and stored.asset_id is null""")
    )


def _stored_since(history: History, logged: list[Row]) -> dict[str, list[Row]]:
    """By pipeline and the oldest first, those that are no older than all of these rows."""
    stored = defaultdict(list)
    if logged:
        for row in history.rows(f"""
            select asset_id, entry_id, run_at, effective_at from {_stored(history)}
            where run_at >= {history.literal(min(row["run_at"] for row in logged))}
            order by run_at, effective_at"""):
            stored[row["asset_id"]].append(row)
    return stored
