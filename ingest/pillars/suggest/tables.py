"""The queries that look at a table. Each reads its first rows, or a stretch of recent time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from functools import cached_property
from typing import Any, Literal

from pillars.history.writers.base import Writer
from pillars.suggest.calendar import Calendar

FIRST_ROWS = 1_000_000
_DAYS_OF_ARRIVALS = 21

# How a column holds a time: as a DATE or TIMESTAMP, as 20240607, as ISO text, or as a count since
# 1970 of these parts of a second.
Form = Literal["date", "timestamp", "yyyymmdd", "text", "s", "ms", "us", "ns"]
_PER_SECOND: dict[Form, int] = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_NUMBER_FORMS: dict[Form, tuple[float, float]] = {
    "yyyymmdd": (1900_01_01, 2100_01_01),
    **{form: (6e8 * parts, 4e9 * parts) for form, parts in _PER_SECOND.items()},  # 1989 to 2096
}
_BARE = re.compile(r"[a-z_][a-z0-9_]*")
_ISO_TEXT = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00:00)?)?")
# Postgres numbers its types.
_TYPES = {
    "date": r"date|1082",
    "timestamp": r"timestamp.*|datetime|1114|1184",
    "integer": r"u?(big|huge)?int(eger|64)?|number|20|23",
    "number": r"(decimal|(big)?numeric).*|double|float(64)?|real|u?(small|tiny)int|21|700|701|1700",
    "text": r"(varchar|string).*|uuid|25|1043|2950",
}


@dataclass(frozen=True)
class Column:
    name: str  # or an expression
    sql: str
    type: str  # a key of _TYPES, or "other"

    @property
    def is_number(self) -> bool:
        return self.type in ("integer", "number")

    @property
    def is_plain(self) -> bool:
        """dbt would run Jinja in a name, and the checks would read one with symbols as SQL."""
        return bool(re.fullmatch(r"[\w ]+", self.name))


@dataclass(frozen=True)
class Time:
    column: Column
    form: Form


@dataclass(frozen=True)
class FirstRows:
    count: int
    filled: dict[Column, int]
    distinct: dict[Column, int]
    forms: dict[Column, Form]

    @property
    def is_whole_table(self) -> bool:
        return self.count < FIRST_ROWS


@dataclass(frozen=True)
class Stretch:
    """The rows of one hour, or of one date."""

    first: datetime
    last: datetime
    rows: int
    sums: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Arrival:
    """The rows of one hour that were loaded in one hour."""

    happened: datetime
    loaded: datetime
    rows: int


class Table:
    def __init__(self, database: Writer, relation: str, calendar: Calendar) -> None:
        self._database = database
        self._sql = database.dialect
        self._relation = relation
        self.calendar = calendar

    @cached_property
    def columns(self) -> list[Column]:
        return [
            Column(self._as_written(name), self._database.quoted(name), _type_of(code))
            for name, code in self._describe("*")
        ]

    def plain_column(self, text: str) -> Column | None:
        """The column that a setting names."""
        name = text.strip('"')
        alike = [c for c in self.columns if c.is_plain and c.name.lower() == name.lower()]
        return min(alike, key=lambda column: column.name != name, default=None)

    def expression(self, sql: str) -> Column:
        return Column(sql, f"({sql}\n)", _type_of(self._describe(sql)[0][1]))

    def as_one_column(self, key: Sequence[Column]) -> Column:
        """Its name is SQL for `unique`. A part of a key may be null."""
        parts = [column.name if _BARE.fullmatch(column.name) else column.sql for column in key]
        if len(key) == 1:
            return Column(parts[0], key[0].sql, key[0].type)
        sql = " || '|' || ".join(f"coalesce(cast({p} as {self._sql['string']}), '')" for p in parts)
        return Column(sql, sql, "text")

    def first_rows(self, times: Sequence[Column], keys: Sequence[Column]) -> FirstRows:
        columns = list(dict.fromkeys([*times, *keys]))
        encoded = [column for column in times if column.type in ("integer", "text")]
        measures = [
            *((column, "count({})") for column in columns),
            *((column, "count(distinct {})") for column in keys),
            *((column, measure) for column in encoded for measure in ("min({})", "max({})")),
        ]
        aliases = {column: f"column_{number}" for number, column in enumerate(columns)}
        outer = "".join(f", {measure.format(aliases[column])}" for column, measure in measures)
        inner = "".join(f", {column.sql} as {alias}" for column, alias in aliases.items())
        [(count, *values)] = self._rows(
            f"select count(*){outer} from"
            f" (select 1 as one{inner} from {self._relation} limit {FIRST_ROWS}) as first_rows"
        )
        found = dict(zip(measures, values, strict=True))
        forms = {
            column: _form_of(column, found.get((column, "min({})")), found.get((column, "max({})")))
            for column in times
        }
        return FirstRows(
            count,
            {column: found[column, "count({})"] for column in columns},
            {column: found[column, "count(distinct {})"] for column in keys},
            {column: form for column, form in forms.items() if form},
        )

    def activity(
        self, time: Time, days: int, measures: Sequence[Column] = ()
    ) -> tuple[list[Stretch], int]:
        """The stretches of the last days in order, and the number of rows dated well ahead."""
        form, now = time.form, self.calendar.now
        values = "".join(
            f", cast({column.sql} as {self._sql['double']}) as measure_{number}"
            for number, column in enumerate(measures)
        )
        sums = "".join(f", sum(measure_{number})" for number in range(len(measures)))
        rows = self._rows(
            f"select {self._readable('min(row_time)', form)},"
            f" {self._readable('max(row_time)', form)}, count(*){sums} from"
            f" (select case when {self._is_past(time)} then {time.column.sql} end as row_time"
            f"{values} from {self._relation} where {self._since(time, days)}) as recent"
            f" group by {self._bucket('row_time', form)}"
        )
        stretches = [
            Stretch(
                self._moment(first, form),
                min(self._moment(last, form), now),
                count,
                {c.name: float(total or 0) for c, total in zip(measures, totals, strict=True)},
            )
            for first, last, count, *totals in rows
            if first is not None and self._moment(first, form) <= now
        ]
        ahead = sum(row[2] for row in rows if row[0] is None)
        return sorted(stretches, key=lambda stretch: stretch.first), ahead

    def arrivals(self, event: Time, load: Time) -> list[Arrival]:
        """Of the last three weeks."""
        recent = [
            f"{self._since(t, _DAYS_OF_ARRIVALS)} and {self._is_past(t)}" for t in (event, load)
        ]
        rows = self._rows(
            f"select {self._readable(f'min({event.column.sql})', event.form)},"
            f" {self._readable(f'max({load.column.sql})', load.form)}, count(*)"
            f" from {self._relation} where {' and '.join(recent)}"
            f" group by {', '.join(self._bucket(t.column.sql, t.form) for t in (event, load))}"
        )
        return [
            Arrival(self._moment(happened, event.form), self._moment(loaded, load.form), count)
            for happened, loaded, count in rows
        ]

    def _since(self, time: Time, days: int) -> str:
        """A filter on the bare column, so that indexes and partition pruning apply."""
        start = self.calendar.today - timedelta(days)
        return f"{time.column.sql} >= {self._literal(start, time.form)}"

    def _is_past(self, time: Time) -> str:
        end = max(self.calendar.today, date.today()) + timedelta(2)
        return f"{time.column.sql} < {self._literal(end, time.form)}"

    def _describe(self, columns: str) -> list[tuple[str, str]]:
        query = f"select {columns}\nfrom {self._relation} where false limit 0"
        return self._database.describe(query)

    def _rows(self, sql: str) -> list[Any]:
        return self._database.run(sql)[1]

    def _as_written(self, name: str) -> str:
        """Snowflake lists `id` as ID."""
        is_folded = self._sql["folds_to_upper"] and name.isupper() and _BARE.fullmatch(name.lower())
        return name.lower() if is_folded else name

    def _literal(self, day: date, form: Form) -> str:
        if form in _PER_SECOND:
            return str((day - date(1970, 1, 1)).days * 86400 * _PER_SECOND[form])
        literals = {"yyyymmdd": f"{day:%Y%m%d}", "text": f"'{day}'"}
        return literals.get(form) or str(self._sql["day"].format(day))

    def _bucket(self, sql: str, form: Form) -> str:
        if form in _PER_SECOND:
            return f"floor({sql} / {3600 * _PER_SECOND[form]}e0)"
        hours = {
            "timestamp": self._sql["bucket"].format(sql, 3600),
            "text": f"substr({sql}, 1, 13)",
        }
        return str(hours.get(form, sql))

    def _readable(self, sql: str, form: Form) -> str:
        """A timestamp as seconds, since some drivers would give it in the session's zone."""
        return str(self._sql["epoch"].format(sql)) if form == "timestamp" else sql

    def _moment(self, value: Any, form: Form) -> datetime:
        """As the checks read it: a date starts in the project's zone, and a bare time is UTC."""
        if form in (*_PER_SECOND, "timestamp"):
            return datetime.fromtimestamp(float(value / _PER_SECOND.get(form, 1)), timezone.utc)
        if form == "yyyymmdd":
            value = datetime.strptime(str(value), "%Y%m%d").date()
        elif form == "text":
            value = (date if len(value) == 10 else datetime).fromisoformat(value[:19].rstrip("Z"))
        if not isinstance(value, datetime):
            return self.calendar.start_of(value)
        return (
            value.astimezone(timezone.utc) if value.tzinfo else value.replace(tzinfo=timezone.utc)
        )


def _type_of(code: object) -> str:
    names = (name for name, codes in _TYPES.items() if re.fullmatch(codes, str(code).lower()))
    return next(names, "other")


def _form_of(column: Column, least: Any, greatest: Any) -> Form | None:
    if column.type in ("date", "timestamp"):
        return "date" if column.type == "date" else "timestamp"
    if isinstance(least, str):
        return "text" if _ISO_TEXT.fullmatch(least) and _ISO_TEXT.fullmatch(greatest) else None
    if isinstance(least, int):
        fits = (
            form for form, (low, high) in _NUMBER_FORMS.items() if low <= least <= greatest < high
        )
        return next(fits, None)
    return None
