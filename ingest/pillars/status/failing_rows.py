"""A failing check's rows, as SQL for the database that the check ran on. It needs no connection."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo

from pillars.dbt.artifacts.failing_rows import on_one_line

Stretch = tuple[datetime, datetime]  # in UTC: its start, and the first moment after it
_PLACEHOLDER = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\b(value|value_text)\b""")


@dataclass(frozen=True)
class FailingRows:
    """A result's `failing_rows`. All its SQL is as the check wrote it."""

    relation: str
    column: str | None = None
    columns: list[str] = field(default_factory=list)  # by which whole rows are told apart
    bad_row: str | None = None
    partition_by: list[str] = field(default_factory=list)
    string: str = "varchar"
    escapes: dict[str, str] = field(default_factory=dict)

    time: str | None = None
    time_type: str | None = None  # None if the time is held as text or a number
    zoned_type: str | None = None
    instant: str | None = None
    period: dict[str, str] | None = None
    timezone: str = "UTC"
    stored_timezone: str = "UTC"

    metric: str | None = None
    periods: list[str] = field(default_factory=list)  # the bad ones, the leading one first
    partition_key: str | None = None
    observed: float | None = None
    expected: float | None = None
    lower_bound: float | None = None
    upper_bound: float | None = None
    spoiled: list[str] | None = None  # the metric and the column that rose in a changed past
    others: list[dict[str, Any]] = field(default_factory=list)  # how its other faults differ

    @classmethod
    def read(cls, stored: str) -> "FailingRows":
        known = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in json.loads(stored).items() if name in known})

    @property
    def with_others(self) -> list["FailingRows"]:
        """It, and each other kind of fault that the check found in that run."""
        return [self, *(replace(self, **other) for other in self.others)]

    @property
    def kind(self) -> tuple[object, ...]:
        return self.metric, self.column, self.partition_key, self.is_low

    @property
    def in_whole_table(self) -> "FailingRows":
        """A changed past as the fault of single rows that it shows, if it shows one."""
        return (
            replace(self, metric=self.spoiled[0], column=self.spoiled[1]) if self.spoiled else self
        )

    def start_of(self, index: int) -> datetime:
        """Of the period with that number, as `_period_at` counts them."""
        unit, seconds = (self.period or {})["unit"], int((self.period or {})["seconds"])
        start = datetime(1970, 1, 1) + timedelta(-3 * (unit == "week"), index * seconds)
        if unit == "minute":
            return start - (ZoneInfo(self.timezone).utcoffset(start) or timedelta()) % timedelta(
                0, seconds
            )
        local = datetime(index // 12, index % 12 + 1, 1) if unit == "month" else start
        return _in_utc(local.replace(tzinfo=ZoneInfo(self.timezone)))

    def name_of(self, start: datetime) -> str:
        return f"{_in_zone(start, self.timezone):%Y-%m-%d %H:%M}".removesuffix(" 00:00")

    def sql(self) -> str:
        if self.time and (self.metric == "age_minutes" or self.is_empty):
            # There are no rows to show, so it shows the last that came.
            ends = [self._bound("<", end) for _, end in self.bad_periods[:1]]
            known = [*self.partition, *(ends or [f"{self.time} is not null"])]
            return on_one_line(
                f"{_select(self.relation, known)} order by {self.time} desc limit 20"
            )
        relation, outer = self.with_copies(self.bad_periods)
        return on_one_line(_select(relation, [*outer, *filter(None, [self.fault])]))

    @property
    def is_empty(self) -> bool:
        if self.metric == "shift_points":  # which has no value without rows
            return self.observed is None
        return self.metric == "row_count" and self.observed == 0

    @property
    def is_low(self) -> bool:
        return self.lower_bound is not None and (self.observed or 0) < self.lower_bound

    @property
    def is_high(self) -> bool:
        return self.upper_bound is not None and (self.observed or 0) > self.upper_bound

    @property
    def fault(self) -> str | None:
        """What tells a bad row from the others of its period, if anything does."""
        column, is_low, is_high = self.column, self.is_low, self.is_high
        if self.bad_row and self.metric == "failing_rows":
            names = {"value": str(column), "value_text": f"cast({column} as {self.string})"}
            return _PLACEHOLDER.sub(lambda match: names.get(match[1], match[0]), self.bad_row)
        if self.bad_row and self.metric != "row_count":
            return self.bad_row
        if self._key:
            return "copies > 1" + f" and {column} is not null" * (self.metric == "repeated_pct")
        if self.metric == "count" or (self.metric == "null_pct" and not is_low):
            return f"{column} is null"
        if self.metric == "empty_pct" and not is_low:
            return f"trim(cast({column} as {self.string})) = ''"
        if self.metric == "min" and is_low:
            return f"{column} < {self.lower_bound}"
        return f"{column} > {self.upper_bound}" if self.metric == "max" and is_high else None

    def with_copies(
        self, stretches: Sequence[Stretch], period: str | None = None
    ) -> tuple[str, list[str]]:
        """What to select from, and the conditions left to apply. Duplicates need counting first."""
        scope = [*self.partition, *filter(None, [self.within(stretches)])]
        if not self._key:
            return self.relation, scope
        key = ", ".join([*self._key, *filter(None, [period])])
        # With no space after it, a chat service could take the star for markup.
        copies = f"* , count(1) over (partition by {key}) as copies"
        return f"({_select(self.relation, scope, copies)}) as counted", []

    @property
    def partition(self) -> list[str]:
        if self.partition_key is None:
            return []
        texts = [f"cast({column} as {self.string})" for column in self.partition_by]
        values = self.partition_key.split(" | ") if texts[1:] else [self.partition_key]
        if len(values) != len(texts):  # a value holds the separator
            key = " || ' | ' || ".join(f"coalesce({text}, '(null)')" for text in texts)
            return [f"{key} = {self._literal(self.partition_key)}"] if texts else []
        return [
            f"{text} is null" if value == "(null)" else f"{text} = {self._literal(value)}"
            for text, value in zip(texts, values, strict=True)
        ]

    @property
    def bad_periods(self) -> list[Stretch]:
        starts = map(datetime.fromisoformat, self.periods if self.period else [])
        return [(start, self.later(start, 1)) for start in starts]

    def later(self, start: datetime, periods: int = 0, days: int = 0) -> datetime:
        """By the check's calendar, in which a day may have 23 or 25 hours."""
        period = self.period or {}
        local = _in_zone(start, self.timezone) + timedelta(days)
        if period["unit"] == "month":
            year, month = divmod(local.year * 12 + local.month - 1 + periods, 12)
            local = local.replace(year=year, month=month + 1)
        length = timedelta(seconds=int(period["seconds"]) * periods)
        if period["unit"] in ("day", "week"):
            local += length
        moment = _in_utc(local)
        return moment + length if period["unit"] == "minute" else moment

    def within(self, stretches: Sequence[Stretch]) -> str | None:
        joined: list[Stretch] = []
        for start, end in sorted(stretches):
            joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, end))
        each = [f"{self._bound('>=', start)} and {self._bound('<', end)}" for start, end in joined]
        return f"({' or '.join(each)})" if each[1:] else next(iter(each), None)

    @property
    def _key(self) -> list[str]:
        if self.metric == "duplicate_pct":
            return [*self.columns, *filter(None, [self.time])]
        return [str(self.column)] if self.metric == "repeated_pct" else []

    def _bound(self, operator: str, moment: datetime) -> str:
        """On the bare column, so that indexes and partition pruning apply."""
        kind = self.time_type
        if not kind:
            return f"{self.instant} {operator} {_in_zone(moment, 'UTC').timestamp():.0f}"
        if kind == "date":
            bound = f"date '{_in_zone(moment, self.timezone):%Y-%m-%d}'"
        elif kind == self.zoned_type or re.search(r"with time zone|_l?tz", kind):
            bound = f"cast('{moment}+00:00' as {self.zoned_type})"
        else:
            reading = f"'{_in_zone(moment, self.stored_timezone):%Y-%m-%d %H:%M:%S}'"
            is_standard = not re.match("datetime|timestamp_ntz", kind)
            bound = f"timestamp {reading}" if is_standard else f"cast({reading} as {kind})"
        return f"{self.time} {operator} {bound}"

    def _literal(self, text: str) -> str:
        # A backslash goes first, though dbt v2 sorts the keys.
        for plain, escaped in sorted(self.escapes.items(), key=lambda pair: pair[0] != "\\"):
            text = text.replace(plain, escaped)
        return f"'{text}'"


def _select(relation: str, conditions: Sequence[str], selected: str = "*") -> str:
    where = f" where {' and '.join(conditions)}" if conditions else ""
    return f"select {selected} from {relation}{where}"


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(timezone.utc).replace(tzinfo=None)


def _in_zone(moment: datetime, zone: str) -> datetime:
    return moment.replace(tzinfo=timezone.utc).astimezone(ZoneInfo(zone))
