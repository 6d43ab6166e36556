"""Reading and writing through a dbt adapter's connection, which each database adjusts.

It needs only appends. Quoting and types come from the same dialect that the macros use.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timezone
from decimal import Decimal
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pillars.dbt import package
from pillars.errors import PillarsError
from pillars.history.batches import batches
from pillars.history.location import Location

Rows = Sequence[Mapping[str, Any]]
Answer = tuple[list[str], list[Any]]

_MOST_BYTES = 980_000  # of a statement's rows: Trino, BigQuery and Snowflake take a million in all


class DatabaseError(PillarsError):
    def __init__(self, cause: Exception) -> None:
        text = str(getattr(cause, "message", None) or getattr(cause, "msg", None) or cause)
        # Snowflake's first line is only a heading, and Spark's starts with Java's class names.
        reason = re.sub(
            r"^(.*error:)\n|([\w.]+Exception: |Error running query: )+", "", text.strip()
        )
        lost = "Connection" in type(cause).__name__
        heading = "Cannot connect to the database" if lost else "The database reported"
        first_line = next(iter(reason.splitlines()), type(cause).__name__)
        super().__init__(f"{heading}: {first_line[:500]}")


@dataclass(frozen=True)
class Commented:
    """A table or view, named as the database lists it."""

    database: str
    schema: str
    name: str
    kind: str
    comment: str | None


def naive_utc(moment: datetime) -> datetime:
    return moment.astimezone(timezone.utc).replace(tzinfo=None) if moment.tzinfo else moment


def as_text(value: object) -> str:
    """In the form that every database casts back to the column's type."""
    return str(naive_utc(value) if isinstance(value, datetime) else value)


def columns_used(columns: Mapping[str, str], rows: Rows) -> dict[str, str]:
    used = set().union(*rows)
    if unknown := used - columns.keys():
        raise ValueError(f"not columns of this table: {sorted(unknown)}")
    return {name: kind for name, kind in columns.items() if name in used}


