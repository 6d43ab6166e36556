"""Postgres loads by COPY, and an advisory lock makes writers take turns."""

import io
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pillars.history.location import Location
from pillars.history.writers.base import DatabaseError, Rows, as_text, columns_used
from pillars.history.writers.transactions import TransactionalWriter


class PostgresWriter(TransactionalWriter):
    adapter_type = "postgres"
    names_have_case = True
    hash = "hashtextextended(cast(row({0}) as text), 0)"
    decimal = "trim_scale(cast({0} as numeric))"
    before_reading = "set transaction read only; set local jit = off; "
    comments_query = """
        select current_database(), nspname, relname,
            case relkind when 'v' then 'view' when 'm' then 'materialized view'
                when 'f' then 'foreign table' else 'table' end as kind,
            obj_description(pg_class.oid, 'pg_class')
        from pg_class join pg_namespace on pg_namespace.oid = relnamespace
        where relkind in ('r', 'p', 'v', 'm', 'f')
            and lower(current_database()) in {database} and lower(nspname) in {schema}"""

    def __init__(self, handle: Any, credentials: Any) -> None:
        super().__init__(handle, credentials)
        handle.commit()  # keeps the profile's `set role`
        handle.autocommit = True
        handle.set_client_encoding("UTF8")

    def literal(self, value: object) -> str:
        text = super().literal(value)
        # An E string means the same whatever standard_conforming_strings says.
        return "E" + text.replace("\\", "\\\\") if "\\" in text else text

    def append(self, relation: str, columns: Mapping[str, str], rows: Rows) -> None:
        names = list(columns_used(columns, rows))
        lines = "".join("\t".join(map(_field, map(row.get, names))) + "\n" for row in rows)
        try:
            self.handle.cursor().copy_expert(
                f"copy {relation} ({', '.join(names)}) from stdin", io.BytesIO(lines.encode())
            )
        except Exception as error:
            raise DatabaseError(error) from error

    @contextmanager
    def exclusively(self, schema: str) -> Iterator[None]:
        with super().exclusively(schema):
            # Under a stricter level, the wait would hide what the previous writer stored.
            self.run("set transaction isolation level read committed")
            self.run("set local lock_timeout = '10min'; set local jit = off")
            self.run(f"select pg_advisory_xact_lock({zlib.crc32(schema.encode())})")
            yield

    def columns(self, location: Location, tables: Sequence[str]) -> list[Any]:
        # information_schema would hide a table that this role may not read, and so the real cause.
        return self.run(
            "select relname, attname from pg_attribute"
            " join pg_class on pg_class.oid = attrelid"
            " join pg_namespace on pg_namespace.oid = relnamespace"
            f" where nspname = {self.literal(location.schema)} and attnum > 0 and not attisdropped"
            f" and lower(relname) in ({', '.join(map(self.literal, tables))})"
        )[1]

    def columns_in(self, relation: str) -> list[tuple[str, str]]:
        if relation.startswith("("):
            columns = self._ask(f"select * from {relation} as described limit 0")[0]
            types = self.run(f"select format_type(unnest(array{[c[1] for c in columns]}), null)")[1]
            return [(column[0], kind) for column, (kind,) in zip(columns, types, strict=True)]
        return self.run(
            "select attname, format_type(atttypid, atttypmod) from pg_attribute"
            f" where attrelid = cast({self.literal(relation)} as regclass)"
            " and attnum > 0 and not attisdropped order by attnum"
        )[1]

    def all_tables(self, location: Location) -> list[str]:
        rows = self.run(
            "select relname from pg_class join pg_namespace on pg_namespace.oid = relnamespace"
            f" where lower(nspname) = {self.literal(location.schema.lower())}"
            " and relkind in ('r', 'p', 'v', 'm', 'f')"
        )[1]
        return [name for (name,) in rows]

    def _type_name(self, column: Any) -> str:
        """The driver gives a type's number."""
        return "timestamptz" if column[1] == 1184 else str(column[1])

    def readers(self, location: Location, names: Sequence[str]) -> set[tuple[str, str]]:
        # information_schema shows a view's definition only to its owner.
        rows = self.run(
            "select theirs.nspname || '.' || reader.relname, input.relname from pg_class as reader"
            " join pg_namespace as theirs on theirs.oid = reader.relnamespace"
            " join pg_rewrite on ev_class = reader.oid"
            " join pg_depend on classid = 'pg_rewrite'::regclass and objid = pg_rewrite.oid"
            " join pg_class as input on refclassid = 'pg_class'::regclass and input.oid = refobjid"
            " join pg_namespace as own on own.oid = input.relnamespace"
            f" where own.nspname = {self.literal(location.schema)} and input.oid <> reader.oid"
            f" and input.relname in ({', '.join(map(self.literal, names))})"
        )[1]
        return set(map(tuple, rows))

    def has_schema(self, location: Location) -> bool:
        name = self.literal(location.schema)
        return bool(self.run(f"select 1 from pg_namespace where nspname = {name}")[1])

    def schema_name(self, location: Location) -> str:
        return self.quoted(location.schema)


def _field(value: object) -> str:
    if value is None:
        return r"\N"
    if isinstance(value, str):
        escaped = value.replace("\\", "\\\\").replace("\0", "")
        return escaped.replace("\n", r"\n").replace("\r", r"\r").replace("\t", r"\t")
    return as_text(value)
