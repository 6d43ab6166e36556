"""Changes stored rows, also in Spark's Parquet tables, which can only be written anew."""

import tempfile
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pillars.history.store import History
from pillars.text.files import replace_file

_WHOLE_COPY = "__rewritten"


class Update(NamedTuple):
    column: str
    value: str  # SQL
    where: str


def update(history: History, table: str, updates: Sequence[Update]) -> None:
    """Where two updates meet in one cell, the later counts. It can be killed and run again."""
    relation = history.relation(table)
    if history.can_delete:
        for column, value, where in updates:
            history.execute(f"update {relation} set {column} = {value} where {where}")
    elif updates:
        cells = []
        for name, _ in history.writer.columns_in(relation):
            cases = [f"when {u.where} then {u.value}" for u in updates[::-1] if u.column == name]
            cells.append(f"case {' '.join(cases)} else {name} end as {name}" if cases else name)
        copy = history.relation(f"{table}__{uuid.uuid4().hex[:8]}")
        history.execute(
            f"create table {copy} using parquet as select {', '.join(cells)} from {relation}"
        )
        history.execute(f"alter table {copy} rename to {history.relation(table + _WHOLE_COPY)}")
        finish_rewriting(history)


def finish_rewriting(history: History) -> None:
    """An overwrite that is killed leaves its table empty, so the copy stays until it is done."""
    if history.adapter_type != "spark":
        return
    for name in history.writer.tables(history.location):
        if name.endswith(_WHOLE_COPY):
            table, copy = map(history.relation, [name.removesuffix(_WHOLE_COPY), name])
            history.execute(f"insert overwrite {table} select * from {copy}")
            history.execute(f"drop table {copy}")


def renew_file(history: History, file: Path) -> None:
    """DuckDB leaves old rows in a file's free space. Call this last, while the file is locked."""
    database = history.writer.quoted(history.location.database)
    with tempfile.TemporaryDirectory(prefix="pillars-") as folder:
        copy = Path(folder, "renewed.duckdb")
        history.execute(f"""
            checkpoint; attach {history.literal(copy)} as pillars_renewed;
            copy from database {database} to pillars_renewed;
            checkpoint pillars_renewed; detach pillars_renewed""")
        with suppress(PermissionError):  # Windows replaces no open file
            replace_file(file.expanduser(), copy.read_bytes())
