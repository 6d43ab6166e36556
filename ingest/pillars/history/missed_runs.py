"""Notices a dbt command whose results the next one overwrote, as in `dbt run; dbt test`."""

from collections.abc import Sequence
from datetime import datetime

from pillars.dbt.artifacts.rebuilds import FILE_CLOCK, Build
from pillars.history.layout import ASSET_STATES, CHECK_STATES, REBUILDS, RESULTS
from pillars.history.markers import counted_loads, counted_markers
from pillars.history.store import History


def missed(history: History, builds: Sequence[Build]) -> list[Build]:
    """Those that are newer than all that history knows of their nodes, if it knows anything."""
    # State rules out most at little cost, though it has yet to see the newest facts.
    seen = _latest(
        history,
        f"""select asset_id as node_id, attempted_at as ran_at from {history.relation(ASSET_STATES)}
        union all
        select node_id, checked_at from {history.relation(CHECK_STATES)}""",
    )
    builds = [build for build in builds if build.began > seen.get(build.node_id, build.began)]
    if not builds:
        return []
    since = history.literal(min(build.began for build in builds) - FILE_CLOCK)
    counts = f"load_id in ({counted_loads(history)})"
    known = _latest(
        history,
        f"""select node_id, run_at as ran_at from {history.relation(RESULTS)}
        where run_at >= {since} and outcome <> 'skipped' and {counts}
        union all
        select asset_id, rebuilt_at from {history.relation(REBUILDS)} where {counts}""",
    )
    trials = history.rows(f"""
        select started_at, finished_at from {counted_markers(history)}
        where kind = 'rebuilds' and command is not null and finished_at >= {since}""")
    return [
        build
        for build in builds
        if build.began > known.get(build.node_id, datetime.min)
        and not any(
            run["started_at"] - FILE_CLOCK <= build.began <= run["finished_at"] for run in trials
        )
        and build.is_of_its_table
    ]


def _latest(history: History, times: str) -> dict[str, datetime]:
    """By node, from a SELECT of `node_id` and `ran_at`."""
    rows = history.rows(f"""
        select node_id, max(ran_at) as ran_at from ({times}) as times
        where ran_at is not null group by node_id""")
    return {row["node_id"]: row["ran_at"] + FILE_CLOCK for row in rows}
