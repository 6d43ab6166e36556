"""Gathers what is known about the cause of each open incident."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from pillars.compare.breakdowns import Values
from pillars.compare.segments import Segment
from pillars.compare.warehouse import open_warehouse
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history import History, layout, open_state
from pillars.status.assets import Row
from pillars.status.evidence import read_failing_rows, rows_command
from pillars.status.failing_rows import FailingRows
from pillars.status.incidents import asset_ids_of, read_incidents
from pillars.status.past import from_history
from pillars.status.reading import read_checks, read_status, selected
from pillars.text.terminal import one_line, plain
from pillars.why.table import examine

_MOST_CHECKS = 3  # of one asset


@dataclass
class Cause:
    """One failure: of an incident's root cause, or of another check on an asset that was named."""

    asset_id: str
    asset_name: str
    detail: str
    check_id: str | None
    next_step: str | None = None
    from_history: list[str] = field(default_factory=list)
    from_table: list[str] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    values: list[Values] = field(default_factory=list)
    rows_sql: str | None = None  # or the dbt command that shows the rows
    table_problem: str | None = None  # why the table was not read


def find_causes(options: DbtOptions, selectors: Sequence[str]) -> list[Cause]:
    with open_state(options) as history:
        status = {row["asset_id"]: row for row in read_status(history)}
        named = {row["asset_id"] for row in selected(list(status.values()), selectors)}
        incidents = [
            incident
            for incident in read_incidents(history)
            if not selectors or not named.isdisjoint(asset_ids_of(incident))
        ]
        found = _failures(history, incidents, named)
        stored = read_failing_rows(history, [row for _, row in found])
        causes, checks = [], []
        for cause, row in found:
            causes.append(cause)
            cause.from_history = from_history(history, status, cause.asset_id, cause.check_id)
            cause.rows_sql = rows_command(row, stored)
            if rows := stored.get(cause.check_id or ""):
                checks.append((cause, rows, _bad_periods(history, cause)))
    if checks:
        _read_tables(options, checks)
    return sorted(causes, key=lambda cause: cause.asset_id not in named)


def as_text(causes: Sequence[Cause], selectors: Sequence[str]) -> str:
    if not causes:
        return f"No incident is open{' on ' * bool(selectors)}{one_line(' '.join(selectors))}."
    blocks = []
    for cause in causes:
        headline, *others = cause.detail.split("\n")
        is_named = cause.asset_name.rpartition(".")[2] in headline
        step = "" if cause.from_table else cause.next_step or ""
        # The incident may have said already whose SQL changed.
        told = [line for line in cause.from_history if line not in f"{cause.detail} {step}"]
        lines = [*others, *told, *cause.from_table]
        lines += [f"The table was not read: {cause.table_problem}"] * bool(cause.table_problem)
        lines += [f"Next step: {step}"] * bool(step)
        lines = [f"  {one_line(line)}" for line in lines]
        lines += [f"  Rows: {plain(cause.rows_sql)}"] if cause.rows_sql else []
        title = headline if is_named else f"{cause.asset_name}: {headline}"
        blocks.append("\n".join([one_line(title), *lines]))
    return "\n\n".join(blocks)


def _failures(
    history: History, incidents: Sequence[Row], named: set[str]
) -> list[tuple[Cause, Row]]:
    found: list[tuple[Cause, Row]] = [
        (
            Cause(
                row["root_cause_asset_id"],
                row["root_cause_asset_name"],
                row["detail"] or row["state"],
                row["check_id"],
                row["next_step"],
            ),
            row,
        )
        for row in incidents
    ]
    assets = sorted(named | {cause.asset_id for cause, _ in found}) if named else []
    for row in read_checks(history, assets) if assets else []:
        taken = [cause.check_id for cause, _ in found if cause.asset_id == row["asset_id"]]
        is_new = row["check_id"] not in taken and len(taken) < _MOST_CHECKS
        if is_new and row["status"] in ("fail", "warn"):
            facts = {name: row[name] for name in ("asset_id", "asset_name", "check_id")}
            detail = row["detail"] or row["check_label"]
            found.append((Cause(**facts, detail=detail), row))
    return found


def _bad_periods(history: History, cause: Cause) -> list[datetime]:
    rows = history.rows(
        f"select distinct period_start from {history.relation(layout.FINDINGS)}"
        f" where check_id = {history.literal(cause.check_id)} and status in ('fail', 'warn')"
    )
    return [row["period_start"] for row in rows]


def _read_tables(
    options: DbtOptions, checks: Sequence[tuple[Cause, FailingRows, list[datetime]]]
) -> None:
    """History may be kept apart, where the warehouse is out of reach. It still has much to say."""
    try:
        with open_warehouse(options) as warehouse:
            for cause, rows, known_bad in checks:
                try:
                    evidence = examine(warehouse, rows, known_bad)
                except PillarsError as error:
                    cause.table_problem = str(error)
                else:
                    cause.from_table, cause.values = evidence.sentences, evidence.values
                    cause.segments = evidence.segments
    except PillarsError as error:
        for cause, *_ in checks:
            cause.table_problem = f"there is no connection to the warehouse. {error}"
