"""Spark and Databricks, which have no information_schema and may not be able to delete."""

from collections.abc import Sequence
from datetime import date
from itertools import dropwhile
from typing import Any

from pillars.history.location import Location
from pillars.history.writers.base import Commented, DatabaseError, Writer


class SparkWriter(Writer):
    adapter_type = "spark"
    unpacked = "explode(from_json({0}, 'array<array<string>>')) as encoded (fields)"
    field = "fields[{0}]"
    hash = "xxhash64(to_json(array({0})))"  # by itself, the hash would skip nulls
    hashed = "cast({0} as string)"
    sum_of_hashes = "sum(cast({0} as decimal(38, 0)))"
    zoned_type = "timestamp"
    in_utc = "(timestamp_ntz '1970-01-01' + interval '0.000001' second * unix_micros({0}))"

    def _fetch(self, sql: str) -> tuple[Sequence[Any], list[Any]]:
        columns, rows = super()._fetch(sql)
        # Over Thrift, a date comes as text.
        dates = {place for place, column in enumerate(columns) if column[1] == "DATE_TYPE"}
        return columns, [
            [
                date.fromisoformat(cell) if cell and n in dates else cell
                for n, cell in enumerate(row)
            ]
            for row in rows
        ]

    def describe(self, sql: str) -> list[tuple[str, str]]:
        """Drivers do not tell a timestamp with a zone from one without."""
        return [(name, kind) for name, kind, *_ in self.run(f"describe query {sql}")[1]]

    def can_delete(self, relation: str) -> bool:
        """Delta and Iceberg can, and Parquet cannot."""
        try:
            self.run(f"delete from {relation} where false")
        except DatabaseError as error:
            if "not support" not in str(error):
                raise
            return False
        return True

    def columns(self, location: Location, tables: Sequence[str]) -> list[Any]:
        schema = self.schema_name(location)
        return [
            (table, column)
            for table in {*self.tables(location)} & {*tables}
            for (column,) in self.run(f"show columns in {schema}.{table}")[1]
        ]

    def tables(self, location: Location) -> list[str]:
        try:
            rows = self.run(f"show tables in {self.schema_name(location)}")[1]
        except DatabaseError as error:
            if "SCHEMA_NOT_FOUND" not in str(error):
                raise
            return []
        return [name for _, name, is_temporary in rows if not is_temporary]

    def comments(self, location: Location, names: Sequence[str]) -> list[Commented]:
        found = []
        for name in {*self.tables(location)} & {name.lower() for name in names}:
            path = location.database, location.schema, name
            rows = self.run(f"describe table extended {self.quoted(*path)}")[1]
            after_columns = dropwhile(lambda row: "Detailed Table" not in row[0], rows)
            facts = {row[0]: row[1] for row in after_columns}
            kind = "view" if facts.get("Type") == "VIEW" else "table"
            found.append(Commented(*path, kind, facts.get("Comment")))
        return found

    def write_comment(self, relation: Commented, comment: str) -> None:
        if relation.kind == "table":
            super().write_comment(relation, comment)
            return
        name = self.quoted(relation.database, relation.schema, relation.name)
        self.run(f"alter view {name} set tblproperties ('comment' = {self.literal(comment)})")


class DatabricksWriter(SparkWriter):
    adapter_type = "databricks"

    def _fetch(self, sql: str) -> tuple[Sequence[Any], list[Any]]:
        # From 1.10, dbt-databricks' handle has no cursor of its own.
        cursor = self.handle.execute(sql)
        return cursor.description or (), list(cursor.fetchall()) if cursor.description else []
