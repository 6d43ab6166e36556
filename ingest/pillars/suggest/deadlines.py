"""By when a table's rows must be there: a period's `due_after`, and the table's SLA."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from pillars.suggest.rhythm import DAY, HOUR, Rhythm, start_of
from pillars.suggest.tables import Arrival
from pillars.text.terminal import counted

_SLACK = 2 * HOUR
_SHORTEST_SLA = 3 * HOUR
_LOADED_SHARE = 0.95  # of a day's rows, for it to count as complete
_PUNCTUAL_ROWS = 0.97  # `late_arrivals` allows 5% of a day's rows to be late
_PUNCTUAL_SHARE = 0.8  # of days; the others are outages and backfills


@dataclass(frozen=True, order=True)
class Deadline:
    length: timedelta
    reason: str

    def __str__(self) -> str:
        return in_words(self.length)


def in_words(length: timedelta) -> str:
    """Rounded up, as a duration that the checks read."""
    hours = max(1, math.ceil(length / HOUR))
    if hours > 96 or hours % 24 == 0:
        return counted(math.ceil(hours / 24), "day")
    return counted(hours, "hour")


def sla(rhythm: Rhythm, *, is_load_time: bool, is_date_type: bool, is_built: bool) -> Deadline:
    pause = rhythm.longest_pause
    slack = max(_SLACK, pause / 4)
    reason = f"its longest ordinary pause was {'under ' * (pause < HOUR)}{in_words(pause)}"
    if (is_load_time and not rhythm.is_dates) or rhythm.is_streaming or rhythm.has_latest_batch:
        if is_built:
            return Deadline(pause + slack + DAY, f"{reason}, and dbt may build it only once a day")
        return Deadline(max(pause + slack, _SHORTEST_SLA), reason)

    # The times say when rows happened. All that shows of their arrival is how far behind they are.
    behind = min(rhythm.age, rhythm.expected_time(rhythm.newest, rhythm.calendar.now) + DAY)
    if is_date_type:  # the check counts from the day's end
        behind = max(behind - DAY, timedelta())
    if behind > HOUR:
        reason += f", and its newest row is {in_words(behind)} old"
    # Another day's last row may come a pause earlier than today's did.
    return Deadline(behind + (DAY + max(pause, _SLACK) if pause < DAY else pause + _SLACK), reason)


def due_after(rhythm: Rhythm, arrivals: Sequence[Arrival]) -> Deadline | None:
    """None where the check's default, the end of the period, fits."""
    calendar = rhythm.calendar
    if rhythm.period in ("week", "month"):
        start = start_of(rhythm.period, calendar.day_of(rhythm.newest))
        if start == start_of(rhythm.period, calendar.today):
            return None
        days = (calendar.today - start).days + 1
        return Deadline(days * DAY, f"a {rhythm.period}'s rows come after it has ended")

    by_day = [replace(a, happened=calendar.start_of(calendar.day_of(a.happened))) for a in arrivals]
    if (landing := _usual_lag(by_day, _LOADED_SHARE)) > DAY:
        reason = f"a day's rows are loaded within {in_words(landing)} of its start"
        return Deadline(landing + HOUR, reason)
    last_times = {
        day: rows[-1].last - calendar.start_of(day) for day, rows in rhythm.by_day.items()
    }
    if rhythm.has_latest_batch:
        latest = _usual_greatest(list(last_times.values())) + _SLACK
        return Deadline(latest, "rows come in one batch a day") if latest < DAY - HOUR else None
    if landing:
        return None

    newest_day, last_time = last_times.popitem()
    is_cut_short = last_time < min(last_times.values()) - HOUR
    missing = newest_day if is_cut_short else newest_day + DAY
    while not rhythm.is_expected(missing) or missing in calendar.holidays:
        missing += DAY
    if missing >= calendar.today:
        return None
    return Deadline(calendar.today - missing + DAY, f"the rows of {missing} are not all in yet")


def late_after(arrivals: Sequence[Arrival]) -> Deadline | None:
    """None where the check's default of a day fits."""
    lag = _usual_lag(arrivals, _PUNCTUAL_ROWS)
    reason = f"nearly all rows are loaded within {in_words(lag)}"
    return Deadline(lag + _SLACK, reason) if lag + _SLACK > DAY else None


def lag_of(arrivals: Sequence[Arrival], share: float) -> timedelta:
    """Within which this share of the rows came."""
    awaited = share * sum(arrival.rows for arrival in arrivals)
    for lag, rows in sorted((each.loaded - each.happened, each.rows) for each in arrivals):
        if (awaited := awaited - rows) <= 0:
            return lag
    return timedelta()


def _usual_lag(arrivals: Sequence[Arrival], share: float) -> timedelta:
    """Each day of loading has one vote, so a backfill counts for little however large it was."""
    loads: dict[date, list[Arrival]] = defaultdict(list)
    for arrival in arrivals:
        loads[arrival.loaded.date()].append(arrival)
    lags = [lag_of(load, share) for load in loads.values()]
    return _usual_greatest(lags) if len(lags) >= 3 else timedelta()


def _usual_greatest(lengths: Sequence[timedelta]) -> timedelta:
    return sorted(lengths)[min(int(_PUNCTUAL_SHARE * len(lengths)), len(lengths) - 2)]
