"""Copies a history file into the warehouse, with appends alone.

Only facts are copied. Each attempt gives its loads ids of its own, so what a killed one left has no
marker and never counts. Two more markers, `move` and `moved`, stand before and after all the rest.
"""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pillars.dbt.connection import connect_to_file, load_history_profile
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history import layout
from pillars.history.batches import batches
from pillars.history.layout import (
    ALERTS,
    DECISIONS,
    INCIDENT_IDS,
    LOADS,
    LOGGED_RUNS,
    SETUP,
    STATES,
    VARIABLES,
)
from pillars.history.markers import counted_markers, note
from pillars.history.opening import current_state, open_history
from pillars.history.store import History, Row
from pillars.text.clock import now

_ROWS_AT_ONCE = 5_000


@dataclass(frozen=True)
class Moved:
    schema: str
    runs: int  # that the warehouse did not have yet


def move_history(options: DbtOptions) -> Moved:
    if not options.history_file:
        raise PillarsError("Name the history file to move, with --history-file.")
    own = replace(options, history_file=None)
    target = load_history_profile(own).target_name
    with _copy_of(options.history_file, replace(options, target=target)) as source:
        environment = current_state(source).settings.environment
        with open_history(own, may_create=True) as warehouse:
            warehouse.prepare_tables()
            runs = _copy_all(source, warehouse, environment)
            current_state(warehouse)
            return Moved(warehouse.place, runs)


@contextmanager
def _copy_of(file: Path, options: DbtOptions) -> Iterator[History]:
    """To read a history is to bring it up to date, and the file must stay as it is."""
    with tempfile.TemporaryDirectory(prefix="pillars-") as folder:
        with connect_to_file(file, may_create=False) as handle:  # which keeps writers out
            listing = "select table_schema from information_schema.tables where table_name = ?"
            schemas = handle.connection.execute(listing, [SETUP]).fetchall()
            for part in filter(Path.exists, [Path(f"{handle.path}.wal"), Path(handle.path)]):
                shutil.copyfile(part, Path(folder, part.name))
        schema = options.history_schema if (options.history_schema,) in schemas else None
        copied = replace(options, history_file=Path(folder, file.name), history_schema=schema)
        with open_history(copied) as history:
            history.place = str(file)
            yield history


def _copy_all(source: History, warehouse: History, environment: str) -> int:
    stored = warehouse.rows(f"select invocation_id, kind from {warehouse.relation(LOADS)}")
    known = {(row["invocation_id"], row["kind"]) for row in stored}
    if (environment, "move") not in known:
        if known or warehouse.rows(f"select 1 as found from {warehouse.relation(STATES)} limit 1"):
            raise PillarsError(
                f"{warehouse.place} already holds another history, so nothing was moved: drop "
                "that schema first, or choose another target."
            )
        note(warehouse, "move", environment)
    attempt = f"-{now():%Y%m%d%H%M%S%f}"
    is_done = (environment, "moved") in known
    loads = source.rows(f"select * from {counted_markers(source)}")
    loads = [row for row in loads if (row["invocation_id"], row["kind"]) not in known]
    # Afterwards the warehouse has runs of its own, which the file's balance would leave out.
    loads = [row for row in loads if not (is_done and row["kind"] == "balance")]
    for table in (ALERTS, DECISIONS, INCIDENT_IDS, LOGGED_RUNS, VARIABLES):
        _copy_missing(source, warehouse, table)
    _copy_loads(source, warehouse, loads, attempt)
    if not is_done:
        note(warehouse, "moved", environment)
    return sum(row["kind"] in ("run_results", "sources") for row in loads)


def _copy_loads(source: History, warehouse: History, markers: Sequence[Row], attempt: str) -> None:
    """Their rows in every table, and then their markers."""
    wanted = {row["load_id"] for row in markers}
    for table, columns in layout.tables().items():
        if "load_id" in columns and table != LOADS:
            relation = source.relation(table)
            rows = source.rows(f"select load_id, count(*) as size from {relation} group by 1")
            sizes = {row["load_id"]: row["size"] for row in rows if row["load_id"] in wanted}
            for ids in batches(sorted(sizes), sizes.__getitem__, _ROWS_AT_ONCE):
                listed = ", ".join(map(source.literal, ids))
                batch = source.rows(f"select * from {relation} where load_id in ({listed})")
                warehouse.append(table, [_renamed(row, table, attempt) for row in batch])
    warehouse.append(LOADS, [_renamed(row, LOADS, attempt) for row in markers])


def _renamed(row: Row, table: str, attempt: str) -> Row:
    return {
        name: value + attempt if name == "load_id" else value
        for name, value in row.items()
        if value is not None and name in layout.tables()[table]
    }


def _copy_missing(source: History, warehouse: History, table: str) -> None:
    """These rows have no marker: each counts as soon as it is there."""
    columns = layout.tables()[table]

    def read(history: History) -> Counter[tuple[tuple[str, object], ...]]:
        rows = history.rows(f"select {', '.join(columns)} from {history.relation(table)}")
        return Counter(tuple(row.items()) for row in rows)

    warehouse.append(table, [dict(row) for row in (read(source) - read(warehouse)).elements()])
