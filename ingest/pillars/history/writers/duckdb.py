"""DuckDB reads a file of JSON lines far faster than it parses an INSERT.

Its lock on the database file already keeps writers apart.
"""

import json
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pillars.dbt.connection import create_duckdb_file
from pillars.errors import PillarsError
from pillars.history.writers.base import Rows, as_text, columns_used
from pillars.history.writers.transactions import TransactionalWriter

_FEW_ROWS = 20


class DuckDBWriter(TransactionalWriter):
    adapter_type = "duckdb"
    hash = "hash(hash({0}))"  # the inner one mixes its last value too little for a sum
    comments_query = """
        select * from (
            select database_name, schema_name, table_name, 'table' as kind, comment
            from duckdb_tables()
            union all
            select database_name, schema_name, view_name, 'view', comment from duckdb_views()
        ) as relations
        where lower(database_name) in {database} and lower(schema_name) in {schema}"""

    def columns_in(self, relation: str) -> list[tuple[str, str]]:
        return [
            (name, kind) for name, kind, *_ in self.run(f"describe select * from {relation}")[1]
        ]

    def append(self, relation: str, columns: Mapping[str, str], rows: Rows) -> None:
        if len(rows) <= _FEW_ROWS or not self._reads_local_files():
            super().append(relation, columns, rows)
            return
        used = columns_used(columns, rows)
        types = ", ".join(f"{name}: '{kind}'" for name, kind in used.items())
        encode = json.JSONEncoder(default=as_text).encode
        with tempfile.TemporaryDirectory(prefix="pillars-") as folder:
            path = Path(folder, "rows.jsonl")
            with path.open("w", encoding="ascii") as file:
                file.writelines(f"{encode(row)}\n" for row in rows)
            self.run(
                f"insert into {relation} ({', '.join(used)}) select * from read_json("
                f"{self.literal(str(path))}, format = 'newline_delimited', columns = {{{types}}})"
            )

    @staticmethod
    def find_database(credentials: Any, project: Path, made_by: str | None) -> None:
        """A relative path starts where dbt was run: here, or else in the project's folder."""
        path = Path(credentials.path).expanduser()
        is_file = ":" not in credentials.path[2:] and not getattr(credentials, "remote", None)
        if not is_file or path.exists():
            return
        if (project / path).exists():
            credentials.path = str(project / path)
        elif made_by:
            raise PillarsError(
                f"There is no database at {path.resolve()}: run this where dbt runs, after "
                f"`{made_by}`."
            )
        else:
            with suppress(OSError):  # connecting says better what is wrong with the folder
                create_duckdb_file(path)

    def require_lasting_storage(self) -> None:
        if self.credentials.path == ":memory:" and self.credentials.database == "memory":
            raise PillarsError(
                "This DuckDB target is in memory and cannot keep history: give it a `path`."
            )

    def _reads_local_files(self) -> bool:
        allowed = self.run("select current_setting('enable_external_access')")[1][0][0]
        return bool(allowed) and not getattr(self.credentials, "remote", None)
