"""When an asset's next success is due: by its `run_every`, or else by how it has been running."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from pillars.state.model import Asset
from pillars.state.settings import Settings

_DAY = timedelta(days=1)
_SLOT_HOURS = 3
_SLOTS = 8  # in which the longest pause is looked for
_DAYS = 14  # from which a cadence is learned: each weekday twice
_LONGEST_PAUSE_ROUND_THE_CLOCK = timedelta(hours=8.5)
_DAILY_GRACE = timedelta(hours=6)
_EVERY_DAY = frozenset(range(1, 8))


@dataclass
class Successes:
    """Only the last of each few hours and of each day, so a job that runs every minute is cheap."""

    slots: list[datetime] = field(default_factory=list)
    days: list[datetime] = field(default_factory=list)

    @property
    def last(self) -> datetime | None:
        return self.slots[-1] if self.slots else None

    @property
    def are_enough(self) -> bool:
        """To learn a schedule from."""
        return len(self.slots) > 2

    def add(self, at: datetime) -> None:
        if (last := self.last) and last.date() == at.date():
            self.days.pop()
            if last.hour // _SLOT_HOURS == at.hour // _SLOT_HOURS:
                self.slots.pop()
        # One more of each: the success at which the oldest pause began.
        self.slots = [*self.slots[-_SLOTS:], at]
        self.days = [*self.days[-_DAYS:], at]

    def due_after(self, last: datetime, asset: Asset, settings: Settings) -> datetime | None:
        """None for an asset that has no schedule."""
        calendar = _Calendar(asset, settings, last)
        if asset.run_every_seconds is not None:
            return calendar.spend(timedelta(seconds=asset.run_every_seconds))
        if not self.are_enough:
            return None
        pauses = [later - earlier for earlier, later in pairwise(self.slots)]
        dates = [at.toordinal() for at in self.days]
        apart = [later - earlier for earlier, later in pairwise(dates)]
        recent = self.days[-_DAYS:]
        days_known = dates[-1] - recent[0].toordinal()
        if apart and 2 * apart.count(1) <= len(apart):
            # What is only built on a deployment has no schedule: its longest pause is far from
            # the mean.
            is_regular = max(apart) * (len(recent) - 1) <= (1 + len(recent) / 10) * days_known
            return calendar.spend(1.25 * max(apart) * _DAY) if is_regular else None
        usual_days = _usual_days(recent, days_known)
        if (
            len(pauses) >= _SLOTS
            and max(pauses) <= _LONGEST_PAUSE_ROUND_THE_CLOCK
            and (last + _DAY).isoweekday() in usual_days
        ):
            return calendar.spend(1.5 * max(pauses))
        due = calendar.next_day(max(at.time() for at in recent), usual_days)
        return due and due + _DAILY_GRACE


def _usual_days(days: list[datetime], days_known: int) -> frozenset[int]:
    """Until a week has been seen, Monday to Friday are expected and the weekend may be off."""
    runs = Counter(at.isoweekday() for at in days)
    needed = 2 if days_known >= 13 and len(days) >= 10 else 1
    return frozenset(d for d in _EVERY_DAY if runs[d] >= needed or (days_known < 6 and d <= 5))


@dataclass
class _Calendar:
    """The asset's `days` and `holidays`, which begin at local midnight, from its last success."""

    asset: Asset
    settings: Settings
    last: datetime

    def spend(self, allowance: timedelta) -> datetime | None:
        """When so much time will have passed on the days on which it is expected to run."""
        if not (self.asset.days or self.asset.holidays):
            return self.last + allowance
        start = self.settings.local(self.last)
        offset = start - self.last
        for _ in range(4000):
            end = datetime.combine(start.date() + _DAY, time())
            if self._is_expected(start.date()):
                if start + allowance <= end:
                    return start + allowance - offset
                allowance -= end - start
            start = end
        return None

    def next_day(self, at: time, usual_days: frozenset[int]) -> datetime | None:
        """That time of day in UTC, on the next day on which it usually runs."""
        for ahead in range(1, 400):
            due = datetime.combine(self.last.date() + ahead * _DAY, at)
            is_open = not (self.asset.days or self.asset.holidays)
            if due.isoweekday() in usual_days and (
                is_open or self._is_expected(self.settings.local(due).date())
            ):
                return due
        return None

    def _is_expected(self, day: date) -> bool:
        days = self.asset.days
        if days and (str(day.isoweekday()) not in days or day in self.settings.holidays):
            return False
        return str(day) not in (self.asset.holidays or "")
