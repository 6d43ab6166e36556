"""Stores the new rows of the run log as facts, so that state outlasts the log's own retention."""

from collections import defaultdict
from datetime import datetime, timedelta

from pillars.dbt.artifacts.secrets import Scrubber
from pillars.dbt.artifacts.values import digest
from pillars.history.layout import LOGGED_RUNS
from pillars.history.log_copy import MOST_ROWS
from pillars.history.store import History, Row
from pillars.history.variables import RUN_LOG
from pillars.state.model import MOMENT

# A row may be written a little after rows with a later time.
OVERLAP = timedelta(hours=1)


def unseen_rows(
    history: History, until: datetime, seen_until: datetime, to_store: bool = True
) -> list[Row]:
    """Rows for pillars_stored_logged_runs. They count from after `seen_until`, state's own time.

    A pipeline whose newest rows have left the log is retired, and begins again with what is left.
    Only rows that are `to_store` have their texts, which takes the right to read the log itself.
    """
    stored: dict[str, list[Row]] = defaultdict(list)
    for row in _recently_stored(history):
        stored[row["asset_id"]].append(row)
    newest = {key: max(row["run_at"] for row in rows) for key, rows in stored.items()}
    has_log = history.variables.get(RUN_LOG)
    logged = _logged_since(history, until, newest, to_store) if has_log else []
    present = {
        row["asset_id"] for row in logged if row["run_at"] >= newest.get(row["asset_id"], until)
    }
    retired = [
        {"asset_id": key, "entry_id": key, "outcome": "retired", "run_at": at}
        | {"effective_at": max(at, seen_until) + MOMENT}
        for key, at in newest.items()
        if key not in present
    ]
    if retired:
        return retired
    known = {row["entry_id"] for rows in stored.values() for row in rows}
    scrub = Scrubber(history.options.variables)
    return [
        {name: row[name] for name in _COLUMNS}
        | {"message": scrub.message(row["message"]), "run_url": scrub(row["run_url"])}
        | {"entry_id": key, "effective_at": max(row["run_at"], seen_until + 2 * MOMENT)}
        for row in logged
        if (key := _entry_id(row)) not in known
    ]


_COLUMNS = (
    *("asset_id", "run_at", "started_at", "finished_at", "batch_date", "target_table"),
    *("status", "outcome", "rows_loaded"),
)


def _entry_id(row: Row) -> str:
    return digest(str([row[name] for name in _COLUMNS if name != "rows_loaded"]))


def _recently_stored(history: History) -> list[Row]:
    """Each pipeline's rows within OVERLAP of its newest, since it was last retired."""
    return history.rows(f"""
        select asset_id, entry_id, run_at
        from (
            select *, max(run_at) over (partition by asset_id) as newest
            from (
                select asset_id, entry_id, run_at, effective_at,
                    max(case when outcome = 'retired' then effective_at end)
                        over (partition by asset_id) as retired_at
                from {history.relation(LOGGED_RUNS)}
            ) as entries
            where coalesce(effective_at > retired_at, true)
        ) as since_retired
        where run_at >= {history.fragment("plus", "newest", "-1", "hour")}""")


def _logged_since(
    history: History, until: datetime, newest: dict[str, datetime], is_unmasked: bool
) -> list[Row]:
    if is_unmasked:
        log = f"({history.compiler.unmasked_run_log()})"
    else:
        log = history.compiler.render("{{ ref('stg_pillars__run_log').render() }}")
    starts = [{"known_id": key, "since": at - OVERLAP} for key, at in newest.items()]
    known = history.listed(
        starts or [{"known_id": "", "since": until}], known_id="text", since="timestamp"
    )
    return history.rows(f"""
        select * from (
            select entries.*, row_number() over (partition by asset_id order by run_at desc) as age
            from (select * from {log} as logged where run_at <= {history.literal(until)}) as entries
            left join {known} as known on known_id = asset_id
            where coalesce(run_at >= since, true)
        ) as unseen
        where age <= {MOST_ROWS}""")
