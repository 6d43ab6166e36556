"""The vars that state depends on."""

from calendar import monthrange
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from typing import Any

from pillars.errors import PillarsError
from pillars.text.dates import dates_in, zone_named
from pillars.text.durations import seconds_in

_READERS = {
    "pillars_timezone": ("zone", zone_named),
    "pillars_holidays": ("holidays", lambda value: frozenset(dates_in(value))),
    "pillars_max_check_age": ("max_check_age", lambda value: timedelta(seconds=seconds_in(value))),
}
VARIABLES = tuple(_READERS)


@dataclass(frozen=True)
class Settings:
    environment: str = ""  # tells one history's incidents from another's
    zone: tzinfo = timezone.utc
    holidays: frozenset[date] = frozenset()
    max_check_age: timedelta = timedelta(days=8)

    @classmethod
    def from_variables(cls, environment: str, variables: Mapping[str, Any]) -> "Settings":
        fields: dict[str, Any] = {}
        for name, (field, read) in _READERS.items():
            try:
                if variables.get(name) not in (None, []):
                    fields[field] = read(variables[name])
            except PillarsError as error:
                raise PillarsError(f"The var {name}: {error}") from error
        return cls(environment, **fields)

    def local(self, time: datetime) -> datetime:
        """What the project's wall clock read at a time in UTC."""
        return time.replace(tzinfo=timezone.utc).astimezone(self.zone).replace(tzinfo=None)

    def end_of(self, start: datetime, period: str) -> datetime:
        """Days and longer periods follow the wall clock, across a change to summer time."""
        if period == "hour":
            return start + timedelta(hours=1)
        middle = start + timedelta(days=15)
        days = {"week": 7, "month": monthrange(middle.year, middle.month)[1], "year": 365}
        end = start + timedelta(days=days.get(period, 1))
        return end + (self.local(start) - start) - (self.local(end) - end)
