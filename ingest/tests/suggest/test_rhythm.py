"""Periods, weekdays, `due_after` and SLAs, from the times at which a table has rows."""

from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from pillars.suggest import deadlines
from pillars.suggest.calendar import Calendar
from pillars.suggest.rhythm import DAY, HOUR, Rhythm
from pillars.suggest.tables import Arrival, Stretch

TODAY = datetime(2024, 6, 13, tzinfo=timezone.utc)  # a Thursday
NOW = TODAY + 9 * HOUR
ALL_DAY = [hour + 0.9 for hour in range(24)]


def rhythm(hours, days=range(1, 85), keep=lambda day: True, **calendar):
    """Rows at these hours of each day that is so many days ago."""
    starts = filter(keep, (TODAY - ago * DAY for ago in days))
    times = sorted(start + hour * HOUR for start in starts for hour in hours)
    stretches = [Stretch(time, time, 10) for time in times if time <= NOW]
    return Rhythm(stretches, Calendar(NOW, **calendar))


def sla(table, **facts):
    facts = {"is_load_time": False, "is_date_type": False, "is_built": False} | facts
    return str(deadlines.sla(table, **facts))


def due_after(table, arrivals=()):
    due = deadlines.due_after(table, arrivals)
    return due and str(due)


def on_weekdays(day):
    return day.weekday() < 5


@pytest.mark.parametrize(
    ("table", "period", "weekdays"),
    [
        (rhythm(ALL_DAY), "day", None),
        (rhythm([18], keep=on_weekdays), "day", [0, 1, 2, 3, 4]),
        (rhythm([18], keep=lambda day: on_weekdays(day) or day.day == 25), "day", [0, 1, 2, 3, 4]),
        (rhythm([18], keep=lambda day: day.weekday() in (0, 2, 4)), "day", [0, 2, 4]),
        (rhythm([0], keep=lambda day: day.weekday() == 0), "week", None),
        (rhythm([0], range(400), keep=lambda day: day.day == 1), "month", None),
        (rhythm([9], [1, 2, 130, 250, 390]), None, None),
        (rhythm(ALL_DAY, [1, 2]), None, None),
        # 23:00 UTC on Sunday to Thursday is Monday to Friday in Sydney.
        (
            rhythm(
                [23], keep=lambda day: on_weekdays(day + DAY), zone=ZoneInfo("Australia/Sydney")
            ),
            "day",
            [0, 1, 2, 3, 4],
        ),
    ],
)
def test_period_and_weekdays(table, period, weekdays):
    assert (table.period, table.weekdays) == (period, weekdays)


def test_a_table_has_stopped_when_its_silence_is_far_beyond_its_pauses():
    assert rhythm(ALL_DAY, range(10, 85)).has_stopped
    assert not rhythm(ALL_DAY, range(3, 85)).has_stopped
    assert not rhythm([0], range(40, 400, 30)).has_stopped


def test_an_sla_covers_the_pauses_of_a_table_that_shows_its_arrivals():
    assert sla(rhythm(ALL_DAY, range(85))) == "3 hours"
    assert sla(rhythm([2], range(85))) == "30 hours"
    assert sla(rhythm([2], range(85)), is_built=True) == "54 hours"
    assert sla(rhythm([18], keep=on_weekdays)) == "30 hours"


def test_an_sla_allows_for_how_far_behind_the_newest_event_is():
    assert sla(rhythm(ALL_DAY)) == "36 hours"
    assert sla(rhythm([0, 6, 12, 18])) == "45 hours"
    assert sla(rhythm([0]), is_date_type=True) == "35 hours"
    assert sla(rhythm([0])) == "59 hours"  # a timestamp at midnight counts from the day's start


def test_an_outage_does_not_widen_the_sla_but_a_habit_does():
    assert sla(rhythm([2], set(range(85)) - {20, 21, 22})) == "30 hours"
    assert sla(rhythm([2], set(range(85)) - {10, 30, 50, 69})) == "60 hours"


def test_a_holiday_is_no_pause_of_a_weekday_table():
    holidays = frozenset([date(2024, 4, 1), date(2024, 5, 6), date(2024, 5, 27)])
    days = {"keep": lambda day: on_weekdays(day) and day.date() not in holidays}
    assert sla(rhythm([18], **days)) == "60 hours"
    assert sla(rhythm([18], **days, holidays=holidays)) == "30 hours"


def test_due_after_without_a_load_time():
    assert due_after(rhythm(ALL_DAY)) is None
    assert due_after(rhythm([2], range(85))) == "4 hours"
    assert due_after(rhythm([0], range(2, 85))) == "2 days"
    yesterday_until_noon = rhythm(ALL_DAY).stretches[:-12]
    assert due_after(Rhythm(yesterday_until_noon, Calendar(NOW))) == "2 days"
    assert due_after(rhythm([0], range(10, 85, 7))) == "11 days"


def test_due_after_follows_the_loads_but_not_a_backfill_or_stragglers():
    first_load = TODAY - 12 * DAY
    arrivals = []
    for day in (TODAY - ago * DAY for ago in range(1, 22)):
        loaded = max(day + timedelta(hours=30), first_load)
        arrivals += [Arrival(day + HOUR, loaded, 99), Arrival(day + HOUR, loaded + 3 * DAY, 1)]
    arrivals = [arrival for arrival in arrivals if arrival.loaded <= NOW]
    assert due_after(rhythm(ALL_DAY), arrivals) == "31 hours"
    assert str(deadlines.late_after(arrivals)) == "31 hours"
