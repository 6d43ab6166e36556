"""Snowflake, whose driver gives a type's number."""

from importlib import import_module
from typing import Any

from pillars.history.location import Location
from pillars.history.writers.base import Commented, Writer


class SnowflakeWriter(Writer):
    adapter_type = "snowflake"
    names_have_case = True
    unpacked = "table(flatten(input => parse_json({0}))) as encoded"
    field = "cast(encoded.value[{0}] as varchar)"
    hash = "hash({0})"
    zoned_type = "timestamp_l?tz"
    in_utc = "cast(convert_timezone('UTC', {0}) as timestamp_ntz)"
    listed_name = "{0}"  # under `lower`, Snowflake would read all metadata, or give up
    comments_query = """
        select table_catalog, table_schema, table_name,
            case when is_dynamic = 'YES' then 'dynamic table'
                when is_iceberg = 'YES' then 'iceberg table'
                when table_type in ('VIEW', 'MATERIALIZED VIEW') then table_type
                else 'table' end,
            comment
        from {catalog}information_schema.tables where table_schema in {schema}"""
    comment_looks_like_a_load = True

    def write_comment(self, relation: Commented, comment: str) -> None:
        if relation.kind != "iceberg table":
            super().write_comment(relation, comment)
            return
        name = self.quoted(relation.database, relation.schema, relation.name)
        self.run(f"alter iceberg table {name} set comment = {self.literal(comment)}")

    def text_form(self, column_type: str) -> str | None:
        """A check takes a variant's JSON null for a null. A comparison tells them apart."""
        return "to_json({0})" if column_type == "variant" else super().text_form(column_type)

    def _type_name(self, column: Any) -> str:
        name = import_module("snowflake.connector.constants").FIELD_ID_TO_NAME[column.type_code]
        if name == "FIXED":
            return f"decimal({column.precision},{column.scale})" if column.scale else "integer"
        return str({"REAL": "double", "TEXT": "varchar"}.get(name, name.lower()))

    def _spellings(self, *names: str) -> str:
        """A name stands for its capitals, unless the project quotes it."""
        spellings = sorted({*names, *map(str.upper, names)})
        return f"({', '.join(map(self.literal, spellings))})"

    def _catalog(self, location: Location) -> str:
        """dbt leaves a database's name unquoted, so that it stands for its capitals."""
        is_plain = location.database.isidentifier() and location.database.isascii()
        return f"{location.database if is_plain else self.quoted(location.database)}."
