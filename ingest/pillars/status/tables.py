"""The views' rows as agate tables, and such a table as CSV."""

import io
import re
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Any

import agate

from pillars.dbt.options import DbtOptions
from pillars.history import History, open_state
from pillars.status.assets import Row
from pillars.status.incidents import OPEN_INCIDENTS, read_incidents
from pillars.status.reading import STATUS, read_bad_periods, read_status, selected, warn_if_replayed
from pillars.text.terminal import plain

_TIME_COLUMN = re.compile(r"_at$|_since$|_until$|^as_of$|^period_")
_FORMULA_START = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")  # also in full width


def status_table(options: DbtOptions, selectors: Sequence[str] = ()) -> agate.Table:
    """The rows of pillars_asset_status that the selectors stand for, or all, worst first."""
    with open_state(options) as history:
        status = read_status(history)
        warn_if_replayed(status)
        rows = selected(status, selectors) if selectors else status
        return _view_table(history, STATUS, rows)


def incident_table(options: DbtOptions) -> agate.Table:
    """The rows of pillars_open_incidents, errors first."""
    with open_state(options) as history:
        rows = read_incidents(history)
        warn_if_replayed(rows)
        return _view_table(history, OPEN_INCIDENTS, rows)


def bad_period_table(options: DbtOptions, selectors: Sequence[str] = ()) -> agate.Table:
    """The rows of pillars_bad_periods that the selectors stand for, or all."""
    with open_state(options) as history:
        rows = read_bad_periods(history)
        if selectors:
            chosen = {row["asset_id"] for row in selected(read_status(history), selectors)}
            rows = [row for row in rows if row["asset_id"] in chosen]
        return _view_table(history, "pillars_bad_periods", rows)


def as_table(rows: Sequence[Row], names: Sequence[str]) -> agate.Table:
    types = [_column_type(name, [row[name] for row in rows]) for name in names]
    return agate.Table([[_in_utc(row[name]) for name in names] for row in rows], names, types)


def as_csv(table: agate.Table) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    rows = [[_inert(cell) for cell in row] for row in table.rows]
    output = io.StringIO()
    agate.Table(rows, table.column_names, table.column_types).to_csv(output)
    return output.getvalue()


def _view_table(history: History, view: str, rows: Sequence[Row]) -> agate.Table:
    columns = (
        rows[0]
        if rows
        else dict(history.writer.describe(f"select * from {history.relation(view)}"))
    )
    return as_table(rows, list(columns))


def _column_type(name: str, values: Sequence[Any]) -> Any:
    """Not agate's own guess, for which an owner called `no` is false and the tag 2024 a number."""
    example = next((value for value in values if value is not None), None)
    if isinstance(example, datetime) or _TIME_COLUMN.search(name):
        return agate.DateTime()
    if isinstance(example, bool):
        return agate.Boolean()
    if example is None or isinstance(example, str):
        return agate.Text(cast_nulls=False)
    return agate.Number()


def _in_utc(value: object) -> object:
    return value.replace(tzinfo=timezone.utc) if isinstance(value, datetime) else value


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = plain(cell)
    return f"'{text}" if _FORMULA_START.match(text) else text
