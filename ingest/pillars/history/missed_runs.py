"""Notices a dbt command whose results the next one overwrote, as in `dbt run; dbt test`."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pillars.dbt.artifacts.rebuilds import Build
from pillars.history.layout import ASSET_STATES, CHECK_STATES, REBUILDS, RESULTS
from pillars.history.markers import counted_loads, counted_markers
from pillars.history.store import History

_FILE_CLOCK = timedelta(seconds=1)  # by which a file's time may be ahead of dbt's


def missed(history: History, builds: Sequence[Build]) -> list[Build]:
    """Those that are newer than all that history knows of their nodes, if it knows anything."""
    known = _latest(
        history,
        f"""select asset_id as node_id, attempted_at as ran_at from {history.relation(ASSET_STATES)}
        union all
        select node_id, checked_at from {history.relation(CHECK_STATES)}""",
    )
    newer = [build for build in builds if build.began > known.get(build.node_id, build.began)]
    tests = _without_a_trace(history, [build for build in newer if build.is_test])
    tables = [build for build in newer if not build.is_test]
    return [build for build in tables + tests if build.is_of_its_table]


def _without_a_trace(history: History, tests: list[Build]) -> list[Build]:
    """State has a check's own clock, which is earlier than its file, so the facts decide."""
    if not tests:
        return []
    since = history.literal(min(test.began for test in tests) - _FILE_CLOCK)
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
        test
        for test in tests
        if test.began > known.get(test.node_id, datetime.min)
        and not any(
            run["started_at"] - _FILE_CLOCK <= test.began <= run["finished_at"] for run in trials
        )
    ]


def _latest(history: History, times: str) -> dict[str, datetime]:
    """By node, from a SELECT of `node_id` and `ran_at`."""
    rows = history.rows(f"""
        select node_id, max(ran_at) as ran_at from ({times}) as times
        where ran_at is not null group by node_id""")
    return {row["node_id"]: row["ran_at"] + _FILE_CLOCK for row in rows}