class Writer:
    adapter_type: str
    # Rows travel as one JSON array of arrays of text, since a long VALUES takes minutes to plan or
    # is refused as too complex. These make a table of it, and take field {0} from 0, or {1} from 1.
    unpacked: str
    field: str
    listed_name = "lower({0})"  # a name in information_schema, as it is compared
    # The `Commented` of a schema. {database} and {schema} are what follows `in`: see `_spellings`.
    comments_query: str
    # Whether a comment moves the time that dbt reads for a source with no `loaded_at_field`.
    comment_looks_like_a_load = False

    # To compare rows: a 64-bit hash of a list of `hashed` values, and a sum that cannot overflow.
    hash: str
    hashed = "{0}"
    sum_of_hashes = "sum({0})"
    names_have_case = False  # whether a query finds a column only in its own spelling
    zoned_type = r".*with time zone"  # the types of time that `in_utc` takes
    in_utc = "timezone('UTC', {0})"
    decimal = "cast({0} as decimal(38, {1}))"  # with {1} decimal places
    before_reading = ""  # statements to send with each query of the project's tables

    def __init__(self, handle: Any, credentials: Any) -> None:
        self.handle = handle
        self.credentials = credentials
        self._run_once = cache(self.run)

    @cached_property
    def dialect(self) -> Mapping[str, Any]:
        return package.dialect(self.adapter_type)

    def run(self, sql: str) -> Answer:
        """Column names and rows. It bypasses dbt's query log, which would copy every statement."""
        columns, rows = self._ask(sql)
        return [column[0] for column in columns], rows

    def describe(self, sql: str) -> list[tuple[str, str]]:
        """A query's column names, each with its type."""
        return [(column[0], self._type_name(column)) for column in self._ask(sql)[0]]

    def columns_in(self, relation: str) -> list[tuple[str, str]]:
        """The column names of a table, or of a query in parentheses, each with its type in full."""
        return self.describe(f"select * from {relation} as described where false limit 0")

    def text_form(self, column_type: str) -> str | None:
        """What readies a value {0} of this type for a cast to text, or None if nothing can."""
        forms = self.dialect["as_text"].items()
        return next((form for types, form in forms if re.match(types, column_type)), "{0}")

    def _ask(self, sql: str) -> tuple[Sequence[Any], list[Any]]:
        try:
            return self._fetch(sql)
        except Exception as error:
            raise DatabaseError(error) from error

    def _fetch(self, sql: str) -> tuple[Sequence[Any], list[Any]]:
        """The driver's description of each column, its name first, and the rows."""
        cursor = self.handle.cursor()
        cursor.execute(sql)
        columns = cursor.description or ()
        return columns, (cursor.fetchall() or []) if columns else []

    def _type_name(self, column: Any) -> str:
        return str(column[1])

    def quoted(self, *parts: str) -> str:
        """A name with dots between its parts. Spark has no database, which is then empty."""
        quote = self.dialect["quote"]
        return ".".join(quote + part.replace(quote, quote * 2) + quote for part in parts if part)

    def literal(self, value: object) -> str:
        if value is None:
            return "null"
        if isinstance(value, float):
            return f"{value:.17e}" if math.isfinite(value) else "null"
        if isinstance(value, int | Decimal):
            return str(value).lower()
        if isinstance(value, datetime):
            reading = naive_utc(value).isoformat(" ", "microseconds")
            return f"cast('{reading}' as {self.dialect['datetime']})"
        if isinstance(value, date):
            return f"date '{value}'"
        text = str(value).replace("\0", "")
        for plain, escaped in self.dialect["escapes"].items():
            text = text.replace(plain, escaped)
        return f"'{text}'"

    def append(self, relation: str, columns: Mapping[str, str], rows: Rows) -> None:
        used = columns_used(columns, rows)
        for query in self.selects(used, rows):
            self.run(f"insert into {relation} ({', '.join(used)}) {query}")

    def selects(self, columns: Mapping[str, str], rows: Rows) -> Iterator[str]:
        """Queries that give these rows between them, each short enough for one statement."""
        first = {name: _field_text(rows[0].get(name)) for name in columns}
        # What is short and the same in every row is written once.
        values = {
            name: self.literal(text)
            for name, text in first.items()
            if len(text or "") < 50 and all(row.get(name) == rows[0].get(name) for row in rows)
        }
        varying = [name for name in columns if name not in values]
        values |= {name: self.field.format(n, n + 1) for n, name in enumerate(varying)}
        casts = ", ".join(f"cast({values[name]} as {to}) as {name}" for name, to in columns.items())
        texts = ([_field_text(row.get(name)) for name in varying] for row in rows)
        encoded = (json.dumps(row, separators=(",", ":"), ensure_ascii=False) for row in texts)
        pieces = (self.literal(row)[1:-1] for row in encoded)
        for batch in batches(pieces, lambda piece: len(piece.encode()) + 1, _MOST_BYTES):
            array = f"'[{','.join(batch)}]'"
            yield f"select {casts} from {self.unpacked.format(array)}"

    @contextmanager
    def exclusively(self, schema: str) -> Iterator[None]:
        """Nothing to take: a load's rows count only once its marker, written last, has won."""
        yield

    def can_delete(self, relation: str) -> bool:
        return True

    def columns(self, location: Location, tables: Sequence[str]) -> list[Any]:
        """Pairs of table and column name."""
        return self.run(
            f"select table_name, column_name from {self._listed('columns', location)}"
            f" and {self._is_named('table_name', *tables)}"
        )[1]

    def tables(self, location: Location) -> list[str]:
        """The names of the schema's tables and views."""
        rows = self.run(f"select table_name from {self._listed('tables', location)}")[1]
        return [name for (name,) in rows]

    def all_tables(self, location: Location) -> list[str]:
        """With any that information_schema hides: materialized views, and those of other roles."""
        return self.tables(location)

    def has_schema(self, location: Location) -> bool:
        listed = self._listed("schemata", location, "catalog_name", "schema_name")
        return bool(self.run(f"select 1 from {listed}")[1])

    def _listed(
        self,
        view: str,
        location: Location,
        database: str = "table_catalog",
        schema: str = "table_schema",
    ) -> str:
        """The schema's rows in a view of information_schema, whose columns have these names."""
        return (
            f"{self._catalog(location)}information_schema.{view}"
            f" where {self._is_named(database, location.database)}"
            f" and {self._is_named(schema, location.schema)}"
        )

    def _is_named(self, column: str, *names: str) -> str:
        """A condition on a column of information_schema, which ignores letter case."""
        return f"{self.listed_name.format(column)} in {self._spellings(*names)}"

    def _spellings(self, *names: str) -> str:
        return f"({', '.join(self.literal(name.lower()) for name in names)})"

    def _catalog(self, location: Location) -> str:
        """What comes before `information_schema`, where each catalog has its own."""
        return ""

    def readers(self, location: Location, names: Sequence[str]) -> set[tuple[str, str]]:
        """Each view that reads one of these relations, as `schema.name`, with what it reads."""
        views = self.run(
            "select table_schema, table_name, lower(view_definition)"
            f" from {self._catalog(location)}information_schema.views"
            f" where {self._is_named('table_catalog', location.database)}"
        )[1]
        schema = location.schema.lower()
        return {
            (f"{own_schema}.{view}", name)
            for own_schema, view, sql in views
            for name in names
            if name != view and re.search(rf"\b{re.escape(name.lower())}\b", sql or "")
            if own_schema.lower() == schema or schema in sql
        }

    def comments(self, location: Location, name: str) -> list[Commented]:
        """The schema's relations that have this name in any letter case."""
        query = self.comments_query.format(
            catalog=self._catalog(location),
            database=self._spellings(location.database),
            schema=self._spellings(location.schema),
        )
        return [
            Commented(*row) for row in self._run_once(query)[1] if row[2].lower() == name.lower()
        ]

    def write_comment(self, relation: Commented, comment: str) -> None:
        name = self.quoted(relation.database, relation.schema, relation.name)
        self.run(f"comment on {relation.kind} {name} is {self.literal(comment)}")

    def create_schema(self, location: Location) -> list[str]:
        """Even with `if not exists`, the statement needs the right to create schemas."""
        statement = f"create schema if not exists {self.schema_name(location)}"
        return [] if self.has_schema(location) else [statement]

    def schema_name(self, location: Location) -> str:
        """As it is written in CREATE and DROP."""
        return self.quoted(location.database, location.schema)

    @staticmethod
    def find_database(credentials: Any, project: Path, made_by: str | None) -> None:
        """Before connecting, where connecting to the wrong place would make an empty database."""

    def require_lasting_storage(self) -> None:
        """Refuse a database that forgets what it is given."""


def _field_text(value: object) -> str | None:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return as_text(value).replace("\0", "")
