"""History that is kept apart has a copy of the run log, which its views read in its place."""

import json
from dataclasses import replace

from pillars.dbt import package
from pillars.dbt.artifacts.secrets import Scrubber
from pillars.dbt.artifacts.values import digest
from pillars.dbt.connection import load_profile
from pillars.dbt.models import Compiler
from pillars.errors import PillarsError
from pillars.history.layout import LOG_COPY
from pillars.history.store import History, Row
from pillars.history.writers import open_writer

# Each row is an event for state, so a long log is read only in part.
_MOST_OF_A_PIPELINE, _MOST_ROWS = 5000, 50_000


def newest_entries(entries: str) -> str:
    """The newest rows of a SELECT from the run log, as many of each pipeline as of the others."""
    return f"""
        select * from (
            select *, row_number() over (partition by asset_id order by run_at desc) as age
            from ({entries}) as entries
        ) as numbered
        where age <= {_MOST_OF_A_PIPELINE} order by age, asset_id limit {_MOST_ROWS}"""


def copy_run_log(history: History, path: list[str]) -> str | None:
    """From the table with this name in the warehouse. Returns a warning if it could not."""
    if not history.columns_of(LOG_COPY):
        history.create_own_table(LOG_COPY)
    try:
        entries = {digest(json.dumps(row, default=str)): row for row in _read(history, path)}
        with history.exclusively():
            rows = history.rows(f"select entry_id from {history.relation(LOG_COPY)}")
            known = {row["entry_id"] for row in rows}
            scrub = Scrubber(history.options.variables)
            history.append(
                LOG_COPY,
                [
                    row
                    | {"entry_id": key, "error_message": scrub.message(row["error_message"])}
                    | {"run_url": scrub(row["run_url"])}
                    for key, row in entries.items()
                    if key not in known
                ],
            )
            if (gone := known - entries.keys()) and history.can_delete:
                history.delete(LOG_COPY, "entry_id", gone)
    except PillarsError as error:
        return f"Note: the run log stands as it was last read, so pipelines may look late. {error}"
    return None


def _read(history: History, path: list[str]) -> list[Row]:
    options = replace(history.options, target=history.setup().target or history.options.target)
    with open_writer(load_profile(options), options, "dbt build") as warehouse:
        name = {"pillars_run_log": table_name(path, warehouse.adapter_type)}
        compiler = Compiler(history.home, warehouse.adapter_type, name, warehouse.describe, {})
        names, rows = warehouse.run(f"""
            select pipeline_name, target_table, batch_date, started_at as start_time,
                finished_at as end_time, status, message as error_message, rows_loaded,
                bytes_loaded, run_url
            from ({newest_entries(compiler.unmasked_run_log())}) as newest""")
    return [dict(zip(map(str.lower, names), row, strict=True)) for row in rows]


def table_name(path: list[str], adapter_type: str) -> str:
    """One part is SQL as the user wrote it. More are a source's, under dbt's default quoting."""
    dialect = package.dialect(adapter_type)
    quote, is_bare = dialect["quote"], dialect["folds_to_upper"]
    return ".".join(
        part
        if len(path) == 1 or (is_bare and (part.isidentifier() or part.startswith(quote)))
        else quote + part.replace(quote, quote * 2) + quote
        for part in path
    )
