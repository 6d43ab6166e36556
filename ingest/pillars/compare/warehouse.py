"""A connection to the target's database, and the rows and columns that are read through it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from pillars.dbt.connection import load_profile
from pillars.dbt.options import DbtOptions
from pillars.history.writers import open_writer
from pillars.history.writers.base import Writer
from pillars.text.names import role_of

Kind = Literal[
    "integer", "decimal", "float", "date", "timestamp", "boolean", "text", "other", "unreadable"
]
_KINDS: dict[Kind, str] = {
    "integer": r"u?(tiny|small|big|huge)?int(eger|64)?",
    "decimal": r"((big)?numeric|decimal|number)(\([\d, ]+\))?",
    "float": r"real|float(64)?|double( precision)?",
    "date": r"date",
    "timestamp": r"datetime|timestamp[\w ()]*",
    "boolean": r"bool(ean)?",
    "text": r"text|string|(var)?char[a-z ]*(\(\d+\))?|enum\(.*\)",
}
_MOST_ARGUMENTS = 100  # of a function
_MOST_MEASURES = 1000  # in one select
Key = TypeVar("Key")


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # as the database calls it
    kind: Kind
    sql: str  # its value, in a form that can be grouped and hashed
    tolerance: float = 0  # the share by which the user lets a number differ

    @property
    def rounding(self) -> float:
        """The share by which the order of additions may move a float."""
        return 1e-5 if self.type.lower() in ("real", "float") else 1e-10

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "decimal", "float")

    @property
    def is_time(self) -> bool:
        return self.kind in ("date", "timestamp")


@dataclass(frozen=True)
class Rows:
    relation: str  # a name, or a query in parentheses
    columns: tuple[Column, ...]
    conditions: tuple[str, ...] = ()

    @property
    def sql(self) -> str:
        """What follows `from`."""
        where = " and ".join(f"({condition})" for condition in self.conditions)
        return f"{self.relation} as compared" + (f" where {where}" if where else "")

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def where(self, *conditions: str) -> "Rows":
        return replace(self, conditions=(*self.conditions, *conditions))

    def without(self, *names: str) -> "Rows":
        return replace(self, columns=tuple(c for c in self.columns if c.name not in names))

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    def time_column(self, declared: Sequence[str] = ()) -> str | None:
        """The one to count by day: a declared one, or else one that may tell when a row came."""
        names = [column.name for column in self.columns if column.is_time]
        likely = [name for name in names if name.lower() in declared]
        likely += [name for role in ("event", "load") for name in names if role_of(name) == role]
        return next(iter(likely), None)


class Warehouse:
    def __init__(self, writer: Writer, profile: Any = None) -> None:
        self.dialect = writer  # for the SQL that differs between databases
        self.profile = profile  # dbt's

    def query(self, sql: str) -> list[Any]:
        return self.dialect.run(self.dialect.before_reading + sql)[1]

    def measure(self, rows: Rows, measures: Mapping[Key, str]) -> dict[Key, Any]:
        """These aggregates over the rows, in one scan unless there are very many."""
        return self.measure_each([rows], lambda _: measures)[0]

    def measure_each(
        self, sides: Sequence[Rows], measures_of: Callable[[Rows], Mapping[Key, str]]
    ) -> list[dict[Key, Any]]:
        """The same measures of each side in one statement, so at one moment and by one clock."""
        measures = [*map(measures_of, sides)]
        found: list[dict[Key, Any]] = [{} for _ in sides]
        for start in range(0, len(measures[0]), _MOST_MEASURES):
            some = list(measures[0])[start : start + _MOST_MEASURES]
            selects = (
                f"select {n}, {', '.join(measures[n][key] for key in some)} from {rows.sql}"
                for n, rows in enumerate(sides)
            )
            for n, *values in self.query(" union all ".join(selects)):
                found[n].update(zip(some, values, strict=True))
        return found

    def rows_of(self, relation: str) -> Rows:
        """Of a table, or of a query in parentheses."""
        columns = self.dialect.columns_in(relation)
        return Rows(relation, tuple(self._column(name, type) for name, type in columns))

    def cast(self, sql: str, to: Literal["string", "double", "datetime"]) -> str:
        return f"cast({sql} as {self.dialect.dialect[to]})"

    def text(self, sql: str) -> str:
        return self.cast(sql, "string")

    def finite(self, sql: str) -> str:
        """A number as a double, or null for NaN and infinity, which would swallow a sum."""
        double = self.cast(sql, "double")
        return f"case when abs({double}) < 1e290 then {double} end"

    def unrounded(self, column: Column) -> str:
        """What no rounding can change. Of a float, that is whether it is null, NaN or infinite."""
        if column.kind != "float":
            return column.sql
        is_special = f"{self.finite(column.sql)} is null"
        return f"case when {is_special} then {self.text(column.sql)} else '' end"

    def hash(self, values: Sequence[str]) -> str:
        if len(values) > _MOST_ARGUMENTS:
            return self.hash(
                [self.hash(values[:_MOST_ARGUMENTS]), self.hash(values[_MOST_ARGUMENTS:])]
            )
        return self.dialect.hash.format(", ".join(map(self.dialect.hashed.format, values or ["0"])))

    def digest(self, values: Sequence[str]) -> str:
        """An aggregate that is equal for the same rows in any order."""
        return self.dialect.sum_of_hashes.format(self.hash(values))

    def _column(self, name: str, type: str) -> Column:
        sql, lower = self.dialect.quoted(name), type.lower()
        kinds = (kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, lower))
        kind: Kind = next(kinds, "other")
        if kind == "timestamp" and re.fullmatch(self.dialect.zoned_type, lower):
            sql = self.dialect.in_utc.format(sql)
        elif lower == "numeric":  # with no fixed scale, 1.5 and 1.50 are written differently
            sql = self.dialect.decimal.format(sql, 9)
        elif kind == "other":
            if not (form := self.dialect.text_form(lower)):
                return Column(name, type, "unreadable", sql)
            sql = self.text(form.format(sql))
        return Column(name, type, kind, sql)


@contextmanager
def open_warehouse(options: DbtOptions) -> Iterator[Warehouse]:
    profile = load_profile(options)
    with open_writer(profile, options, "dbt build") as writer:
        yield Warehouse(writer, profile)
