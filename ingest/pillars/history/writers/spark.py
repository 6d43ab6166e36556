"""Spark and Databricks, which have no information_schema and may not be able to delete."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from itertools import dropwhile
from typing import Any

from pillars.history.location import Location
from pillars.history.writers.base import Commented, DatabaseError, Writer, naive_utc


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
        rows = self._if_found(f"show tables in {self.schema_name(location)}")
        return [name for _, name, is_temporary in rows or () if not is_temporary]

    def has_schema(self, location: Location) -> bool:
        return self._if_found(f"show tables in {self.schema_name(location)}") is not None

    def comments(self, location: Location, name: str) -> list[Commented]:
        path = location.database, location.schema, name
        if not (rows := self._if_found(f"describe table extended {self.quoted(*path)}")):
            return []
        after_columns = dropwhile(lambda row: "Detailed Table" not in row[0], rows)
        facts = {row[0]: row[1] for row in after_columns}
        kind = "view" if facts.get("Type") == "VIEW" else "table"
        return [Commented(*path, kind, facts.get("Comment"))]

    def write_comment(self, relation: Commented, comment: str) -> None:
        """Spark has no COMMENT ON VIEW, and Databricks has."""
        if relation.kind == "table" or self.adapter_type == "databricks":
            super().write_comment(relation, comment)
            return
        name = self.quoted(relation.database, relation.schema, relation.name)
        self.run(f"alter view {name} set tblproperties ('comment' = {self.literal(comment)})")

    def _if_found(self, sql: str) -> list[Any] | None:
        """The rows, or None if the statement names a schema or table that does not exist."""
        try:
            return self.run(sql)[1]
        except DatabaseError as error:
            if not re.search("SCHEMA_NOT_FOUND|TABLE_OR_VIEW_NOT_FOUND", str(error)):
                raise
            return None


class DatabricksWriter(SparkWriter):
    adapter_type = "databricks"
    comment_looks_like_a_load = True

    def _fetch(self, sql: str) -> tuple[Sequence[Any], list[Any]]:
        # From 1.10, dbt-databricks' handle has no cursor of its own.
        cursor = self.handle.execute(sql)
        # The driver describes a TIMESTAMP_NTZ as a TIMESTAMP, to which it gives a zone.
        return cursor.description or (), [
            [naive_utc(cell) if isinstance(cell, datetime) else cell for cell in row]
            for row in (cursor.fetchall() if cursor.description else ())
        ]
