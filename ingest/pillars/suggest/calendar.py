"""The project's clock, time zone and holidays, from the vars that the checks read."""

from dataclasses import dataclass
from datetime import date, datetime, timezone, tzinfo
from typing import Any

import holidays

from pillars.dbt.options import DbtOptions
from pillars.dbt.runtime import render
from pillars.errors import PillarsError
from pillars.state.settings import Settings
from pillars.text.clock import now
from pillars.text.dates import moment

HOLIDAYS = "pillars_holidays"


@dataclass(frozen=True)
class Calendar:
    now: datetime
    zone: tzinfo = timezone.utc
    holidays: frozenset[date] = frozenset()

    @property
    def today(self) -> date:
        return self.day_of(self.now)

    def day_of(self, time: datetime) -> date:
        return time.astimezone(self.zone).date()

    def start_of(self, day: date) -> datetime:
        return datetime(day.year, day.month, day.day, tzinfo=self.zone).astimezone(timezone.utc)


class Variables:
    """The project's vars."""

    def __init__(self, options: DbtOptions) -> None:
        self._options = options
        self.file, written = options.written_variables
        self._scoped = written.get(options.project_name) or {}
        self._values = written | self._scoped | options.variables

    def path_to(self, name: str) -> list[str]:
        return ["vars", *([self._options.project_name] if name in self._scoped else []), name]

    def of_pillars(self) -> dict[str, Any]:
        return {name: self.get(name) for name in self._values if str(name).startswith("pillars_")}

    def get(self, name: str) -> Any:
        value = self._values.get(name)
        if isinstance(value, str) and "{{" in value:
            return render(value, self._options.variables, self._options.profiles_folder)
        return value


def read_calendar(variables: Variables) -> Calendar:
    settings = Settings.from_variables("", variables.of_pillars())
    as_of = variables.get("pillars_as_of")
    if not (present := moment(str(as_of)) if as_of else now()):
        raise PillarsError(f"The var pillars_as_of is not a time: {as_of}")
    return Calendar(present.replace(tzinfo=timezone.utc), settings.zone, settings.holidays)


def public_holidays(place: str, today: date) -> list[date]:
    """From a year ago, which the checks learn from, to two years ahead."""
    country, _, region = place.upper().partition("-")
    years = range(today.year - 1, today.year + 3)
    try:
        found = holidays.country_holidays(country, subdiv=region or None, years=years)
    except NotImplementedError as error:
        raise PillarsError(
            f"--holidays does not know {place}: give a country's code such as GB or US, "
            "or one with a region's, such as GB-ENG or DE-BY."
        ) from error
    return sorted(day for day in found if -366 <= (day - today).days <= 731)
