"""Reads current state from the monitoring views. Nothing here judges."""

import sys
from collections.abc import Sequence

from pillars.errors import PillarsError
from pillars.history import History, layout
from pillars.status.assets import Row, select
from pillars.status.commands import for_this_target
from pillars.text.terminal import one_line

STATUS = "pillars_asset_status"


def read_status(history: History) -> list[Row]:
    """The rows of pillars_asset_status, worst first."""
    rows = history.rows(f"select * from {history.relation(STATUS)}")
    rows = for_this_target(rows, history.options)
    return sorted(rows, key=lambda row: (-row["urgency"], row["asset_name"], row["asset_id"]))


def read_checks(history: History, asset_ids: Sequence[str] = ()) -> list[Row]:
    """The rows of pillars_checks for these assets, or for all."""
    where = f"where asset_id in ({', '.join(map(history.literal, asset_ids))})" if asset_ids else ""
    return history.rows(
        f"select * from {history.relation('pillars_checks')} {where} order by check_name"
    )


def read_bad_periods(history: History) -> list[Row]:
    """The rows of pillars_bad_periods, by asset and from the oldest period on."""
    return history.rows(
        f"select * from {history.relation('pillars_bad_periods')}"
        " order by asset_name, period_start nulls first, incident_id"
    )


def read_exposures(history: History) -> list[Row]:
    return history.rows(f"select * from {history.relation('pillars_exposure_status')}")


def read_crash(history: History) -> Row | None:
    """The last crash that `pillars run` recorded, unless dbt has finished a run since."""
    rows = history.rows(
        f"select kind, command, finished_at, exit_code, message, run_url"
        f" from {history.relation(layout.LOADS)} where kind in ('crash', 'run_results')"
        " order by finished_at desc nulls last limit 1"
    )
    return rows[0] if rows and rows[0]["kind"] == "crash" else None


def read_unplaced_failures(history: History) -> list[str]:
    """Tests that failed after the newest manifest, and that no manifest describes."""
    loads = history.relation(layout.LOADS)
    since_manifest = f"""
        select load_id from {loads} where coalesce(
            finished_at >= (select max(finished_at) from {loads} where kind = 'manifest'), true
        )"""
    rows = history.rows(f"""
        select check_name from (
            select check_name, outcome, row_number() over (
                partition by node_id order by run_at desc
            ) as place
            from {history.relation(layout.RESULTS)}
            where load_id in ({since_manifest})
                and check_id is not null and asset_id is null and outcome <> 'skipped'
                and node_id not in (select node_id from {history.relation(layout.NODES)})
        ) as results
        where place = 1 and outcome in ('fail', 'error')
        order by check_name""")
    return [row["check_name"] for row in rows]


def selected(rows: Sequence[Row], selectors: Sequence[str]) -> list[Row]:
    """The rows that the selectors stand for. Each must stand for some."""
    wanted: set[str] = set()
    for selector in selectors:
        found = select(rows, selector)
        if not found:
            raise PillarsError(f"No asset matches {selector}{_suggestion(selector, rows)}")
        wanted.update(row["asset_id"] for row in found)
    return [row for row in rows if row["asset_id"] in wanted]


def warn_if_replayed(rows: Sequence[Row]) -> None:
    if rows and (as_of := rows[0]["as_of"]):
        print(
            f"Note: the views were built with pillars_as_of, so their clock stands at "
            f"{one_line(as_of)} UTC. Run `dbt run --select package:pillars` without it "
            "to see the present, or `pillars ingest` if dbt does not build the views.",
            file=sys.stderr,
        )


def _suggestion(name: str, rows: Sequence[Row]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, [row["asset_name"] for row in rows], n=1)
    return f": did you mean {close[0]}?" if close else ": `pillars status` lists those known."
