"""Reads from history where the rows of failing checks are."""

import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from pillars.history import History, layout
from pillars.status.assets import Row
from pillars.status.commands import for_this_target
from pillars.status.failing_rows import FailingRows
from pillars.status.past import find_onset

_WITHOUT_ROWS = ("source_freshness", "unit_test")
_MOST_TRACED = 10  # the newest incidents, since each takes a few queries


def read_failing_rows(history: History, failures: Sequence[Row]) -> dict[str, FailingRows]:
    """By check, from its last verdict. `failures` are rows of open incidents or of checks."""
    checks = sorted({row["check_id"] for row in failures if row["check_id"]})
    if not checks:
        return {}
    rows = history.rows(f"""
        select check_id, failing_rows from (
            select check_id, failing_rows,
                row_number() over (partition by check_id order by run_at desc) as place
            from {history.relation(layout.RESULTS)}
            where outcome in ('pass', 'fail', 'warn')
                and check_id in ({", ".join(map(history.literal, checks))})
                and load_id in (select load_id from {history.relation(layout.LOADS)})
        ) as failures
        where place = 1 and failing_rows is not null""")
    return {row["check_id"]: FailingRows.read(row["failing_rows"]) for row in rows}


def with_rows(history: History, incidents: Sequence[Row]) -> list[Row]:
    """These open incidents, each with its `failing_rows` and the options that its commands need."""
    stored = read_failing_rows(history, incidents)
    options = history.options
    words = {"options": options.as_arguments(), "dbt_options": options.as_arguments(for_dbt=True)}
    shown = [{"failing_rows": rows_command(row, stored)} for row in incidents]
    pairs = zip(incidents, for_this_target(shown, options), strict=True)
    opened = Counter(row["check_id"] for row in incidents if row["check_id"])
    return [
        {**row, **rows, **words, "shares_check": opened[row["check_id"]] > 1} for row, rows in pairs
    ]


def tracer(
    history: History, status: Sequence[Row], incidents: Sequence[Row]
) -> Callable[[Row], Row]:
    """Gives one of these incidents with the parents whose rows changed, in its `detail`."""
    assets = {row["asset_id"]: row for row in status}
    of_models = [row for row in incidents if row["check_id"] and row["resource_type"] != "source"]
    newest = sorted(of_models, key=lambda row: row["opened_at"])[-_MOST_TRACED:]

    def traced(incident: Row) -> Row:
        if not any(row["incident_id"] == incident["incident_id"] for row in newest):
            return incident
        onset = find_onset(history, incident["root_cause_asset_id"], incident["check_id"])
        if not (moved := onset and onset.moved_parents(assets)):
            return incident
        first, *others = (incident["detail"] or "").split("\n")
        return {**incident, "detail": "\n".join([f"{first.rstrip('.')}. {moved}", *others])}

    return traced


def rows_command(failure: Row, stored: Mapping[str, FailingRows]) -> str | None:
    """SQL for the table's own rows, or for a test of your own, the command that shows its rows."""
    if rows := stored.get(failure["check_id"]):
        return rows.sql()
    test_name = failure["test_name"]
    if not test_name or test_name in _WITHOUT_ROWS or test_name.startswith("pillars."):
        return None
    return shlex.join(["dbt", "show", "--select", failure["check_name"], "--limit", "20"])
