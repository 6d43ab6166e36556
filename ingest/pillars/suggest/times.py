"""Chooses the column that divides a table into periods, and the one that shows it is fresh.

The rows decide: when they happened comes before when they were loaded or changed. A name only tells
what one look at the rows cannot, as that `updated_at` will change tomorrow.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta

from pillars.history.writers.base import DatabaseError
from pillars.suggest.assets import Asset
from pillars.suggest.deadlines import lag_of
from pillars.suggest.rhythm import DAY, HOUR, Rhythm
from pillars.suggest.tables import Arrival, Column, Table, Time
from pillars.text import names

_RECENT_DAYS = 84
_DAYS_FOR_SLOW_TABLES = 400  # read only where the recent ones show too little
_ENOUGH_DAYS = 8
_MOST_TRIED = 6
_FILLED_SHARE = 0.8
_AHEAD_SHARE = 0.02  # with more rows dated ahead, a column holds plans
# With fewer recent rows than another column has, a time belongs to something older than the row,
# such as its customer.
_RECENT_SHARE = 0.7


@dataclass(frozen=True)
class Timeline:
    time: Time
    role: names.Role
    rhythm: Rhythm
    setting: str | None = None  # in which the user has named it
    holds_plans: bool = False

    @property
    def name(self) -> str:
        return self.time.column.name

    @property
    def reason(self) -> str:
        meaning = {"event": "happened", "load": "arrived", "update": "changed"}[self.role]
        said = f"is its {self.setting}" if self.setting else f"says when a row {meaning}"
        return f"{self.name} {said}"


@dataclass
class Times:
    is_whole_table: bool  # whether it is small enough to read all of it
    lines: list[Timeline] = field(default_factory=list)  # of each column that shows new rows
    periods: Timeline | None = None
    load: Timeline | None = None
    freshness: Timeline | None = None
    arrivals: list[Arrival] = field(default_factory=list)  # by `periods` and `load`
    why_timeless: str = "no column says when a row happened or arrived"


def times_of(asset: Asset, table: Table) -> Times:
    candidates = dict(_candidates(asset, table))
    first = table.first_rows(list(candidates), [])
    found, doubts = Times(first.is_whole_table), []
    for column, setting in candidates.items() if first.count else ():
        if not setting and first.filled[column] < _FILLED_SHARE * first.count:
            doubts.append(f"{column.name} is null in over a fifth of the rows")
        elif column not in first.forms:
            doubts.append(f"{column.name} holds no times in a form that it knows")
        elif len(found.lines) < _MOST_TRIED:
            line = _timeline(asset, table, Time(column, first.forms[column]), setting)
            if isinstance(line, str):
                doubts.insert(0, f"{column.name} {line}")
            else:
                found.lines.append(line)
    regular = [line for line in found.lines if line.rhythm.period]
    event = _earliest(table, [line for line in regular if line.role == "event"])
    if event:
        found.lines = [_beside(table, event, line) for line in found.lines]
    load = found.load = next((line for line in found.lines if line.role == "load"), None)
    found.periods = event or (load if load in regular else None)
    if event and load and not load.rhythm.is_dates:
        found.arrivals = table.arrivals(event.time, load.time)
    named_updates = (line for line in found.lines if line.role == "update" and line.setting)
    for line in filter(None, [*named_updates, load, event, *found.lines]):
        if not line.holds_plans and (line.rhythm.period or len(line.rhythm.by_day) >= _ENOUGH_DAYS):
            found.freshness = found.freshness or line
        is_moved = line.role == "update"
        reason = "dates rows that go on changing" if is_moved else "has too few or irregular days"
        doubts.insert(0, f"{line.name} {reason}")
    found.why_timeless = next(iter(doubts), found.why_timeless) if first.count else "it is empty"
    if asset.kind == "snapshot":
        found.why_timeless = "a snapshot gains rows only when something changes"
    return found


def _candidates(asset: Asset, table: Table) -> Iterator[tuple[Column, str | None]]:
    """The likeliest first, each with the setting that names it."""
    if asset.kind == "snapshot":
        return
    named: dict[Column, str] = {}
    for text, setting in [*asset.event_columns.items(), *asset.load_columns.items()]:
        with suppress(DatabaseError):
            named.setdefault(table.plain_column(text) or table.expression(text), setting)
    yield from named.items()
    for column in sorted(table.columns, key=lambda c: -names.likeness_to_event(asset.name, c.name)):
        may_encode = column.type in ("integer", "text") and names.sounds_like_time(column.name)
        is_time = column.type in ("date", "timestamp") or may_encode
        if is_time and column.is_plain and column not in named:
            yield column, None


def _timeline(asset: Asset, table: Table, time: Time, setting: str | None) -> Timeline | str:
    """The column's recent past, or else what is wrong with the column."""
    for days in (_RECENT_DAYS, _DAYS_FOR_SLOW_TABLES):
        stretches, ahead = table.activity(time, days)
        rhythm = Rhythm(stretches, table.calendar)
        if len(rhythm.by_day) >= _ENOUGH_DAYS:
            break
    if not stretches:
        return f"has no row in the last {_DAYS_FOR_SLOW_TABLES} days"
    if rhythm.has_stopped:
        return f"has no row since {table.calendar.day_of(rhythm.newest)}"
    name = time.column.name
    role, is_own_event = names.role_of(name) or "event", names.likeness_to_event(asset.name, name)
    if setting and setting in asset.event_columns.values():
        role = "event"
    elif names.goes_on_changing(name) or (rhythm.piles_up and not is_own_event):
        role = "update"
    elif setting and role == "event" and not is_own_event:
        role = "load"
    holds_plans = not setting and ahead > _AHEAD_SHARE * sum(each.rows for each in stretches)
    return Timeline(time, role, rhythm, setting, holds_plans)


def _earliest(table: Table, lines: Sequence[Timeline]) -> Timeline | None:
    """The first thing that happens to a row is known when it lands, and never changes."""
    if not lines or lines[0].setting:
        return next(iter(lines), None)
    lines = sorted(lines, key=lambda line: line.holds_plans)
    most = max(line.rhythm.recent_rows for line in lines)
    best, *others = [line for line in lines if line.rhythm.recent_rows >= _RECENT_SHARE * most]
    for line in others:
        best = line if _usual_lag(table, line, best) > HOUR else best
    return best


def _beside(table: Table, event: Timeline, line: Timeline) -> Timeline:
    """A time that trails the rows' own, and comes in batches, is when they were loaded."""
    is_batched = line.role == "event" and line != event and line.rhythm.comes_in_batches
    is_load = is_batched and not line.rhythm.is_dates and _usual_lag(table, event, line) > HOUR
    return replace(line, role="load") if is_load else line


def _usual_lag(table: Table, earlier: Timeline, later: Timeline) -> timedelta:
    """The median. A date only says that its row came by the end of that day."""
    arrivals = table.arrivals(earlier.time, later.time)
    return lag_of(arrivals, 0.5) - DAY * (earlier.rhythm.is_dates and not later.rhythm.is_dates)
