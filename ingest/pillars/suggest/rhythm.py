"""Finds a table's period and weekdays, and its pauses, from the times of its recent rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from itertools import pairwise
from statistics import median

from pillars.suggest.calendar import Calendar
from pillars.suggest.tables import Stretch

HOUR, DAY = timedelta(hours=1), timedelta(days=1)

_FILLED_SHARE = 0.8  # of periods, for a table to be expected in each
_DAY_OFF_SHARE = 0.15  # a weekday that has rows in no more of the weeks is a day off
_LEAST_PERIODS = 4
_STOPPED_AFTER = timedelta(days=7)  # and three times its longest pause
_BATCH_LENGTH = 3 * HOUR
_PILING = 1.07  # a week; updates of 1% of the rows a day give that
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


@dataclass(frozen=True)
class Rhythm:
    stretches: Sequence[Stretch]  # in order, and at least one
    calendar: Calendar

    @property
    def newest(self) -> datetime:
        return self.stretches[-1].last

    @property
    def age(self) -> timedelta:
        return self.calendar.now - self.newest

    @property
    def span(self) -> timedelta:
        return self.newest - self.stretches[0].first

    @cached_property
    def by_day(self) -> dict[date, list[Stretch]]:
        days: dict[date, list[Stretch]] = {}
        for stretch in self.stretches:
            days.setdefault(self.calendar.day_of(stretch.first), []).append(stretch)
        return days

    @cached_property
    def has_stopped(self) -> bool:
        gaps = (after.first - before.last for before, after in pairwise(self.stretches))
        return self.age > max(_STOPPED_AFTER, 3 * max(gaps, default=DAY))

    @cached_property
    def is_dates(self) -> bool:
        """Whether the times are whole days, also where a timestamp was cut to midnight."""
        return all(
            time() in (moment.time(), moment.astimezone(self.calendar.zone).time())
            for stretch in self.stretches
            for moment in (stretch.first, stretch.last)
        )

    @property
    def is_streaming(self) -> bool:
        return not self.is_dates and not self.comes_in_batches and self.age <= HOUR

    @property
    def has_latest_batch(self) -> bool:
        """Whether rows are stamped in a short batch, and the one that is due is there."""
        since = self.expected_time(self.newest, self.calendar.now)
        usual = max(DAY, self.longest_pause)
        return not self.is_dates and self.comes_in_batches and since <= usual

    @cached_property
    def weekdays(self) -> list[int] | None:
        """Those that have rows, with Monday as 0. None for all, or for no pattern."""
        if self.span < 13 * DAY:
            return None
        owed = Counter(day.weekday() for day in self._days)
        filled = Counter(day.weekday() for day in self._days if day in self.by_day)
        busy = [day for day in range(7) if filled[day] > _DAY_OFF_SHARE * owed[day]]
        is_regular = sum(map(filled.__getitem__, busy)) >= _FILLED_SHARE * sum(
            map(owed.__getitem__, busy)
        )
        return busy if 3 <= len(busy) < 7 and is_regular else None

    @cached_property
    def period(self) -> str | None:
        """The shortest that reliably has rows."""
        days = [day for day in self._days if day.weekday() in (self.weekdays or range(7))]
        for period in ("day", "week", "month"):
            owed = {start_of(period, day) for day in days}
            filled = owed & {start_of(period, day) for day in self.by_day}
            if len(filled) >= max(_LEAST_PERIODS, _FILLED_SHARE * len(owed)):
                return period
        return None

    @property
    def piles_up(self) -> bool:
        """Whether each recent week has clearly more rows than the one before, as happens when
        every update takes a row out of an older week."""
        weeks: Counter[int] = Counter()
        for stretch in self.stretches:
            days_back = (
                self.calendar.day_of(self.newest) - self.calendar.day_of(stretch.first)
            ).days
            weeks[(days_back - 1) // 7] += stretch.rows
        return all(weeks[back] > _PILING * weeks[back + 1] > 0 for back in range(3))

    @property
    def recent_rows(self) -> float:
        """Of the last four weeks, without what a backfill added to one day."""
        since = self.calendar.day_of(self.newest) - 28 * DAY
        days = [sum(s.rows for s in rows) for day, rows in self.by_day.items() if day > since]
        return median(days) * len(days)

    @cached_property
    def longest_pause(self) -> timedelta:
        """On expected days, as an SLA counts. It leaves out up to two outages, one a month."""
        gaps = (self.expected_time(one.last, two.first) for one, two in pairwise(self.stretches))
        pauses = sorted(gaps, reverse=True) or [DAY]
        outages = min(2, self.span.days // 28, len(pauses) // 4)
        return next(pause for pause in pauses if pause <= 1.5 * pauses[outages])

    @property
    def days_argument(self) -> str | list[str] | None:
        """The weekdays, as a check takes them."""
        days = self.weekdays or []
        starts = [day for day in days if (day - 1) % 7 not in days]
        if len(starts) != 1:
            return [_WEEKDAYS[day] for day in days] or None
        return f"{_WEEKDAYS[starts[0]]}-{_WEEKDAYS[(starts[0] + len(days) - 1) % 7]}"

    def is_expected(self, day: date) -> bool:
        """Holidays pause an SLA only where `days` is set, as in the freshness check."""
        if self.weekdays is None:
            return True
        return day.weekday() in self.weekdays and day not in self.calendar.holidays

    def expected_time(self, start: datetime, end: datetime) -> timedelta:
        calendar = self.calendar
        days_off = (
            min(end, calendar.start_of(day + DAY)) - max(start, calendar.start_of(day))
            for day in _days_from(calendar.day_of(start), calendar.day_of(end))
            if not self.is_expected(day)
        )
        return end - start - sum(days_off, timedelta())

    @cached_property
    def _days(self) -> list[date]:
        days = _days_from(min(self.by_day), max(self.by_day))
        return [day for day in days if day not in self.calendar.holidays]

    @cached_property
    def comes_in_batches(self) -> bool:
        """One short batch a day, at about the same time."""
        starts = [day[0].first - self.calendar.start_of(d) for d, day in self.by_day.items()]
        usual = sorted(starts)[len(starts) // 2]
        punctual = [
            abs(stretches[-1].last - self.calendar.start_of(day) - usual) <= _BATCH_LENGTH
            for day, stretches in self.by_day.items()
        ]
        return sum(punctual) >= _FILLED_SHARE * len(punctual)


def start_of(period: str, day: date) -> date:
    return day - DAY * {"day": 0, "week": day.weekday(), "month": day.day - 1}[period]


def _days_from(first: date, last: date) -> list[date]:
    return [first + DAY * number for number in range((last - first).days + 1)]
